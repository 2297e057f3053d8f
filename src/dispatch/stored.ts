import type { Repo } from "../repo/repo.ts";
import { resultOf } from "../run/result.ts";
import type { RunRow } from "../store/runs.ts";
import { findRun, latestRuns } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { digest } from "../system/hash.ts";
import type { Validation } from "./validate.ts";

/** The run of other checks than the commit's own; `checks` identifies them. */
export function rememberTrial(store: Store, sha: string, checks: unknown, runId: string): void {
  store.memos.set(digest("trial", sha, checks), runId);
}

export function latestRun(repo: Repo, sha: string, checks: unknown): RunRow | null | undefined {
  return checks
    ? findRun(repo.store, repo.store.memos.get<string>(digest("trial", sha, checks)) ?? "")
    : latestRuns(repo, "check", sha, 1)[0];
}

/** The commit's latest finished validation by its own config. */
export function storedValidation(repo: Repo, sha: string): Pick<Validation, "runId" | "result"> | undefined {
  const run = latestRuns(repo, "check", sha, 5).find(({ result }) => result !== null);
  const result = run && resultOf(run);
  return result && { runId: run.id, result };
}
