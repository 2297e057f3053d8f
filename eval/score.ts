import { blocks } from "../src/review/findings.ts";
import type { Defect } from "./case.ts";
import type { Review } from "./review.ts";

/** How far a finding may be from a defect's line. */
const LINE_TOLERANCE = 2;

export interface Counts {
  /** Findings that would stop the change, and those of them that are at a defect. */
  reported: number;
  correct: number;
  defects: number;
  found: number;
  /** Null when drover printed no report. */
  costUsd: number | null;
}

export interface Score extends Counts {
  precision: number | null;
  recall: number | null;
}

function withRates(counts: Counts): Score {
  const { reported, correct, defects, found } = counts;
  return { ...counts, precision: reported ? correct / reported : null, recall: defects ? found / defects : null };
}

export function score(defects: Defect[], { findings, usage }: Review): Score {
  const reported = findings.filter(blocks);
  const matches = (finding: Review["findings"][number], defect: Defect): boolean =>
    finding.path === defect.path && Math.abs(finding.line - defect.line) <= LINE_TOLERANCE;
  return withRates({
    reported: reported.length,
    correct: reported.filter((finding) => defects.some((defect) => matches(finding, defect))).length,
    defects: defects.length,
    found: defects.filter((defect) => reported.some((finding) => matches(finding, defect))).length,
    costUsd: usage?.costUsd ?? null,
  });
}

/** Divides the sums, so that every finding and defect weighs the same. */
export function total(scores: Score[]): Score {
  const sum = (key: keyof Counts): number => scores.reduce((sum, counts) => sum + (counts[key] ?? 0), 0);
  return withRates({
    reported: sum("reported"),
    correct: sum("correct"),
    defects: sum("defects"),
    found: sum("found"),
    costUsd: scores.some(({ costUsd }) => costUsd === null) ? null : sum("costUsd"),
  });
}
