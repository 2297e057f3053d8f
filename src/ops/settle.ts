import * as v from "valibot";
import type { Action } from "../pull/decision.ts";
import type { PullEvent } from "../pull/event-schema.ts";
import { Session, type SessionOptions } from "../pull/session.ts";
import { advancePull, type Decided, look } from "../pull/step.ts";
import { findSummary, recordOnPull } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { HostedRepo } from "../repo/hosted.ts";
import type { InboxItem, Verb } from "../status/inbox.ts";
import { findItem } from "../status/inbox.ts";
import { DroverError } from "../system/errors.ts";
import { stepTask } from "../task/drive.ts";
import { TaskSession } from "../task/session.ts";
import { findTask, historyOf, lastOf, record } from "../task/task.ts";
import type { OpContext } from "./context.ts";
import { callerOf, checked, maybeText } from "./context.ts";

const DELIVERIES: Action["type"][] = ["gate", "push", "publish", "reply"];

function eventFor(
  { key, kind, commit = "", draft = "" }: InboxItem,
  verb: Verb,
  head: string,
  text: string | undefined,
): PullEvent {
  if (verb === "send") return { type: "released", key, text: text ?? draft };
  if (verb === "accept") return { type: "accepted", to: commit };
  if (verb === "retry") return { type: "retry" };
  // A cap or a conflict has the same key when a later commit runs into it, and is news again then.
  return { type: "discarded", key, head: kind === "cap" || kind === "conflict" ? head : undefined };
}

/** Records the user's word on an inbox item, and delivers what that sets free. It starts no new repair. */
async function settleForPull(
  item: InboxItem & { pr: number },
  verb: Verb,
  text: string | undefined,
  options: SessionOptions,
): Promise<Decided | undefined> {
  if (text?.trim() === "") throw new DroverError("The reply is empty, so nothing was sent.");
  const summary = findSummary(options.store, item.repo, item.pr) as StoredSummary;
  const event = eventFor(item, verb, summary.sha, text);
  if (verb === "discard") return void recordOnPull(options.store, item.repo, item.pr, event);

  const session = new Session(await HostedRepo.reopen(options.store, summary.address, summary.clone), item.pr, {
    ...options,
    choices: summary.choices ?? {},
  });
  if (!(await look(session)).decision.needs.some(({ key }) => key === item.key)) {
    throw new DroverError("The pull request has changed, and that item no longer applies.");
  }
  session.record(event);
  return advancePull(session, ({ decision: { action } }) => action !== undefined && DELIVERIES.includes(action.type));
}

const settleInput = v.object({
  id: v.string(),
  verb: v.picklist(["send", "accept", "retry", "discard"]),
  text: maybeText,
});

export interface Settled {
  /** False when an accepted change did not reach the branch. */
  done: boolean;
  message: string;
  /** The command that does the work which is now due. */
  next?: string;
}

async function settleForTask(
  id: number,
  { commit = "" }: InboxItem,
  verb: Verb,
  options: SessionOptions,
): Promise<Settled> {
  const task = findTask(options.store, id);
  const feedback = "The user turned this change down. Do it without what the guards objected to.";
  const objections = lastOf(historyOf(options.store, task), "held")?.objections.join("; ");
  if (verb === "accept") record(options.store, task, { type: "accepted", sha: commit });
  else if (verb === "retry") record(options.store, task, { type: "retry" });
  else
    record(options.store, task, {
      type: "failed",
      sha: commit,
      reason: "you discarded the change",
      feedback: `${feedback} ${objections}`,
    });
  const decision = await stepTask(await TaskSession.open(task, options), (type) =>
    ["gate", "push", "open", "publish"].includes(type),
  );
  const done = verb !== "accept" || lastOf(historyOf(options.store, task), "pushed")?.sha === commit;
  if (decision.turn === "user" || decision.turn === "nobody")
    return { done, message: `Task ${id}: ${decision.reason}.` };
  return { done, message: `Task ${id} can go on.`, next: `drover task resume ${id}` };
}

/** Does what the user says with an inbox item, of a pull request or of a task. */
export async function settleItem(context: OpContext, input: v.InferInput<typeof settleInput>): Promise<Settled> {
  const { id, verb, text } = checked(settleInput, input);
  const item = findItem(context.store, id);
  const options = callerOf(context);
  if (!item.verbs.includes(verb)) throw new DroverError(`"${verb}" does not apply to this item.`);
  if (item.task !== undefined || item.pr === null) return settleForTask(item.task ?? 0, item, verb, options);
  const last = await settleForPull({ ...item, pr: item.pr }, verb, text, options);
  if (!last) return { done: true, message: "Discarded." };
  const done =
    verb !== "accept" ||
    (last.facts?.history.some((event) => event.type === "pushed" && event.to === item.commit) ?? false);
  const { action, reason } = last.decision;
  if (!action) return { done, message: `#${item.pr}: ${reason}.` };
  return { done, message: `#${item.pr}: next is to ${reason}.`, next: `drover babysit ${item.pr}` };
}
