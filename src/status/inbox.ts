import { allSummaries } from "../pull/stored.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import type { InboxItem } from "./items.ts";
import { itemsOf, offered } from "./items.ts";
import { type TaskSummary, taskSummaries } from "./tasks.ts";

/** What waits for the user, as of drover's last look at each pull request. */
function pullItems(store: Store): InboxItem[] {
  return allSummaries(store).flatMap((one) => itemsOf(store, one));
}

export function taskItems({ id, repo, pr, url, needs, title }: TaskSummary): InboxItem[] {
  return needs.map((need) => {
    const item = offered(digest("task", id, need.key).slice(0, 6), need);
    return {
      ...item,
      ...{ repo, where: `task ${id}`, pr, task: id, prUrl: url ?? "" },
      detail: item.detail ?? `${title}\nNext: drover task show ${id}, then drover task advance ${id}`,
      // A task's item ends with the task moving on, so only a held change can be thrown away.
      verbs: item.verbs.filter((verb) => verb !== "discard" || need.kind === "change"),
    };
  });
}

/** All that waits for the user, from pull requests and tasks. */
export function inboxItems(store: Store): InboxItem[] {
  return [...pullItems(store), ...taskSummaries(store).flatMap(taskItems)];
}

export function findItem(store: Store, id: string): InboxItem {
  const item = inboxItems(store).find((known) => known.id === id);
  if (!item)
    throw new DroverError(`The inbox has no item "${id}". It may no longer apply; "drover inbox" lists the rest.`);
  return item;
}
