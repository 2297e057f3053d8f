import { plural, shortSha, someOf } from "../../system/text.ts";
import type { Action, Decision, Opinion, PullState } from "../decision.ts";
import { ARMS } from "../events.ts";
import { onReplies } from "./comments.ts";
import { onDelivery } from "./delivery.ts";
import type { Facts } from "./facts.ts";
import { onRepairs } from "./repairs.ts";

export function describeAction(action: Action): string {
  switch (action.type) {
    case "validate":
      return "run the checks on the head";
    case "review":
      return "review the head";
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
    case "reply":
      return `reply to ${action.remark.messages[0]?.author}`;
  }
}

function hasNothing({ action, needs, waits }: Opinion): boolean {
  return !action && !needs?.length && !waits?.length;
}

function combine(opinions: Opinion[], otherwise: string): Decision {
  const needs = [
    ...new Map(opinions.flatMap((opinion) => opinion.needs ?? []).map((need) => [need.key, need])).values(),
  ];
  const waits = opinions.flatMap((opinion) => opinion.waits ?? []);
  const action = opinions.find((opinion) => opinion.action)?.action;
  if (action) return { state: "working", reason: describeAction(action), action, needs };
  // A held reply stops nothing, so checks that are still running are seen to their end first.
  if (waits.length > 0 && needs.every(({ kind }) => kind === "reply"))
    return { state: "waiting", reason: `waiting for ${waits.join("; ")}`, needs };
  if (needs.length > 0) return { state: "needs-you", reason: needs.map(({ title }) => title).join("; "), needs };
  return { state: "green", reason: otherwise, needs };
}

function whyLeftAlone({ seen, policy }: Facts): string | undefined {
  const label = seen.pull.labels.find((name) => policy.optOutLabels.includes(name.toLowerCase()));
  if (label) return `it has the label "${label}"`;
  if (!seen.own && !policy.repairOthers)
    return `it is ${seen.pull.author}'s; repair_others in your settings would allow it`;
  return seen.pull.head.repo ? undefined : "its fork has been deleted";
}

/** The next thing to do for a pull request. It reads nothing but its argument, and changes nothing. */
export function decide(facts: Facts): Decision {
  const { seen, policy } = facts;
  const rest = (state: PullState, reason: string): Decision => ({ state, reason, needs: [] });
  if (seen.pull.state !== "open") return rest(seen.pull.state, `it is ${seen.pull.state}`);
  const leftAlone = whyLeftAlone(facts);
  if (leftAlone) return rest("left-alone", leftAlone);
  // A push would throw it out of the queue.
  if (seen.queue) return rest("waiting", "it is in the merge queue");

  const status: Opinion = seen.statusOwed ? { action: { type: "publish" } } : {};
  const delivery = onDelivery(facts);
  const opinions = [delivery, status, onReplies(facts), ...(hasNothing(delivery) ? onRepairs(facts) : [])];
  return combine(
    opinions,
    policy.arms.length === ARMS.length ? "it is green" : `nothing is left to do for ${policy.arms.join(" or ")}`,
  );
}
