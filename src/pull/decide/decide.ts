import { setbackOf } from "../../change/decide.ts";
import { ARMS } from "../../config/names.ts";
import { unreachableCase } from "../../system/errors.ts";
import { plural, shortSha, someOf } from "../../system/text.ts";
import type { Decision, Intent, Opinion } from "../decision.ts";
import { approvalIn, failedAcceptance } from "../events.ts";
import type { Facts, Seen } from "../facts.ts";
import type { PullState } from "../summary-schema.ts";
import { isUntested } from "./checks.ts";
import { onReplies } from "./comments.ts";
import { onDelivery } from "./delivery.ts";
import { whyLeftAlone } from "./limits.ts";
import { inQueue, onDraft, onLapse, onMerge, onWithdrawal } from "./merge.ts";
import { onReadOnly } from "./reader.ts";
import { onRepairs } from "./repairs.ts";
import { onParent } from "./stack.ts";

const MERGING = { merge: "with a merge commit", squash: "squashed to one commit", rebase: "by rebasing" };

export const NOTHING_RAN = "nothing ran to test it";

function describeAction(action: Intent, { queueCommit }: Seen): string {
  const commit = (sha: string): string =>
    `${sha === queueCommit?.sha ? "the merge queue's commit " : ""}${shortSha(sha)}`;
  switch (action.type) {
    case "validate":
      return `run the checks on ${commit(action.sha)}`;
    case "review":
      return `review ${commit(action.sha)}`;
    case "publish":
      return "post the stored status";
    case "triage":
      return `find out why ${someOf(action.failures.map(({ name }) => name))} failed`;
    case "rerun":
      return "re-run the failed jobs";
    case "record-flake":
      return `record a flake in ${action.triage.name}`;
    case "fix":
      return `repair ${action.findings.length > 0 ? plural(action.findings.length, "review finding") : someOf(action.failures.map(({ name }) => name))}`;
    case "address":
      return `address ${plural(action.remarks.length, "comment")}`;
    case "merge-base":
      return "merge the base in";
    case "gate":
      return `check the accepted change ${shortSha(action.candidate.to)}`;
    case "push":
      return `push ${shortSha(action.candidate.to)}`;
    case "end-approval":
      return `end the approval: ${action.reason}`;
    case "retarget":
      return `change its base to ${action.to}, where #${action.parent} has merged`;
    case "mark-ready":
      return "mark it ready for review";
    case "merge": {
      const { into, method, untested } = action;
      const what = method ? `merge it into ${into}, ${MERGING[method]}` : `add it to the merge queue of ${into}`;
      return untested ? `${what}, though ${NOTHING_RAN}` : what;
    }
    case "read-removal":
      return "find out why it left the merge queue";
    case "dequeue":
      return "take it out of the merge queue";
    case "reply":
      return `${action.byUser ? "post your reply" : "reply"} to ${action.remark.author}`;
    default:
      return unreachableCase(action);
  }
}

function hasNothing({ action, needs, waits }: Opinion): boolean {
  return !action && !needs?.length && !waits?.length;
}

function weigh({ subject, seen }: Facts, opinions: Opinion[], otherwise: string): Decision {
  const needs = [
    ...new Map(opinions.flatMap((opinion) => opinion.needs ?? []).map((need) => [need.key, need])).values(),
  ];
  const waits = opinions.flatMap((opinion) => opinion.waits ?? []);
  const intent = opinions.find((opinion) => opinion.action)?.action;
  const action = intent && { ...intent, subject, head: seen.pull.head.sha, base: seen.baseSha };
  if (action) return { state: "working", reason: describeAction(action, seen), action, needs };
  const wakes = opinions.flatMap((opinion) => opinion.wakeAt ?? []);
  const wakeAt = wakes.length > 0 ? Math.min(...wakes) : undefined;
  // A held reply stops nothing, so checks that are still running are seen to their end first.
  if (waits.length > 0 && needs.every(({ kind }) => kind === "reply"))
    return { state: "waiting", reason: `waiting for ${waits.join("; ")}`, needs, wakeAt };
  if (needs.length > 0)
    return { state: "needs-you", reason: needs.map(({ title }) => title).join("; "), needs, wakeAt };
  return { state: "green", reason: otherwise, needs };
}

function combine(facts: Facts, opinions: Opinion[], otherwise: string): Decision {
  const decision = weigh(facts, opinions, otherwise);
  const goesOn = decision.state === "working" || decision.state === "waiting";
  const failure = goesOn ? failedAcceptance(facts.history, facts.seen.pull.head.sha) : undefined;
  const setback = failure?.commit ? [setbackOf(failure.commit, failure)] : [];
  return { ...decision, needs: [...decision.needs, ...opinions.flatMap(({ asides }) => asides ?? []), ...setback] };
}

/** The next thing to do for a pull request. It reads nothing but its argument, and changes nothing. */
export function decide(facts: Facts): Decision {
  const { seen, history, policy } = facts;
  const rest = (state: PullState, reason: string): Decision => ({ state, reason, needs: [] });
  if (seen.pull.state !== "open") return rest(seen.pull.state, `it is ${seen.pull.state}`);
  const approval = approvalIn(history);
  const withdrawal = onWithdrawal(facts);
  if (withdrawal.action) return combine(facts, [withdrawal], "");
  const leftAlone = whyLeftAlone(facts);
  if (leftAlone && !approval) return rest("left-alone", leftAlone);
  // A push would throw it out of the queue.
  if (seen.queue) return combine(facts, inQueue(facts), "");

  const delivery = leftAlone ? {} : onDelivery(facts);
  // The head may be drover's own clean merge, whose push has yet to be recorded.
  const lapse = approval && !seen.outstandingLanded ? onLapse(facts, approval) : {};
  const status: Opinion = seen.statusOwed ? { action: { type: "publish", sha: seen.pull.head.sha } } : {};
  const first = [
    lapse,
    delivery,
    onParent(facts),
    status,
    onReadOnly(facts),
    leftAlone ? {} : onReplies(facts),
    approval ? onDraft(facts, approval) : withdrawal,
  ];
  const opinions = [...first, ...(hasNothing(delivery) ? onRepairs(facts) : [])];
  if (approval && opinions.every(hasNothing)) opinions.push(onMerge(facts, approval));
  if (policy.arms.length < ARMS.length)
    return combine(facts, opinions, `nothing is left to do for ${policy.arms.join(" or ")}`);
  const skipped = seen.pull.draft ? seen.checks.filter((check) => check.skipped).map(({ name }) => name) : [];
  const decision = combine(
    facts,
    opinions,
    `it is green${skipped.length > 0 ? `, with ${someOf(skipped)} skipped on the draft` : ""}`,
  );
  return decision.state === "green" && isUntested(facts)
    ? { ...decision, state: "untested", reason: NOTHING_RAN }
    : decision;
}
