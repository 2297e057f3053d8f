// How old drover's knowledge is: of each forge, and of each pull request.

import { keyOf } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import type { Store } from "../store/store.ts";

/** How the last try at listing the user's pull requests went. Times are in epoch milliseconds. */
export interface ForgeHealth {
  host: string;
  /** When a listing last worked, if one ever has. */
  lookedAt: number | null;
  triedAt: number;
  /** Why that try failed. */
  problem: string | null;
  /** What the token is not shown. */
  hidden: string[];
}

const HEALTH = "forge health";
/** Apart from the summaries, so that a quiet sweep writes one row and not all of them. */
const UNCHANGED = "unchanged at";

type Times = Record<string, number>;

export function forgeHealth(store: Store): ForgeHealth[] {
  return store.memos.get<ForgeHealth[]>(HEALTH) ?? [];
}

/** Of the forges that were not tried, only those in `skipped` are remembered: the user has given up the others. */
export function noteTries(store: Store, tries: Omit<ForgeHealth, "lookedAt">[], skipped: string[]): void {
  store.memos.update<ForgeHealth[]>(HEALTH, (before = []) =>
    [
      ...before.filter(({ host }) => skipped.includes(host)),
      ...tries.map((one) => ({
        ...one,
        lookedAt: one.problem === null ? one.triedAt : (before.find(({ host }) => host === one.host)?.lookedAt ?? null),
      })),
    ].sort((a, b) => a.host.localeCompare(b.host)),
  );
}

/** A listing that began `at` has shown that the summaries with the `current` keys hold. Only the `open` are remembered. */
export function noteUnchanged(store: Store, current: string[], open: ReadonlySet<string>, at: number): void {
  store.memos.update<Times>(UNCHANGED, (before = {}) =>
    Object.fromEntries([
      ...Object.entries(before).filter(([key]) => open.has(key)),
      ...current.map((key) => [key, at]),
    ]),
  );
}

/** Gives the time at which a summary was last known to be true. */
export function seenTimes(store: Store): (summary: StoredSummary) => number {
  const unchanged = store.memos.get<Times>(UNCHANGED) ?? {};
  return (summary) => Math.max(summary.lookedAt, unchanged[keyOf(summary)] ?? 0);
}
