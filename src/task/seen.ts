import { type History, originOf } from "../pull/events.ts";
import { lastShown, markShown } from "../pull/merge/shown.ts";
import { pullHistory } from "../pull/stored.ts";
import type { Store } from "../store/store.ts";
import type { TaskDecision } from "./decide.ts";
import { lastOf, type TaskHistory } from "./task.ts";

/** Whether all that lies under `head`, back to the base or to what was last shown, is drover's own work. */
function isOwnWork(history: TaskHistory, pull: History, head: string, shown: string | undefined): boolean {
  const pushes = history.flatMap((event) => (event.type === "pushed" ? [event.sha] : []));
  const origin = originOf(pull, head);
  if (origin === pushes[0] || (shown !== undefined && origin === originOf(pull, shown))) return true;
  const draft = history.find((event) => event.type === "drafted" && event.sha === origin);
  return draft?.type === "drafted" && isOwnWork(history, pull, draft.from, shown);
}

/** Naming the task's own head to the user counts as showing it. Someone else's commit is shown only by its difference. */
export function noteShown(
  store: Store,
  { repo, pr, sha, turn }: { repo: string; pr: number | null; sha: string | null; turn: TaskDecision["turn"] },
  history: TaskHistory,
): void {
  if (pr === null || sha === null || turn !== "user") return;
  const name = { repo, number: pr };
  const pull = pullHistory(store, repo, pr);
  const origin = originOf(pull, sha);
  // A repair that ended an approval is news, and gets its difference shown too.
  const returned = lastOf(history, "moved")?.by === "drover";
  if (origin !== lastOf(history, "pushed")?.sha || (origin !== sha && returned)) return;
  if (isOwnWork(history, pull, sha, lastShown(store, name).sha)) markShown(store, name, { sha });
}
