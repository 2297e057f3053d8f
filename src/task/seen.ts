import { originOf, type PullEvent } from "../shepherd/events.ts";
import { markShown } from "../shepherd/landing/shown.ts";
import { readEvents } from "../store/events.ts";
import type { TaskRow } from "./overview.ts";
import { lastOf, type TaskHistory } from "./task.ts";

/** Naming the task's own head to the user counts as showing it. Someone else's commit is shown only by its difference. */
export function noteShown({ repo, pr, sha, turn }: TaskRow, history: TaskHistory): void {
  if (pr === null || sha === null || turn !== "user") return;
  const origin = originOf(readEvents<PullEvent>({ repo, subject: `#${pr}` }), sha);
  // A repair that ended an approval is news, and gets its difference shown too.
  const returned = lastOf(history, "moved")?.by === "drover";
  if (origin === lastOf(history, "pushed")?.sha && (origin === sha || !returned)) markShown({ repo, number: pr }, sha);
}
