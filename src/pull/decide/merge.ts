import { ARMS, REVIEW_CONTEXT } from "../../config/names.ts";
import { digest } from "../../system/hash.ts";
import { plural, shortSha } from "../../system/text.ts";
import type { Opinion } from "../decision.ts";
import { approvalIn, covers, type EventOf, eventsOf, type History, sinceRetry, wasDiscarded } from "../events.ts";
import type { Facts } from "../facts.ts";
import { failures, isUntested, notice, requires, wantsReview } from "./checks.ts";
import { optOutLabel } from "./limits.ts";
import { isReviewRed, ofHead, onReview, onValidation } from "./local.ts";
import { onRefusal } from "./refusals.ts";
import { parentOf, whatChangedInStack } from "./stack.ts";

type Approval = EventOf<"approved">;

const MOST_REQUEUES = 3;
const FORGE_LAG_MS = 30_000;

function after(history: History, { id }: { id: number }): History {
  return history.filter((event) => event.id > id);
}

function end(reason: string): Opinion {
  return { action: { type: "end-approval", reason } };
}

/** With no approval: undoes drover's own enqueueing, and tells the user why drover ended one. */
export function onWithdrawal({ seen, history }: Facts): Opinion {
  const ended = eventsOf(history, "unapproved").at(-1);
  if (!ended || approvalIn(history)) return {};
  const enqueued = history.findLast(({ type }) => type === "merging" || type === "dequeued");
  if (seen.queue && enqueued?.type === "merging" && enqueued.removal === (seen.removal?.id ?? null))
    return { action: { type: "dequeue" } };
  const key = `unapproved:${ended.id}` as const;
  const isAboutHead = ended.head !== undefined && covers(history, ended.head, seen.pull.head.sha);
  const stands = ended.reason && isAboutHead && !wasDiscarded(history, key);
  return stands ? { asides: [{ ...notice(key, `Not merged: ${ended.reason}`), detail: ended.detail }] } : {};
}

/** Why it is no longer what the user approved. Only drover's clean merge of the base may come on top. */
function whatChanged(facts: Facts, approval: Approval): string | undefined {
  const { seen, history } = facts;
  const { head } = seen.pull;
  if (!covers(history, approval.sha, head.sha))
    return `you approved ${shortSha(approval.sha)}, and the head is now ${shortSha(head.sha)}`;
  const label = optOutLabel(facts);
  return label && !approval.optedOut ? `it has been given the label "${label}"` : whatChangedInStack(facts, approval);
}

/** What ends an approval: such a change, or leaving the queue for good. */
export function onLapse(facts: Facts, approval: Approval): Opinion {
  const { seen, history } = facts;
  const change = whatChanged(facts, approval);
  if (change) return end(change);
  const { removal } = seen;
  const requeues = eventsOf(after(history, approval), "requeue");
  if (!removal || removal.id === approval.removal || requeues.some((event) => event.removal === removal.id)) return {};
  if (removal.reason === "manual") return end("someone took it out of the merge queue");
  if (removal.reason === "other") return end("it left the merge queue, for a reason that drover does not know");
  if (requeues.length >= MOST_REQUEUES) return end(`it has fallen out of the merge queue ${requeues.length + 1} times`);
  return { action: { type: "read-removal", removal } };
}

/** Before the checks are waited for, because some do not run on a draft. */
export function onDraft({ seen, history }: Facts, approval: Approval): Opinion {
  if (!seen.pull.draft) return {};
  const readied = eventsOf(after(history, approval), "readied").at(-1);
  if (!readied) return { action: { type: "mark-ready" } };
  return seen.now - readied.at < FORGE_LAG_MS
    ? { waits: ["the forge to mark it ready"], wakeAt: seen.now }
    : end("someone made it a draft again");
}

/** A required local status has to reach the queue's own commit, or the queue stalls behind it. */
export function inQueue(facts: Facts): Opinion[] {
  const { seen, history } = facts;
  const { queueCommit } = seen;
  // The base has no config yet when this is the pull request that adds one.
  const context = seen.baseContext ?? seen.validation?.context;
  const approval = approvalIn(history);
  const waiting = { waits: ["the merge queue"], wakeAt: queueCommit ? undefined : seen.now };
  const change = approval && whatChanged(facts, approval);
  if (change) return [end(change)];
  if (approval && isReviewRed(facts)) return [end("its review has not passed")];
  // It may have been queued before this approval asked for more.
  const isTestAsked = approval && seen.gate === "command";
  if (isTestAsked && seen.validation?.state === "failure") return [end("the test command failed")];
  const gate = [
    isTestAsked ? onValidation(facts, ofHead(facts)) : {},
    approval?.gate?.local ? onReview(facts, ofHead(facts)) : {},
  ];
  if (!queueCommit) return [...gate, waiting];
  const validation = context && requires(seen, context) ? onValidation(facts, queueCommit) : {};
  const status: Opinion = queueCommit.statusOwed ? { action: { type: "publish", sha: queueCommit.sha } } : {};
  return [...gate, status, validation, requires(seen, REVIEW_CONTEXT) ? onReview(facts, queueCommit) : {}, waiting];
}

function onPeople({ seen }: Facts): Opinion | undefined {
  const { rules, verdicts, openThreads, pull } = seen;
  const objector = verdicts.find(({ approves }) => !approves);
  const lacking = rules.approvals - verdicts.filter(({ approves }) => approves).length - (seen.appApprovals ?? 0);
  if (objector && rules.approvals > 0)
    return { needs: [notice(`objection:${objector.sha}`, `${objector.login} has requested changes`)] };
  if (rules.resolvedThreads && openThreads > 0) {
    return {
      needs: [
        notice(
          `threads:${pull.head.sha}`,
          `${pull.base.branch} requires ${plural(openThreads, "open thread")} to be resolved`,
        ),
      ],
    };
  }
  if (lacking > 0) return { waits: [`${plural(lacking, "more approval")} from a reviewer`] };
  return seen.reviewOwed ? { waits: ["a review that the forge requires, such as a code owner's"] } : undefined;
}

/** That there is nothing left to repair does not show that it has passed. */
function unpassed(facts: Facts): string | undefined {
  const { gate, validation, review } = facts.seen;
  if (gate !== "none" && validation?.state !== "success") return "The local checks";
  if (isReviewRed(facts) || (wantsReview(facts) && review?.verdict !== "approve")) return "The review";
  return failures(facts)[0]?.name;
}

/** The last step, once the approved head is green and nothing else is to be done. */
export function onMerge(facts: Facts, approval: Approval): Opinion {
  const { seen, history, policy } = facts;
  const { rules, pull, baseSha } = seen;
  const head = pull.head.sha;
  // Arms that were left out have not had their say.
  if (policy.arms.length < ARMS.length) return {};
  const parent = parentOf(seen);
  if (parent) return { waits: [`#${parent.number} to merge first`] };
  const obstacle = unpassed(facts);
  if (obstacle) return { needs: [notice(`unpassed:${head}`, `${obstacle} did not pass, so it is not merged`)] };
  const people = onPeople(facts);
  if (people) return people;

  const trial = eventsOf(after(history, approval), "tried").findLast(
    (event) => event.head === head && event.base === baseSha,
  );
  if (trial?.failure) return end(`merged with ${pull.base.branch} as it is now, ${trial.failure}`);
  const recent = sinceRetry(after(history, approval));
  const sinceRequeue = recent.slice(recent.findLastIndex(({ type }) => type === "requeue") + 1);
  const answer = eventsOf(sinceRequeue, "merge-answered").findLast(({ sha }) => sha === head);
  const conditions = digest(
    baseSha,
    seen.verdicts,
    seen.openThreads,
    rules,
    seen.checks.map(({ id, state }) => id + state).sort(),
  );
  if (answer?.outcome === "accepted" && seen.now - answer.at < FORGE_LAG_MS)
    return { waits: ["the forge to show the merge"], wakeAt: seen.now };
  const refusal = onRefusal(seen, recent, answer, conditions);
  if (refusal && seen.now < (refusal.wakeAt ?? Number.POSITIVE_INFINITY)) return refusal;
  // The inbox keeps its item while the forge is asked again.
  const needs = refusal?.needs;
  const merge = { type: "merge", into: pull.base.branch, conditions, untested: isUntested(facts) } as const;
  if (rules.mergeQueue) return { action: merge, needs };

  const method =
    approval.method ??
    policy.mergeMethod ??
    (["merge", "squash", "rebase"] as const).find((one) => rules.methods.includes(one));
  if (!method || !rules.methods.includes(method))
    return end(`${pull.base.branch} allows only ${rules.methods.join(" or ")}, not ${method}`);
  return { action: { ...merge, method }, needs };
}
