import { postReview } from "../../dispatch/review/post.ts";
import { requireAgent, review } from "../../dispatch/review/review.ts";
import { briefOn, pullTarget } from "../../dispatch/review/target.ts";
import { describeWithdrawal } from "../../dispatch/review/withdraw.ts";
import { JUDGES } from "../../review/findings.ts";
import { headline, judgesFailures } from "../../review/report.ts";
import { acceptHint, whyUnread } from "../../review/unread.ts";
import { Purse } from "../../run/purse.ts";
import { DroverError } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import { lastReview } from "../events.ts";
import { fetchQueueCommit, queuedOn } from "../merge/queue.ts";
import type { FactsInHand } from "../observe/observe.ts";
import type { Session } from "../session.ts";

/** Waits for it if need be, which is done before the review counts as started. The judges reserve their own shares. */
async function hasMoney(session: Session, reviewSince: number | undefined): Promise<boolean> {
  using purse = new Purse(session.store, session.spender(reviewSince), session.options.say);
  return await purse.reserveAhead(session.options.interrupt.stop);
}

/** Reviews the head or, for its status alone, the merge queue's commit. That one's diff is usually known already. */
export async function reviewCommit(
  session: Session,
  { seen, commits, history }: FactsInHand,
  sha: string,
): Promise<void> {
  const { hosted, options } = session;
  const agent = await session.agent();
  const target = await pullTarget(hosted, seen.pull, seen.baseSha);
  const queued = sha === target.head.sha ? undefined : await fetchQueueCommit(session, sha);
  // The entries ahead have had reviews of their own.
  const since = queued && (await queuedOn(hosted.clone, commits, sha));
  const brief = await briefOn({ ...target, head: queued ?? target.head, since }, agent);
  const asked = { judges: JUDGES, force: false };
  requireAgent(brief, agent, asked);
  // A review that goes on from one that stopped has the same budget.
  const earlier = lastReview(history);
  const reviewSince = earlier?.head === sha ? earlier.at : undefined;
  if (!(await hasMoney(session, reviewSince))) return;
  const id = session.record({ type: "started", what: "review", head: sha });
  using purse = new Purse(session.store, session.spender(reviewSince ?? Date.now()), options.say);
  const dynamicSkip = Boolean(options.choices.dynamicSkip);
  const { report } = await review(brief, agent, {
    ...asked,
    dynamicSkip,
    purse,
    signal: options.interrupt.stop,
    emit: () => {},
  });
  if (purse.ranShort && report.verdict === "error") session.record({ type: "ended", attempt: id, uncounted: true });
  options.interrupt.stop.throwIfAborted();
  options.say(`The review of ${shortSha(sha)}: ${headline(report)}`);
  for (const line of judgesFailures(report)) options.say(line);
  for (const file of report.unread) options.say(`Not read: ${file.path} (${whyUnread(file)})`);
  if (report.verdict === "incomplete")
    options.say(`To go on without that text, run ${acceptHint(sha)} and review again`);
  const { withdrawal } = report;
  if (withdrawal) options.say(describeWithdrawal(withdrawal));
  if (!queued) await postReview(hosted, session.number, report, brief.change.files, agent.secrets);
  if (withdrawal?.state === "failed") throw new DroverError(describeWithdrawal(withdrawal));
}
