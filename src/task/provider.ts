// The `--provider` that the service goes on with. Without it, the code would go to another provider and account.

import type { StoredSummary } from "../pull/summary-schema.ts";
import type { Store } from "../store/store.ts";
import { allTasks, historyOf, lastOf, pullOf, type Task } from "./task.ts";

export function providerForTask(store: Store, task: Task): string | undefined {
  return lastOf(historyOf(store, task), "detached")?.provider;
}

/** That of the user's last command on it, or else that of the task which opened it. */
export function providerForPull(store: Store, { repo, number, choices }: StoredSummary): string | undefined {
  if (choices) return choices.provider;
  const task = allTasks(store).find((one) => one.repo === repo && pullOf(store, one) === number);
  return task && providerForTask(store, task);
}
