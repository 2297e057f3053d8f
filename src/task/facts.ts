import { approvalIn } from "../pull/events.ts";
import { pullHistory } from "../pull/history.ts";
import { findView, isOpen } from "../pull/view.ts";
import type { PullView } from "../pull/view-schema.ts";
import type { Store } from "../store/store.ts";
import type { Task, TaskHistory } from "./task.ts";
import { lastOf } from "./task.ts";

/** What drover has observed of the task's pull request. */
export interface PullFacts {
  view: PullView | undefined;
  approved: boolean;
}

export function pullFactsOf(store: Store, { repo }: Task, history: TaskHistory): PullFacts {
  const opened = lastOf(history, "opened");
  if (!opened) return { view: undefined, approved: false };
  const view = findView(store, repo, opened.number);
  const approved = approvalIn(pullHistory(store, repo, opened.number)) !== undefined;
  const isStale = view?.asOf !== undefined && isOpen(view) && view.asOf < (lastOf(history, "pushed")?.id ?? 0);
  return { view: isStale ? undefined : view, approved };
}
