import { type InboxItem, pullItems, VERBS } from "./pull-inbox.ts";
import { DroverError } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { type TaskRow, taskRows } from "./tasks.ts";

export function taskItems({ id, repo, pr, url, needs, title }: TaskRow): InboxItem[] {
  return needs.map((need) => ({
    id: digest("task", id, need.key).slice(0, 6),
    ...{ repo, where: `task ${id}`, pr, task: id, prUrl: url ?? "" },
    ...need,
    detail: need.detail ?? `${title}\nNext: drover task show ${id}, then drover task advance ${id}`,
    // A task's item ends with the task moving on, so only a held change can be thrown away.
    verbs: VERBS[need.kind].filter((verb) => verb !== "discard" || need.kind === "change"),
  }));
}

/** All that waits for the user, from pull requests and tasks. */
export function inboxItems(): InboxItem[] {
  return [...pullItems(), ...taskRows().flatMap(taskItems)];
}

export function findItem(id: string): InboxItem {
  const item = inboxItems().find((known) => known.id === id);
  if (!item)
    throw new DroverError(`The inbox has no item "${id}". It may no longer apply; "drover inbox" lists the rest.`);
  return item;
}
