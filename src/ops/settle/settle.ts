import type * as v from "valibot";
import { moneyLimitOf } from "../../change/budget.ts";
import { findItem } from "../../status/inbox.ts";
import { DroverError } from "../../system/errors.ts";
import { callerOf, checked, type OpContext } from "../context.ts";
import { savedPull } from "../pulls.ts";
import { settleForPull } from "./pull.ts";
import { settleForTask } from "./task.ts";
import { type Settled, wordSchema } from "./word.ts";

/** Does what the user says with an inbox item, and delivers what that sets free. It starts no agent. */
export async function settleItem(context: OpContext, input: v.InferInput<typeof wordSchema>): Promise<Settled> {
  const word = checked(wordSchema, input);
  const item = findItem(context.store, word.id);
  if (!item.verbs.includes(word.verb))
    throw new DroverError(`"${word.verb}" does not apply to this item.${moneyLimitOf(item) ? ` ${item.detail}` : ""}`);
  if (item.task !== undefined || item.pr === null) return settleForTask(item.task ?? 0, item, word, callerOf(context));
  const summary = savedPull(context.store, item.repo, item.pr);
  return settleForPull(summary, item, word, callerOf(context, summary.choices));
}
