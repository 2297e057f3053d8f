import { ARMS } from "../config/names.ts";
import { leaseFrom } from "../dispatch/placing.ts";
import { identityOf, type RepoAddress } from "../forge/forge.ts";
import { isMarked } from "../forge/markdown.ts";
import type { Snapshot } from "../forge/progress.ts";
import type { PullRequest } from "../forge/pulls.ts";
import { lockPull } from "../repo/lock.ts";
import type { Verdict } from "../review/findings.ts";
import { lastEventId, newestEventId } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { isForAgent } from "../system/for-agent.ts";
import { attend } from "../system/presence.ts";
import { oneLine } from "../system/text.ts";
import { MINUTE_MS } from "../system/time.ts";
import { act } from "./act/act.ts";
import { watchForCallOff } from "./call-off.ts";
import { hasChecksToCome, isReview, requires } from "./decide/checks.ts";
import { decide, NOTHING_RAN } from "./decide/decide.ts";
import { optOutLabel } from "./decide/limits.ts";
import { isReviewRed } from "./decide/local.ts";
import { objectionIn, obstacleToMerge } from "./decide/readiness.ts";
import { parentOf, rootOf } from "./decide/stack.ts";
import { type Decision, isClear, isSlow } from "./decision.ts";
import { underWay } from "./describe.ts";
import { approvalIn, covers, eventsOf, type History } from "./events.ts";
import type { Facts } from "./facts.ts";
import { type FactsInHand, observe } from "./observe/observe.ts";
import { replyKind, unsettledReplies } from "./replies.ts";
import type { Session } from "./session.ts";
import { checksSummary, findSummary, keyOf, pullHistory, recordOnPull, saveSummary } from "./stored.ts";
import type { StoredSummary } from "./summary-schema.ts";

export interface Decided {
  decision: Decision;
  summary: StoredSummary;
  /** Absent once the pull request is merged or closed. */
  facts?: FactsInHand;
}

/** Under someone else's pull request, no listing shows that the stack's root has a new policy. */
const ROOT_CHECK_MS = 60 * MINUTE_MS;

type Outline = Pick<Snapshot, "pull" | "baseSha" | "checks">;

/** What the forge shows of a review that has no standing verdict here, such as one whose blockers were dismissed. */
function shownVerdict(facts: Facts | undefined): Verdict | null {
  if (!facts || !isReviewRed(facts)) return null;
  return facts.seen.reviewUnfinished ? "error" : "changes_requested";
}

function summaryOf(
  store: Store,
  address: RepoAddress,
  { pull, baseSha, checks: all }: Outline,
  decision: Decision,
  facts?: FactsInHand,
): StoredSummary {
  const seen = facts?.seen;
  const repo = identityOf(address);
  const before = findSummary(store, repo, pull.number);
  // Nothing looks at one that has ended, so a check that is running would seem to run for ever.
  const checks = facts ? all : all.filter(({ state }) => state !== "pending");
  // Under `local`, hosted checks that the base does not require are not waited for.
  const counted = all.filter((check) => !isReview(check) && (!facts?.policy.local || requires(facts.seen, check.name)));
  const hasMoreToCome = facts !== undefined && decision.state !== "left-alone" && hasChecksToCome(facts);
  const result = checksSummary(counted, seen?.validation ?? null, hasMoreToCome);
  // Once it has merged the base holds it, and only the base from before shows what it changed.
  const whileOpen = !facts && before?.sha === pull.head.sha ? before : undefined;
  const below = seen?.stack?.below.filter(({ state }) => state === "open").map(({ number }) => number) ?? [];
  return {
    repo,
    address,
    number: pull.number,
    url: pull.url,
    title: pull.title,
    draft: pull.draft,
    branch: pull.head.branch,
    sha: pull.head.sha,
    base: pull.base.branch,
    stack: seen && below.length > 0 ? { below, root: rootOf(seen) } : undefined,
    baseSha: whileOpen?.baseSha ?? baseSha,
    headSince: seen?.headSince ?? Date.now(),
    lookedAt: Date.now(),
    state: decision.state,
    reason: decision.reason,
    needs: decision.needs,
    builtOn: seen && parentOf(seen) && seen.stack?.below.map(({ number }) => number),
    wakeAt:
      seen && parentOf(seen)
        ? Math.min(decision.wakeAt ?? Number.POSITIVE_INFINITY, seen.now + ROOT_CHECK_MS)
        : decision.wakeAt,
    lastEvent: facts?.history.at(-1)?.id ?? 0,
    checks: !facts && result === "pending" ? "none" : result,
    hostedChecks: checks
      .toSorted((a, b) => Number(a.state === "passed") - Number(b.state === "passed"))
      .slice(0, 30)
      .map(({ id, name, state, url, description }) => ({
        id,
        name,
        state,
        url,
        description: oneLine(description, 300),
      })),
    review: seen?.review?.verdict ?? whileOpen?.review ?? shownVerdict(facts),
    conflicting: Boolean(seen?.conflicts.length),
    optedOut: facts && optOutLabel(facts),
    approvedBy: facts?.seen.verdicts
      .filter(({ approves, sha }) => approves && covers(facts.history, sha, pull.head.sha))
      .map(({ login }) => login),
    obstacle: facts && !approvalIn(facts.history) ? obstacleToMerge(facts) : undefined,
    objection: seen && objectionIn(seen),
    readOnly: seen?.readOnly || undefined,
    queued: Boolean(seen?.queue) || undefined,
    merging: facts && approvalIn(facts.history) !== undefined,
    withdrawing: decision.action?.type === "dequeue" || undefined,
    clone: before?.clone,
    choices: before?.choices,
  };
}

function fromHistory(history: History): Pick<StoredSummary, "hasUnsettledReply"> {
  return { hasUnsettledReply: unsettledReplies(history).length > 0 || undefined };
}

/** What `--only` leaves out still counts in the status table and the inbox. */
function withEveryArm(facts: FactsInHand, narrow: Decision): Decision {
  const whole = decide({ ...facts, policy: { ...facts.policy, arms: ARMS } });
  const needs = [...new Map([...narrow.needs, ...whole.needs].map((need) => [need.key, need])).values()];
  return { ...(isClear(narrow.state) ? whole : narrow), needs };
}

function ended({ pull }: Outline, history: History): Decision {
  if (pull.state !== "merged") return { state: "closed", reason: "it is closed", needs: [] };
  const call = eventsOf(history, "merging").findLast(({ sha }) => sha === pull.head.sha);
  const reason = `it is merged into ${pull.base.branch}${call?.untested ? `, though ${NOTHING_RAN}` : ""}`;
  return { state: "merged", reason, needs: [] };
}

/** Records each reply of the user's that the forge took without drover hearing so. Returns whether there was one. */
async function recogniseReplies(session: Session, { discussion }: Snapshot, history: History): Promise<boolean> {
  const tried = unsettledReplies(history).filter(({ tried, isPosted }) => tried !== undefined && !isPosted);
  if (tried.length === 0) return false;
  const viewer = await session.forge.viewer();
  const comments = [...discussion.comments, ...discussion.threads.flatMap((thread) => thread.comments)];
  const posted = tried.filter(({ key }) => comments.some((comment) => isMarked(comment, viewer, key)));
  for (const { key } of posted) session.record({ type: "replied", key: key.slice(replyKind("").length), byUser: true });
  return posted.length > 0;
}

/** Or reopening it would merge it. */
function endApprovalIfClosed(store: Store, repo: string, { state, number }: PullRequest, history: History): void {
  if (state === "closed" && approvalIn(history)) recordOnPull(store, repo, number, { type: "unapproved" });
}

/** Stores what a look would of a pull request that has merged or closed. It needs no copy of the repository. */
export function noteEnded(store: Store, address: RepoAddress, outline: Outline): void {
  const repo = identityOf(address);
  const history = pullHistory(store, repo, outline.pull.number);
  endApprovalIfClosed(store, repo, outline.pull, history);
  saveSummary(store, { ...summaryOf(store, address, outline, ended(outline, history)), ...fromHistory(history) });
}

/** Observes and decides. Unless it is a dry run, it hands what it saw to `save`. */
export async function look(
  session: Session,
  dryRun: boolean = false,
  save: (store: Store, summary: StoredSummary) => void = saveSummary,
): Promise<Decided> {
  const { store, hosted, subject } = session;
  // Read first: whatever another process records later is then noticed before acting.
  const [asOf, history] = [newestEventId(store), session.history()];
  const snapshot = await session.forge.snapshot(session.number);
  if (!dryRun && (await recogniseReplies(session, snapshot, history))) return look(session, false, save);
  const { state } = snapshot.pull;
  if (!dryRun) endApprovalIfClosed(store, subject.repo, snapshot.pull, history);
  const facts = state === "open" ? await observe(session, snapshot, history, dryRun) : undefined;
  if (session.options.choices.local && facts?.seen.gate === "none") {
    throw new DroverError(
      "--local needs something to test with: a drover config, --test-cmd, or test_cmd in your settings.",
    );
  }
  const decision = facts ? decide(facts) : ended(snapshot, history);
  const { local, testCmd, provider } = session.options.choices;
  // The service goes on with this provider, and the inbox with all three, so an agent's call leaves them as the user's last command did.
  const usersClone = isForAgent() ? undefined : hosted.user?.clone;
  const asked = usersClone && { clone: usersClone.worktree, choices: { local, testCmd, provider } };
  const summaryWith = (one: Decision): StoredSummary => ({
    ...summaryOf(store, hosted.forge.address, snapshot, one, facts),
    ...asked,
    ...fromHistory(history),
    asOf,
  });
  const summary = summaryWith(decision);
  const narrowed = facts && session.options.choices.only;
  if (!dryRun) save(store, narrowed ? summaryWith(withEveryArm(facts, decision)) : summary);
  return { decision, summary, facts };
}

/** Takes the decided action under the pull request's lock. Returns whether it is worth looking again at once. */
export async function carryOut(session: Session, { decision, facts }: Decided): Promise<boolean> {
  if (!decision.action || !facts) return false;
  const { command, say } = session.options;
  using _lock = lockPull(session.subject.repo, session.number, command);
  await using lease = await leaseFrom(session.hosted, {
    subject: `#${session.number}`,
    command,
    say,
    hasDecided: true,
  });
  // The user, or another drover, has spoken since the decision was made.
  if (lease?.isBehind || lastEventId(session.store, session.subject) !== (facts.history.at(-1)?.id ?? 0)) return true;
  say(underWay(decision.reason));
  // An approval of a pull request that has the label already is the later word.
  const labels = async (): Promise<string[]> => (optOutLabel(facts) ? [] : facts.policy.optOutLabels);
  using callOff = isSlow(decision.action) ? watchForCallOff(session, labels) : undefined;
  const unwanted = callOff && AbortSignal.any([callOff.signal, ...(lease ? [lease.lost] : [])]);
  try {
    return (await act(unwanted ? session.until(unwanted) : session, facts, decision.action)) !== "later";
  } catch (error) {
    if (!unwanted?.aborted) throw error;
    return true;
  }
}

// Far more than the caps allow, so it only stops a fault from spinning.
const MOST_STEPS = 500;

/** Acts until there is nothing to do but wait, or until `wanted` declines the next action. */
export async function advancePull(session: Session, wanted: (look: Decided) => boolean = () => true): Promise<Decided> {
  using _present = attend(keyOf(session.subject));
  for (let step = 0; step < MOST_STEPS; step++) {
    // A deletion is the cause of whatever else then goes wrong.
    const requireState = (): void => session.hosted.requireState();
    const current = await look(session).finally(requireState);
    session.options.interrupt.stop.throwIfAborted();
    if (!wanted(current) || !(await carryOut(session, current).finally(requireState))) return current;
    session.options.interrupt.stop.throwIfAborted();
  }
  throw new DroverError(`#${session.number} did not come to rest in ${MOST_STEPS} steps.`);
}
