// Taking an approval back. The store comes first, because every merge goes by it and the forge may be out of reach.

import { lockMergeCall } from "../../repo/lock.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../system/errors.ts";
import { onAbort, UNINTERRUPTED } from "../../system/interrupt.ts";
import { approvalIn } from "../events.ts";
import type { Session } from "../session.ts";
import { look } from "../step.ts";
import { allSummaries, findSummary, pullHistory, recordOnPull, saveSummary } from "../stored.ts";
import type { StoredSummary } from "../summary-schema.ts";

export interface Withdrawal {
  /** `unknown`: the forge may still have it in its queue, or have merged it. */
  state: "open" | "closed" | "merged" | "unknown";
  /** What really happened, in sentences. */
  message: string;
}

/** The pull requests of a repository that the user has approved. */
export function approvedPulls(store: Store, repo: string): StoredSummary[] {
  return allSummaries(store).filter(
    (summary) => summary.repo === repo && approvalIn(pullHistory(store, repo, summary.number)),
  );
}

/** Ends the approval at once, without the pull request's lock. Returns whether one stood. */
export function endApproval(store: Store, repo: string, number: number): boolean {
  if (!approvalIn(pullHistory(store, repo, number))) return false;
  recordOnPull(store, repo, number, { type: "unapproved" });
  const summary = findSummary(store, repo, number);
  if (summary?.merging)
    saveSummary(store, { ...summary, merging: false, withdrawing: true, reason: "you withdrew the approval" });
  return true;
}

async function leaveQueue(session: Session, lead: string): Promise<Withdrawal> {
  const { forge, number } = session;
  using _call = await lockMergeCall(session.subject, UNINTERRUPTED.stop);
  const { queue, pull } = await forge.snapshot(number);
  if (queue) {
    await forge.dequeue(number);
    session.record({ type: "dequeued" });
  }
  const { state } = queue ? await session.hosted.forge.pull(number) : pull;
  if (state === "merged") return { state, message: "It has merged already." };
  if (state === "closed") return { state, message: `${lead} The pull request is closed.` };
  if (queue) return { state, message: `${lead} It is out of the merge queue.` };
  const call = session.history().findLast(({ type }) => ["approved", "merging", "merge-answered"].includes(type));
  const isUnanswered = call?.type === "merging" && !call.queue;
  return {
    state,
    message: isUnanswered ? `${lead} A call to merge it went unanswered, and may yet take effect.` : lead,
  };
}

/** The forge's part, after `endApproval` has returned `stood`. It does not throw: the service goes on trying. */
export async function finishWithdrawal(stood: boolean, open: () => Promise<Session>): Promise<Withdrawal> {
  const lead = stood ? "The approval is withdrawn." : "No approval stood.";
  try {
    const session = await open();
    const withdrawal = await leaveQueue(session, lead);
    // Only to bring the stored summary up to date, which the next sweep does otherwise.
    if (!session.options.interrupt.stop.aborted) await look(session).catch(() => {});
    return withdrawal;
  } catch (error) {
    if (!stood) return { state: "unknown", message: `${lead} ${messageOf(error)}` };
    const doubt = "But the forge may have it in its merge queue, or have merged it, and could not be asked.";
    return { state: "unknown", message: `${lead} ${doubt} ${messageOf(error)}` };
  }
}

/** Someone who stops a merge does not expect the service, or the queue, to finish it. */
export function withdrawWhenStopped(session: Session): AsyncDisposable {
  const {
    store,
    subject,
    options: { interrupt, say },
  } = session;
  let stood = false;
  // At the signal itself, since the work may be slow to end and the process be killed meanwhile.
  const listening = onAbort(interrupt.stop, () => {
    stood = endApproval(store, subject.repo, subject.number);
  });
  return {
    async [Symbol.asyncDispose](): Promise<void> {
      listening[Symbol.dispose]();
      if (stood) say((await finishWithdrawal(true, async () => session)).message);
    },
  };
}
