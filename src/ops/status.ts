// These read the store, and ask no forge.

import * as v from "valibot";
import { type ForgeHealth, forgeHealth } from "../status/freshness.ts";
import { findItem, inboxItems } from "../status/inbox.ts";
import type { InboxItem } from "../status/items.ts";
import type { PullSummary } from "../status/pulls.ts";
import { pullSummaries } from "../status/pulls.ts";
import type { TaskSummary } from "../status/tasks.ts";
import { taskSummaries } from "../status/tasks.ts";
import { Presence } from "../system/presence.ts";
import type { OpContext } from "./context.ts";
import { checked } from "./context.ts";

export { activityOf } from "../status/pulls.ts";

export function readStatus({ store }: OpContext): {
  pulls: PullSummary[];
  tasks: TaskSummary[];
  forges: ForgeHealth[];
} {
  const presence = new Presence();
  return { pulls: pullSummaries(store, presence), tasks: taskSummaries(store, presence), forges: forgeHealth(store) };
}

/** Whether the folder is in a repository that has no remote on a known forge. */
export async function lacksForge({ store, cwd }: OpContext): Promise<boolean> {
  const { openRepo } = await import("../repo/repo.ts");
  // A folder that is no repository, or that does not open, says nothing of the user's forges.
  const repo = await openRepo(store, cwd).catch(() => undefined);
  return repo !== undefined && !repo.remotes.base?.address;
}

export function readInbox({ store }: OpContext): InboxItem[] {
  return inboxItems(store);
}

/** With the folder that has its commit, if it has one. */
export async function readItem(
  { store }: OpContext,
  input: { id: string },
): Promise<{ item: InboxItem; mirror?: string }> {
  const item = findItem(store, checked(v.object({ id: v.string() }), input).id);
  return { item, mirror: item.commit && (await import("../repo/mirror.ts")).mirrorDir(item.repo) };
}
