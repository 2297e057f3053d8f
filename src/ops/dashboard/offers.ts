// Which of a card's buttons can work. The operations judge each click again.
import { isOpen } from "../../pull/stored.ts";
import type { PullSummary } from "../../status/pulls.ts";
import type { TaskSummary } from "../../status/tasks.ts";
import type { Offers } from "./types.ts";

export function offersOnPull(pull: PullSummary): Offers {
  const { sha, stage, state, obstacle, stack, merging = false, needs, resume } = pull;
  const open = isOpen(pull);
  // The diff is then of the held commit, which is not the pull request's yet.
  const isHeld = needs.some(({ kind }) => kind === "change");
  // Approving marks a draft ready.
  const isMain = stage === "ready" || (stage === "waiting" && (state === "green" || state === "untested") && !obstacle);
  const commit =
    open && !merging && !isHeld && !pull.readOnly ? { sha, isMain, stack: stack !== undefined } : undefined;
  return { commit, withdraw: open && merging, resume, back: false, steer: false };
}

export function offersOnTask({ state, stage, sha, needs, resume }: TaskSummary, plan: number | undefined): Offers {
  const isUsersTurn = needs[0]?.kind === "turn";
  return {
    plan: isUsersTurn && state === "PLANNING" ? plan : undefined,
    commit: isUsersTurn && state !== "PLANNING" && sha ? { sha, isMain: true, stack: false } : undefined,
    withdraw: false,
    resume,
    back: state === "REVIEW" || state === "MERGING",
    steer: stage !== "done",
  };
}
