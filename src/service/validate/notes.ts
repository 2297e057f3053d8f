// What is remembered of a head from one round to the next, so that one at rest costs no request.

import type { Settings } from "../../config/settings.ts";
import { identityOf } from "../../forge/forge.ts";
import type { Store } from "../../store/store.ts";
import { digest } from "../../system/hash.ts";
import { MINUTE_MS } from "../../system/time.ts";
import type { HeadStanding } from "../presence.ts";
import type { Head } from "./heads.ts";

const LONGEST_REST_MS: Record<HeadStanding["state"], number> = {
  done: 60 * MINUTE_MS,
  stuck: 60 * MINUTE_MS,
  waiting: 30 * MINUTE_MS,
  failed: 5 * MINUTE_MS,
  validating: 0,
  due: 0,
};

export type Standing = Pick<HeadStanding, "state" | "detail">;

export interface Notes {
  /** What the last look found. It is taken to hold until `until`, or until its `stampOf` changes. */
  rest?: { standing: Standing; stamp: string; since: number; until: number };
  /** The context of the commit's own config, once that is known to be the one that counts. */
  ownContext?: string;
  /** The runs since its last verdict, and the grants that they had. */
  tries?: { count: number; at: number; grants: string };
}

export function keyOfHead({ address, number, sha }: Head): string {
  return digest("head", identityOf(address), number, sha);
}

export function notesOn({ memos }: Store, head: Head): Notes {
  return memos.get<Notes>(keyOfHead(head)) ?? {};
}

export function note({ memos }: Store, head: Head, change: Notes): void {
  memos.update<Notes>(keyOfHead(head), (before) => ({ ...before, ...change }));
}

function basesKey({ address, sha }: Head): string {
  return digest("judged for", identityOf(address), sha);
}

/** The bases whose checks have given the commit a status in place of its own, in any pull request. */
export function basesJudgedFor({ memos }: Store, head: Head): string[] {
  return memos.get<string[]>(basesKey(head)) ?? [];
}

export function noteJudged({ memos }: Store, head: Head): void {
  memos.update<string[]>(basesKey(head), (before = []) => [...new Set([...before, head.base])]);
}

function stampOf({ repos }: Settings, { base, pull }: Head): string {
  return digest(base, pull?.updatedAt, repos);
}

/** Where it stood at the last look, unless it is time for another. */
export function restingAs(store: Store, settings: Settings, head: Head): Standing | undefined {
  const { rest } = notesOn(store, head);
  return rest?.stamp === stampOf(settings, head) && Date.now() < rest.until ? rest.standing : undefined;
}

/**
 * A status does not update its pull request, nor does a comment within the same second, and the record of pushes may
 * trail. So a head that waits is looked at in the next round too, and then after as long as it has been at rest.
 */
export function noteRest(store: Store, settings: Settings, head: Head, standing: Standing): void {
  const [{ rest }, now, stamp] = [notesOn(store, head), Date.now(), stampOf(settings, head)];
  const since = rest?.stamp === stamp && Bun.deepEquals(rest.standing, standing) ? rest.since : now;
  const longest = LONGEST_REST_MS[standing.state];
  const restMs = standing.state === "done" ? longest : Math.min(now - since, longest);
  note(store, head, { rest: { standing, stamp, since, until: now + restMs } });
}
