import type { Settings } from "../config/settings.ts";
import { approvalIn } from "../pull/events.ts";
import { findSummary, isOpen, pullHistory } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { type Balance, balancesOf, budgetsOf } from "../run/budget.ts";
import type { Store } from "../store/store.ts";
import { taskSubject } from "../store/subject.ts";
import type { Task, TaskHistory } from "./task.ts";
import { lastOf } from "./task.ts";

/** What drover has observed of the task's pull request. */
export interface PullFacts {
  summary: StoredSummary | undefined;
  approved: boolean;
  /** The limits that the task shares with it. Empty unless the agent's last turn found no money. */
  money: Balance[];
}

/**
 * The limits that the task ran into, as they stand now: midnight or a raise may have freed them. Whoever has the
 * settings passes them, and a change there is worth another try too.
 */
export function moneyOf(store: Store, task: Task, history: TaskHistory, settings?: Settings): Balance[] {
  const last = history.findLast(({ type }) => type === "ran-out" || type === "asked");
  if (last?.type !== "ran-out" || (settings && !Bun.deepEquals(last.budgets, budgetsOf(settings)))) return [];
  return balancesOf(store, { subject: taskSubject(task), budgets: last.budgets });
}

export function pullFactsOf(store: Store, task: Task, history: TaskHistory, settings?: Settings): PullFacts {
  const { repo } = task;
  const money = moneyOf(store, task, history, settings);
  const opened = lastOf(history, "opened");
  if (!opened) return { summary: undefined, approved: false, money };
  const summary = findSummary(store, repo, opened.number);
  const approved = approvalIn(pullHistory(store, repo, opened.number)) !== undefined;
  const isStale = summary?.asOf !== undefined && isOpen(summary) && summary.asOf < (lastOf(history, "pushed")?.id ?? 0);
  return { summary: isStale ? undefined : summary, approved, money };
}
