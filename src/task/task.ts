import { join } from "node:path";
import { appendEvent, readEvents, type Stored } from "../store/events.ts";
import type { Account } from "../store/spend.ts";
import { selectTasks } from "../store/tasks.ts";
import { DroverError } from "../system/errors.ts";
import { stateDir } from "../system/paths.ts";
import { type TaskEvent, type TaskFacts, type TaskState, taskEventSchema, taskSchema } from "./task-schema.ts";

export type Task = TaskFacts & { id: number };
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
  return readEvents(accountOf(task), taskEventSchema);
}

/** The number of its pull request, once it has one. */
export function pullOf(task: Task): number | undefined {
  return lastOf(historyOf(task), "opened")?.number;
}

export function record(task: Task, event: TaskEvent): number {
  return appendEvent(accountOf(task), event);
}

export function allTasks(): Task[] {
  return selectTasks(taskSchema);
}

export function findTask(id: number): Task {
  const [task] = selectTasks(taskSchema, id);
  if (!task) throw new DroverError(`There is no task ${id}. "drover task list" shows them all.`);
  return task;
}
