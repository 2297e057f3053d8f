import { existsSync } from "node:fs";
import { resumeCommand } from "../../agent/open.ts";
import { loadSettings } from "../../config/settings.ts";
import { isRunning } from "../../service/presence.ts";
import { type Conversation, LAST_CONVERSATION } from "../../repair/workbench.ts";
import { readFact } from "../../store/facts.ts";
import { storePath } from "../../store/store.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import type { ServiceFlags } from "./service.ts";

export async function resume({ dryRun }: ServiceFlags): Promise<ExitCode> {
  const last = existsSync(storePath()) ? readFact<Conversation>(LAST_CONVERSATION) : undefined;
  if (!last) throw new DroverError("No agent has had a conversation yet.");
  const { session, worktree } = last;
  if (!existsSync(worktree)) throw new DroverError(`The last conversation's checkout, ${worktree}, has been removed.`);
  const { argv, env } = await resumeCommand(await loadSettings(), session, { worktree });
  if (dryRun) {
    console.log("%s", `Would run in ${worktree}: ${argv.join(" ")}`);
    return ExitCode.ok;
  }
  if (isRunning()) console.error('The next repair may reset this checkout. "drover service stop" prevents that.');
  // Ctrl-C is for the agent, which shares the terminal.
  process.on("SIGINT", () => {});
  const agent = Bun.spawn(argv, { cwd: worktree, env, stdio: ["inherit", "inherit", "inherit"] });
  process.on("SIGTERM", () => agent.kill());
  const exitCode = await agent.exited;
  return exitCode === ExitCode.ok || exitCode === ExitCode.interrupted ? exitCode : ExitCode.couldNotRun;
}
