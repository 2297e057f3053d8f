import { findLastConversation } from "../../ops/service.ts";
import { ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import type { ServiceFlags } from "./service.ts";

export async function resume({ dryRun }: ServiceFlags): Promise<ExitCode> {
  const { argv, env, worktree, mayBeReset } = await findLastConversation(contextFor("service", {}));
  if (dryRun) {
    console.log("%s", `Would run in ${worktree}: ${argv.join(" ")}`);
    return ExitCode.ok;
  }
  if (mayBeReset) console.error('The next repair may reset this checkout. "drover service stop" prevents that.');
  // Ctrl-C is for the agent, which shares the terminal.
  process.on("SIGINT", () => {});
  const agent = Bun.spawn(argv, { cwd: worktree, env, stdio: ["inherit", "inherit", "inherit"] });
  process.on("SIGTERM", () => agent.kill());
  const exitCode = await agent.exited;
  return exitCode === ExitCode.ok || exitCode === ExitCode.interrupted ? exitCode : ExitCode.couldNotRun;
}
