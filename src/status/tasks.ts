import { approvalIn } from "../pull/events.ts";
import { pullAccount, pullHistory } from "../pull/history.ts";
import { findView, isOpen } from "../pull/view.ts";
import { spentSince } from "../store/spend.ts";
import { decideTask, type PullFacts, type TaskDecision } from "../task/decide.ts";
import { accountOf, allTasks, branchOf, historyOf, lastOf, stateOf, type Task, type TaskHistory } from "../task/task.ts";
import type { TaskState } from "../task/task-schema.ts";
import type { WorkflowName } from "../task/workflows.ts";

export interface TaskRow extends Pick<TaskDecision, "turn" | "reason" | "needs"> {
  id: number;
  repo: string;
  title: string;
  workflow: WorkflowName;
  state: TaskState;
  branch: string;
  pr: number | null;
  url: string | null;
  sha: string | null;
  /** Weighted by price; the pull request's repairs and reviews count too. */
  tokens: number;
  estimate: number | null;
  costUsd: number;
}

export function pullFactsOf({ repo }: Task, history: TaskHistory): PullFacts {
  const opened = lastOf(history, "opened");
  if (!opened) return { view: undefined, approved: false };
  const view = findView(repo, opened.number);
  const approved = approvalIn(pullHistory(repo, opened.number)) !== undefined;
  const isStale = view?.asOf !== undefined && isOpen(view) && view.asOf < (lastOf(history, "pushed")?.id ?? 0);
  return { view: isStale ? undefined : view, approved };
}

export function titleOf(task: Task, history: TaskHistory): string {
  return (lastOf(history, "planned")?.title || task.request.trim().split("\n")[0] || "").slice(0, 100);
}

/** A task as the store has it. It asks no forge. */
export function rowOf(task: Task, history: TaskHistory = historyOf(task)): TaskRow {
  const { id, repo, workflow } = task;
  const facts = pullFactsOf(task, history);
  const { turn, reason, needs } = decideTask(history, facts);
  const opened = lastOf(history, "opened");
  const spends = [accountOf(task), ...(opened ? [pullAccount(repo, opened.number)] : [])].map((account) =>
    spentSince(0, account),
  );
  return {
    ...{
      id,
      repo,
      title: titleOf(task, history),
      workflow,
      state: stateOf(history),
      turn,
      reason,
      needs,
      branch: branchOf(task),
    },
    pr: opened?.number ?? null,
    url: opened?.url ?? null,
    sha: facts.view?.sha ?? lastOf(history, "drafted")?.sha ?? null,
    tokens: spends.reduce((sum, { tokens }) => sum + tokens, 0),
    estimate: lastOf(history, "planned")?.tokens ?? null,
    costUsd: spends.reduce((sum, { costUsd }) => sum + costUsd, 0),
  };
}

export function taskRows(): TaskRow[] {
  return allTasks().map((task) => rowOf(task));
}
