import type { CheckJob } from "../check/check.ts";
import { checkCommit } from "../check/check.ts";
import type { Emit } from "../check/schedule.ts";
import type { RunResult } from "../config/api.ts";
import type { Commit } from "../git/clone.ts";
import { commitAt } from "../git/clone.ts";
import type { Placing } from "../pool/placed-run.ts";
import { type Delivery, NOT_SENT, type Publisher } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import type { DirtyWork } from "../run/dirty.ts";
import { withDirtyWork } from "../run/dirty.ts";
import { stepLogsIn } from "../run/logs.ts";
import { noteWorktreeRun, saveOutline } from "../run/outline.ts";
import { Run } from "../run/run.ts";
import { NO_PASSES, passesIn } from "../store/passes.ts";
import { noteWantsReport, reportOf, updateReport, wantedReportLast } from "../store/reports.ts";
import { markFailed, statusesOf } from "../store/statuses.ts";
import { emptyFolder } from "../system/files.ts";
import { isForAgent } from "../system/for-agent.ts";
import { placerFor } from "./placing.ts";

export interface ValidateOptions extends Omit<CheckJob, "repo" | "commit"> {
  /** Without it the result is only stored, as for a commit that has yet to be pushed. */
  publisher?: Publisher;
  /** The commit is that of this uncommitted work. */
  dirty?: DirtyWork;
  /** It leaves the commit's result as it is. */
  trial?: boolean;
  /** Someone with write access pushed or allowed the commit. Without it, a worker trusts no unattended run. */
  isVouchedFor?: boolean;
  /** The user did not ask about this commit. */
  isUnattended?: boolean;
  /** Checks that could run here go to the pool too. */
  sends?: Placing["sends"];
  onRun?(runId: string): void;
  /** Looks into a failure before it is stored. With `again`, the checks run once more, on installs of their own. */
  explain?(failure: Tried, mayRunAgain: boolean): Promise<RunResult | "again">;
}

export interface Tried {
  runId: string;
  result: RunResult;
}

export interface Validation extends Tried {
  delivery: Delivery;
}

async function reachResult(
  job: CheckJob & ValidateOptions,
  run: Run,
  repo: Repo,
  mayRunAgain: boolean,
): Promise<RunResult> {
  // A pass from the sandbox, where a stranger's code may have run, is never reused outside it.
  const owner = job.sandbox ? `${repo.id} ${job.sandbox.use}` : repo.id;
  const passes = job.sandbox?.isThrowaway ? NO_PASSES : passesIn(repo.store);
  const checked = await checkCommit(job, run, { owner, memos: repo.store.memos, passes });
  if (checked.state === "success") return checked;
  const result = await (await import("./mask-run.ts")).maskRun(repo.clone, run.id, checked);
  if (result.state !== "failure" || !job.explain) return result;
  const explained = await job.explain({ runId: run.id, result }, mayRunAgain);
  if (explained !== "again") return explained;
  emptyFolder(stepLogsIn(run.logDir));
  return reachResult({ ...job, flow: undefined }, run, repo, false);
}

/** Red means that the commit is at fault, which nothing shows when the base fails in the same way. */
export function statusOf({
  context,
  state,
  description,
  control,
}: RunResult): Pick<RunResult, "context" | "state" | "description"> {
  return control?.cause === "base" || control?.cause === "unclear"
    ? { context, state: "error", description: `${description}, and so does the base` }
    : { context, state, description };
}

/** Only a whole run of a real commit's own config gives it a status. */
export function givesVerdict({ config, dirty, named, trial }: ValidateOptions): boolean {
  return !config && !dirty && !named && !trial;
}

/** Runs checks on one commit and stores the result. */
export async function validate(repo: Repo, commit: Commit, options: ValidateOptions): Promise<Validation> {
  const { dirty, named, trial } = options;
  const marks = {
    ...(dirty && { dirty: true as const }),
    ...(named && { only: named }),
    ...(isForAgent() && { forAgent: true as const }),
  };
  const isVerdict = givesVerdict(options);
  const publisher = isVerdict ? options.publisher : undefined;
  publisher?.connectAhead();
  const { sends, config: otherConfig, sandbox } = options;
  const trusted = options.isVouchedFor || !options.isUnattended;
  const isStrangers = sandbox?.isThrowaway === true;
  const staysHere = options.workspace !== undefined || sandbox?.use === "login";
  await using placer = placerFor(repo, { sends, trusted, otherConfig, isStrangers }, staysHere);
  // In an agent's workspace only installs run, which say nothing of the commit.
  const kind = options.workspace ? "install" : isVerdict ? "check" : "trial";
  using run = await Run.start(kind, repo, commit.sha);
  const isWorktrees = Boolean(dirty || named || trial);
  const head = isWorktrees ? (dirty ? dirty.commit.head : (await commitAt(repo.clone, "HEAD"))?.sha) : undefined;
  if (isWorktrees) saveOutline(run.id, { ...marks, checks: [] });
  // A name that no check has must not hide the last real run, so one with names waits for its plan.
  if (isWorktrees && !named) noteWorktreeRun(repo, run.id, head);
  options.onRun?.(run.id);
  const emit: Emit = (event) => {
    if (event.type === "planned") {
      const { names, writtenNames } = event;
      saveOutline(run.id, { ...marks, checks: names.map((name) => ({ name })), writtenNames });
      if (named) noteWorktreeRun(repo, run.id, head);
    }
    if (publisher && event.type === "planned") run.showPending(publisher, event.context, "Validating...");
    options.emit(event.type === "planned" && dirty ? { ...event, dirty: true } : event);
  };
  const onPlan: CheckJob["onPlan"] = (plan) => {
    if (isVerdict) noteWantsReport(repo.store, repo.id, plan.report ?? false);
    if (isVerdict && plan.report) updateReport(repo.store, run.id, {});
    options.onPlan?.(plan);
  };
  const flow = { offers: !sandbox, sources: [] };
  const clone = withDirtyWork(repo.clone, dirty?.gitDir);
  const job = { flow, ...options, repo: { ...repo, clone }, commit, emit, onPlan, runPlan: placer.runPlan(run.logDir) };
  const result = { ...(await reachResult(job, run, repo, true)), ...marks };
  const lacksConfig = isVerdict && result.state === "failure" && result.checks.length === 0;
  if (lacksConfig ? wantedReportLast(repo.store, repo.id) : reportOf(repo.store, run.id))
    await (await import("./evidence.ts")).keepEvidence(repo, run.id, result);
  // An error before the config has named the status must not leave a red mark that no later run replaces.
  const unnamed = result.state === "error" && result.checks.length === 0;
  run.finish(result, isVerdict && !unnamed ? statusOf(result) : undefined);
  // Later runs then spend no request on it until it has been pushed.
  if (!publisher && !isWorktrees)
    for (const status of statusesOf(repo, commit.sha)) markFailed(repo.store, status, "unknown-commit");
  return { runId: run.id, result, delivery: publisher && !unnamed ? await run.deliver(publisher) : NOT_SENT };
}
