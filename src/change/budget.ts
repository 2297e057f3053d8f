// A task and its pull request are one change, with one budget.

import { lastRetryAt, withCounterpart } from "../store/events.ts";
import { spentSince, spentToday } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import type { PullSubject, TaskSubject } from "../store/subject.ts";
import type { InboxEntry } from "./inbox-entry.ts";
import { limitReached } from "./inbox-entry.ts";

/** In dollars. */
export interface Spent {
  pull: number;
  today: number;
}

export interface Budgets {
  pullBudgetUsd: number;
  dayBudgetUsd: number;
}

/** Since the user last said to try again. */
export function spentOn(store: Store, subject: PullSubject | TaskSubject): Spent {
  const subjects = withCounterpart(store, subject);
  const since = Math.max(...subjects.map((one) => lastRetryAt(store, one)));
  const pull = subjects.reduce((sum, one) => sum + spentSince(store, since, one).costUsd, 0);
  return { pull, today: spentToday(store).costUsd };
}

/** What may still be spent, or the limit that has been reached. */
export function budgetLeft(spent: Spent, { pullBudgetUsd, dayBudgetUsd }: Budgets): number | InboxEntry {
  const [forPull, today] = [pullBudgetUsd - spent.pull, dayBudgetUsd - spent.today];
  if (forPull <= 0)
    return limitReached("pull-money", `This pull request has used its $${pullBudgetUsd} (pr_budget_usd)`);
  if (today <= 0) return limitReached("day-money", `Today's $${dayBudgetUsd} is used up (day_budget_usd)`);
  return Math.min(forPull, today);
}
