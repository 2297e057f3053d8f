import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { repoSettings } from "../config/settings.ts";
import type { JobRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { isForAgent } from "../system/for-agent.ts";
import { confine, confinedEnvironment, type PathRules, sandboxProblem } from "../system/sandbox/sandbox.ts";
import type { GrantedFile, Grants } from "./grants.ts";
import { grantsOf, registryLogin, settingsPlaceOf } from "./grants.ts";

/** What is left to an agent for whom the sandbox will not do. */
export const IN_A_SHELL = `run "drover check" in a shell, where the agent's own permissions apply`;

export interface Sandbox {
  /** The workspaces that it has to itself. */
  use: "confined" | "login" | `stranger-${string}`;
  /** It is a stranger's: no run in it may use, leave or cancel a pass. */
  isThrowaway?: true;
  granted: GrantedFile[];
  confine(argv: string[], policy: PathRules): string[];
  confinedEnvironment(toolsDir: string): Env;
}

export function sandboxWith(use: Sandbox["use"], ...grants: Grants[]): Sandbox {
  const granted = grants.flatMap(({ files }) => files);
  return {
    use,
    granted,
    confine: (argv, policy) =>
      confine(argv, { ...policy, readable: [...policy.readable, ...granted.map(({ path }) => path)] }),
    confinedEnvironment: (toolsDir) => Object.assign(confinedEnvironment(toolsDir), ...grants.map(({ env }) => env)),
  };
}

/**
 * The sandbox for code that drover starts by itself; nothing when the user has turned it off for this repository. That
 * does not hold for an agent, whose own sandbox it would undo.
 */
export function sandboxFor(repo: JobRepo): Sandbox | undefined {
  const wanted = repoSettings(repo.settings, repo.id)?.sandbox ?? SETTINGS_DEFAULTS.repos.sandbox;
  if (!isForAgent() && !wanted) return undefined;
  const problem = sandboxProblem();
  if (!problem) return sandboxWith("confined", grantsOf(repo));
  const otherwise = isForAgent()
    ? `Until then, ${IN_A_SHELL}.`
    : `To run it as you instead, set sandbox = false ${settingsPlaceOf(repo)}.`;
  throw new DroverError(`drover runs this repository's code only in a sandbox. ${problem}\n${otherwise}`);
}

/** The same with no grant, since the agent can read all that is left in its checkout. */
export function agentsSandbox(repo: JobRepo): Sandbox | undefined {
  return sandboxFor(repo) && sandboxWith("confined");
}

/** The same with the user's registry login. Only a trusted commit's install may run in it. */
export function loginSandbox(repo: JobRepo): Sandbox {
  return sandboxWith("login", grantsOf(repo), registryLogin(repo));
}
