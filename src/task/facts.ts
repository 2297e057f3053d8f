import { approvalIn } from "../pull/events.ts";
import { findSummary, isOpen, pullHistory } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import type { Store } from "../store/store.ts";
import type { Task, TaskHistory } from "./task.ts";
import { lastOf } from "./task.ts";

/** What drover has observed of the task's pull request. */
export interface PullFacts {
  summary: StoredSummary | undefined;
  approved: boolean;
}

export function pullFactsOf(store: Store, { repo }: Task, history: TaskHistory): PullFacts {
  const opened = lastOf(history, "opened");
  if (!opened) return { summary: undefined, approved: false };
  const summary = findSummary(store, repo, opened.number);
  const approved = approvalIn(pullHistory(store, repo, opened.number)) !== undefined;
  const isStale = summary?.asOf !== undefined && isOpen(summary) && summary.asOf < (lastOf(history, "pushed")?.id ?? 0);
  return { summary: isStale ? undefined : summary, approved };
}
