import type { InboxKey } from "../../change/inbox-entry.ts";
import { isMigration } from "../../repair/conflicts/migrations.ts";
import { someOf } from "../../system/text.ts";
import type { Opinion } from "../decision.ts";
import { approvalIn } from "../events.ts";
import type { Facts } from "../facts.ts";
import { failures, onUnfinishedChecks, wantsReview } from "./checks.ts";
import { diagnoseChecks } from "./ci.ts";
import { onComments, unanswered } from "./comments.ts";
import { whyLeftAlone, withinLimits } from "./limits.ts";
import { FINDINGS, isReviewRed, ofHead, onOptionalReview, onReview, onValidation } from "./local.ts";
import { parentOf } from "./stack.ts";

function blockersOf(facts: Facts): object[] {
  return wantsReview(facts) ? (facts.seen.review?.blockers ?? []) : [];
}

function mergeKey({ seen }: Facts): InboxKey {
  return seen.conflicts.length > 0 ? `conflicts:${seen.conflicts.join(",")}` : `behind:${seen.baseSha}`;
}

/** The keys of everything that is wrong. Progress is one of them going away. */
function allProblems(facts: Facts): string[] {
  return [
    ...(facts.seen.behind ? [mergeKey(facts)] : []),
    ...failures(facts).map(({ key }) => key),
    ...unanswered(facts).map(({ key }) => key),
    ...(isReviewRed(facts) ? [FINDINGS] : []),
  ];
}

function mergeBase(facts: Facts): Opinion {
  const { conflicts, pull } = facts.seen;
  const name =
    conflicts.length > 0
      ? `Conflicts with ${pull.base.branch} in ${someOf(conflicts, 20)}`
      : `Merging ${pull.base.branch} in`;
  if (conflicts.some(isMigration)) {
    return { needs: [{ key: mergeKey(facts), kind: "conflict", title: `${name}: migrations are left to you` }] };
  }
  return withinLimits(facts, "conflicts", [{ key: mergeKey(facts), name }], allProblems(facts), (attempt) => ({
    type: "merge-base",
    attempt,
  }));
}

/** What each chosen arm makes of the pull request, the most pressing first. */
export function onRepairs(facts: Facts): Opinion[] {
  const { seen, policy } = facts;
  const [ci, comments, conflicts] = [
    policy.arms.includes("ci"),
    policy.arms.includes("comments"),
    policy.arms.includes("conflicts"),
  ];
  // A forge runs no CI on a pull request that conflicts, so nothing else is worth doing first.
  if (conflicts && seen.conflicts.length > 0) return [mergeBase(facts)];
  // After a squash, the forge's own merge would bring back what this pull request deletes of its parent's.
  if (conflicts && seen.stack?.landedHeads.length) return [mergeBase(facts)];

  const all = allProblems(facts);
  const opinions: Opinion[] = [];
  if (ci) {
    const diagnosis = diagnoseChecks(facts);
    const { real } = diagnosis;
    const fix = withinLimits(facts, "ci", real, all, (attempt) => ({
      type: "fix",
      attempt,
      failures: real.filter(({ key }) => attempt.keys.includes(key)),
      findings: [],
    }));
    opinions.push(
      onValidation(facts, ofHead(facts)),
      diagnosis,
      diagnosis.wantsBase && conflicts ? mergeBase(facts) : fix,
    );
  }
  // While the head fails its own checks, no other repair could get through the gate.
  const passable = !ci || seen.validation?.state !== "failure";
  // A repair would end an approval, so with one, comments are left unless they stand in the way of the merge.
  if (comments && passable && (!approvalIn(facts.history) || seen.rules.resolvedThreads))
    opinions.push(onComments(facts, all));
  const followsParent = parentOf(seen)?.state === "open" && !whyLeftAlone(facts);
  const hasToBeCurrent = followsParent || (seen.rules.upToDate && !seen.rules.mergeQueue);
  if (conflicts && passable && seen.behind && hasToBeCurrent) opinions.push(mergeBase(facts));
  if (ci) {
    const findings = blockersOf(facts);
    const problems = findings.length > 0 && passable ? [{ key: FINDINGS, name: "The review's findings" }] : [];
    const fix = withinLimits(facts, "ci", problems, all, (attempt) => ({
      type: "fix",
      attempt,
      failures: [],
      findings,
    }));
    opinions.push(onReview(facts, ofHead(facts)), fix, onOptionalReview(facts), onUnfinishedChecks(facts));
  }
  return opinions;
}
