import type { MergeMethod } from "../../forge/progress.ts";
import { optOutLabel } from "../decide/limits.ts";
import { parentOf, rootOf, whyBaseIsDead } from "../decide/stack.ts";
import type { Approval } from "../event-schema.ts";
import { approvalIn, covers, outstanding } from "../events.ts";
import type { Seen } from "../facts.ts";
import type { FactsInHand } from "../observe/observe.ts";
import { gateAskedFor } from "../policy.ts";
import { Session } from "../session.ts";
import { carryOut, type Decided, look } from "../step.ts";
import { type Claim, type Difference, differenceFromSeen } from "./seen.ts";

export interface Refusal {
  why: string;
  /** Set when the user only has to look. */
  difference?: Difference;
}

export interface ApprovalRequest {
  method?: MergeMethod;
  dryRun?: boolean;
  /** Runs in the transaction that stores the approval. If it throws, nothing is stored. */
  alongside?(): void;
}

/** Counts a push that reached the branch just before drover died. Its clean merge is then no stranger's commit. */
function withLandedPush(facts: FactsInHand): FactsInHand {
  const { history, seen } = facts;
  const [candidate, last] = [outstanding(history), history.at(-1)];
  if (!seen.outstandingLanded || !candidate || !last) return facts;
  return { ...facts, history: [...history, { type: "pushed", to: candidate.to, id: last.id + 1, at: seen.now }] };
}

/** Why the pull request cannot be approved as it is. `after` is the one that is being approved to land before it. */
export async function refusalOf(
  session: Session,
  facts: FactsInHand,
  claim: Claim,
  after?: FactsInHand,
): Promise<Refusal | undefined> {
  const dead = whyBaseIsDead(facts.seen);
  if (dead) return { why: dead };
  const parent = parentOf(facts.seen);
  if (parent && !after)
    return {
      why: `it is built on #${parent.number}, which is open. "drover merge ${session.number} --stack" lands them in order`,
    };
  if (after && !standsOn(facts, after)) return { why: "its stack changed while drover read it. Try again" };
  const difference = await differenceFromSeen(session, withLandedPush(facts), claim);
  return difference && { why: difference.explanation, difference };
}

/** The two were looked at one after the other, and an approval may name only the heads that were checked. */
function standsOn({ seen }: FactsInHand, { seen: lower }: FactsInHand): boolean {
  const heads = (of: Seen): string[] => of.stack?.below.map(({ number, head }) => `${number} ${head}`) ?? [];
  const expected = [`${lower.pull.number} ${lower.pull.head.sha}`, ...heads(lower)];
  return rootOf(seen) === rootOf(lower) && Bun.deepEquals(heads(seen), expected);
}

/** Its checks are then the gate, and a test command is not used. */
export function hasConfig({ seen }: FactsInHand): boolean {
  return seen.gate === "own" || seen.gate === "base";
}

function approvalOf(
  { hosted, subject, options }: Session,
  facts: FactsInHand,
  method: MergeMethod | undefined,
): Approval {
  const { head } = facts.seen.pull;
  const below = facts.seen.stack?.below.map(({ number, origin }) => ({ number, origin }));
  const last = approvalIn(facts.history);
  // Running the command again to go on waiting must not change the gate.
  const standing = last && covers(withLandedPush(facts).history, last.sha, head.sha) ? last : undefined;
  const { local, testCmd } = gateAskedFor(subject.repo, hosted.settings, options.choices, standing?.gate);
  return {
    type: "approved",
    sha: head.sha,
    base: rootOf(facts.seen),
    below: below?.length ? below : undefined,
    gate: { local, testCmd: hasConfig(facts) ? undefined : (testCmd ?? facts.policy.testCmd) },
    method: method ?? standing?.method,
    optedOut: optOutLabel(facts) !== undefined,
    removal: facts.seen.removal?.id ?? null,
  };
}

export interface Approving {
  session: Session;
  facts: FactsInHand;
  claim: Claim;
}

/**
 * The only way to an approval, for a command or a click of the user's. Giving it again lifts the merge's caps.
 * A stack is given from the bottom up, and is approved whole or not at all. The refusal is that of the lowest.
 */
export async function approve(
  stack: Approving[],
  { method, dryRun, alongside }: ApprovalRequest,
): Promise<{ approvals: Approval[] } | { refusal: Refusal; of: Approving }> {
  for (const [at, one] of stack.entries()) {
    const refusal = await refusalOf(one.session, one.facts, one.claim, stack[at - 1]?.facts);
    if (refusal) return { refusal, of: one };
  }
  const made = stack.map(({ session, facts }) => ({ session, approval: approvalOf(session, facts, method) }));
  for (const { session } of stack) session.options.interrupt.stop.throwIfAborted();
  if (!dryRun) {
    stack[0]?.session.store.transaction(() => {
      alongside?.();
      for (const { session, approval } of made) session.record(approval);
    });
  }
  return { approvals: made.map(({ approval }) => approval) };
}

export interface Member extends Decided {
  session: Session;
}

/** A look from which to approve: if the parent has landed, the pull request follows it first. */
export async function lookToApprove(session: Session, dryRun: boolean = false): Promise<Member> {
  for (;;) {
    const seen = await look(session, dryRun);
    if (dryRun || seen.decision.action?.type !== "retarget") return { ...seen, session };
    await carryOut(session, seen);
  }
}

/** The pull request and the open ones below it, in the order in which they would land. */
export async function membersOf(top: Member, dryRun: boolean = false): Promise<Member[]> {
  const { hosted, options } = top.session;
  const members = [top];
  for (let upper = top; ; ) {
    const parent = upper.facts && parentOf(upper.facts.seen);
    if (parent?.state !== "open" || members.some(({ session }) => session.number === parent.number)) return members;
    const say = (line: string): void => options.say(`#${parent.number}: ${line}`);
    upper = await lookToApprove(new Session(hosted, parent.number, { ...options, say }), dryRun);
    members.unshift(upper);
  }
}
