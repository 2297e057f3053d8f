// Which of a card's buttons can work. The operations judge each click again.
import { isClear } from "../../pull/decision.ts";

import { isOpen } from "../../pull/stored.ts";
import type { PullSummary } from "../../status/pulls.ts";
import type { TaskSummary } from "../../status/tasks.ts";
import { stateAfter } from "../../task/workflows.ts";
import type { Offers } from "./types.ts";

function notesOn({ draft, objection }: PullSummary): string[] {
  return [
    ...(draft ? ["That marks it ready for review."] : []),
    ...(objection && !objection.holds
      ? [`The request for changes by ${objection.login} will not hold the merge.`]
      : []),
  ];
}

function mergeOffer(pull: PullSummary): Offers["commit"] {
  const { sha, stage, state, obstacle, stack } = pull;
  // Approving marks a draft ready.
  const isMain = stage === "ready" || (stage === "waiting" && isClear(state) && !obstacle);
  const verb = stack ? "Merge the stack" : isMain ? "Merge" : obstacle ? "Merge once it can" : "Merge anyway";
  const atOnce = isMain || obstacle ? [] : ["Nothing that the base requires is missing, so it merges at once."];
  return { sha, isMain, stack: stack !== undefined, verb, notes: [...atOnce, ...notesOn(pull)] };
}

export function offersOnPull(pull: PullSummary): Offers {
  const { merging = false, needs, resume, readOnly } = pull;
  const open = isOpen(pull);
  // The diff is then of the held commit, which is not the pull request's yet.
  const isHeld = needs.some(({ kind }) => kind === "change");
  const commit = open && !merging && !isHeld && !readOnly ? mergeOffer(pull) : undefined;
  return { commit, withdraw: open && merging, resume, back: false, steer: false };
}

export function offersOnTask(task: TaskSummary, pull: PullSummary | undefined, plan: number | undefined): Offers {
  const { state, stage, sha, needs, resume } = task;
  const isUsersTurn = needs[0]?.kind === "turn";
  const notes =
    stateAfter(task, state) === "MERGING" && pull
      ? ["That merges it.", ...notesOn({ ...pull, draft: false })]
      : ["That asks for a reviewer's approval."];
  return {
    plan: isUsersTurn && state === "PLANNING" ? plan : undefined,
    commit:
      isUsersTurn && state !== "PLANNING" && sha
        ? { sha, isMain: true, stack: false, verb: "Advance", notes }
        : undefined,
    withdraw: false,
    resume,
    back: state === "REVIEW" || state === "MERGING",
    steer: stage !== "done",
  };
}
