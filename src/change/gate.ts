import type { CheckRunOptions } from "../check/check-run.ts";
import type { BaseConfig } from "../check/config/base.ts";
import type { RunResult } from "../config/api.ts";
import { redact } from "../config/mask.ts";
import { rememberTrial } from "../dispatch/stored.ts";
import { type CheckDisplay, tryUnattended, validateUnattended } from "../dispatch/unattended.ts";
import type { Tried, Validation } from "../dispatch/validate.ts";
import type { Commit } from "../git/clone.ts";
import { resolveCommit } from "../git/clone.ts";
import { readDiff } from "../git/diff.ts";
import { heldBy } from "../git/holder.ts";
import { excerptOf } from "../repair/failures/excerpt.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import { logSections } from "../run/logs.ts";
import { failedIn } from "../run/result.ts";
import { DroverError, deletedSummary } from "../system/errors.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { oneLine, someOf } from "../system/text.ts";
import { checkGuards } from "./guards/guards.ts";
import { isMessageAtFault, TEMPLATE_REMEDY } from "./linter.ts";

const MOST_DIFF_SHOWN = 60_000;
const MOST_FEEDBACK_DIFF = 12_000;

/** Whose checks a candidate has to pass: its own config's, the base's, a test command, or none. */
export type GateKind = "own" | "base" | "command" | "none";

export interface Gate {
  kind: GateKind;
  /** Nothing for the commit's own. */
  checks: CheckRunOptions["config"];
  base: Commit;
}

export function gateFor(
  hasConfig: boolean,
  baseConfig: BaseConfig | undefined,
  base: Commit,
  testCmd: string | undefined,
): Gate {
  if (hasConfig) return { kind: "own", checks: undefined, base };
  if (baseConfig) return { kind: "base", checks: { from: base }, base };
  if (testCmd) return { kind: "command", checks: { checks: [{ name: "Tests", run: ["sh", "-c", testCmd] }] }, base };
  return { kind: "none", checks: undefined, base };
}

export interface GuardRules {
  protectedPaths: readonly string[];
  mostLines: number;
  mostFiles: number;
}

export interface Inspection {
  objections: string[];
  /** Safe to store and show. */
  diff(): Promise<string>;
}

/** The guards, on what an agent changed between two trees. */
export async function inspect(
  hosted: HostedRepo,
  [from, to]: [string, string],
  rules: { policy: GuardRules; baseConfig: BaseConfig | undefined; secrets: string[] },
): Promise<Inspection> {
  const { policy, baseConfig } = rules;
  const secrets = [...rules.secrets, ...hosted.secrets];
  const files = await readDiff(hosted.clone, from, to);
  const { mostLines, mostFiles } = policy;
  const holder = heldBy(hosted.clone, from);
  const tripped = await checkGuards(files, {
    protectedPaths: [...policy.protectedPaths],
    configFiles: baseConfig?.files ?? [],
    secrets,
    holder,
    readBlob: (oid) => hosted.clone.git.run(["cat-file", "blob", oid]),
    mostLines,
    mostFiles,
  });
  const diff = async (): Promise<string> => {
    const whole = files.map(({ patch }) => patch).join("\n");
    const safe = await redact(whole.slice(0, 2 * MOST_DIFF_SHOWN), secrets, holder);
    const isCut = Math.max(whole.length, safe.length) > MOST_DIFF_SHOWN;
    return safe.slice(0, MOST_DIFF_SHOWN) + (isCut ? "\n[cut; the commit holds more than this]" : "");
  };
  return { objections: [...new Set(tripped.map(({ message }) => message))].slice(0, 20), diff };
}

/** The part of a failed run's log that says why; with `name`, of that check alone. */
export async function failureText(runId: string, result: RunResult, name?: string): Promise<string> {
  const failed = result.checks.flatMap((check, index) =>
    check.outcome === "failed" && (name ?? check.name) === check.name ? [{ ...check, index }] : [],
  );
  const sections = logSections(runId, result).filter(
    ({ index }) => index === undefined || failed.some((check) => check.index === index),
  );
  const logs = await Promise.all(sections.map(async ({ path }) => excerptOf(await Bun.file(path).text())));
  return [result.problem, ...failed.map((check) => `${check.name} failed: ${check.reason}`), ...logs]
    .filter(Boolean)
    .join("\n");
}

/** Its message names the setting that mends it. */
class SandboxFault extends DroverError {}

/** The repository's checks, in the sandbox. Returns what failed, or nothing when they pass. */
export async function runChecks(
  repo: Repo,
  commit: Commit,
  { checks: config, base }: Omit<Gate, "kind">,
  { interrupt, say, display }: Pick<Screening, "interrupt" | "say" | "display">,
): Promise<{ description: string; log: string; isUnclear: boolean; tried: Tried } | undefined> {
  const run = (): Promise<Validation> =>
    validateUnattended(repo, commit, { interrupt, display, config, base, keepGoing: true });
  const first = await run();
  // The candidate is in the mirror, and giving it up would mean paying for it again.
  const { runId, result } = first.result.description === deletedSummary("cache") ? await run() : first;
  if (result.lostTeardowns) say(result.lostTeardowns);
  interrupt.stop.throwIfAborted();
  if (config) rememberTrial(repo.store, commit.sha, config, runId);
  const problem = result.problem ?? result.description;
  if (result.control?.cause === "sandbox") throw new SandboxFault(`${result.description}. ${problem}`);
  if (result.state === "error") throw new DroverError(`The checks could not run. ${problem}`);
  return result.state === "success"
    ? undefined
    : {
        description: result.description,
        log: await failureText(runId, result),
        isUnclear: result.control?.cause === "unclear",
        tried: { runId, result },
      };
}

export interface Screening {
  secrets: string[];
  /** The guards' findings; none for a candidate that the user has accepted, or in which no agent had a part. */
  inspection?: Inspection;
  /** Other reasons to hold it. */
  objections?: string[];
  gate: Gate;
  /** The user has let it through already. */
  accepted?: boolean;
  interrupt: Interrupt;
  say(line: string): void;
  display?: CheckDisplay;
}

/** Its texts are safe to store. */
export type Screened =
  | { type: "held"; objections: string[]; diff: string }
  | { type: "failed"; reason: string; feedback: string }
  | { type: "passed" };

/** Holds a candidate that anything objects to, before any of its code runs. Any other goes through its gate. */
export async function screen(hosted: HostedRepo, sha: string, how: Screening): Promise<Screened> {
  const { inspection, gate } = how;
  const objections = [...(inspection?.objections ?? []), ...(how.objections ?? [])];
  const held = async (reasons: string[]): Promise<Screened> => ({
    type: "held",
    objections: reasons,
    diff: (await inspection?.diff()) ?? "",
  });
  if (objections.length > 0) return held(objections);

  if (gate.kind === "none") {
    how.say("No local checks ran, because there is no config or test command; only hosted CI can judge this commit");
    return { type: "passed" };
  }
  const commit = await resolveCommit(hosted.clone, sha);
  const failure = await runChecks(hosted, commit, gate, how).catch((error) => {
    if (error instanceof SandboxFault) return error;
    throw error;
  });
  // The work is kept, and accepting it tries the gate again.
  if (failure instanceof SandboxFault) return held([failure.message]);
  if (!failure) return { type: "passed" };
  if (failure.isUnclear && !how.accepted)
    return held([
      `${failure.description}, as it does on the base, so the sandbox may lack something. "drover check" on the base tells`,
    ]);
  const secrets = [...how.secrets, ...hosted.secrets];
  const holder = heldBy(hosted.clone, sha);
  const rerun = (one: Commit, names: string[]): Promise<Tried> =>
    tryUnattended(hosted, one, names, {
      interrupt: how.interrupt,
      display: how.display,
      config: gate.checks,
      base: gate.base,
    });
  const isMessageRefused = await isMessageAtFault(hosted.clone, commit, failure.tried, rerun);
  how.interrupt.stop.throwIfAborted();
  if (isMessageRefused) {
    const said = oneLine(await redact(failure.log, secrets, holder), 500);
    const remedy = `${TEMPLATE_REMEDY}. Set it, then discard this`;
    return held([
      `${someOf(failedIn(failure.tried.result))} passes its files, but not its message (${said}). ${remedy}`,
    ]);
  }
  const change = inspection ? `\n\nThe change was:\n${(await inspection.diff()).slice(0, MOST_FEEDBACK_DIFF)}` : "";
  return {
    type: "failed",
    reason: await redact(`the checks failed on it (${failure.description})`, secrets, holder),
    feedback: await redact(`The checks failed:\n${failure.log}${change}`, secrets, holder),
  };
}
