import { isAncestor, mergeTrees, scratchCommit } from "../../git/history.ts";
import { digest } from "../../system/hash.ts";
import { lockPath, waitForLock } from "../../system/lock.ts";
import type { Action } from "../decision.ts";
import { approvalIn, covers, eventsOf } from "../events.ts";
import type { Scene } from "../observe/observe.ts";
import { runChecks } from "../repair/gate.ts";
import type { Session } from "../session.ts";

/** Whether the head may be merged into the base as that is at this moment. If it has moved, the merged result is checked. */
async function passesWithBase(session: Session, { seen, commits: { head }, checks, history }: Scene): Promise<boolean> {
  const { hosted, options } = session;
  const { clone } = hosted.project;
  const { branch } = seen.pull.base;
  const base = await hosted.fetchBranch(branch);
  if (await isAncestor(clone, base.sha, head.sha)) return true;
  const { tree, conflicts } = await mergeTrees(clone, head.sha, base.sha);
  if (conflicts.length > 0 || seen.rules.upToDate) return false;
  if (seen.gate === "none") {
    options.say(`${branch} has moved, and with no config or test command the merged result goes untested`);
    return true;
  }
  if (eventsOf(history, "tried").some((event) => event.head === head.sha && event.base === base.sha && !event.failure))
    return true;

  options.say(`${branch} has moved, so the merged result is checked first`);
  const merged = await scratchCommit(clone, tree, [base.sha, head.sha]);
  const failure = await runChecks(hosted, merged, checks ?? { from: merged }, options.interrupt);
  session.record({ type: "tried", head: head.sha, base: base.sha, failure: failure?.description });
  return !failure && (await hosted.fetchBranch(branch)).sha === base.sha;
}

/** Merges or enqueues the approved head, pinned. Merges into one branch take turns, so each is checked against the last. */
export async function land(
  session: Session,
  scene: Scene,
  { method, conditions }: Extract<Action, { type: "merge" }>,
): Promise<"later" | undefined> {
  const { progress, number, account, options } = session;
  const { pull, removal } = scene.seen;
  const { sha } = pull.head;
  using _turn = await waitForLock(
    lockPath(`land-${digest(account.repo, pull.base.branch).slice(0, 12)}`),
    options.interrupt.stop,
  );
  if (method && !(await passesWithBase(session, scene)))
    return session.history().length > scene.history.length ? undefined : "later";

  // The checks may have taken long enough for the user to change their mind, or someone the base.
  const now = await session.hosted.pulls.get(number);
  const history = session.history();
  const approval = approvalIn(history);
  if (!approval || !covers(history, approval.sha, sha) || now.base.branch !== approval.base || now.state !== "open")
    return undefined;
  session.record({ type: "merging", sha, queue: !method, removal: removal?.id ?? null });
  const answer = await (method ? progress.merge(number, sha, method) : progress.enqueue(number, sha));
  session.record({ type: "merge-answered", sha, ...answer, conditions });
  return answer.outcome === "try-again" || answer.outcome === "head-moved" ? "later" : undefined;
}
