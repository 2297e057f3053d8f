// Whether a merge would go through now. It asks `decide`, so that no rule about merging is written twice.
import type { Facts, Seen } from "../facts.ts";
import type { StoredSummary } from "../summary-schema.ts";
import { decide } from "./decide.ts";
import { parentOf } from "./stack.ts";

/** As if the user had just approved it by itself, and it were no draft. */
function asIfApproved({ seen, history, ...facts }: Facts): Facts {
  const { pull, removal, now } = seen;
  const approval = {
    type: "approved",
    sha: pull.head.sha,
    base: pull.base.branch,
    removal: removal?.id ?? null,
  } as const;
  return {
    ...facts,
    seen: { ...seen, pull: { ...pull, draft: false }, stack: undefined },
    history: [...history, { ...approval, id: (history.at(-1)?.id ?? 0) + 1, at: now }],
  };
}

/** What stands between a pull request and its merge, apart from the user's approval and from being a draft. */
export function obstacleToMerge(facts: Facts): StoredSummary["obstacle"] {
  const { state, action, reason } = decide(asIfApproved(facts));
  if (action?.type === "end-approval") return { reason: action.reason, isUsers: !facts.seen.readOnly };
  if (action && action.type !== "merge") return { reason: `drover has yet to ${reason}`, isUsers: false };
  if (!action) return { reason, isUsers: state === "needs-you" };
  const parent = parentOf(facts.seen);
  return parent && { reason: `waiting for #${parent.number} to merge first`, isUsers: false };
}

/** A request for changes. It `holds` a merge only where the base requires approvals. */
export function objectionIn({ verdicts, rules }: Seen): StoredSummary["objection"] {
  const objector = verdicts.find(({ approves }) => !approves);
  return objector && { login: objector.login, holds: rules.approvals > 0 };
}
