import { allSummaries, isOpen } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import type { Store } from "../../store/store.ts";
import { digest } from "../../system/hash.ts";
import type { PullSummary } from "../pulls.ts";
import { summarizePull } from "../pulls.ts";
import type { Stage } from "../stage.ts";

export interface BranchPull {
  number: number;
  url: string;
  /** The rest is as of drover's last look, if it has had one. */
  sha?: string;
  state?: PullSummary["state"];
  stage?: Stage;
  resume?: string;
  reason?: string;
  merging?: boolean;
  stack?: StoredSummary["stack"];
}

/** No summary is stored until something looks at the pull request, and the overview must not suggest opening it again. */
export function rememberOpened(
  store: Store,
  repo: string,
  branch: string,
  { number, url }: Pick<BranchPull, "number" | "url">,
): void {
  store.memos.set(digest("opened", repo, branch), { number, url });
}

/** A branch's pull request. `tips` are its local and pushed commits: a branch's name may be used again. */
export function pullOfBranch(store: Store, repo: string, branch: string, tips: string[]): BranchPull | null {
  const opened = store.memos.get<BranchPull>(digest("opened", repo, branch));
  const summaries = allSummaries(store).filter((summary) => summary.repo === repo);
  if (opened && !summaries.some(({ number }) => number === opened.number)) return opened;
  const own = summaries.filter(
    (summary) =>
      summary.number === opened?.number || (summary.branch ? summary.branch === branch : tips.includes(summary.sha)),
  );
  const summary = own.findLast(isOpen) ?? own.findLast(({ sha }) => tips.includes(sha));
  if (!summary) return null;
  const { number, url, sha, state, stage, reason, resume, merging, stack } = summarizePull(store, summary);
  return { number, url, sha, state, stage, reason, resume, merging, stack };
}
