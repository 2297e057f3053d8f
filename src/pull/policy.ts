import type { Policy } from "../config/api.ts";
import { CONFIG_DEFAULTS, SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { ARMS, type Arm } from "../config/names.ts";
import type { Settings } from "../config/settings.ts";
import { repoSettings } from "../config/settings.ts";
import type { MergeMethod } from "../forge/progress.ts";
import type { MergeGate } from "./event-schema.ts";

/** What the user asked for on this occasion. */
export interface Choices extends MergeGate {
  only?: readonly Arm[];
  provider?: string;
  dynamicSkip?: boolean;
}

export interface PullPolicy {
  local: boolean;
  /** A local review has to pass. A command can add that to an approval's gate, though it can take nothing away. */
  reviews: boolean;
  arms: readonly Arm[];
  testCmd: string | undefined;
  repairOthers: boolean;
  mergeMethod: MergeMethod | undefined;
  optOutLabels: string[];
  bots: readonly string[];
  /** The config names the bots, and so vouches for accounts that the forge does not mark as bots. */
  botsNamed: boolean;
  protectedPaths: readonly string[];
  mostLines: number;
  mostFiles: number;
  tries: number;
  rounds: number;
  timeLimitMs: number;
  agentTimeoutMs: number;
}

/** Each part comes from the first of `asked` that has it, else from the user's settings. */
export function gateAskedFor(
  repo: string,
  settings: Settings,
  ...asked: (MergeGate | undefined)[]
): Pick<PullPolicy, "local" | "testCmd"> {
  const own = repoSettings(settings, repo);
  return {
    local: asked.find((gate) => gate?.local !== undefined)?.local ?? own?.local ?? SETTINGS_DEFAULTS.repos.local,
    testCmd: asked.find((gate) => gate?.testCmd !== undefined)?.testCmd ?? own?.test_cmd,
  };
}

/**
 * Rules come from the base branch; time and whose pull requests to touch from the user's own settings.
 * `approved` outranks `choices`, so that whoever takes the next step of a merge applies the gate that was asked for.
 */
export function policyFor(
  repo: string,
  base: Policy | undefined,
  settings: Settings,
  choices: Choices,
  approved?: MergeGate,
): PullPolicy {
  const rules = base?.babysit;
  const own = repoSettings(settings, repo);
  const gate = gateAskedFor(repo, settings, approved, choices);
  return {
    ...gate,
    reviews: gate.local || choices.local === true,
    arms: choices.only ?? ARMS,
    repairOthers: own?.repair_others ?? SETTINGS_DEFAULTS.repos.repair_others,
    mergeMethod: base?.merge?.method,
    optOutLabels: rules?.label ? [rules.label.toLowerCase()] : [...CONFIG_DEFAULTS.babysit.labels],
    bots: (rules?.bots ?? CONFIG_DEFAULTS.babysit.bots).map((login) => login.toLowerCase().replace(/\[bot\]$/, "")),
    botsNamed: rules?.bots !== undefined,
    protectedPaths: rules?.protected ?? [],
    mostLines: rules?.maxLines ?? CONFIG_DEFAULTS.babysit.maxLines,
    mostFiles: rules?.maxFiles ?? CONFIG_DEFAULTS.babysit.maxFiles,
    tries: rules?.tries ?? CONFIG_DEFAULTS.babysit.tries,
    rounds: rules?.rounds ?? CONFIG_DEFAULTS.babysit.rounds,
    timeLimitMs: settings.babysit?.time_limit ?? SETTINGS_DEFAULTS.babysit.time_limit,
    agentTimeoutMs: settings.babysit?.agent_timeout ?? SETTINGS_DEFAULTS.babysit.agent_timeout,
  };
}

/** The first of a pull request's labels that opts it out. */
export function optOutAmong(labels: string[], optOutLabels: string[]): string | undefined {
  return labels.find((name) => optOutLabels.includes(name.toLowerCase()));
}
