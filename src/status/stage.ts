// Where a pull request or a task stands, for people. Every listing goes by this.

import { isClear } from "../pull/decision.ts";
import { isOpen, keyOf } from "../pull/stored.ts";
import type { PullState, StoredSummary } from "../pull/summary-schema.ts";
import type { Presence } from "../system/presence.ts";
import { SERVICE, SWEEP } from "../system/presence.ts";
import type { TaskAction, TaskDecision } from "../task/decide.ts";
import type { Task } from "../task/task.ts";
import { taskKey } from "../task/task.ts";
import type { TaskState } from "../task/task-schema.ts";
import { stateAfter } from "../task/workflows.ts";

/** `working`: a live process is at work. `stopped`: work is due, and none is. `ready`: a merge would go through. */
export type Stage = "needs-you" | "stopped" | "working" | "waiting" | "ready" | "left-alone" | "done";

export interface Staged {
  stage: Stage;
  reason: string;
  /** Of one that is stopped: the command that goes on. */
  resume?: string;
}

function stopped(next: string, resume: string): Staged {
  return { stage: "stopped", reason: `nothing is running; next is to ${next}`, resume };
}

/** What is known of a pull request besides its summary. */
export interface PullNow {
  /** The titles of its inbox items, less those that the user has discarded. */
  items: string[];
  presence: Presence;
  /** Whether the user or drover has acted on it since the summary was made, other than to hide an item. */
  hasNews(): boolean;
}

function whenClear({ state, reason, obstacle, objection, draft }: StoredSummary): Staged {
  if (objection) return { stage: "needs-you", reason: `${objection.login} has requested changes` };
  if (obstacle?.isUsers) return { stage: "needs-you", reason: obstacle.reason };
  if (draft)
    return { stage: "waiting", reason: `it is a draft${state === "green" ? ", and green" : `, and ${reason}`}` };
  return obstacle ? { stage: "waiting", reason: obstacle.reason } : { stage: "ready", reason };
}

function whenDue(summary: StoredSummary, presence: Presence): Staged {
  const { state, reason, number, merging, withdrawing, sweptAt, fault } = summary;
  const isWorking = state === "working";
  if (presence.has(keyOf(summary))) return { stage: isWorking ? "working" : "waiting", reason };
  // A merge queue needs nobody, and nor do checks while nothing is to follow them.
  if (!isWorking && (!merging || summary.queued)) return { stage: "waiting", reason };
  const isNextInLine =
    merging || withdrawing ? presence.has(SERVICE) : sweptAt !== undefined && !fault && presence.has(SWEEP);
  if (isNextInLine) return { stage: "waiting", reason: isWorking ? `waiting for its turn to ${reason}` : reason };
  const resume = merging ? `drover merge ${number}` : `drover babysit ${number}`;
  return stopped(isWorking ? reason : `merge it, after ${reason}`, resume);
}

function whatIsRed({ conflicting, checks, review }: StoredSummary): string | undefined {
  if (conflicting) return "it conflicts with its base";
  if (checks === "failed") return "its checks have failed";
  return review && review !== "approve" ? "its review has not passed" : undefined;
}

/** All that it needed the user for has gone from the inbox, which does not make it green. */
function whenDiscarded(summary: StoredSummary, { presence, hasNews }: PullNow): Staged {
  const red = whatIsRed(summary);
  if (hasNews())
    return whenDue({ ...summary, state: "working", reason: `look at it again${red ? `; ${red}` : ""}` }, presence);
  const reason = `${red ?? "it is not green"}; you discarded its inbox item, so drover does no more until it changes`;
  return { stage: "left-alone", reason };
}

export function stageOfPull(summary: StoredSummary, now: PullNow): Staged {
  const [{ state, reason }, { items, presence }] = [summary, now];
  if (!isOpen(summary)) return { stage: "done", reason };
  if (state === "working" || state === "waiting") {
    const due = whenDue(summary, presence);
    return items.length > 0 && due.stage !== "stopped" ? { ...due, stage: "needs-you" } : due;
  }
  if (items.length > 0) return { stage: "needs-you", reason: state === "needs-you" ? items.join("; ") : reason };
  if (state === "left-alone") return { stage: "left-alone", reason };
  if (!isClear(state)) return whenDiscarded(summary, now);
  // After a look that failed, nothing is known to be ready.
  return summary.fault
    ? whenDue({ ...summary, state: "working", reason: "look at it again" }, presence)
    : whenClear(summary);
}

const TASK_STEPS: Record<TaskAction["type"], string> = {
  plan: "plan it",
  implement: "implement it",
  gate: "check it",
  push: "push it",
  open: "open its draft",
  move: "move it on",
};

export interface TaskNow {
  state: TaskState;
  decision: TaskDecision;
  /** The service is to drive it. */
  detached: boolean;
  pull: (Staged & Pick<StoredSummary, "obstacle"> & { state: PullState | "stopped" }) | undefined;
  presence: Presence;
}

function whenUsersTurn(task: Task, { state, decision: { reason, needs }, pull }: TaskNow): Staged {
  if (needs[0]?.kind !== "turn" || stateAfter(task, state) !== "MERGING") return { stage: "needs-you", reason };
  if (pull?.obstacle) return { stage: "needs-you", reason: `${reason}; before it can merge: ${pull.obstacle.reason}` };
  // Advancing marks a draft ready.
  return { stage: pull?.stage === "needs-you" ? "needs-you" : "ready", reason };
}

export function stageOfTask(task: Task, now: TaskNow): Staged {
  const { state, decision, pull, presence } = now;
  const { turn, reason, action, needs } = decision;
  if (turn === "nobody") return { stage: "done", reason };
  if (needs.length > 0) return whenUsersTurn(task, now);
  // Its own work is held back by a label on its pull request.
  if (turn === "user" && decision.unpushed) return { stage: "left-alone", reason };
  const isGreen = pull !== undefined && isClear(pull.state);
  if (turn === "user" && isGreen && pull.stage !== "needs-you") return { stage: "waiting", reason };
  // With nothing of its own to do, it stands where its pull request does.
  const asPull = action || (isGreen && turn === "drover") ? undefined : pull;
  if (asPull && asPull.stage !== "stopped") return { stage: asPull.stage, reason: asPull.reason };
  if (presence.has(taskKey(task))) return { stage: "working", reason };
  if ((now.detached || state === "MERGING" || action?.type === "move") && presence.has(SERVICE))
    return { stage: "waiting", reason: "waiting for the service to take it up" };
  const resume = `drover task resume ${task.id}`;
  if (asPull) return { stage: "stopped", reason: asPull.reason, resume };
  return stopped(
    action ? TASK_STEPS[action.type] : state === "MERGING" ? "merge it" : "look at its pull request",
    resume,
  );
}
