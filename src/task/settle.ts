import type { InboxItem, Verb } from "../status/pull-inbox.ts";
import type { SessionOptions } from "../pull/session.ts";
import { settle } from "../pull/settle.ts";
import { DroverError } from "../system/errors.ts";
import { Desk } from "./desk.ts";
import { stepTask } from "./drive.ts";
import { findTask, historyOf, lastOf, record } from "./task.ts";

type Options = Omit<SessionOptions, "choices">;

export interface Settled {
  /** False when an accepted change did not reach the branch. */
  done: boolean;
  message: string;
  /** The command that does the work which is now due. */
  next?: string;
}

async function settleForTask(id: number, { commit = "" }: InboxItem, verb: Verb, options: Options): Promise<Settled> {
  const task = findTask(id);
  const feedback = "The user turned this change down. Do it without what the guards objected to.";
  const objections = lastOf(historyOf(task), "held")?.objections.join("; ");
  if (verb === "accept") record(task, { type: "accepted", sha: commit });
  else if (verb === "retry") record(task, { type: "retry" });
  else
    record(task, {
      type: "failed",
      sha: commit,
      reason: "you discarded the change",
      feedback: `${feedback} ${objections}`,
    });
  const decision = await stepTask(await Desk.open(task, { ...options, choices: {} }), (type) =>
    ["gate", "push", "open", "publish"].includes(type),
  );
  const done = verb !== "accept" || lastOf(historyOf(task), "pushed")?.sha === commit;
  if (decision.turn === "user" || decision.turn === "nobody")
    return { done, message: `Task ${id}: ${decision.reason}.` };
  return { done, message: `Task ${id} can go on.`, next: `drover task resume ${id}` };
}

/** Does what the user says with an inbox item, of a pull request or of a task. */
export async function settleItem(
  item: InboxItem,
  verb: Verb,
  text: string | undefined,
  options: Options,
): Promise<Settled> {
  if (!item.verbs.includes(verb)) throw new DroverError(`"${verb}" does not apply to this item.`);
  if (item.task !== undefined || item.pr === null) return settleForTask(item.task ?? 0, item, verb, options);
  const last = await settle({ ...item, pr: item.pr }, verb, text, options);
  if (!last) return { done: true, message: "Discarded." };
  const done =
    verb !== "accept" ||
    (last.scene?.history.some((event) => event.type === "pushed" && event.to === item.commit) ?? false);
  const { action, reason } = last.decision;
  if (!action) return { done, message: `#${item.pr}: ${reason}.` };
  return { done, message: `#${item.pr}: next is to ${reason}.`, next: `drover babysit ${item.pr}` };
}
