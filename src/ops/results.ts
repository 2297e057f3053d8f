// What is done with a commit's stored results.

import * as v from "valibot";
import type { CheckResult, RunResult } from "../config/api.ts";
import type { CommitStatus } from "../forge/forge.ts";
import { commitAt, resolveCommit } from "../git/clone.ts";
import type { Delivery } from "../repo/publish.ts";
import { describeDelivery, Publisher } from "../repo/publish.ts";
import { openRepo, type Repo } from "../repo/repo.ts";
import type { LogLines } from "../run/follow.ts";
import { followLogs } from "../run/follow.ts";
import { type LogSection, logSections, MOST_RUNS } from "../run/logs.ts";
import type { Outline } from "../run/outline.ts";
import { outlineOf, worktreeRun } from "../run/outline.ts";
import { asItStands, recoverDeadRuns } from "../run/recover.ts";
import { resultOf } from "../run/result.ts";
import type { RunRow } from "../store/runs.ts";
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

export const logInput = v.object({ revision: maybeText, check: maybeText });

type LogInput = v.InferInput<typeof logInput>;

const POLL_MS = 100;
/** For a run that was started in the background just now, as after a commit. */
const START_MS = 1500;

export interface RunLog extends Pick<RunResult, "dirty" | "only"> {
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

/** A commit's last validation or, with none, its last trial. With no revision, a later run of this worktree's counts too. */
async function runToShow(repo: Repo, revision: string | undefined, waitMs: number = 0): Promise<RunRow> {
  const sha = (await (revision === undefined ? commitAt(repo.clone, "HEAD") : resolveCommit(repo.clone, revision)))
    ?.sha;
  for (let waited = 0; ; waited += POLL_MS) {
    const [ofCommit] = sha ? KINDS.flatMap((kind) => latestRuns(repo, kind, sha, 1)) : [];
    const here = revision === undefined ? worktreeRun(repo, sha) : null;
    // A later trial of the commit may be no more than this run's control.
    const isOvertaken = here && ofCommit?.kind === "check" && ofCommit.started_at > here.started_at;
    const run = here && !isOvertaken ? here : ofCommit;
    if (run) return run;
    if (waited >= waitMs) break;
    await Bun.sleep(POLL_MS);
  }
  if (!sha) throw new DroverError("This branch has no commit yet.");
  throw new DroverError(`${shortSha(sha)} has not been validated. Run "drover check ${shortSha(sha)}".`);
}

/** Tells the logs of the check that has this name, or of its parts. With no name, all are wanted. */
function titledAs(check: string | undefined, { checks, writtenNames }: Outline): (title: string) => boolean {
  if (check === undefined) return () => true;
  if (checks.length === 0) return (title) => title === check;
  const names = checks.map(({ name }) => name);
  const wanted = names.filter((name, at) => name === check || writtenNames?.[at] === check);
  if (wanted.length === 0) throw new DroverError(`No check is named "${check}". This run had: ${names.join(", ")}.`);
  return (title) => wanted.includes(title);
}

export async function readRunLog({ store, cwd }: OpContext, input: LogInput): Promise<RunLog> {
  const { revision, check } = checked(logInput, input);
  const repo = await openRepo(store, cwd);
  return logOf(repo, await runToShow(repo, revision), check);
}

/** The same, once the run has ended. The lines of one that is under way are emitted as they come. */
export async function followRunLog(
  context: OpContext<{ type: "lines"; lines: LogLines }>,
  input: LogInput,
): Promise<RunLog & { wasFollowed: boolean }> {
  const { revision, check } = checked(logInput, input);
  const { store } = context;
  const repo = await openRepo(store, context.cwd);
  const run = await runToShow(repo, revision, START_MS);
  const wasFollowed = asItStands(store, run).result === null;
  if (wasFollowed) {
    // Now, so that a wrong name is an error at once, and again later, since the plan may be yet to come.
    const filter = (): ((title: string) => boolean) => titledAs(check, outlineOf(run.id));
    filter();
    for await (const lines of followLogs(store, run, context.interrupt().stop))
      if (filter()(lines.title)) context.emit({ type: "lines", lines });
  }
  return { ...(await logOf(repo, run, check)), wasFollowed };
}

async function logOf(repo: Repo, run: RunRow, check: string | undefined): Promise<RunLog> {
  const result = resultOf(asItStands(repo.store, run));
  // The result of a run that was killed knows none of this.
  const outline = { ...outlineOf(run.id), ...(result?.checks.length ? result : {}) };
  const isWanted = titledAs(check, outline);
  const sections = [...reusedSections(repo, result), ...logSections(run.id, outline)].filter(({ title }) =>
    isWanted(title),
  );
  const logs = await Promise.all(
    sections.map(async ({ index: _, ...section }) => ({ ...section, text: await Bun.file(section.path).text() })),
  );
  return { sha: run.sha, dirty: outline.dirty, only: outline.only, result, logs };
}
