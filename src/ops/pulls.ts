// What the operations on a pull request have in common.

import * as v from "valibot";
import type { Action } from "../pull/decision.ts";
import type { Difference } from "../pull/merge/seen.ts";
import { markShown } from "../pull/merge/shown.ts";
import type { Choices } from "../pull/policy.ts";
import { Session } from "../pull/session.ts";
import type { Decided } from "../pull/step.ts";
import { findSummary } from "../pull/stored.ts";
import type { PullState, StoredSummary } from "../pull/summary-schema.ts";
import { HostedRepo } from "../repo/hosted.ts";
import { openRepo } from "../repo/repo.ts";
import type { InboxItem } from "../status/items.ts";
import { itemsOf } from "../status/items.ts";
import type { Store } from "../store/store.ts";
import type { PullSubject } from "../store/subject.ts";
import { DroverError } from "../system/errors.ts";
import type { OpContext } from "./context.ts";
import { callerOf, maybeFlag, maybeText, positive } from "./context.ts";

/** With `repo`, one that drover has seen there. Else it is of the folder's repository: by default, its current branch's. */
export const whichPull = { repo: maybeText, number: v.optional(positive) };
export const gateChoices = { local: maybeFlag, testCmd: maybeText };

export interface WhichPull {
  repo?: string;
  number?: number;
}

export interface PullReport {
  repo: string;
  pr: number;
  url: string;
  sha: string;
  base?: string;
  state: PullState;
  reason: string;
  action?: Action["type"];
  needs: InboxItem[];
}

export function savedPull(store: Store, repo: string, number: number | undefined): StoredSummary {
  const summary = findSummary(store, repo, number ?? 0);
  if (!summary) throw new DroverError("drover knows no such pull request.");
  return summary;
}

/** One that drover has seen is opened with the clone and the flags of the user's last command. */
export async function sessionOn(
  context: OpContext,
  { repo, number }: WhichPull,
  choices: Choices = {},
): Promise<Session> {
  const { store, cwd } = context;
  if (repo !== undefined) {
    const summary = savedPull(store, repo, number);
    return new Session(
      await HostedRepo.reopen(store, summary.address, summary.clone),
      summary.number,
      callerOf(context, summary.choices),
    );
  }
  // First, so that a stop that comes while it connects is heard.
  const caller = callerOf(context, choices);
  const hosted = await HostedRepo.of(await openRepo(store, cwd));
  return new Session(hosted, number ?? (await hosted.pull(undefined)).number, caller);
}

export function reportOn(store: Store, { summary, decision }: Decided): PullReport {
  const { repo, number: pr, url, sha, base, state, reason } = summary;
  return { repo, pr, url, sha, base, state, reason, action: decision.action?.type, needs: itemsOf(store, summary) };
}

/** A difference counts as seen once all of it has been put before the user. */
export function noteDifference(
  { store, attended }: OpContext,
  pull: PullSubject,
  difference: Difference | undefined,
): void {
  if (attended && difference && !difference.cut)
    markShown(store, pull, { sha: difference.head, base: difference.base });
}
