import { allSummaries, isOpen, keyOf } from "../pull/stored.ts";
import { PullBusyError } from "../repo/lock.ts";
import { messageOf } from "../system/errors.ts";
import type { WorkQueue } from "../system/work-queue.ts";
import { decideTask } from "../task/decide.ts";
import { taskFactsOf } from "../task/facts.ts";
import { providerForTask } from "../task/provider.ts";
import { allTasks, historyOf, lastOf, pullOf, stateOf, type Task } from "../task/task.ts";
import { pausedUntil } from "./sweep/listing.ts";
import type { Tending } from "./sweep/tend.ts";

const RETRY_MS = 300_000;

/** When a task that failed in this process is next tried. */
const retryAt = new Map<number, number>();

/** A detached task's own work goes on by itself. Any task notices that its pull request has ended, or goes on merging. */
function isDue({ store, settings }: Tending, task: Task): boolean {
  const history = historyOf(store, task);
  const { turn, action } = decideTask(history, taskFactsOf(store, task, history, settings));
  if (
    turn === "user" ||
    turn === "nobody" ||
    pausedUntil(store, task.address.host) ||
    Date.now() < (retryAt.get(task.id) ?? 0)
  )
    return false;
  return action?.type === "move" || stateOf(history) === "MERGING" || lastOf(history, "detached") !== undefined;
}

async function workOn(task: Task, { store, interrupt, say }: Tending): Promise<boolean> {
  const tell = (line: string): void => say(`task ${task.id}: ${line}`);
  try {
    const [{ TaskSession }, { stepTask }] = await Promise.all([
      import("../task/session.ts"),
      import("../task/drive.ts"),
    ]);
    const choices = { provider: providerForTask(store, task) };
    await stepTask(await TaskSession.open(task, { store, command: "sweep", choices, interrupt, say: tell }, true));
  } catch (error) {
    if (!(error instanceof PullBusyError)) retryAt.set(task.id, Date.now() + RETRY_MS);
    if (!interrupt.stop.aborted) tell(messageOf(error));
  }
  return false;
}

/** Queues what the user has asked for by name, which goes on at any hour and in any repository. */
export async function startAskedFor(queue: WorkQueue, tending: Tending, swept: ReadonlySet<string>): Promise<void> {
  for (const task of allTasks(tending.store).filter((one) => isDue(tending, one))) {
    const number = pullOf(tending.store, task);
    // Under its pull request's key, so that the sweep does not start on that as well.
    queue.add(number === undefined ? `task ${task.id}` : keyOf({ repo: task.repo, number }), () =>
      workOn(task, tending),
    );
  }
  const merging = allSummaries(tending.store).filter(
    (summary) =>
      (summary.merging || summary.withdrawing) &&
      isOpen(summary) &&
      !swept.has(keyOf(summary)) &&
      Date.now() >= (summary.fault?.retryAt ?? 0),
  );
  for (const summary of merging) {
    queue.add(keyOf(summary), async () => (await import("./sweep/tend.ts")).tend(summary, tending));
  }
}
