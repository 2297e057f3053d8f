import { describeSetback } from "../../change/decide.ts";
import type { SessionOptions } from "../../pull/session.ts";
import type { InboxItem } from "../../status/items.ts";
import { summarizeTask } from "../../status/tasks.ts";
import type { Store } from "../../store/store.ts";
import { taskSubject } from "../../store/subject.ts";
import { shortSha } from "../../system/text.ts";
import { failedAcceptance } from "../../task/decide.ts";
import { stepTask } from "../../task/drive.ts";
import { moneyOf } from "../../task/facts.ts";
import { providerForTask } from "../../task/provider.ts";
import { TaskSession } from "../../task/session.ts";
import { findTask, historyOf, lastOf, record, type Task } from "../../task/task.ts";
import { blockedBy, HALTED, raise, type Settled, type Word, whoPays } from "./word.ts";

const DELIVERIES = ["gate", "push", "open", "publish"];

function resumeOf({ id }: Task): string {
  return `drover task resume ${id}`;
}

/** What comes next, from the store alone. `agentsWork` is what to say if that is the agent's turn. */
async function outlook(store: Store, task: Task, agentsWork?: string): Promise<Omit<Settled, "outcome">> {
  const { turn, reason } = summarizeTask(store, task);
  if (turn === "user" || turn === "nobody") return { message: `Task ${task.id}: ${reason}.` };
  const isPaid = turn === "agent" && agentsWork;
  const message = isPaid
    ? `${agentsWork} ${await whoPays(store, task.clone, providerForTask(store, task))}`
    : `Task ${task.id} can go on.`;
  return { message, next: resumeOf(task) };
}

async function discard(store: Store, task: Task, sha: string): Promise<Settled> {
  const objections = lastOf(historyOf(store, task), "held")?.objections.join("; ");
  const feedback = `The user turned this change down. Do it without what the guards objected to. ${objections}`;
  record(store, task, { type: "failed", sha, reason: "you discarded the change", feedback });
  const { message, next } = await outlook(store, task, "Next, the agent does it without what was objected to.");
  return { outcome: "done", message: `Discarded ${shortSha(sha)}, which was not pushed. ${message}`, next };
}

export async function settleForTask(
  id: number,
  item: InboxItem,
  word: Word,
  options: SessionOptions,
): Promise<Settled> {
  const [{ commit: sha = "" }, { verb }, { store }] = [item, word, options];
  const task = findTask(store, id);
  if (verb === "discard") return discard(store, task, sha);
  if (verb === "cancel") {
    record(store, task, { type: "halted" });
    return { outcome: "done", message: HALTED };
  }
  if (verb === "raise") raise(store, taskSubject(task), item, word, () => moneyOf(store, task, historyOf(store, task)));
  else record(store, task, verb === "accept" ? { type: "accepted", sha } : { type: "retry" });
  try {
    await stepTask(await TaskSession.open(task, options), (type) => DELIVERIES.includes(type));
  } catch (error) {
    return blockedBy(error, options, word, resumeOf(task));
  }

  const history = historyOf(store, task);
  const failure = verb === "accept" ? failedAcceptance(history) : undefined;
  const setback = failure && summarizeTask(store, task, history).needs.find(({ kind }) => kind === "setback");
  const { message, next } = await outlook(store, task, setback?.note);
  return {
    outcome: verb !== "accept" || lastOf(history, "pushed")?.sha === sha ? "done" : "unmet",
    message: failure ? `${describeSetback(sha, failure.reason)}. ${message}` : message,
    next,
  };
}
