import * as v from "valibot";
import { taskItems } from "../status/inbox.ts";
import type { InboxItem } from "../status/items.ts";
import type { TaskSummary } from "../status/tasks.ts";
import { summarizeTask, taskSummaries } from "../status/tasks.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { UNINTERRUPTED } from "../system/interrupt.ts";
import { describeTaskEvent } from "../task/describe.ts";
import { noteShown } from "../task/seen.ts";
import type { Task, TaskHistory } from "../task/task.ts";
import { allTasks, answerIn, findTask, historyOf, isOver, lastOf, planPath, pullOf, stateOf } from "../task/task.ts";
import type { OpContext } from "./context.ts";
import { checked, positive } from "./context.ts";

/** By default, the one open task of the folder's repository. */
export const whichTask = { id: v.optional(positive) };

export interface TaskReport {
  row: TaskSummary;
  request: string;
  /** To the user's last message, if the agent changed nothing for it. */
  answer: string | null;
  plan: string | null;
  planFile: string | null;
  history: TaskHistory;
  /** The history, in words. */
  story: { at: number; text: string }[];
  items: InboxItem[];
}

export async function chosenTask({ store, cwd }: OpContext, id: number | undefined): Promise<Task> {
  if (id !== undefined) return findTask(store, id);
  const repo = await (await import("../repo/repo.ts")).openRepo(store, cwd);
  const [only, ...others] = allTasks(store).filter(
    (task) => task.repo === repo.id && !isOver(stateOf(historyOf(store, task))),
  );
  if (only && others.length === 0) return only;
  throw new DroverError(
    `This repository has ${only ? "several open tasks, so name one" : "no open task"}. "drover task list" shows them all.`,
  );
}

export function reportOnTask({ store, attended }: OpContext, task: Task): TaskReport {
  const history = historyOf(store, task);
  const row = summarizeTask(store, task, history);
  const plan = lastOf(history, "planned")?.plan ?? null;
  if (attended) noteShown(store, row, history);
  const story = history.map((event) => ({ at: event.at, text: describeTaskEvent(event) }));
  return {
    row,
    request: task.request,
    answer: answerIn(history),
    plan,
    planFile: plan && planPath(task),
    history,
    story,
    items: taskItems(row),
  };
}

/** Asks the forge what has become of the tasks' pull requests. Offline, the store's word has to do. */
async function refresh({ store, command, emit }: OpContext, tasks: Task[]): Promise<void> {
  const open = tasks.filter((task) => pullOf(store, task) !== undefined && !isOver(stateOf(historyOf(store, task))));
  if (open.length === 0) return;
  const [{ TaskSession }, { refreshTask }] = await Promise.all([
    import("../task/session.ts"),
    import("../task/drive.ts"),
  ]);
  const options = { store, command, choices: {}, interrupt: UNINTERRUPTED, say: () => {} };
  const warn = (error: unknown): void =>
    emit({ type: "warning", text: `This may be out of date. ${messageOf(error)}` });
  await Promise.all(open.map((task) => TaskSession.open(task, options).then(refreshTask).catch(warn)));
}

export async function listTasks(context: OpContext): Promise<TaskSummary[]> {
  await refresh(context, allTasks(context.store));
  return taskSummaries(context.store);
}

export async function showTask(context: OpContext, input: { id?: number }): Promise<TaskReport> {
  const task = await chosenTask(context, checked(v.object(whichTask), input).id);
  await refresh(context, [task]);
  return reportOnTask(context, task);
}
