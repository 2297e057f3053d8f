import { approvalIn, type PullEvent } from "../shepherd/events.ts";
import { withdraw } from "../shepherd/landing/approve.ts";
import type { SessionOptions } from "../shepherd/session.ts";
import { pullAccount } from "../shepherd/session.ts";
import { appendEvent, readEvents } from "../store/events.ts";
import { store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { checkedText } from "./create.ts";
import { Desk } from "./desk.ts";
import { type Kept, keepWork } from "./keep.ts";
import { historyOf, isOver, lastOf, record, stateOf, type Task, type TaskEvent } from "./task.ts";
import type { TaskState } from "./workflows.ts";

/** Records the events, and in the same transaction ends any approval of the task's pull request. Returns whether there was one. */
function recordAndUnapprove(task: Task, events: (state: TaskState) => TaskEvent[]): boolean {
  const change = store().transaction(() => {
    const history = historyOf(task);
    const state = stateOf(history);
    for (const event of events(state)) record(task, event);
    const number = lastOf(history, "opened")?.number;
    const account = pullAccount(task.repo, number ?? 0);
    const approved = number !== undefined && approvalIn(readEvents<PullEvent>(account)) !== undefined;
    if (approved) appendEvent(account, { type: "unapproved" });
    return approved || state === "MERGING";
  });
  return change.immediate();
}

export function refuseIfOver({ id }: Task, state: TaskState): void {
  if (isOver(state)) throw new DroverError(`Task ${id} is ${state}.`);
}

/** Takes the pull request out of the queue at once. Returns whether it has merged. */
async function leaveQueue(desk: Desk): Promise<boolean> {
  const session = await desk.session();
  return session !== undefined && withdraw(session);
}

/** Feedback on a task that is past ITERATING takes it back there. */
export async function say(task: Task, text: string, options: SessionOptions): Promise<Desk> {
  const said: TaskEvent = { type: "said", text: checkedText(text, "The message") };
  const wasApproved = recordAndUnapprove(task, (state) => {
    refuseIfOver(task, state);
    return state === "REVIEW" || state === "MERGING" ? [said, { type: "moved", to: "ITERATING", by: "user" }] : [said];
  });
  const desk = await Desk.open(task, options);
  if (wasApproved) await leaveQueue(desk);
  return desk;
}

export async function back(task: Task, options: SessionOptions): Promise<Desk> {
  recordAndUnapprove(task, (state) => {
    refuseIfOver(task, state);
    if (state === "PLANNING") {
      throw new DroverError(`Task ${task.id} has nothing to go back to. "drover task advance" approves its plan.`);
    }
    return state === "ITERATING" ? [{ type: "retry" }] : [{ type: "moved", to: "ITERATING", by: "user" }];
  });
  const desk = await Desk.open(task, options);
  await leaveQueue(desk);
  return desk;
}

export async function drop(
  task: Task,
  options: SessionOptions,
): Promise<{ kept: Kept | undefined; merged: boolean; message: string }> {
  recordAndUnapprove(task, (state) => {
    if (state === "COMPLETE") refuseIfOver(task, state);
    return state === "DROPPED" ? [] : [{ type: "moved", to: "DROPPED", by: "user", why: "you dropped it" }];
  });
  const desk = await Desk.open(task, options);
  // The queue does not wait for the agent to stop, and the work is kept even if the forge cannot be reached.
  const left = await leaveQueue(desk).catch((error: Error) => error);
  const kept = await keepWork(desk);
  const work = kept
    ? `Its unpushed work is on the branch ${kept.branch} in ${kept.repository}.`
    : "It had no unpushed work.";
  if (left instanceof Error) throw new DroverError(`${work} ${left.message}`);
  const pull = left
    ? " Its pull request has merged already."
    : " Its pull request is left as it is; drover never closes one.";
  return { kept, merged: left, message: work + (lastOf(desk.history(), "opened") ? pull : "") };
}
