import { lackOfMoney } from "../../change/budget.ts";
import { HALT } from "../../change/decide.ts";
import type { InboxEntry } from "../../change/inbox-entry.ts";
import { limitReached } from "../../change/inbox-entry.ts";
import type { Arm } from "../../config/names.ts";
import { dollars, formatDuration, plural } from "../../system/text.ts";
import { DAY_MS, MINUTE_MS, startOfDay } from "../../system/time.ts";
import type { Attempt, Intent, Opinion } from "../decision.ts";
import { type EventOf, eventsOf, isStopped, lastReview, originOf, sinceRetry } from "../events.ts";
import type { Facts } from "../facts.ts";
import { optOutAmong } from "../policy.ts";

const MOST_IDLE_ROUNDS = 3;
/** Bots never tire, so their comments are left once this much of a limit is used. The rest is kept for people's. */
const BOTS_SHARE = 0.75;

/** The repairs since the user last pushed or said to try again. drover's own commits do not start the count afresh. */
function rounds({ seen, history }: Facts): { origin: string; attempts: EventOf<"attempted">[]; workedMs: number } {
  const origin = originOf(history, seen.pull.head.sha);
  const recent = sinceRetry(history);
  const ends = new Map(eventsOf(recent, "ended").map((end) => [end.attempt, end]));
  const attempts = eventsOf(recent, "attempted").filter(
    (event) => event.origin === origin && !ends.get(event.id)?.uncounted,
  );
  const workedMs = attempts.reduce((sum, { id, at }) => sum + (ends.get(id)?.at ?? at) - at, 0);
  return { origin, attempts, workedMs };
}

export function optOutLabel({ seen, policy }: Facts): string | undefined {
  return optOutAmong(seen.pull.labels, policy.optOutLabels);
}

export function whyLeftAlone(facts: Facts): string | undefined {
  const { seen, history, policy } = facts;
  if (isStopped(history)) return `you dropped its task; "drover babysit ${seen.pull.number}" takes it up again`;
  const label = optOutLabel(facts);
  if (label) return `it has the label "${label}"`;
  if (!seen.own && !policy.repairOthers)
    return `it is ${seen.pull.author}'s; repair_others in your settings would allow it`;
  return seen.pull.head.repo ? undefined : "its fork has been deleted";
}

/** Set if a limit on money is used up. `reviewed` is the commit, where the money is for a review. */
export function forLackOfMoney(
  { seen, history }: Facts,
  reviewed?: string,
): { needs: InboxEntry[]; wakeAt: number } | undefined {
  const goesOn = reviewed !== undefined && lastReview(history)?.head === reviewed;
  const need = lackOfMoney(
    seen.money.filter(({ name }) => name !== "review" || goesOn),
    { kind: "pull" },
  );
  // A day may have 25 hours.
  const midnight = startOfDay(startOfDay(seen.now) + 1.5 * DAY_MS);
  return need && { needs: [need], wakeAt: Math.min(seen.now + 60 * MINUTE_MS, midnight) };
}

/** A problem to repair. `key` stays the same while it is the same problem. */
export interface Problem {
  key: string;
  name: string;
  /** Of a comment. */
  from?: "bot" | "person";
}

function pastBotsShare({ seen, policy }: Facts, attempts: number, workedMs: number): InboxEntry | undefined {
  const after = (key: string, used: string): InboxEntry =>
    limitReached(key, `Stopped answering bots after ${used}; the rest is kept for people's comments`);
  const money = seen.money.find(({ name }) => name === "pull");
  if (money && money.spentUsd >= money.limitUsd * BOTS_SHARE) return after("pull-money", dollars(money.spentUsd));
  if (attempts >= Math.max(1, Math.floor(policy.rounds * BOTS_SHARE)))
    return after("rounds", `${plural(attempts, "round")} of repairs`);
  return workedMs >= policy.timeLimitMs * BOTS_SHARE
    ? after("time", `${formatDuration(workedMs)} of repairs`)
    : undefined;
}

/** The only way to an action that may use the agent: it is offered for those of the problems that no cap forbids. */
export function withinLimits(
  facts: Facts,
  arm: Arm,
  problems: Problem[],
  all: string[],
  action: (attempt: Attempt) => Intent,
): Opinion {
  const { seen, history, policy } = facts;
  if (problems.length === 0) return {};
  const leftAlone = whyLeftAlone(facts);
  if (leftAlone)
    return { needs: problems.map(({ key, name }) => limitReached(key, `${name}: not repaired, because ${leftAlone}`)) };
  if (eventsOf(sinceRetry(history), "halted").some(({ head }) => head === seen.pull.head.sha)) return { needs: [HALT] };
  const { origin, attempts, workedMs } = rounds(facts);
  const failures = eventsOf(sinceRetry(history), "failed").filter(({ head }) => head === seen.pull.head.sha);
  const lastFailure = (keys: string[]): EventOf<"failed"> | undefined =>
    failures.findLast((failure) => failure.keys.some((key) => keys.includes(key)));

  const needs: InboxEntry[] = [];
  let open = problems.filter(({ key, name }) => {
    const failure = lastFailure([key]);
    const spent = attempts.filter(({ keys }) => keys.includes(key)).length >= policy.tries;
    if (failure?.gaveUp)
      needs.push({
        ...limitReached(key, `${name}: ${failure.reason}`, failure.feedback),
        kind: arm === "conflicts" ? "conflict" : "cap",
      });
    else if (spent)
      needs.push(
        limitReached(
          key,
          `${name}: not mended in ${policy.tries} tries${failure ? `; the last time, ${failure.reason}` : ""}`,
          failure?.feedback,
        ),
      );
    return !failure?.gaveUp && !spent;
  });
  if (open.length === 0) return { needs };

  const unpaid = forLackOfMoney(facts);
  const stop = (need: InboxEntry): Opinion => ({ needs: [...needs, need] });
  if (unpaid) return { ...unpaid, needs: [...needs, ...unpaid.needs] };
  if (attempts.length >= policy.rounds)
    return stop(limitReached("rounds", `Stopped after ${policy.rounds} rounds of repairs`));
  if (workedMs >= policy.timeLimitMs)
    return stop(limitReached("time", `Stopped after ${formatDuration(workedMs)} of repairs`));
  const earlier = attempts.at(-MOST_IDLE_ROUNDS);
  if (earlier?.problems.every((key) => all.includes(key))) {
    needs.push(limitReached("progress", `Stopped after ${MOST_IDLE_ROUNDS} rounds with no progress`));
    // That says nothing of a person's comment which was no part of it.
    open = open.filter(({ key, from }) => from === "person" && !earlier.keys.includes(key));
  }
  const botsLimit = open.some(({ from }) => from === "bot") && pastBotsShare(facts, attempts.length, workedMs);
  if (botsLimit) {
    needs.push(botsLimit);
    open = open.filter(({ from }) => from !== "bot");
  }
  if (open.length === 0) return { needs };
  // Git's own merge within a stack is no repair, and without it an untested stack could never land.
  const keepsStack = arm === "conflicts" && seen.stack !== undefined && seen.conflicts.length === 0;
  if (!keepsStack && seen.gate === "none" && (policy.local || !(seen.hasWorkflows || seen.checks.length > 0))) {
    return stop(limitReached("gate", "Nothing would test a repair: add a drover config, or give --test-cmd"));
  }
  const keys = open.map(({ key }) => key);
  const { feedback, byChecks: failedChecks } = lastFailure(keys) ?? {};
  return {
    needs,
    action: action({ origin, arm, keys, problems: all, feedback, failedChecks }),
  };
}
