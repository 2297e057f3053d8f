// What follows from the forge's earlier answers to a merge. Asking again lowers no bar: the forge judges each call anew.
import { limitReached } from "../../change/inbox-entry.ts";
import { type Backoff, MINUTE_MS, pauseAfter } from "../../system/time.ts";
import type { Opinion } from "../decision.ts";
import { type EventOf, eventsOf, type History } from "../events.ts";
import type { Seen } from "../facts.ts";
import { STUCK_MS } from "./checks.ts";

type Answer = EventOf<"merge-answered">;

const MOST_CALLS = 20;
/** About four days of them. */
const MOST_BLOCKED_CALLS = 200;
const RETRY: Backoff = { firstMs: 2000, longestMs: 30 * MINUTE_MS };
const LAG_MS = 2 * MINUTE_MS;
const SLOW_RULE_MS = 30 * MINUTE_MS;

function handBack({ pull }: Seen, reason: string = "it keeps saying to try again"): Opinion {
  return { needs: [limitReached(`merge:${pull.head.sha}`, `The forge will not merge it: ${reason}`)] };
}

/** Until when the user is not troubled. A check that is still running may be what the rule waits for. */
function patienceEnds({ checks, rules, headSince }: Seen, first: Answer): number {
  const running = checks.some(({ state }) => state === "pending");
  return Math.max(first.at + (rules.slow ? SLOW_RULE_MS : LAG_MS), running ? headSince + STUCK_MS : 0);
}

/**
 * Nothing when no answer stands in the way. Otherwise the next call is due at `wakeAt`, or without that once the
 * conditions change. `recent` is the history since the approval, or since the user asked for another try.
 */
export function onRefusal(
  seen: Seen,
  recent: History,
  last: Answer | undefined,
  conditions: string,
): Opinion | undefined {
  const blocked = eventsOf(recent, "merge-answered").filter(({ outcome }) => outcome === "blocked");
  const calls = eventsOf(recent, "merging").length;
  if (calls - blocked.length >= MOST_CALLS || blocked.length >= MOST_BLOCKED_CALLS) return handBack(seen, last?.reason);
  if (last?.conditions !== conditions) return undefined;
  if (last.outcome === "refused") return handBack(seen, last.reason);
  if (last.outcome !== "blocked") return undefined;

  const alike = blocked.filter((answer) => answer.sha === last.sha && answer.conditions === conditions);
  const wakeAt = last.at + pauseAfter(RETRY, alike.length - 1);
  return last.at < patienceEnds(seen, alike[0] ?? last)
    ? { waits: [`the forge to allow the merge (${last.reason})`], wakeAt }
    : { ...handBack(seen, last.reason), wakeAt };
}
