import { spentSince } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import { pullSubject, taskSubject } from "../store/subject.ts";
import { Presence } from "../system/presence.ts";
import { decideTask, type TaskDecision } from "../task/decide.ts";
import { taskFactsOf } from "../task/facts.ts";
import {
  allTasks,
  branchOf,
  historyOf,
  lastOf,
  standingDraft,
  stateOf,
  type Task,
  type TaskHistory,
  taskKey,
  titleOf,
} from "../task/task.ts";
import type { TaskState } from "../task/task-schema.ts";
import type { WorkflowName } from "../task/workflows.ts";
import { summarizePull } from "./pulls.ts";
import type { Staged } from "./stage.ts";
import { stageOfTask } from "./stage.ts";

export interface TaskSummary extends Pick<TaskDecision, "turn" | "needs">, Staged {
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

/** A try counts from its start, so the last one that is allowed would read as a limit while it still runs. */
function withoutRunningTry(history: TaskHistory): TaskHistory {
  const last = history.findLast(({ type }) => ["asked", "planned", "drafted", "answered", "failed"].includes(type));
  return last?.type === "asked" ? history.filter((event) => event !== last) : history;
}

/** A task as the store has it. It asks no forge. */
export function summarizeTask(
  store: Store,
  task: Task,
  history: TaskHistory = historyOf(store, task),
  presence: Presence = new Presence(),
): TaskSummary {
  const { id, repo, workflow } = task;
  const facts = taskFactsOf(store, task, history);
  const decision = decideTask(presence.has(taskKey(task)) ? withoutRunningTry(history) : history, facts);
  const { turn } = decision;
  const needs = [...decision.needs, ...(decision.asides ?? [])];
  const state = stateOf(history);
  const pull = facts.summary && summarizePull(store, facts.summary, presence);
  const staged = stageOfTask(task, {
    state,
    decision,
    pull,
    presence,
    detached: lastOf(history, "detached") !== undefined,
  });
  const opened = lastOf(history, "opened");
  const spends = [taskSubject(task), ...(opened ? [pullSubject(repo, opened.number)] : [])].map((subject) =>
    spentSince(store, 0, subject),
  );
  return {
    ...{
      id,
      repo,
      title: titleOf(task, history),
      workflow,
      state,
      turn,
      ...staged,
      needs,
      branch: branchOf(task),
    },
    pr: opened?.number ?? null,
    url: opened?.url ?? null,
    sha: facts.summary?.sha ?? standingDraft(history)?.sha ?? null,
    tokens: spends.reduce((sum, { tokens }) => sum + tokens, 0),
    estimate: lastOf(history, "planned")?.tokens ?? null,
    costUsd: spends.reduce((sum, { costUsd }) => sum + costUsd, 0),
  };
}

export function taskSummaries(store: Store, presence: Presence = new Presence()): TaskSummary[] {
  return allTasks(store).map((task) => summarizeTask(store, task, historyOf(store, task), presence));
}
