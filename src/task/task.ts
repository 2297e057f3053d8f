import { join } from "node:path";
import { appendEvent, readEvents, type Stored } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { taskSubject } from "../store/subject.ts";
import { selectTasks } from "../store/tasks.ts";
import { DroverError } from "../system/errors.ts";
import { stateDir } from "../system/paths.ts";
import { type StoredTask, type TaskEvent, type TaskState, taskEventSchema, taskSchema } from "./task-schema.ts";

export type Task = StoredTask & { id: number };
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

/** The last draft. If the agent has since answered that what is pushed will do, the draft that was pushed. */
export function standingDraft(history: TaskHistory): TaskEventOf<"drafted"> | undefined {
  const isAnswered = (lastOf(history, "answered")?.id ?? 0) > (lastOf(history, "drafted")?.id ?? 0);
  const pushedAt = history.findLastIndex(({ type }) => type === "pushed");
  return lastOf(isAnswered ? history.slice(0, pushedAt) : history, "drafted");
}

/** The id of the last message that the agent has acted on, since the plan. */
export function lastHeard(history: TaskHistory): number {
  return Math.max(lastOf(history, "drafted")?.heard ?? 0, lastOf(history, "answered")?.heard ?? 0);
}

/** The agent's answer to the user's last message, if that was all that came of it. */
export function answerIn(history: TaskHistory): string | null {
  const last = history.findLast(({ type }) => ["said", "drafted", "answered"].includes(type));
  return last?.type === "answered" ? last.text : null;
}

export function isOver(state: TaskState): boolean {
  return state === "COMPLETE" || state === "DROPPED";
}

export function branchOf({ id, slug }: Task): string {
  return `drover/${id}-${slug}`;
}

export function taskKey({ id }: Pick<Task, "id">): string {
  return `task:${id}`;
}

export function planPath({ id }: Task): string {
  return join(stateDir(), "tasks", String(id), "plan.md");
}

export function historyOf(store: Store, task: Task): TaskHistory {
  return readEvents(store, taskSubject(task), taskEventSchema);
}

/** The number of its pull request, once it has one. */
export function pullOf(store: Store, task: Task): number | undefined {
  return lastOf(historyOf(store, task), "opened")?.number;
}

export function record(store: Store, task: Task, event: TaskEvent): number {
  return appendEvent(store, taskSubject(task), event);
}

export function allTasks(store: Store): Task[] {
  return selectTasks(store, taskSchema);
}

export function findTask(store: Store, id: number): Task {
  const [task] = selectTasks(store, taskSchema, id);
  if (!task) throw new DroverError(`There is no task ${id}. "drover task list" shows them all.`);
  return task;
}

export function titleOf(task: Task, history: TaskHistory): string {
  return (lastOf(history, "planned")?.title || task.request.trim().split("\n")[0] || "").slice(0, 100);
}
