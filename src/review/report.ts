import type { AgentIdentity, Usage } from "../agent/agent.ts";
import type { StatusState } from "../forge/forge.ts";
import { latestRuns } from "../store/runs.ts";
import type { Scope } from "../store/scope.ts";
import { plural } from "../system/text.ts";
import { type Finding, type JudgeName, SEVERITIES, VERDICT_NAMES, type Verdict } from "./findings.ts";
import type { Excerpt } from "./sources.ts";
import type { Unread } from "./unread.ts";
import type { Withdrawal } from "./withdraw.ts";

export interface JudgeReport {
  name: JudgeName;
  /** `cached`: it had already judged this diff. */
  status: "judged" | "cached" | "skipped" | "error";
  verdict: Verdict | null;
  /** Its summary, or why it was skipped or has no answer. */
  summary: string;
}

export interface ReviewReport {
  /** Absent in a report from a drover that could pass a review with text unread. */
  format?: 2;
  sha: string;
  base: string;
  mergeBase: string;
  pr: number | null;
  verdict: Verdict;
  /** Only some judges were asked, so this is never an approval of the commit. */
  partial: boolean;
  judges: JudgeReport[];
  findings: (Finding & { code: Excerpt })[];
  /** Those that the verifier rejected or the user dismissed. */
  dropped: (Finding & { droppedBy: "verifier" | "user"; reason: string })[];
  unread: Unread[];
  exemption?: string;
  /** Why the blocking findings stand unverified. */
  verifyProblem?: string;
  withdrawal?: Withdrawal;
  agent: Omit<AgentIdentity, "fingerprint">;
  usage: Usage;
}

/** Before format 2, even a file that was named as binary could be text. Such a pass is no answer. */
function asTrusted(report: ReviewReport): ReviewReport {
  const doubtful = !report.format && report.verdict === "approve" && report.unread.length > 0;
  return doubtful ? { ...report, verdict: "error" } : report;
}

/** Newest first. A run that was killed left no report. */
export function storedReports(scope: Scope, sha: string | null): ReviewReport[] {
  const results = latestRuns(scope, "review", sha, 100).map(({ result }) => JSON.parse(result ?? "{}"));
  return results.filter((result) => "verdict" in result).map(asTrusted);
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
