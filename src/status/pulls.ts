import { allSummaries, isOpen, nameOf } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { type Spend, spendBySubject, spentSince } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import { pullSubject, type Subject } from "../store/subject.ts";
import { DAY_MS } from "../system/time.ts";
import { type InboxItem, itemsOf } from "./inbox.ts";

export interface PullSummary extends Omit<StoredSummary, "needs"> {
  name: string;
  costUsd: number;
  needs: InboxItem[];
}

export function summarizePull(
  store: Store,
  summary: StoredSummary,
  spend: (subject: Subject) => Spend = (subject) => spentSince(store, 0, subject),
): PullSummary {
  return {
    ...summary,
    name: nameOf(summary),
    costUsd: spend(pullSubject(summary.repo, summary.number)).costUsd,
    needs: itemsOf(store, summary),
  };
}

/** The open pull requests and those that ended in the last day, as drover last saw them. */
export function pullSummaries(store: Store): PullSummary[] {
  const spend = spendBySubject(store);
  return allSummaries(store)
    .filter((summary) => isOpen(summary) || Date.now() - (summary.confirmedAt ?? summary.lookedAt) < DAY_MS)
    .map((summary) => summarizePull(store, summary, spend));
}
