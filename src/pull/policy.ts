import type { Policy } from "../config/api.ts";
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

const BOTS = [
  "greptile-apps",
  "coderabbitai",
  "copilot-pull-request-reviewer",
  "copilot",
  "chatgpt-codex-connector",
  "claude",
  "cursor",
  "gemini-code-assist",
  "sourcery-ai",
];

/** Each part comes from the first of `asked` that has it, else from the user's settings. */
export function gateAskedFor(
  repo: string,
  settings: Settings,
  ...asked: (MergeGate | undefined)[]
): Pick<PullPolicy, "local" | "testCmd"> {
  const own = repoSettings(settings, repo);
  return {
    local: asked.find((gate) => gate?.local !== undefined)?.local ?? own?.local ?? false,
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
    repairOthers: own?.repair_others ?? false,
    mergeMethod: base?.merge?.method,
    optOutLabels: rules?.label ? [rules.label.toLowerCase()] : ["no-drover", "no-auto-fix"],
    bots: (rules?.bots ?? BOTS).map((login) => login.toLowerCase().replace(/\[bot\]$/, "")),
    botsNamed: rules?.bots !== undefined,
    protectedPaths: rules?.protected ?? [],
    mostLines: rules?.maxLines ?? 600,
    mostFiles: rules?.maxFiles ?? 30,
    tries: rules?.tries ?? 3,
    rounds: rules?.rounds ?? 12,
    timeLimitMs: settings.babysit?.time_limit ?? 7_200_000,
    agentTimeoutMs: settings.babysit?.agent_timeout ?? 1_200_000,
  };
}

/** The first of a pull request's labels that opts it out. */
export function optOutAmong(labels: string[], optOutLabels: string[]): string | undefined {
  return labels.find((name) => optOutLabels.includes(name.toLowerCase()));
}
