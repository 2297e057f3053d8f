import { allSummaries, isOpen, nameOf } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { type Spend, spendBySubject, spentSince } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import { pullSubject, type Subject } from "../store/subject.ts";
import { DAY_MS } from "../system/time.ts";
import { type InboxItem, itemsOf } from "./inbox.ts";

export interface PullSummary extends Omit<StoredSummary, "needs"> {
  name: string;
  stackedOn?: string;
  costUsd: number;
  needs: InboxItem[];
}

/** Such as "on #2, #1 into main"; nothing outside a stack. */
function describeStack({ stack }: Pick<StoredSummary, "stack">): string | undefined {
  return stack && `on ${stack.below.map((number) => `#${number}`).join(", ")} into ${stack.root}`;
}

export function summarizePull(
  store: Store,
  summary: StoredSummary,
  spend: (subject: Subject) => Spend = (subject) => spentSince(store, 0, subject),
): PullSummary {
  return {
    ...summary,
    name: nameOf(summary),
    stackedOn: isOpen(summary) ? describeStack(summary) : undefined,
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
