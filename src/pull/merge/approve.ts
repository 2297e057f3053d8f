import type { MergeMethod } from "../../forge/progress.ts";
import { optOutLabel } from "../decide/limits.ts";
import { whyBaseIsDead } from "../decide/merge.ts";
import type { Approval } from "../event-schema.ts";
import { approvalIn, covers } from "../events.ts";
import type { FactsInHand } from "../observe/observe.ts";
import { gateAskedFor } from "../policy.ts";
import type { Session } from "../session.ts";
import { type Claim, type Difference, differenceFromSeen } from "./seen.ts";

export interface Refusal {
  why: string;
  /** Set when the user only has to look. */
  difference?: Difference;
}

export interface ApprovalRequest extends Claim {
  method?: MergeMethod;
  dryRun?: boolean;
  /** Runs in the transaction that stores the approval. If it throws, nothing is stored. */
  alongside?(): void;
}

/** Why the pull request cannot be approved as it is. */
export async function refusalOf(session: Session, facts: FactsInHand, claim: Claim): Promise<Refusal | undefined> {
  const dead = whyBaseIsDead(facts.seen);
  if (dead) return { why: dead };
  const difference = await differenceFromSeen(session, facts, claim);
  return difference && { why: difference.explanation, difference };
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
  const { head, base } = facts.seen.pull;
  const last = approvalIn(facts.history);
  // Running the command again to go on waiting must not change the gate.
  const standing = last && covers(facts.history, last.sha, head.sha) ? last : undefined;
  const { local, testCmd } = gateAskedFor(subject.repo, hosted.settings, options.choices, standing?.gate);
  return {
    type: "approved",
    sha: head.sha,
    base: base.branch,
    gate: { local, testCmd: hasConfig(facts) ? undefined : (testCmd ?? facts.policy.testCmd) },
    method: method ?? standing?.method,
    optedOut: optOutLabel(facts) !== undefined,
    removal: facts.seen.removal?.id ?? null,
  };
}

/** The only way to an approval, for a command or a click of the user's. Giving it again lifts the merge's caps. */
export async function approve(
  session: Session,
  facts: FactsInHand,
  request: ApprovalRequest,
): Promise<{ approval: Approval } | { refusal: Refusal }> {
  const refusal = await refusalOf(session, facts, request);
  if (refusal) return { refusal };
  const approval = approvalOf(session, facts, request.method);
  session.options.interrupt.stop.throwIfAborted();
  if (request.dryRun) return { approval };
  session.store.transaction(() => {
    request.alongside?.();
    session.record(approval);
  });
  return { approval };
}
