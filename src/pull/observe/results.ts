import { dismissalsIn, storedReports } from "../../dispatch/review/stored.ts";
import { latestRun } from "../../dispatch/stored.ts";
import type { Repo } from "../../repo/repo.ts";
import type { MergedFinding } from "../../review/findings.ts";
import { blocks, dismissalReasons } from "../../review/findings.ts";
import { shown } from "../../review/judge.ts";
import { grantsDigest } from "../../run/grants.ts";
import { failedIn, resultOf } from "../../run/result.ts";
import type { LocalReview, LocalValidation } from "../facts.ts";

export function localValidation(repo: Repo, sha: string, checks: unknown): LocalValidation | null {
  const run = latestRun(repo, sha, checks);
  if (!run) return null;
  const result = resultOf(run);
  if (!result) return { runId: run.id, state: "running", context: "", description: "", failed: [] };
  const { state, context, description, problem, control } = result;
  const mayLackGrant = control?.cause === "sandbox" || control?.cause === "unclear";
  if (mayLackGrant && control.grants !== grantsDigest(repo))
    return { runId: run.id, state: "error", context, description, failed: [], hasNewGrants: true };
  return {
    runId: run.id,
    state,
    context,
    description: state === "error" ? (problem ?? description) : description,
    failed: failedIn(result),
    control,
  };
}

/** With its other reports that block, since each has to be mended. */
function forRepair(finding: MergedFinding): object {
  const others = finding.duplicates?.filter(blocks).map(shown) ?? [];
  return { ...shown(finding), ...(others.length > 0 && { alsoReportedAs: others }) };
}

/** The verdict of a whole review of this pull request, unless the user has since dismissed one of its blockers. */
export function localReview(repo: Repo, sha: string, number: number, base: string): LocalReview | null {
  const report = storedReports(repo, sha).find((known) => !known.partial && known.pr === number && known.base === base);
  const blockers = report?.findings.filter(blocks) ?? [];
  const reports = blockers.flatMap((one) => [one, ...(one.duplicates ?? [])]);
  if (!report || reports.some(dismissalReasons(dismissalsIn(repo)))) return null;
  // Trying a withdrawal again asks no judge.
  const verdict = report.withdrawal?.state === "failed" ? "error" : report.verdict;
  return { verdict, blockers: verdict === "error" ? [] : blockers.map(forRepair) };
}
