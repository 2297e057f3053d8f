// A review's report, as it is stored. A released field keeps its name and its meaning.
import * as v from "valibot";
import { AGENT_KINDS } from "../config/agent-settings.ts";
import { JUDGES, SEVERITIES, VERDICTS } from "./findings.ts";

const [text, count] = [v.string(), v.number()];
const maybeText = v.optional(text);
const [verdict, judge] = [v.picklist(VERDICTS), v.picklist(JUDGES)];

const finding = {
  id: text,
  path: text,
  line: count,
  endLine: v.optional(count),
  severity: v.picklist(SEVERITIES),
  title: text,
  scenario: text,
  fix: text,
  anchor: v.object({ text, repeats: count }),
  judges: v.array(judge),
  verified: v.optional(v.boolean()),
  rejected: maybeText,
  suggestion: v.optional(v.object({ replacement: text, replaces: text })),
  cause: maybeText,
  score: v.optional(count),
  hasBlocked: v.optional(v.boolean()),
};

const merged = {
  ...finding,
  folded: v.optional(v.boolean()),
  blocksDespiteScore: v.optional(v.picklist(["critical", "security", "earlier"])),
  duplicates: v.optional(v.array(v.object(finding))),
};

const judgeReport = v.object({
  name: judge,
  /** `cached`: it had already judged this diff. */
  status: v.picklist(["judged", "cached", "skipped", "error"]),
  verdict: v.nullable(verdict),
  /** Its summary, or why it was skipped or has no answer. */
  summary: text,
});
export type JudgeReport = v.InferOutput<typeof judgeReport>;

const withdrawal = v.variant("state", [
  v.object({ state: v.picklist(["dismissed", "deleted", "overruled"]) }),
  v.object({ state: v.literal("failed"), reason: text }),
]);

const report = v.object({
  /** Absent in a report from a drover that could pass a review with text unread. */
  format: v.optional(v.literal(2)),
  sha: text,
  base: text,
  mergeBase: text,
  pr: v.nullable(count),
  verdict,
  /** Only some judges were asked, so this is never an approval of the commit. */
  partial: v.boolean(),
  judges: v.array(judgeReport),
  /** The best first. */
  findings: v.array(v.object({ ...merged, code: v.object({ firstLine: count, lines: v.array(text) }) })),
  /** Those that the editor rejected or the user dismissed. */
  dropped: v.array(v.object({ ...merged, droppedBy: v.picklist(["verifier", "user"]), reason: text })),
  unread: v.array(v.object({ path: text, reason: text, textId: maybeText, accepted: maybeText })),
  exemption: maybeText,
  /** Why the findings stand unedited. */
  verifyProblem: maybeText,
  withdrawal: v.optional(withdrawal),
  agent: v.object({ kind: v.picklist(AGENT_KINDS), provider: text, model: text, billed: text }),
  usage: v.object({
    inputTokens: count,
    outputTokens: count,
    cacheReadTokens: count,
    cacheWriteTokens: count,
    costUsd: count,
    costUnknown: v.optional(v.literal(true)),
  }),
});
export type ReviewReport = v.InferOutput<typeof report>;

/** A run that was killed is stored as an error, with no verdict. */
export const reviewRunSchema = v.variant("verdict", [
  report,
  v.object({ verdict: v.optional(v.never()), state: v.literal("error") }),
]);

export const findingSchema = v.object(finding);
