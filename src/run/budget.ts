// The limits on money, and how much of them a call may have.

import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { LIMIT_NAMES, type LimitName } from "../config/names.ts";
import type { Settings } from "../config/settings.ts";
import { withCounterpart } from "../store/events.ts";
import type { SpendScope } from "../store/spend.ts";
import { raisedIn, recordRaise, spentIn } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import type { Subject } from "../store/subject.ts";
import { unreachableCase } from "../system/errors.ts";
import { dollars } from "../system/text.ts";
import { startOfDay } from "../system/time.ts";
import { liveReservations } from "./reservation.ts";

/** In dollars, as the user's settings have them. */
export type Budgets = Record<LimitName, number>;

const REVIEW_ROLES = ["review", "security", "maintenance", "verify", "skip"];
const CENT = 0.01;

/** Who spends, and under which limits. */
export interface Spender {
  subject: Subject;
  budgets: Budgets;
  /** Of a review: when it began, or the one that it goes on from. */
  reviewSince?: number;
}

/** Where one limit stands. */
export interface Balance {
  name: LimitName;
  /** With what the user has raised it by. */
  limitUsd: number;
  spentUsd: number;
  /** By calls that are under way, which are `calls` in number. */
  reservedUsd: number;
  calls: number;
}

export function budgetsOf({ babysit, review }: Settings): Budgets {
  return {
    pull: babysit?.pr_budget_usd ?? SETTINGS_DEFAULTS.babysit.pr_budget_usd,
    day: babysit?.day_budget_usd ?? SETTINGS_DEFAULTS.babysit.day_budget_usd,
    review: review?.budget_usd ?? SETTINGS_DEFAULTS.review.budget_usd,
  };
}

/** Of each limit that applies. A task and its pull request are one change, with one budget. */
export function balancesOf(store: Store, { subject, budgets, reviewSince }: Spender): Balance[] {
  const scopes: Record<LimitName, SpendScope | false> = {
    pull: subject.kind !== "branch" && { since: 0, subjects: withCounterpart(store, subject) },
    day: { since: startOfDay(Date.now()) },
    review: reviewSince !== undefined && { since: reviewSince, subjects: [subject], roles: REVIEW_ROLES },
  };
  return LIMIT_NAMES.flatMap((name) => {
    const scope = scopes[name];
    if (!scope) return [];
    const reserved = liveReservations(store, scope);
    return {
      name,
      limitUsd: budgets[name] + raisedIn(store, name, scope),
      spentUsd: spentIn(store, scope).costUsd,
      reservedUsd: reserved.reduce((sum, usd) => sum + usd, 0),
      calls: reserved.length,
    };
  });
}

function leftOf({ limitUsd, spentUsd }: Balance): number {
  return limitUsd - spentUsd;
}

/** Not while a call is under way, because what has been booked for it is an estimate and may yet fall. */
export function isUsedUp(balance: Balance): boolean {
  return leftOf(balance) < CENT / 2 && balance.calls === 0;
}

/** What a call asks for, if not all that is left. */
export interface Share {
  /** How many calls are to run side by side, this one included. */
  among: number;
  /** With less it would likely be cut off, and be paid for again. */
  leastUsd: number;
}

export const ALL_THAT_IS_LEFT: Share = { among: 1, leastUsd: 0 };

export type Allotment = { usd: number } | { usedUp: Balance } | "wait";

/** A call makes do with what others have not reserved, if that is a quarter of its share. Else it waits for them. */
export function allot(balances: Balance[], { among, leastUsd }: Share): Allotment {
  const usedUp = balances.find(isUsedUp);
  if (usedUp) return { usedUp };
  const left = Math.min(...balances.map(leftOf));
  const free = Math.min(...balances.map((balance) => leftOf(balance) - balance.reservedUsd));
  const least = Math.min(left, Math.max(leastUsd, CENT));
  const share = Math.max(left / among, least);
  if (left < CENT / 2 || free < Math.max(share / 4, least)) return "wait";
  // Sums of cents are not exact, and an agent is shown this figure.
  return { usd: Number(Math.min(share, free).toFixed(6)) };
}

/** Lets `usd` more be spent, however far the last request went past the limit. */
export function raiseLimit(store: Store, subject: Subject, balance: Balance, usd: number): void {
  recordRaise(store, balance.name, subject, usd - Math.min(0, leftOf(balance)));
}

export function describeUsedUp({ name, limitUsd }: Balance, { kind }: Pick<Subject, "kind">): string {
  switch (name) {
    case "pull":
      return `This ${kind === "task" ? "task" : "pull request"} has used its ${dollars(limitUsd)} (pr_budget_usd)`;
    case "day":
      return `Today's ${dollars(limitUsd)} is used up (day_budget_usd)`;
    case "review":
      return `The review has used its ${dollars(limitUsd)} (budget_usd under [review])`;
    default:
      return unreachableCase(name);
  }
}
