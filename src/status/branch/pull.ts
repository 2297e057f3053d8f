import { allSummaries, isOpen } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import type { Store } from "../../store/store.ts";
import type { PullSummary } from "../pulls.ts";
import { summarizePull } from "../pulls.ts";
import type { Stage } from "../stage.ts";

export interface BranchPull {
  number: number;
  url: string;
  /** The rest is as of drover's last look. */
  sha: string;
  state: PullSummary["state"];
  stage: Stage;
  resume?: string;
  reason: string;
  merging?: boolean;
  /** Only `open` has looked at this head, a moment after the push. */
  justOpened: boolean;
  stack?: StoredSummary["stack"];
}

/** A branch's pull request. `tips` are its local and pushed commits: a branch's name may be used again. */
export function pullOfBranch(store: Store, repo: string, branch: string, tips: string[]): BranchPull | null {
  const own = allSummaries(store).filter(
    (summary) => summary.repo === repo && (summary.branch ? summary.branch === branch : tips.includes(summary.sha)),
  );
  const summary = own.findLast(isOpen) ?? own.findLast(({ sha }) => tips.includes(sha));
  if (!summary) return null;
  const { number, url, sha, state, stage, reason, resume, merging, stack } = summarizePull(store, summary);
  const justOpened = summary.refreshed !== undefined && summary.refreshed.fingerprint === undefined;
  return { number, url, sha, state, stage, reason, resume, merging, justOpened, stack };
}
