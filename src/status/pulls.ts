import { allViews, isOpen, nameOf } from "../pull/view.ts";
import type { PullView } from "../pull/view-schema.ts";
import { type Spend, spendBySubject, spentSince } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import { DAY_MS } from "../store/store.ts";
import { pullSubject, type Subject } from "../store/subject.ts";
import { type InboxItem, itemsOf } from "./inbox.ts";

export interface PullRow extends Omit<PullView, "needs"> {
  name: string;
  costUsd: number;
  needs: InboxItem[];
}

export function pullRow(
  store: Store,
  view: PullView,
  spend: (subject: Subject) => Spend = (subject) => spentSince(store, 0, subject),
): PullRow {
  return {
    ...view,
    name: nameOf(view),
    costUsd: spend(pullSubject(view.repo, view.number)).costUsd,
    needs: itemsOf(store, view),
  };
}

/** The open pull requests and those that ended in the last day, as drover last saw them. */
export function pullRows(store: Store): PullRow[] {
  const spend = spendBySubject(store);
  return allViews(store)
    .filter((view) => isOpen(view) || Date.now() - (view.confirmedAt ?? view.lookedAt) < DAY_MS)
    .map((view) => pullRow(store, view, spend));
}
