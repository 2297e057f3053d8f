import * as v from "valibot";
import { describeApproval, describeGate } from "../pull/describe.ts";
import type { Approval } from "../pull/event-schema.ts";
import { approvalIn } from "../pull/events.ts";
import type { Refusal } from "../pull/merge/approve.ts";
import { approve, hasConfig } from "../pull/merge/approve.ts";
import { markShown } from "../pull/merge/shown.ts";
import type { Withdrawal } from "../pull/merge/withdraw.ts";
import { approvedPulls, endApproval, finishWithdrawal, withdrawWhenStopped } from "../pull/merge/withdraw.ts";
import type { Session } from "../pull/session.ts";
import type { Decided } from "../pull/step.ts";
import { look } from "../pull/step.ts";
import { findSummary } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { DEFAULT_WAIT_MS, watch } from "../pull/watch.ts";
import { AgentUnreachable } from "../repair/job.ts";
import { remoteNames } from "../repo/branch.ts";
import { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import { openRepo } from "../repo/repo.ts";
import type { Store } from "../store/store.ts";
import { DroverError, ExitCode, messageOf } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag, maybeMs, maybeText } from "./context.ts";
import type { PullReport } from "./pulls.ts";
import { gateChoices, noteDifference, reportOn, savedPull, sessionOn, whichPull } from "./pulls.ts";

const mergeInput = v.object({
  ...whichPull,
  ...gateChoices,
  /** These say what the user has seen: the commit, its base, where its diff began, and the flags of the gate. */
  sha: maybeText,
  base: maybeText,
  since: maybeText,
  shownGate: maybeText,
  method: v.optional(v.picklist(["merge", "squash", "rebase"])),
  /** Approve, and leave the rest to whoever takes the next step. */
  detach: maybeFlag,
  timeout: maybeMs,
  dryRun: maybeFlag,
});
export type MergeInput = v.InferInput<typeof mergeInput>;

/** `approved` describes the approval. `stillStands` is a reminder of one that outlasts this call. */
export type MergeResult = { pull: PullReport; stillStands?: string } & (
  | { outcome: "over" | "watched" }
  | { outcome: "refused"; refusal: Refusal }
  | { outcome: "would-approve"; approved: string }
  | { outcome: "approved"; approved: string; firstNeeds?: string }
);

function reminderOf({ number }: Session, approval: Approval | undefined): string | undefined {
  return (
    approval && `Your approval of ${shortSha(approval.sha)} stands. "drover merge ${number} --cancel" withdraws it.`
  );
}

async function seeItMerged(session: Session, timeout: number): Promise<Decided> {
  // It stops when the approval has ended, once drover's own entry is out of the queue and its last push has its status.
  const hasEnded = ({ summary, decision }: Decided): boolean =>
    !summary.merging && !["dequeue", "publish"].includes(decision.action?.type ?? "");
  try {
    return await watch(session, Date.now() + timeout, hasEnded);
  } catch (error) {
    if (!(error instanceof AgentUnreachable)) {
      const reminder = reminderOf(session, approvalIn(session.history()));
      if (reminder) session.options.say(reminder);
      throw error;
    }
    endApproval(session.store, session.subject.repo, session.number);
    throw new DroverError(
      `Not merged: it needs a repair, and the agent could not be reached. ${error.message}`,
      ExitCode.needsYou,
    );
  }
}

/** The pull request as the user was shown it, if it is named by that. */
function shownPull(store: Store, { repo, number, shownGate }: MergeInput): StoredSummary | undefined {
  if (repo === undefined) return undefined;
  const summary = savedPull(store, repo, number);
  if (shownGate === undefined || shownGate === describeGate(summary.choices)) return summary;
  throw new DroverError("Nothing was approved: a command has changed its flags since this page showed them.");
}

/** Approves the commit that the user has seen, and sees it merged. */
export async function merge(context: OpContext, given: MergeInput): Promise<MergeResult> {
  const input = checked(mergeInput, given);
  const { store, attended } = context;
  const { sha, base, since, method, dryRun } = input;
  const assumedBase = shownPull(store, input)?.base;
  const session = await sessionOn(context, input, input);
  await using _stopping = attended && !dryRun ? withdrawWhenStopped(session) : undefined;

  const first = await look(session, dryRun);
  const { facts } = first;
  const pull = reportOn(store, first);
  if (!facts) return { outcome: "over", pull };
  const answer = await approve(session, facts, { sha, base, since, assumedBase, method, dryRun });
  if ("refusal" in answer) {
    if (!dryRun) noteDifference(context, session.subject, answer.refusal.difference);
    return { outcome: "refused", pull, ...answer, stillStands: reminderOf(session, approvalIn(facts.history)) };
  }

  const approved = describeApproval(answer.approval);
  if (input.testCmd && hasConfig(facts))
    context.emit({ type: "warning", text: "--test-cmd is not used here: the drover config's checks are the gate." });
  if (dryRun) return { outcome: "would-approve", pull, approved };
  if (attended) markShown(store, session.subject, { base: answer.approval.base });
  if (input.detach) {
    // The approval stands whether or not the forge answers again.
    const summary = (await look(session).catch(() => undefined))?.summary;
    // But a stop has withdrawn it.
    session.options.interrupt.stop.throwIfAborted();
    return {
      outcome: "approved",
      pull,
      approved,
      firstNeeds: summary?.state === "needs-you" ? summary.reason : undefined,
    };
  }

  session.options.say(`You approved ${approved}`);
  const last = await seeItMerged(session, input.timeout ?? DEFAULT_WAIT_MS);
  const lapse =
    !last.summary.merging && last.facts && ({ state: "needs-you", reason: "the approval has ended" } as const);
  const stillStands = reminderOf(session, last.summary.merging ? answer.approval : undefined);
  return { outcome: "watched", pull: { ...reportOn(store, last), ...lapse }, stillStands };
}

const cancelInput = v.object({ ...whichPull, dryRun: maybeFlag });

export interface MergeCancelled extends Pick<Withdrawal, "state"> {
  repo: string;
  pr: number;
  url?: string;
  sha?: string;
  base?: string;
  reason: string;
}

/** The current branch's pull requests. The store is asked first, so that an approval is found with no forge. */
async function ofCurrentBranch(repo: Repo): Promise<number[]> {
  const branches = (await remoteNames(repo)).map(({ branch }) => branch);
  const approved = approvedPulls(repo.store, repo.id);
  const own = approved.filter(({ branch = "" }) => branches.includes(branch)).map(({ number }) => number);
  if (own.length > 0) return own;
  try {
    return [(await (await HostedRepo.of(repo)).pull(undefined)).number];
  } catch (error) {
    const standing = approved.map(({ number }) => ` Your approval of #${number} stands.`).join("");
    throw new DroverError(`Nothing was withdrawn. ${messageOf(error)}${standing}`);
  }
}

/** Withdraws the approval at once, and then takes the pull request out of the queue. */
export async function cancelMerge(
  context: OpContext,
  given: v.InferInput<typeof cancelInput>,
): Promise<MergeCancelled[]> {
  const { number: named, dryRun, ...which } = checked(cancelInput, given);
  const { store, cwd } = context;
  const here = which.repo === undefined ? await openRepo(store, cwd) : undefined;
  const repo = here?.id ?? savedPull(store, which.repo ?? "", named).repo;
  const numbers = named === undefined && here ? await ofCurrentBranch(here) : [named ?? 0];
  // From here on, a stop must not leave it in the queue.
  context.interrupt();
  const stood = numbers.filter((number) => !dryRun && endApproval(store, repo, number));
  const all: MergeCancelled[] = [];
  for (const pr of numbers) {
    const { state, message } = dryRun
      ? ({ state: "open", message: "would withdraw the approval." } as const)
      : await finishWithdrawal(stood.includes(pr), () => sessionOn(context, { ...which, number: pr }));
    if (state === "unknown") throw new DroverError(`#${pr}: ${message}`);
    const { url, sha, base } = findSummary(store, repo, pr) ?? {};
    all.push({ repo, pr, url, sha, base, state, reason: message });
  }
  return all;
}
