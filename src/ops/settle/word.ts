// What the user says of an inbox item, and what comes of it.

import * as v from "valibot";
import { describeAgent } from "../../agent/describe.ts";
import { openAgent } from "../../agent/open.ts";
import { moneyLimitOf } from "../../change/budget.ts";
import { loadSettings } from "../../config/settings.ts";
import { withoutRetryAdvice } from "../../forge/http/failures.ts";
import type { PullEvent } from "../../pull/event-schema.ts";
import type { SessionOptions } from "../../pull/session.ts";
import { type Balance, isUsedUp, raiseLimit } from "../../run/budget.ts";
import { inboxItems } from "../../status/inbox.ts";
import { type InboxItem, VERBS } from "../../status/items.ts";
import { appendEvent } from "../../store/events.ts";
import type { Store } from "../../store/store.ts";
import { pullSubject, type Subject } from "../../store/subject.ts";
import { DroverError, messageOf } from "../../system/errors.ts";
import type { TaskEvent } from "../../task/task-schema.ts";
import { maybeText } from "../context.ts";

export const wordSchema = v.object({
  id: v.string(),
  verb: v.picklist(VERBS),
  text: maybeText,
  /** Of a raise: how much more may be spent. */
  usd: v.optional(v.pipe(v.number(), v.finite(), v.minValue(0.01))),
});
export type Word = v.InferOutput<typeof wordSchema>;

export interface Settled {
  /**
   * `unmet`: an accepted change did not reach the branch, or a cancel may have come too late.
   * `blocked`: the word is stored, and drover could not carry it out.
   */
  outcome: "done" | "unmet" | "blocked";
  /** What has happened, and what will. */
  message: string;
  /** The command that does the work which is now due. */
  next?: string;
}

export const HALTED = "Stopped. No agent works on it until you retry from the inbox.";

/** Reads the limit again as it raises it, so that two clicks on one item raise it once. */
export function raise(store: Store, subject: Subject, item: InboxItem, { usd }: Word, balances: () => Balance[]): void {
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

/** A sentence on who pays for the agent's next try. It asks no forge and starts nothing. */
export async function whoPays(store: Store, repoDir: string | undefined, provider?: string): Promise<string> {
  try {
    const { identity } = await openAgent({ store, settings: await loadSettings(), provider, repoDir });
    return `${describeAgent(identity)}.`;
  } catch (error) {
    return `No agent can start yet: ${messageOf(error)}`;
  }
}

/** The word stands all the same, so there is nothing for the user to try again. */
export function blockedBy(error: unknown, { interrupt }: SessionOptions, { verb }: Word, next: string): Settled {
  if (interrupt.stop.aborted || !(error instanceof DroverError)) throw error;
  const message = `Your ${verb} is recorded, but drover could not finish: ${withoutRetryAdvice(error)} The rest is still due.`;
  return { outcome: "blocked", message, next };
}
