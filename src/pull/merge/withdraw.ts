// Taking an approval back. The store comes first, because every merge goes by it and the forge may be out of reach.

import { withoutRetryAdvice } from "../../forge/http/failures.ts";
import { lockMergeCall } from "../../repo/lock.ts";
import type { Store } from "../../store/store.ts";
import type { PullSubject } from "../../store/subject.ts";
import { messageOf } from "../../system/errors.ts";
import { onAbort, UNINTERRUPTED } from "../../system/interrupt.ts";
import { approvalIn } from "../events.ts";
import type { Session } from "../session.ts";
import { look } from "../step.ts";
import { allSummaries, findSummary, isOpen, pullHistory, recordOnPull, saveSummary } from "../stored.ts";
import type { StoredSummary } from "../summary-schema.ts";

export interface Withdrawal {
  /** `unknown`: the forge could not be asked. */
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

/** Whether the forge may merge it with no further call. */
function isWithForge(store: Store, repo: string, number: number): boolean {
  const last = pullHistory(store, repo, number).findLast(({ type }) => type === "merging" || type === "dequeued");
  return last?.type === "merging" || Boolean(findSummary(store, repo, number)?.queued);
}

/** Ends the approval at once, without the pull request's lock. Returns whether one stood. */
export function endApproval(store: Store, repo: string, number: number): boolean {
  if (!approvalIn(pullHistory(store, repo, number))) return false;
  recordOnPull(store, repo, number, { type: "unapproved" });
  const summary = findSummary(store, repo, number);
  const next = isWithForge(store, repo, number) ? "make sure that it is out of the merge queue" : "look at it again";
  const reason = `${next}, since you withdrew the approval`;
  if (summary?.merging && isOpen(summary))
    saveSummary(store, { ...summary, state: "working", reason, merging: false, withdrawing: true });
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
export async function finishWithdrawal(
  store: Store,
  { repo, number }: Pick<PullSubject, "repo" | "number">,
  stood: boolean,
  open: () => Promise<Session>,
): Promise<Withdrawal> {
  const lead = stood ? "The approval is withdrawn." : "No approval stood.";
  try {
    const session = await open();
    const withdrawal = await leaveQueue(session, lead);
    // Only to bring the stored summary up to date, which the next sweep does otherwise.
    if (!session.options.interrupt.stop.aborted) await look(session).catch(() => {});
    return withdrawal;
  } catch (error) {
    const cause = withoutRetryAdvice(error);
    const { withdrawing } = findSummary(store, repo, number) ?? {};
    if (!stood && !withdrawing) return { state: "unknown", message: `${lead} ${messageOf(error)}` };
    if (!isWithForge(store, repo, number)) {
      const sure = "drover had not asked the forge to merge it, and now will not. Only a last look at it failed:";
      return { state: "unknown", message: `${lead} ${sure} ${cause}` };
    }
    const doubt = "But the forge may have it in its merge queue, or have merged it, and could not be asked.";
    const next = "The service or the next sweep takes it out; until then the forge can still merge it.";
    return { state: "unknown", message: `${lead} ${doubt} ${cause} ${next}` };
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
      if (stood) say((await finishWithdrawal(store, subject, true, async () => session)).message);
    },
  };
}
