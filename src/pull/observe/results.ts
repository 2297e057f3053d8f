import type { Project } from "../../repo/repo.ts";
import { resultOf } from "../../run/result.ts";
import { dismissalReasons } from "../../review/dismissals.ts";
import { blocks } from "../../review/findings.ts";
import { shown } from "../../review/judge.ts";
import { storedReports } from "../../review/report.ts";
import { recall, remember } from "../../store/memos.ts";
import { findRun, latestRuns, type RunRow } from "../../store/runs.ts";
import { digest } from "../../system/hash.ts";
import type { LocalReview, LocalValidation } from "../observation.ts";

/** The run of other checks than the commit's own; `checks` identifies them. */
export function rememberTrial(sha: string, checks: unknown, runId: string): void {
  remember(digest("trial", sha, checks), runId);
}

function latestRun(project: Project, sha: string, checks: unknown): RunRow | null | undefined {
  return checks
    ? findRun(recall<string>(digest("trial", sha, checks)) ?? "")
    : latestRuns(project.scope, "check", sha, 1)[0];
}

export function localValidation(project: Project, sha: string, checks: unknown): LocalValidation | null {
  const run = latestRun(project, sha, checks);
  if (!run) return null;
  const result = resultOf(run);
  if (!result) return { runId: run.id, state: "running", context: "", description: "", failed: [] };
  const { state, context, description, problem, checks: results } = result;
  const failed = results.filter(({ outcome }) => outcome === "failed").map(({ name }) => name);
  return {
    runId: run.id,
    state,
    context,
    description: state === "error" ? (problem ?? description) : description,
    failed,
  };
}

/** The verdict of a whole review of this pull request, unless the user has since dismissed one of its blockers. */
export function localReview({ scope }: Project, sha: string, number: number, base: string): LocalReview | null {
  const report = storedReports(scope, sha).find(
    (known) => !known.partial && known.pr === number && known.base === base,
  );
  const blockers = report?.findings.filter(blocks) ?? [];
  if (!report || blockers.some(dismissalReasons(scope))) return null;
  // Trying a withdrawal again asks no judge.
  const verdict = report.withdrawal?.state === "failed" ? "error" : report.verdict;
  return { verdict, blockers: verdict === "error" ? [] : blockers.map(shown) };
}
