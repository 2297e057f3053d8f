import * as v from "valibot";
import type { CheckResult, RunResult, ToolResult } from "../config/api.ts";
import { parseStored } from "../store/parse.ts";
import type { RunRow } from "../store/runs.ts";

const [text, count] = [v.string(), v.number()];
const [maybeText, maybeCount, maybeTexts] = [v.optional(text), v.optional(count), v.optional(v.array(text))];

export const toolsSchema: v.GenericSchema<unknown, ToolResult[]> = v.array(
  v.object({ name: text, wanted: text, version: maybeText, matches: v.boolean() }),
);

export const checkResultSchema: v.GenericSchema<unknown, CheckResult> = v.looseObject({
  name: text,
  outcome: v.picklist(["passed", "failed", "skipped", "reused", "cancelled"]),
  startedMs: maybeCount,
  durationMs: count,
  reason: maybeText,
  savedMs: maybeCount,
  key: v.optional(v.string()),
  rewrote: maybeTexts,
  alsoRead: maybeTexts,
  worker: v.optional(v.object({ name: text, tools: toolsSchema })),
});

const resultSchema: v.GenericSchema<unknown, RunResult> = v.looseObject({
  sha: text,
  context: text,
  state: v.picklist(["success", "failure", "error"]),
  description: text,
  problem: maybeText,
  lostTeardowns: maybeText,
  finishedAt: text,
  durationMs: count,
  checks: v.array(checkResultSchema),
  dirty: v.optional(v.literal(true)),
  only: maybeTexts,
  forAgent: v.optional(v.literal(true)),
  control: v.optional(
    v.object({
      sha: text,
      cause: v.picklist(["commit", "base", "unclear", "sandbox"]),
      failed: v.array(text),
      grants: text,
    }),
  ),
  tools: v.optional(toolsSchema),
});

/** Of a check or a trial. Nothing while it is under way. */
export function resultOf({ id, result }: RunRow): RunResult | undefined {
  return result === null ? undefined : parseStored(resultSchema, result, `the result of run ${id}`);
}

export function failedIn({ checks }: Pick<RunResult, "checks">): string[] {
  return checks.filter(({ outcome }) => outcome === "failed").map(({ name }) => name);
}

export const INTERRUPTED = { state: "error", description: "Validation was interrupted" } as const;
export const REVIEW_INTERRUPTED = "The review was interrupted";

/** Whether a status's description says only that drover was stopped, and so nothing about the commit. */
export function tellsOfInterruption(description: string): boolean {
  return description === INTERRUPTED.description || description === REVIEW_INTERRUPTED;
}
