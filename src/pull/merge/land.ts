import { runChecks } from "../../change/gate.ts";
import type { Commit } from "../../git/clone.ts";
import { isAncestor, mergeTrees, scratchCommit } from "../../git/history.ts";
import { lockMergeCall } from "../../repo/lock.ts";
import { lastEventId } from "../../store/events.ts";
import { digest } from "../../system/hash.ts";
import { lockPath, waitForLock } from "../../system/lock.ts";
import { decide } from "../decide/decide.ts";
import type { Action } from "../decision.ts";
import { approvalIn, eventsOf } from "../events.ts";
import { type FactsInHand, observe } from "../observe/observe.ts";
import type { Session } from "../session.ts";
import { allSummaries, isOpen, pullHistory } from "../stored.ts";

type Merge = Extract<Action, { type: "merge" }>;

/** Whether the head may be merged into this tip of the base. If that has moved, the merged result is checked. */
async function passesWithBase(
  session: Session,
  { seen, commits: { head }, checks, history }: FactsInHand,
  base: Commit,
): Promise<boolean> {
  const { hosted, options } = session;
  const { clone } = hosted;
  const { branch } = seen.pull.base;
  if (await isAncestor(clone, base.sha, head.sha)) return true;
  const { tree, conflicts } = await mergeTrees(clone, head.sha, base.sha);
  if (conflicts.length > 0 || seen.rules.upToDate) return false;
  if (seen.gate === "none") {
    options.say(`${branch} has moved, and with no config or test command the merged result goes untested`);
    return true;
  }
  // An earlier approval may have had another gate.
  const tries = eventsOf(history, "tried").filter(({ id }) => id > (approvalIn(history)?.id ?? 0));
  if (tries.some((event) => event.head === head.sha && event.base === base.sha && !event.failure)) return true;

  options.say(`${branch} has moved, so the merged result is checked first`);
  const merged = await scratchCommit(clone, tree, [base.sha, head.sha]);
  const failure = await runChecks(hosted, merged, { checks: checks ?? { from: merged }, base }, options);
  session.record({ type: "tried", head: head.sha, base: base.sha, failure: failure?.description });
  return !failure;
}

/** A fresh look, if it still says to make this merge. The forge may let an admin merge past its rules. */
async function confirmed(session: Session, { head: sha, into, method }: Merge): Promise<FactsInHand | undefined> {
  const history = session.history();
  const snapshot = await session.forge.snapshot(session.number);
  const { state, head, base } = snapshot.pull;
  if (state !== "open" || head.sha !== sha || base.branch !== into) return undefined;
  const facts = await observe(session, snapshot, history, false);
  const { action } = decide(facts);
  return action?.type === "merge" && action.method === method ? facts : undefined;
}

/** The pull requests that were approved on top of this one, and whose base is still its branch. */
async function childrenOn({ hosted, store, number }: Session, branch: string): Promise<number[]> {
  const approved = allSummaries(store).filter(
    (one) =>
      one.repo === hosted.id &&
      isOpen(one) &&
      approvalIn(pullHistory(store, hosted.id, one.number))?.below?.[0]?.number === number,
  );
  const pulls = await Promise.all(approved.map((one) => hosted.forge.pull(one.number)));
  return pulls.filter(({ base }) => base.branch === branch).map((child) => child.number);
}

/** Merges or enqueues the approved head, pinned. Merges into one branch take turns, so each is checked against the last. */
export async function land(session: Session, facts: FactsInHand, action: Merge): Promise<"later" | undefined> {
  const { hosted, forge, options } = session;
  const { number } = action.subject;
  const { subject, head: sha, into, method, conditions, untested } = action;
  const { stop } = options.interrupt;
  const { pull } = facts.seen;
  using turns = new DisposableStack();
  // Its own branch too, which another pull request may be about to merge into. One order rules out a deadlock.
  for (const branch of new Set([into, pull.head.branch].sort()))
    turns.use(await waitForLock(lockPath(`land-${digest(subject.repo, branch).slice(0, 12)}`), stop));
  const base = method && (await hosted.fetchBranch(into));
  if (base && !(await passesWithBase(session, facts, base)))
    return session.history().length > facts.history.length ? undefined : "later";

  const children = await childrenOn(session, pull.head.branch);
  // Its turn and the checks may have taken long enough for anything to change.
  const now = await confirmed(session, action);
  if (!now) return undefined;
  if (base && now.seen.baseSha !== base.sha) return "later";
  using _call = await lockMergeCall(subject, stop);
  stop.throwIfAborted();
  if (lastEventId(session.store, subject) !== now.history.at(-1)?.id) return undefined;
  session.record({ type: "merging", sha, queue: !method, removal: now.seen.removal?.id ?? null, untested, children });
  const answer = await (method ? forge.merge(number, sha, method) : forge.enqueue(number, sha));
  session.record({ type: "merge-answered", sha, queue: !method, ...answer, conditions });
  return answer.outcome === "try-again" || answer.outcome === "head-moved" ? "later" : undefined;
}

/** The draft's runs are recorded first, so that even after a crash none of them passes for a real one. */
export async function markReady(session: Session, { seen: { pull, checks } }: FactsInHand): Promise<void> {
  const runs = [...new Set(checks.flatMap(({ job }) => job?.run ?? []))];
  session.record({ type: "readying", head: pull.head.sha, runs });
  await session.forge.markReady(session.number);
  session.record({ type: "readied" });
}
