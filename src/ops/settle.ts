import * as v from "valibot";
import { moneyLimitOf } from "../change/budget.ts";
import type { Action } from "../pull/decision.ts";
import type { PullEvent } from "../pull/event-schema.ts";
import { lastReview } from "../pull/events.ts";
import { Session, type SessionOptions } from "../pull/session.ts";
import { advancePull, type Decided, look } from "../pull/step.ts";
import { findSummary, recordOnPull } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { HostedRepo } from "../repo/hosted.ts";
import { type Balance, balancesOf, isUsedUp, raiseLimit } from "../run/budget.ts";
import { findItem, inboxItems } from "../status/inbox.ts";
import type { InboxItem, Verb } from "../status/items.ts";
import { appendEvent } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { pullSubject, type Subject, taskSubject } from "../store/subject.ts";
import { DroverError } from "../system/errors.ts";
import { stepTask } from "../task/drive.ts";
import { moneyOf } from "../task/facts.ts";
import { TaskSession } from "../task/session.ts";
import { findTask, historyOf, lastOf, record } from "../task/task.ts";
import type { TaskEvent } from "../task/task-schema.ts";
import type { OpContext } from "./context.ts";
import { callerOf, checked, maybeText } from "./context.ts";

const DELIVERIES: Action["type"][] = ["gate", "push", "publish", "reply"];

const settleInput = v.object({
  id: v.string(),
  verb: v.picklist(["send", "accept", "retry", "raise", "discard"]),
  text: maybeText,
  /** Of a raise: how much more may be spent. */
  usd: v.optional(v.pipe(v.number(), v.finite(), v.minValue(0.01))),
});
type Word = v.InferOutput<typeof settleInput>;

/** Reads the limit again as it raises it, so that two clicks on one item raise it once. */
function raise(store: Store, subject: Subject, item: InboxItem, { usd }: Word, balances: () => Balance[]): void {
  if (usd === undefined) throw new DroverError("Say how many dollars more may be spent.");
  store.transaction(() => {
    const balance = balances().find(({ name }) => name === moneyLimitOf(item));
    if (!balance || !isUsedUp(balance)) throw new DroverError("That limit is no longer used up, so it was not raised.");
    raiseLimit(store, subject, balance, usd);
    const event = { type: "raised", limit: balance.name, usd } satisfies PullEvent & TaskEvent;
    // The event makes the next sweep look at each pull request that the day's limit had stopped.
    const stopped = inboxItems(store).flatMap(({ key, id, repo, pr, task }) =>
      balance.name === "day" && key === item.key && id !== item.id && pr && !task ? [pullSubject(repo, pr)] : [],
    );
    for (const one of [subject, ...stopped]) appendEvent(store, one, event);
  });
}

function eventFor(
  { key, kind, commit = "", draft = "" }: InboxItem,
  verb: Exclude<Verb, "raise">,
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
  word: Word,
  options: SessionOptions,
): Promise<Decided | undefined> {
  const { verb, text } = word;
  if (text?.trim() === "") throw new DroverError("The reply is empty, so nothing was sent.");
  const summary = findSummary(options.store, item.repo, item.pr) as StoredSummary;
  if (verb === "discard")
    return void recordOnPull(options.store, item.repo, item.pr, eventFor(item, verb, summary.sha, text));

  const session = new Session(await HostedRepo.reopen(options.store, summary.address, summary.clone), item.pr, {
    ...options,
    choices: summary.choices ?? {},
  });
  if (!(await look(session)).decision.needs.some(({ key }) => key === item.key)) {
    throw new DroverError("The pull request has changed, and that item no longer applies.");
  }
  const balances = (): Balance[] => balancesOf(options.store, session.spender(lastReview(session.history())?.at));
  if (verb === "raise") raise(options.store, session.subject, item, word, balances);
  else session.record(eventFor(item, verb, summary.sha, text));
  return advancePull(session, ({ decision: { action } }) => action !== undefined && DELIVERIES.includes(action.type));
}

export interface Settled {
  /** False when an accepted change did not reach the branch. */
  done: boolean;
  message: string;
  /** The command that does the work which is now due. */
  next?: string;
}

async function settleForTask(id: number, item: InboxItem, word: Word, options: SessionOptions): Promise<Settled> {
  const [{ commit = "" }, { verb }] = [item, word];
  const task = findTask(options.store, id);
  const feedback = "The user turned this change down. Do it without what the guards objected to.";
  const objections = lastOf(historyOf(options.store, task), "held")?.objections.join("; ");
  if (verb === "accept") record(options.store, task, { type: "accepted", sha: commit });
  else if (verb === "raise")
    raise(options.store, taskSubject(task), item, word, () =>
      moneyOf(options.store, task, historyOf(options.store, task)),
    );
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
  const word = checked(settleInput, input);
  const { id, verb } = word;
  const item = findItem(context.store, id);
  const options = callerOf(context);
  if (!item.verbs.includes(verb))
    throw new DroverError(`"${verb}" does not apply to this item.${moneyLimitOf(item) ? ` ${item.detail}` : ""}`);
  if (item.task !== undefined || item.pr === null) return settleForTask(item.task ?? 0, item, word, options);
  const last = await settleForPull({ ...item, pr: item.pr }, word, options);
  if (!last) return { done: true, message: "Discarded." };
  const done =
    verb !== "accept" ||
    (last.facts?.history.some((event) => event.type === "pushed" && event.to === item.commit) ?? false);
  const { action, reason } = last.decision;
  if (!action) return { done, message: `#${item.pr}: ${reason}.` };
  return { done, message: `#${item.pr}: next is to ${reason}.`, next: `drover babysit ${item.pr}` };
}
