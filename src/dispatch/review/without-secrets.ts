import { maskData, redact, textsOf, withTexts } from "../../config/mask.ts";
import type { Clone } from "../../git/clone.ts";
import { heldBy } from "../../git/holder.ts";
import type { ReviewReport } from "../../review/report-schema.ts";

const FREE_TEXT = ["title", "scenario", "fix", "summary", "reason", "path", "accepted", "replacement"];

/** Applying one would write the mask into the code. */
function lessAlteredSuggestions(safe: ReviewReport, original: ReviewReport): ReviewReport {
  const findings = safe.findings.map((one, at) =>
    one.suggestion?.replacement === original.findings[at]?.suggestion?.replacement
      ? one
      : { ...one, suggestion: undefined },
  );
  return { ...safe, findings };
}

/** For the terminal, JSON and SARIF. It loads no scanner. */
export async function maskedReport(report: ReviewReport, clone: Clone, known: string[]): Promise<ReviewReport> {
  return lessAlteredSuggestions(
    await maskData(report, { holder: heldBy(clone, report.sha), known, keys: FREE_TEXT }),
    report,
  );
}

/** For a forge. Before the text is escaped, which would break a secret into pieces that no scanner knows. */
export async function withoutSecrets(report: ReviewReport, clone: Clone, secrets: string[]): Promise<ReviewReport> {
  const holder = heldBy(clone, report.sha);
  const clean = new Map<string, string>();
  for (const text of new Set(textsOf(report, FREE_TEXT))) clean.set(text, await redact(text, secrets, holder));
  return lessAlteredSuggestions(
    withTexts(report, (text) => clean.get(text) ?? "", FREE_TEXT),
    report,
  );
}
