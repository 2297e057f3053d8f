import type { CheckResult, Outcome, RunResult, ToolResult } from "../config/api.ts";
import { INTERRUPTED } from "../run/result.ts";
import { FolderDeleted, messageOf } from "../system/errors.ts";
import { formatDuration } from "../system/text.ts";
import { ConfigError } from "./config/plan.ts";
import { PreparationError } from "./run-plan.ts";
import { isGreen } from "./schedule.ts";

/** `description` is published. `problem` is the whole story, for the person at this machine. */
export type CheckVerdict = Pick<RunResult, "state" | "description" | "problem">;

const NOT_FOUND = / exited with 127\b/;

/** Whether it failed for want of a program. */
export function foundNoProgram({ reason }: CheckResult): boolean {
  return NOT_FOUND.test(reason ?? "");
}

export function verdictOnChecks(checks: CheckResult[], durationMs: number): CheckVerdict {
  const named = (outcome: Outcome): string[] =>
    checks.filter((check) => check.outcome === outcome).map(({ name }) => name);
  const [failed, skipped, reused] = [named("failed"), named("skipped"), named("reused")];
  if (failed.length > 0) {
    const description =
      failed.length === 1 ? `${failed[0]} failed` : `${failed.length} checks failed: ${failed.join(", ")}`;
    return { state: "failure", description };
  }
  if (named("cancelled").length > 0) return INTERRUPTED;
  const green = checks.filter(isGreen);
  if (green.length === 0) return { state: "failure", description: "Every check was skipped" };
  // Counts come first, because a forge cuts the end off.
  const description =
    `${green.length} passed${reused.length > 0 ? ` (${reused.length} reused)` : ""} in ${formatDuration(durationMs)}` +
    (skipped.length > 0
      ? `, ${skipped.length} skipped: ${skipped.join(", ")}`
      : `: ${green.map(({ name }) => name).join(", ")}`);
  return { state: "success", description };
}

/** Says which tools are not the repository's. A program that this machine lacks is no fault of the commit's. */
export async function withTools(
  verdict: CheckVerdict,
  checks: CheckResult[],
  tools: ToolResult[],
): Promise<CheckVerdict> {
  if (tools.every(({ matches }) => matches)) return verdict;
  const mismatch = (await import("./machine/tools.ts")).describeMismatch(tools);
  const lacking = tools.filter(({ version }) => version === undefined).map(({ name }) => name);
  const failed = checks.filter(({ outcome }) => outcome === "failed");
  if (lacking.length > 0 && failed.length > 0 && failed.every(foundNoProgram)) {
    const description = `This machine lacks ${lacking.join(", ")}`;
    return { state: "error", description, problem: `${description}. Install what is missing, and check again.` };
  }
  // A pass lists its checks, and a forge cuts the end off. Before a failure, it would read as the cause.
  const { state, description } = verdict;
  return {
    ...verdict,
    description: state === "success" ? `With ${mismatch}: ${description}` : `${description} (run with ${mismatch})`,
  };
}

/** A check whose failure was not the commit's doing. */
export function unblamed(check: CheckResult): CheckResult {
  return check.outcome === "failed" ? { ...check, outcome: "cancelled", reason: undefined } : check;
}

export function verdictOnError(error: unknown): CheckVerdict {
  const problem = messageOf(error);
  if (error instanceof FolderDeleted) return { state: "error", description: error.summary, problem };
  if (error instanceof ConfigError)
    return { state: "failure", description: "The config is missing or invalid", problem };
  if (error instanceof PreparationError) return { state: "failure", description: error.summary, problem };
  return { state: "error", description: "Validation could not run", problem };
}
