import type { Dismissal, Finding, MergedFinding } from "../../review/findings.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import { findingSchema, reviewRunSchema } from "../../review/report-schema.ts";
import { saveAcceptance } from "../../review/unread.ts";
import { saveDismissal, selectDismissals } from "../../store/dismissals.ts";
import { parseStored } from "../../store/parse.ts";
import type { RepoInStore } from "../../store/repo.ts";
import type { RunRow } from "../../store/runs.ts";
import { latestRuns } from "../../store/runs.ts";
import { DroverError } from "../../system/errors.ts";

/** Before format 2, even a file that was named as binary could be text. Such a pass is no answer. */
function asTrusted(report: ReviewReport): ReviewReport {
  const doubtful = !report.format && report.verdict === "approve" && report.unread.length > 0;
  return doubtful ? { ...report, verdict: "error" } : report;
}

/** Nothing for a review that is under way, or was killed. */
export function reportOf({ id, result }: RunRow): ReviewReport | undefined {
  const stored = result === null ? undefined : parseStored(reviewRunSchema, result, `the review ${id}`);
  return stored?.verdict ? asTrusted(stored) : undefined;
}

/** Newest first. */
export function storedReports(repo: RepoInStore, sha: string | null): ReviewReport[] {
  return latestRuns(repo, "review", sha, 100).flatMap((run) => reportOf(run) ?? []);
}

/** A merged finding's id dismisses the reports that have always been shown with it. */
export function dismiss(repo: RepoInStore, id: string, reason: string): Finding {
  const reports = storedReports(repo, null);
  const shown = reports.flatMap((report): MergedFinding[] => [...report.findings, ...report.dropped]);
  const finding: MergedFinding | undefined = shown
    .flatMap((one) => [one, ...(one.duplicates ?? [])])
    .find((one) => one.id === id);
  if (!finding)
    throw new DroverError(`No recent review of this repository has a finding "${id}". "drover review" prints the ids.`);
  const { duplicates = [], ...own } = finding;
  // The user may have the id from any review that showed it.
  const wasAlwaysShown = (other: Finding): boolean =>
    shown.every((one) => one.id !== id || one.duplicates?.some((known) => known.id === other.id));
  for (const one of [own, ...duplicates.filter(wasAlwaysShown)]) saveDismissal(repo, one, reason);
  return finding;
}

/** Lets the text that the last review of a commit named go unread, for as long as those files' changes stay the same. */
export function acceptUnread(repo: RepoInStore, commit: string, reason: string): { sha: string; paths: string[] } {
  if (!/^[\da-f]{7,}$/.test(commit))
    throw new DroverError(`"${commit}" is not a commit's id. Give the one that "drover review" printed.`);
  const report = storedReports(repo, null).find(({ sha }) => sha.startsWith(commit));
  const paths: string[] = [];
  for (const { path, textId } of report?.unread ?? []) {
    if (!textId) continue;
    saveAcceptance(repo.store.memos, repo.id, textId, reason);
    paths.push(path);
  }
  if (report && paths.length > 0) return { sha: report.sha, paths };
  throw new DroverError(`No recent review of ${commit} left text unread. Run "drover review" first.`);
}

export function dismissalsIn(repo: RepoInStore): Dismissal[] {
  return selectDismissals(repo, findingSchema);
}
