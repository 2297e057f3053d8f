import { limitReached } from "../../change/inbox-entry.ts";
import { shortSha } from "../../system/text.ts";
import type { Opinion } from "../decision.ts";
import { type EventOf, eventsOf, sinceRetry } from "../events.ts";
import type { Facts, Lower, Seen } from "../facts.ts";
import { notice } from "./checks.ts";
import { whyLeftAlone } from "./limits.ts";

type Approval = EventOf<"approved">;

const MOST_RETARGETS = 5;

/** The pull request whose branch is the base. */
export function parentOf({ stack }: Seen): Lower | undefined {
  return stack?.below[0];
}

export function rootOf({ stack, pull }: Seen): string {
  return stack?.root ?? pull.base.branch;
}

export function whyBaseIsDead(seen: Seen): string | undefined {
  const parent = parentOf(seen);
  if (!parent || parent.state === "open") return undefined;
  const { number, branch, into } = parent;
  return parent.state === "merged"
    ? `its base, ${branch}, has merged already as #${number}, so nothing more on it would reach ${into}. Change the base to ${into}`
    : `its base, ${branch}, is the branch of #${number}, which was closed unmerged. Reopen that, or change the base to ${into}, which brings its commits along`;
}

/** Follows a parent that has merged. Where drover cannot, or the parent was closed, that is for the user. */
export function onParent(facts: Facts): Opinion {
  const { seen, history } = facts;
  const [parent, why] = [parentOf(seen), whyBaseIsDead(seen)];
  if (!parent || !why) return {};
  if (parent.state === "closed" || whyLeftAlone(facts))
    return { needs: [notice(`dead-base:${seen.baseSha}`, `It cannot merge: ${why}`)] };
  const tries = eventsOf(sinceRetry(history), "retargeting").filter((event) => event.parent === parent.number);
  if (tries.length >= MOST_RETARGETS)
    return { needs: [limitReached(`retarget:${parent.number}`, `It cannot merge: ${why}`)] };
  return { action: { type: "retarget", parent: parent.number, from: parent.branch, to: parent.into } };
}

function whatChangedBelow({ number, state, head, origin, approved }: Lower, approval: Approval): string | undefined {
  const named = approval.below?.find((one) => one.number === number);
  if (!named) return `it is now built on #${number}, which you did not approve with it`;
  if (state === "closed") return `#${number}, below it, was closed`;
  if (origin !== named.origin) return `#${number}, below it, has changed to ${shortSha(head)}`;
  return state === "open" && !approved ? `the approval of #${number}, below it, has ended` : undefined;
}

/** The base is the one that was approved, or drover has moved it on from there. */
function isBaseAsApproved({ seen, history }: Facts, approval: Approval): boolean {
  const { branch } = seen.pull.base;
  const [parent] = approval.below ?? [];
  if (!parent) return branch === approval.base;
  // The retarget may have been recorded and not sent, or sent and not yet show.
  const moves = eventsOf(history, "retargeting").filter(({ id }) => id > approval.id);
  if (parentOf(seen)?.number === parent.number || moves.at(-1)?.to === branch) return true;
  // A forge that deletes the branch which drover has merged retargets first, so that retarget is drover's own doing.
  const landed = seen.stack?.former.find(({ number }) => number === parent.number);
  return (
    landed?.into === branch && landed.mergedUnder.includes(seen.pull.number) && !whatChangedBelow(landed, approval)
  );
}

/** How the way from the pull request to the root differs from the one that the user approved. */
export function whatChangedInStack(facts: Facts, approval: Approval): string | undefined {
  const { seen } = facts;
  const { branch } = seen.pull.base;
  const onTop = approval.below?.[0] ? ` on top of #${approval.below[0].number}` : "";
  const lead = `you approved a merge into ${approval.base}${onTop}`;
  if (!isBaseAsApproved(facts, approval)) return `${lead}, and the base is now ${branch}`;
  const below = seen.stack?.below.map((lower) => whatChangedBelow(lower, approval)).find(Boolean);
  if (below) return below;
  if (seen.hasStrays) return "it has taken in a commit that its parent has since dropped";
  return rootOf(seen) === approval.base ? undefined : `${lead}, and it would now end up in ${rootOf(seen)}`;
}
