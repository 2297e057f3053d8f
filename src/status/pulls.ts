import { type Account, type Spend, spendByAccount, spentSince } from "../store/spend.ts";
import { DAY_MS } from "../store/store.ts";
import { pullAccount } from "../pull/history.ts";
import { type InboxItem, itemsOf } from "./pull-inbox.ts";
import { allViews, isOpen, nameOf } from "../pull/view.ts";
import type { PullView } from "../pull/view-schema.ts";

export interface PullRow extends Omit<PullView, "needs"> {
  name: string;
  costUsd: number;
  needs: InboxItem[];
}

export function pullRow(
  view: PullView,
  spend: (account: Account) => Spend = (account) => spentSince(0, account),
): PullRow {
  return {
    ...view,
    name: nameOf(view),
    costUsd: spend(pullAccount(view.repo, view.number)).costUsd,
    needs: itemsOf(view),
  };
}

/** The open pull requests and those that ended in the last day, as drover last saw them. */
export function pullRows(): PullRow[] {
  const spend = spendByAccount();
  return allViews()
    .filter((view) => isOpen(view) || Date.now() - (view.confirmedAt ?? view.lookedAt) < DAY_MS)
    .map((view) => pullRow(view, spend));
}
