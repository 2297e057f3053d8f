import { version } from "../../../package.json";
import { JUDGES, type Severity } from "../../review/findings.ts";
import type { ReviewReport } from "../../review/report.ts";

const LEVELS: Record<Severity, string> = { critical: "error", major: "error", minor: "warning", nit: "note" };

export function toSarif(report: ReviewReport): object {
  const results = report.findings.map(({ id, judges, severity, title, scenario, fix, path, line, endLine }) => ({
    ruleId: judges[0],
    level: LEVELS[severity],
    // SARIF reads `[text](target)` in a message as a link.
    message: { text: `${title}\n\n${scenario}\n\nFix: ${fix}`.replace(/[\\[\]]/g, "\\$&") },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: path.toWellFormed().split("/").map(encodeURIComponent).join("/") },
          region: { startLine: line, endLine },
        },
      },
    ],
    partialFingerprints: { "drover/v1": id },
    properties: { severity },
  }));
  const driver = { name: "drover", version, rules: JUDGES.map((id) => ({ id })) };
  const invocations = [{ executionSuccessful: report.verdict !== "error" }];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, invocations, results, properties: { sha: report.sha, verdict: report.verdict } }],
  };
}
