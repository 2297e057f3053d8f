import type { StatusState } from "../forge/forge.ts";
import { plural } from "../system/text.ts";
import { SEVERITIES, VERDICT_NAMES } from "./findings.ts";
import type { JudgeReport, ReviewReport } from "./report-schema.ts";

/** One line, with none of a model's words in it. */
export function headline(report: ReviewReport): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = report.findings.filter((finding) => finding.severity === severity && !finding.folded).length;
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  const named = (status: JudgeReport["status"]): string =>
    report.judges
      .filter((judge) => judge.status === status)
      .map(({ name }) => name)
      .join(", ");
  const folded = report.findings.filter((finding) => finding.folded).length;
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
    folded > 0 && `${folded} folded`,
    dismissed > 0 && `${dismissed} dismissed`,
  ].filter(Boolean);
  return VERDICT_NAMES[report.verdict] + (notes.length > 0 ? `: ${notes.join("; ")}` : "");
}

export function statusStateOf({ verdict }: ReviewReport): StatusState {
  if (verdict === "error" || verdict === "incomplete") return "error";
  return verdict === "approve" ? "success" : "failure";
}

/** Why judges gave no answer, with each cause once. */
export function judgesFailures({ judges }: Pick<ReviewReport, "judges">): string[] {
  const failed = judges.filter(({ status }) => status === "error");
  return [...Map.groupBy(failed, ({ summary }) => summary)].map(
    ([cause, alike]) => `${alike.map(({ name }) => name).join(", ")}: ${cause}`,
  );
}
