import { allViews } from "../store/pulls.ts";
import { spendByAccount } from "../store/spend.ts";
import { DAY_MS } from "../store/store.ts";
import { type InboxItem, itemsOf } from "./inbox.ts";
import { isOpen, nameOf, type PullView } from "./view.ts";

export interface PullRow extends Omit<PullView, "needs"> {
  name: string;
  costUsd: number;
  needs: InboxItem[];
}

/** The open pull requests and those that ended in the last day, as drover last saw them. */
export function pullRows(): PullRow[] {
  const spend = spendByAccount();
  return allViews<PullView>()
    .filter((view) => isOpen(view) || Date.now() - (view.confirmedAt ?? view.lookedAt) < DAY_MS)
    .map((view) => ({
      ...view,
      name: nameOf(view),
      costUsd: spend({ repo: view.repo, subject: `#${view.number}` }).costUsd,
      needs: itemsOf(view),
    }));
}
