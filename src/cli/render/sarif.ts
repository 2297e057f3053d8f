import { version } from "../../../package.json";
import { JUDGES, needsUser, statusStateOf, whyUnread } from "../../ops/review.ts";
import type { Severity } from "../../review/findings.ts";
import type { ReviewReport } from "../../review/report-schema.ts";

const LEVELS: Record<Severity, string> = { critical: "error", major: "error", minor: "warning", nit: "note" };

/** SARIF reads `[text](target)` in a message as a link. */
function message(text: string): object {
  return { text: text.replace(/[\\[\]]/g, "\\$&") };
}

function resultOf(finding: ReviewReport["findings"][number]): object {
  const { id, judges, severity, title, scenario, fix, path, line, endLine, score, folded } = finding;
  const artifactLocation = { uri: path.toWellFormed().split("/").map(encodeURIComponent).join("/") };
  return {
    ruleId: judges[0],
    level: folded ? "note" : LEVELS[severity],
    rank: score,
    message: message(`${title}\n\n${scenario}\n\nFix: ${fix}`),
    locations: [{ physicalLocation: { artifactLocation, region: { startLine: line, endLine } } }],
    partialFingerprints: { "drover/v1": id },
    properties: { severity, folded },
  };
}

export function toSarif(report: ReviewReport): object {
  const results = report.findings.map(resultOf);
  const driver = { name: "drover", version, rules: JUDGES.map((id) => ({ id })) };
  const toolExecutionNotifications = report.unread.map((file) => ({
    level: needsUser(file) ? "error" : "note",
    message: message(`Not read: ${file.path} (${whyUnread(file)})`),
  }));
  const invocations = [{ executionSuccessful: statusStateOf(report) !== "error", toolExecutionNotifications }];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, invocations, results, properties: { sha: report.sha, verdict: report.verdict } }],
  };
}
