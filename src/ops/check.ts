import * as v from "valibot";
import { fits, withGivers } from "../check/config/graph.ts";
import type { CheckEvent } from "../check/schedule.ts";
import type { RunResult } from "../config/api.ts";
import { labelsHere } from "../config/settings.ts";
import { validateOrJoin } from "../dispatch/join.ts";
import { requirePool } from "../dispatch/placing.ts";
import type { ValidateOptions, Validation } from "../dispatch/validate.ts";
import type { Commit } from "../git/clone.ts";
import { commitAt, resolveCommit } from "../git/clone.ts";
import { describeDelivery, Publisher, wasRefused } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { openRepo } from "../repo/repo.ts";
import type { DirtyWork } from "../run/dirty.ts";
import { commitDirtyWork, withDirtyWork } from "../run/dirty.ts";
import type { LeftOut } from "../run/left-out.ts";
import { LookAtWorktree } from "../run/left-out.ts";
import { LOST_TEARDOWNS, lastLines, logSections } from "../run/logs.ts";
import { emptyWorkspaces } from "../run/workspace.ts";
import { DroverError } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import type { CheckSummary, OpContext } from "./context.ts";
import { checked, maybeFlag, positive } from "./context.ts";

const TAIL_LINES = 40;

export const checkInput = v.object({
  revision: v.optional(v.string(), "HEAD"),
  /** The working tree as it is, in place of a commit. */
  dirty: maybeFlag,
  /** The names of the checks to run, with what they need. An empty list is all of them. */
  only: v.pipe(
    v.optional(v.array(v.string()), []),
    v.transform((names) => (names.length > 0 ? [...new Set(names)] : undefined)),
  ),
  clean: maybeFlag,
  force: maybeFlag,
  keepGoing: maybeFlag,
  /** Every check goes to a worker. */
  pool: maybeFlag,
  /** Nobody waits for it, so other runs go first. */
  background: maybeFlag,
  jobs: v.optional(positive),
});
export type CheckInput = v.InferInput<typeof checkInput>;

export interface Checked extends Validation {
  wasInterrupted: boolean;
  /** The forge answered, and did not take the status. */
  wasRefused: boolean;
  /** What the working tree has and the checked commit, its HEAD, has not. */
  uncommitted?: LeftOut;
}

export interface CheckPreview {
  sha: string;
  context: string;
  postTo: string | null;
  /** `onWorker` has the labels that a check asks of the worker that it would go to. */
  checks: { name: string; waitsFor: string[]; onWorker?: string[] }[];
}

function whereItWent({ result, delivery }: Validation): string {
  if (result.only) return "Nothing was posted, because a status takes a run of all the checks.";
  if (result.dirty) return "Nothing was posted, because only a commit gets a status.";
  return describeDelivery(delivery, result.sha);
}

async function summaryOf(validation: Validation): Promise<CheckSummary> {
  const { runId, result, delivery } = validation;
  const anyFailed = result.checks.some((check) => check.outcome === "failed");
  const sections = logSections(runId, result).filter(({ index, title }) =>
    index === undefined
      ? (result.problem !== undefined && title !== LOST_TEARDOWNS) || (anyFailed && title === "Other output")
      : result.checks[index]?.outcome === "failed",
  );
  const failing = await Promise.all(
    sections.map(async ({ title, path }) => ({ title, lines: await lastLines(path, TAIL_LINES) })),
  );
  return { result, failing, delivery: { posted: delivery.posted, text: whereItWent(validation) } };
}

/** Validates, and tells of it as it goes. The user is shown the result if `isNews` says so. */
export async function validateAloud(
  context: OpContext,
  repo: Repo,
  commit: Commit,
  options: Partial<ValidateOptions>,
  isNews: (result: RunResult) => boolean = () => true,
): Promise<Validation> {
  const usual = { keepGoing: false, force: false, interrupt: context.interrupt() };
  const emit = (event: CheckEvent): void => context.emit({ type: "check", event });
  let summary: CheckSummary | undefined;
  try {
    const validation = await validateOrJoin(repo, commit, { ...usual, emit, ...options });
    if (isNews(validation.result)) summary = await summaryOf(validation);
    return validation;
  } finally {
    context.emit({ type: "checked", summary });
  }
}

async function dirtyWorkOf(context: OpContext, { clone }: Repo, revision: string): Promise<DirtyWork> {
  if (revision !== "HEAD")
    throw new DroverError(`A dirty check is of the working tree, so it takes no commit; got "${revision}".`);
  return commitDirtyWork(clone, context.interrupt().stop);
}

/**
 * Validates a commit and posts its status, and then those that earlier runs could not. With `dirty` or `only`, it posts
 * nothing and gives no commit a result.
 */
export async function check(context: OpContext, input: CheckInput): Promise<Checked> {
  const { revision, dirty: isDirty, only, clean, force, keepGoing = false, pool, ...pace } = checked(checkInput, input);
  const repo = await openRepo(context.store, context.cwd);
  const { clone } = repo;
  if (pool) requirePool(repo);
  if (clean && isDirty) emptyWorkspaces(clone.commonDir, "dirty");
  await using dirty = isDirty ? await dirtyWorkOf(context, repo, revision) : undefined;
  const commit = dirty?.commit ?? (await resolveCommit(clone, revision));
  if (clean) emptyWorkspaces(clone.commonDir);
  const isHead = !dirty && (revision === "HEAD" || (await commitAt(clone, "HEAD"))?.sha === commit.sha);
  using look = isHead && !pace.background && clone.worktree ? new LookAtWorktree(clone, clone.worktree) : undefined;
  const publisher = new Publisher(repo);
  const options = { ...pace, publisher, dirty, named: only, keepGoing, force: Boolean(force || clean), cold: clean };
  const validation = await validateAloud(context, repo, commit, { ...options, sends: pool ? "all" : undefined });
  const { result, delivery } = validation;
  if (result.state === "failure" && !dirty && !only)
    (await import("../pull/stored.ts")).noteSetback(context.store, repo.id, commit.sha, { checks: "failed" });
  const wasInterrupted = context.interrupt().stop.aborted && result.state === "error";
  if (!wasInterrupted && (delivery.posted || delivery.failure === "unknown-commit")) {
    const warn = (text: string): void => context.emit({ type: "warning", text });
    const sent = (await publisher.catchUp([commit.sha], warn)).map(shortSha);
    if (sent.length > 0) context.emit({ type: "notice", text: `Also posted the results of ${sent.join(", ")}.` });
  }
  const uncommitted = wasInterrupted ? undefined : await look?.leftOut();
  return { ...validation, uncommitted, wasInterrupted, wasRefused: wasRefused(delivery) };
}

export async function previewCheck(context: OpContext, input: CheckInput): Promise<CheckPreview> {
  const { revision, dirty: isDirty, only, pool } = checked(checkInput, input);
  const repo = await openRepo(context.store, context.cwd);
  if (pool) requirePool(repo);
  await using dirty = isDirty ? await dirtyWorkOf(context, repo, revision) : undefined;
  const commit = dirty?.commit ?? (await resolveCommit(repo.clone, revision));
  const clone = withDirtyWork(repo.clone, dirty?.gitDir);
  const config = await (await import("../dispatch/read-plan.ts")).previewPlan({ ...repo, clone }, commit);
  const { checks } = config.plan;
  const wanted = withGivers(checks, only && (await import("../check/config/named.ts")).isNamedIn(config, only));
  const { base } = repo.remotes;
  return {
    sha: commit.sha,
    context: config.plan.context,
    postTo: base?.address && !dirty && !only ? base.identity : null,
    checks: checks
      .filter(({ index }) => wanted.has(index))
      .map((check) => ({
        name: check.name,
        waitsFor: check.waitsFor.flatMap((at) => checks[at]?.name ?? []),
        ...((pool || !fits(check, labelsHere(repo.settings))) && { onWorker: check.runsOn }),
      })),
  };
}
