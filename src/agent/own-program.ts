// What the agents share whose program the user names in `command`.

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { AgentSettings } from "../config/agent-settings.ts";
import { wantsSandbox } from "../config/agent-settings.ts";
import { secretsIn } from "../config/withheld.ts";
import { DroverError } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { expandHome } from "../system/paths.ts";
import { linkIntoHome } from "../system/sandbox/home.ts";
import { confine, type PathRules, sandboxProblem } from "../system/sandbox/sandbox.ts";
import { type Adapter, type AgentSetup, type Exit, exitMessage, type FailedAttempt } from "./adapter.ts";
import { agentEnvironment } from "./environment.ts";

export interface OwnProgram {
  described: Omit<Adapter, "launch">;
  args: string[];
  userEnv: Env;
}

export function ownProgram({ settings, agent, account, model }: AgentSetup): OwnProgram {
  const [program = "", ...args] = agent.command ?? [];
  const userEnv = { ...agentEnvironment(settings, account, model), ...(account && { [account.key_env]: account.key }) };
  const described = {
    program,
    install: "Correct agent.command in your settings.",
    model,
    ownLogin: "whatever your agent command uses",
    variant: agent.command,
    secrets: secretsIn(userEnv),
  };
  return { described, args, userEnv };
}

function isFile(argument: string): boolean {
  return /^\/.{0,250}$/.test(argument) && statSync(argument, { throwIfNoEntry: false })?.isFile() === true;
}

function grantedFiles({ grant_files = [] }: AgentSettings): string[] {
  const paths = grant_files.map((path) => resolve(expandHome(path)));
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new DroverError(`agent.grant_files names ${missing}, which does not exist.`);
  return paths;
}

/** Confines it, with the files that `argv` names and those that are granted. Its home is in `toolsDir`. */
export function confineProgram(argv: string[], agent: AgentSettings, policy: PathRules, toolsDir: string): string[] {
  const granted = grantedFiles(agent);
  linkIntoHome(toolsDir, granted);
  return confine(argv, { ...policy, readable: [...policy.readable, ...argv.filter(isFile), ...granted] });
}

/** Why it ended without an answer. */
export function failedExit(exit: Exit, agent: AgentSettings): FailedAttempt {
  // Asked only now, so that a job that works pays for no probe.
  const problem = wantsSandbox(agent) ? sandboxProblem() : undefined;
  if (problem) return { failure: "unavailable", message: problem };
  const neverRan = exit.code === 126 || exit.code === 127 || exit.stderr.startsWith("bwrap: execvp");
  return { failure: neverRan ? "unavailable" : "no-answer", message: exitMessage(exit) };
}
