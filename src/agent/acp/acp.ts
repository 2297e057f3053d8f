import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { wantsSandbox } from "../../config/agent-settings.ts";
import { physical } from "../../system/files.ts";
import { confinedEnvironment } from "../../system/sandbox/sandbox.ts";
import { someOf } from "../../system/text.ts";
import { type Adapter, type AgentAttempt, type AgentSetup, type Launch, policyOf } from "../adapter.ts";
import { confineProgram, ownProgram } from "../own-program.ts";
import { assemble, quotedForPrompt, section } from "../prompt.ts";
import { agentFilesIn } from "./checkout.ts";
import { AcpDialogue } from "./dialogue.ts";
import { briefKnownPrograms } from "./known-programs.ts";
import { ShellRelay } from "./shell-relay.ts";
import { AcpTranscript } from "./transcript.ts";
import { trial } from "./trial.ts";

/** The protocol has no place for a schema. The first line keeps the job's own from being taken for a slash command. */
function promptFor({ prompt, jsonSchema, access, worktree }: AgentAttempt, concealed: string[]): string {
  const names = someOf(
    concealed.map((path) => relative(worktree, path)),
    30,
  );
  const rule = access === "write" ? "Your commands have no network." : "You may only read and search files.";
  return assemble(
    `This job runs unattended, in the current folder. ${rule}`,
    prompt,
    section(
      "Files that look empty",
      names &&
        `These are settings for agents, and your file tools cannot see them:\n${quotedForPrompt("files", names)}`,
    ),
    section(
      "The form of your answer",
      `End with one JSON object that fits this schema:\n${JSON.stringify(jsonSchema)}`,
    ),
  );
}

/** Any program that speaks the Agent Client Protocol on stdio. */
export function acpAdapter(setup: AgentSetup): Adapter {
  const { agent, account, prices } = setup;
  const { described, args, userEnv } = ownProgram(setup);
  const launch = (given: AgentAttempt, isTrial: boolean = false): Launch => {
    const attempt = { ...given, worktree: physical(given.worktree) };
    const { access, worktree } = attempt;
    const model = (attempt.role === "skip" && setup.cheapModel) || setup.model;
    // It shares neither home nor caches with its commands or with a check, which could leave a program there.
    const folder = join(attempt.scratch, "agent");
    mkdirSync(folder);
    const concealed = wantsSandbox(agent) ? agentFilesIn(worktree) : [];
    const relay = wantsSandbox(agent) ? new ShellRelay(attempt) : undefined;
    const env = { ...userEnv, ...relay?.variables(confinedEnvironment(folder)) };
    const known = briefKnownPrograms({ account, model, prices, access, folder, env });

    let argv = [attempt.program, ...args];
    if (relay) {
      const own = policyOf({ ...attempt, scratch: folder, caches: undefined });
      const policy = {
        writable: [...own.writable, relay.temp],
        readable: [...own.readable, ...relay.folders],
        hidden: [...own.hidden, ...concealed],
      };
      argv = confineProgram(argv, agent, policy, folder);
    }
    const readable = [...attempt.readable.map(physical), ...(relay ? [relay.temp] : [])];
    const transcript = new AcpTranscript(attempt, setup);
    const prompt = isTrial ? undefined : promptFor(attempt, concealed);
    const bounds = { access, worktree, readable, concealed };
    return {
      argv,
      env: { ...env, ...known },
      transcript,
      dialogue: new AcpDialogue(transcript, { prompt, model, bounds, relay }),
    };
  };
  const forTrial = { ...described, launch: (attempt: AgentAttempt) => launch(attempt, true) };
  return { ...described, launch, tryOut: (program, timeoutMs) => trial(forTrial, program, timeoutMs) };
}
