// Where a pull request or a task stands, for people. Every listing goes by this.

import { isClear } from "../pull/decision.ts";
import type { PullSummary } from "./pulls.ts";
import type { TaskSummary } from "./tasks.ts";

export type Stage = "needs-you" | "working" | "waiting" | "ready" | "done";

export function stageOfPull({ state, needs, stack }: PullSummary): Stage {
  if (state === "merged" || state === "closed") return "done";
  if (needs.length > 0 || state === "needs-you") return "needs-you";
  if (isClear(state) && !stack) return "ready";
  return state === "working" ? "working" : "waiting";
}

export function stageOfTask({ turn, state, needs }: TaskSummary, pull: PullSummary | undefined): Stage {
  if (turn === "nobody") return "done";
  if (turn !== "user") return pull?.state === "waiting" && turn === "drover" ? "waiting" : "working";
  if (state === "REVIEW" && needs.length === 0 && isClear(pull?.state)) return "waiting";
  return state !== "PLANNING" && needs[0]?.kind === "turn" && !pull?.needs.length ? "ready" : "needs-you";
}

/** What drover is doing about a pull request, in a few words. */
export function activityOf({ state, reason, fault }: PullSummary): string {
  if (fault) return `failed: ${fault.message}`;
  return ["working", "waiting", "untested"].includes(state) ? reason : state.replace("-", " ");
}
