import type { Settings } from "../config/settings.ts";
import { approvalIn } from "../pull/events.ts";
import { findSummary, isOpen, pullHistory } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { type Balance, balancesOf, budgetsOf } from "../run/budget.ts";
import type { Store } from "../store/store.ts";
import type { TaskSubject } from "../store/subject.ts";
import { taskSubject } from "../store/subject.ts";
import type { Task, TaskHistory } from "./task.ts";
import { lastOf } from "./task.ts";

/** What a task's decision reads, besides its history. */
export interface TaskFacts {
  subject: TaskSubject;
  /** What drover has observed of its pull request. */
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

export function taskFactsOf(store: Store, task: Task, history: TaskHistory, settings?: Settings): TaskFacts {
  const { repo } = task;
  const subject = taskSubject(task);
  const money = moneyOf(store, task, history, settings);
  const opened = lastOf(history, "opened");
  if (!opened) return { subject, summary: undefined, approved: false, money };
  const summary = findSummary(store, repo, opened.number);
  const approved = approvalIn(pullHistory(store, repo, opened.number)) !== undefined;
  const isStale = summary?.asOf !== undefined && isOpen(summary) && summary.asOf < (lastOf(history, "pushed")?.id ?? 0);
  return { subject, summary: isStale ? undefined : summary, approved, money };
}
