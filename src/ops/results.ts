// What is done with a commit's stored results.

import * as v from "valibot";
import type { CheckResult, RunResult } from "../config/api.ts";
import type { CommitStatus } from "../forge/forge.ts";
import { resolveCommit } from "../git/clone.ts";
import type { Delivery } from "../repo/publish.ts";
import { describeDelivery, Publisher } from "../repo/publish.ts";
import { openRepo, type Repo } from "../repo/repo.ts";
import { type LogSection, logSections, MOST_RUNS } from "../run/logs.ts";
import { asItStands, recoverDeadRuns } from "../run/recover.ts";
import { resultOf } from "../run/result.ts";
import { latestRuns, type RunKind } from "../store/runs.ts";
import { statusesOf } from "../store/statuses.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag, maybeText } from "./context.ts";

const revision = v.optional(v.string(), "HEAD");

const postInput = v.object({
  revision,
  waitSeconds: v.optional(v.pipe(v.number(), v.minValue(0)), 0),
  dryRun: maybeFlag,
});

export interface Posted {
  sha: string;
  statuses: CommitStatus[];
  /** None for a dry run. */
  delivery?: Delivery;
  message: string;
}

/** Posts a commit's statuses again, waiting a while for it to be pushed. */
export async function postResults(
  { store, cwd, emit }: OpContext,
  input: v.InferInput<typeof postInput>,
): Promise<Posted> {
  const { revision, waitSeconds, dryRun } = checked(postInput, input);
  const repo = await openRepo(store, cwd);
  const { sha } = await resolveCommit(repo.clone, revision);
  if (!dryRun) await recoverDeadRuns(store);
  const statuses = statusesOf(repo, sha).map(({ context, state, description }) => ({ context, state, description }));
  if (statuses.length === 0) {
    throw new DroverError(
      `${shortSha(sha)} has no result to post. Run "drover check ${shortSha(sha)}".`,
      ExitCode.failed,
    );
  }
  for (const { context, state, description } of statuses)
    emit({ type: "notice", text: `${context}: ${state} · ${description}` });
  const { base } = repo.remotes;
  if (dryRun)
    return { sha, statuses, message: base?.address ? `Would post to ${base.identity}.` : "Would post nothing." };

  const publisher = new Publisher(repo);
  let delivery = await publisher.publish(sha, true);
  if (!delivery.posted && delivery.failure === "unknown-commit" && waitSeconds > 0) {
    emit({ type: "notice", text: `Waiting up to ${waitSeconds}s for the commit to be pushed...` });
    delivery = await publisher.publishWhenPossible(sha, {
      waitMs: waitSeconds * 1000,
      retryOn: ["unknown-commit"],
      again: true,
    });
  }
  return { sha, statuses, delivery, message: describeDelivery(delivery, sha) };
}

const KINDS: readonly RunKind[] = ["check", "trial"];

const logInput = v.object({ revision, check: maybeText });

export interface RunLog {
  sha: string;
  /** Nothing while it is under way. */
  result?: RunResult;
  /** `reusedFrom` is the commit of the earlier run that wrote it. */
  logs: { title: string; path: string; text: string; reusedFrom?: string }[];
}

/** A reused check has no log of its own. Its key tells the run that it passed in. */
function reusedSections(repo: Repo, result: RunResult | undefined): (LogSection & { reusedFrom: string })[] {
  const reused = result?.checks.filter(({ outcome, key }) => outcome === "reused" && key) ?? [];
  if (reused.length === 0) return [];
  const earlier = KINDS.flatMap((kind) => latestRuns(repo, kind, null, MOST_RUNS)).map((run) => ({
    run,
    result: resultOf(run),
  }));
  return reused.flatMap(({ name, key }) => {
    const isThePass = (one: CheckResult): boolean => one.name === name && one.outcome === "passed" && one.key === key;
    const source = earlier.find(({ result }) => result?.checks.some(isThePass));
    const section = source && logSections(source.run.id, source.result).find(({ title }) => title === name);
    return section ? [{ ...section, reusedFrom: source.run.sha }] : [];
  });
}

/** Of the commit's last validation or, with none, its last trial. */
export async function readRunLog({ store, cwd }: OpContext, input: v.InferInput<typeof logInput>): Promise<RunLog> {
  const { revision, check } = checked(logInput, input);
  const repo = await openRepo(store, cwd);
  const { sha } = await resolveCommit(repo.clone, revision);
  const [run] = KINDS.flatMap((kind) => latestRuns(repo, kind, sha, 1));
  if (!run) throw new DroverError(`${shortSha(sha)} has not been validated. Run "drover check ${shortSha(sha)}".`);
  const result = resultOf(asItStands(store, run));
  const names = result?.checks.map(({ name }) => name) ?? [];
  if (check !== undefined && result && !names.includes(check))
    throw new DroverError(`No check is named "${check}". This run had: ${names.join(", ")}.`);
  const sections = [...reusedSections(repo, result), ...logSections(run.id, result)].filter(
    ({ title }) => check === undefined || title === check,
  );
  const logs = await Promise.all(
    sections.map(async ({ index: _, ...section }) => ({ ...section, text: await Bun.file(section.path).text() })),
  );
  return { sha, result, logs };
}
