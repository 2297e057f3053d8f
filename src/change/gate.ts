import type { RunResult } from "../config/api.ts";
import type { BaseConfig } from "../check/base-config.ts";
import type { Hosted } from "../repo/hosted.ts";
import { logSections } from "../run/logs.ts";
import { validateUnattended } from "../check/unattended.ts";
import type { WorkspaceOptions } from "../check/workspace.ts";
import type { Commit } from "../git/clone.ts";
import { readDiff } from "../git/diff.ts";
import { DroverError } from "../system/errors.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { redact } from "../system/redact.ts";
import { excerptOf } from "../pull/ci/excerpt.ts";
import { checkGuards } from "./guards/guards.ts";
import { rememberTrial } from "../pull/observe/results.ts";
import type { Policy } from "../pull/policy.ts";

const MOST_DIFF_SHOWN = 60_000;

export interface Inspection {
  objections: string[];
  /** Safe to store and show. */
  diff(): Promise<string>;
}

/** The first half of the gate: the guards, on what an agent changed between two trees. */
export async function inspect(
  hosted: Hosted,
  [from, to]: [string, string],
  rules: { policy: Policy; baseConfig: BaseConfig | undefined; secrets: string[] },
): Promise<Inspection> {
  const { policy, baseConfig } = rules;
  const secrets = [...rules.secrets, ...hosted.secrets];
  const files = await readDiff(hosted.project.clone, from, to);
  const { mostLines, mostFiles } = policy;
  const tripped = await checkGuards(files, {
    protectedPaths: [...policy.protectedPaths],
    configFiles: baseConfig?.files ?? [],
    secrets,
    mostLines,
    mostFiles,
  });
  const diff = async (): Promise<string> => {
    const whole = files.map(({ patch }) => patch).join("\n");
    const safe = await redact(whole.slice(0, 2 * MOST_DIFF_SHOWN), secrets);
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

/** The second half: the repository's checks, in the sandbox. Returns what failed, or nothing when they pass. */
export async function runChecks(
  { project }: Hosted,
  commit: Commit,
  config: WorkspaceOptions["config"],
  interrupt: Interrupt,
): Promise<{ description: string; log: string } | undefined> {
  const { runId, result } = await validateUnattended(project, commit, { interrupt, config, keepGoing: true });
  interrupt.stop.throwIfAborted();
  if (config) rememberTrial(commit.sha, config, runId);
  if (result.state === "error")
    throw new DroverError(`The checks could not run. ${result.problem ?? result.description}`);
  return result.state === "success"
    ? undefined
    : { description: result.description, log: await failureText(runId, result) };
}
