import { join } from "node:path";
import type { RepoAddress } from "../forge/forge.ts";
import type { RepoName } from "../forge/pulls.ts";
import { appendEvent, readEvents, type Stored } from "../store/events.ts";
import type { Account } from "../store/spend.ts";
import { selectTasks } from "../store/tasks.ts";
import { DroverError } from "../system/errors.ts";
import { stateDir } from "../system/paths.ts";
import type { TaskState, WorkflowName } from "./workflows.ts";

export interface TaskFacts {
  repo: string;
  address: RepoAddress;
  /** Where its branch is pushed: the user's fork, if they work from one. */
  headRepo: RepoName;
  /** The user's worktree that it was made in. */
  clone: string;
  /** The address that commits had there, for when that worktree is gone. */
  email?: string;
  workflow: WorkflowName;
  request: string;
  issue?: number;
  /** Makes the branch's name differ from that of another machine's task. */
  slug: string;
  base: string;
}

export type Task = TaskFacts & { id: number };

/** `heard` is the id of the last message that the agent had been given. */
export type TaskEvent =
  | { type: "moved"; to: TaskState; by: "user" | "drover"; why?: string; sha?: string }
  | { type: "said"; text: string }
  /** The service is to drive it. */
  | { type: "detached" }
  | { type: "retry" }
  | { type: "asked"; role: "plan" | "implement"; run: string }
  | { type: "conversed"; session: string; worktree: string }
  | { type: "planned"; plan: string; tokens: number; title?: string; heard: number }
  /** A commit on top of `from`, on the task's branch on this machine. */
  | { type: "drafted"; sha: string; from: string; summary: string; heard: number; unfinished?: boolean }
  | { type: "held"; sha: string; objections: string[]; diff: string }
  | { type: "accepted"; sha: string }
  | { type: "passed"; sha: string }
  /** With `stop`, another try would be of no use until the user speaks. */
  | { type: "failed"; reason: string; feedback: string; sha?: string; stop?: boolean; uncounted?: boolean }
  | { type: "refused"; sha: string; message: string }
  /** The branch moved on the forge first. */
  | { type: "overtaken"; sha: string }
  | { type: "pushed"; sha: string }
  | { type: "opened"; number: number; url: string };

export type TaskHistory = Stored<TaskEvent>[];
export type TaskEventOf<Type extends TaskEvent["type"]> = Stored<Extract<TaskEvent, { type: Type }>>;

export function lastOf<Type extends TaskEvent["type"]>(
  history: TaskHistory,
  type: Type,
): TaskEventOf<Type> | undefined {
  return history.findLast((event): event is TaskEventOf<Type> & TaskHistory[number] => event.type === type);
}

export function stateOf(history: TaskHistory): TaskState {
  return lastOf(history, "moved")?.to ?? "PLANNING";
}

export function isOver(state: TaskState): boolean {
  return state === "COMPLETE" || state === "DROPPED";
}

export function accountOf({ repo, id }: Task): Account {
  return { repo, subject: `task:${id}` };
}

export function branchOf({ id, slug }: Task): string {
  return `drover/${id}-${slug}`;
}

export function planPath({ id }: Task): string {
  return join(stateDir(), "tasks", String(id), "plan.md");
}

export function historyOf(task: Task): TaskHistory {
  return readEvents<TaskEvent>(accountOf(task));
}

/** The number of its pull request, once it has one. */
export function pullOf(task: Task): number | undefined {
  return lastOf(historyOf(task), "opened")?.number;
}

export function record(task: Task, event: TaskEvent): number {
  return appendEvent(accountOf(task), event);
}

export function allTasks(): Task[] {
  return selectTasks<TaskFacts>();
}

export function findTask(id: number): Task {
  const [task] = selectTasks<TaskFacts>(id);
  if (!task) throw new DroverError(`There is no task ${id}. "drover task list" shows them all.`);
  return task;
}
