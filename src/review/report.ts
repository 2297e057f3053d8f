import type { StatusState } from "../forge/forge.ts";
import { parseStored } from "../store/parse.ts";
import type { RepoInStore } from "../store/repo.ts";
import { latestRuns, type RunRow } from "../store/runs.ts";
import { plural } from "../system/text.ts";
import { SEVERITIES, VERDICT_NAMES } from "./findings.ts";
import { type JudgeReport, type ReviewReport, reviewRunSchema } from "./report-schema.ts";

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

/** One line, with none of a model's words in it. */
export function headline(report: ReviewReport): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = report.findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  const named = (status: JudgeReport["status"]): string =>
    report.judges
      .filter((judge) => judge.status === status)
      .map(({ name }) => name)
      .join(", ");
  const dismissed = report.dropped.filter(({ droppedBy }) => droppedBy === "user").length;
  const accepted = report.unread.filter((file) => file.accepted !== undefined).length;
  const notes = [
    report.partial && "partial review",
    report.exemption,
    named("error") && `no answer from ${named("error")}`,
    report.unread.length > 0 &&
      `${plural(report.unread.length, "file")} not read${accepted > 0 ? ` (${accepted} accepted)` : ""}`,
    !report.exemption && report.verdict !== "incomplete" && named("skipped") && `skipped ${named("skipped")}`,
    counts.join(", "),
    dismissed > 0 && `${dismissed} dismissed`,
  ].filter(Boolean);
  return VERDICT_NAMES[report.verdict] + (notes.length > 0 ? `: ${notes.join("; ")}` : "");
}

export function statusStateOf({ verdict }: ReviewReport): StatusState {
  if (verdict === "error" || verdict === "incomplete") return "error";
  return verdict === "approve" ? "success" : "failure";
}
