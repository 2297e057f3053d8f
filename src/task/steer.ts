import { endApproval, finishWithdrawal, type Withdrawal } from "../pull/merge/withdraw.ts";
import { Session, type SessionOptions } from "../pull/session.ts";
import { recordOnPull } from "../pull/stored.ts";
import type { Store } from "../store/store.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { checkedText } from "./create.ts";
import { describeKept } from "./describe.ts";
import { type Kept, keepWork } from "./keep.ts";
import { TaskSession } from "./session.ts";
import { historyOf, isOver, pullOf, record, stateOf, type Task } from "./task.ts";
import type { TaskEvent, TaskState } from "./task-schema.ts";

/** Records the events, and in the same transaction ends any approval of the task's pull request. */
function recordAndUnapprove(
  store: Store,
  task: Task,
  events: (state: TaskState) => TaskEvent[],
): { stood: boolean; from: TaskState } {
  return store.transaction(() => {
    const from = stateOf(historyOf(store, task));
    for (const event of events(from)) record(store, task, event);
    const number = pullOf(store, task);
    return { stood: number !== undefined && endApproval(store, task.repo, number), from };
  });
}

export function refuseIfOver({ id }: Task, state: TaskState): void {
  if (isOver(state)) throw new DroverError(`Task ${id} is ${state}.`);
}

/** Takes the pull request, if there is one, out of the queue. */
async function leaveQueue(task: Task, stood: boolean, options: SessionOptions): Promise<Withdrawal | undefined> {
  const number = pullOf(options.store, task);
  if (number === undefined) return undefined;
  return finishWithdrawal(
    options.store,
    { repo: task.repo, number },
    stood,
    async () => new Session((await TaskSession.open(task, options)).hosted, number, options),
  );
}

function report(withdrawal: Withdrawal | undefined, { say }: SessionOptions): void {
  if (withdrawal?.state === "unknown") throw new DroverError(withdrawal.message);
  if (withdrawal) say(withdrawal.message);
}

/** Feedback on a task that is past ITERATING takes it back there. */
export async function say(task: Task, text: string, options: SessionOptions): Promise<TaskSession> {
  const said: TaskEvent = { type: "said", text: checkedText(text, "The message") };
  const { stood, from } = recordAndUnapprove(options.store, task, (state) => {
    refuseIfOver(task, state);
    return state === "REVIEW" || state === "MERGING" ? [said, { type: "moved", to: "ITERATING", by: "user" }] : [said];
  });
  if (stood || from === "MERGING") report(await leaveQueue(task, stood, options), options);
  return TaskSession.open(task, options);
}

export async function back(task: Task, options: SessionOptions): Promise<TaskSession> {
  const { stood } = recordAndUnapprove(options.store, task, (state) => {
    refuseIfOver(task, state);
    if (state === "PLANNING") {
      throw new DroverError(`Task ${task.id} has nothing to go back to. "drover task advance" approves its plan.`);
    }
    return state === "ITERATING" ? [{ type: "retry" }] : [{ type: "moved", to: "ITERATING", by: "user" }];
  });
  report(await leaveQueue(task, stood, options), options);
  return TaskSession.open(task, options);
}

export async function drop(
  task: Task,
  options: SessionOptions,
): Promise<{ kept: Kept[]; merged: boolean; message: string }> {
  const { stood } = recordAndUnapprove(options.store, task, (state) => {
    if (state === "COMPLETE") refuseIfOver(task, state);
    if (state === "DROPPED") return [];
    const number = pullOf(options.store, task);
    if (number !== undefined) recordOnPull(options.store, task.repo, number, { type: "stopped" });
    return [{ type: "moved", to: "DROPPED", by: "user", why: "you dropped it" }];
  });
  // The queue does not wait for the agent to stop, and the work is kept even if the forge cannot be reached.
  const withdrawal = await leaveQueue(task, stood, options);
  const told = withdrawal && (stood || withdrawal.state !== "open") ? [withdrawal.message] : [];
  const kept = await TaskSession.open(task, options)
    .then(keepWork)
    .catch((error: unknown) => {
      const again = `"drover task drop ${task.id}" puts any unpushed work on its branch, once this is mended:`;
      throw new DroverError([`Task ${task.id} is dropped.`, ...told, again, messageOf(error)].join(" "));
    });
  if (withdrawal?.state === "open") told.push("Its pull request stays open; drover never closes one.");
  const message = [describeKept(kept), ...told].join(" ");
  if (withdrawal?.state === "unknown") throw new DroverError(message);
  return { kept, merged: withdrawal?.state === "merged", message };
}
