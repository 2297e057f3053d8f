import * as v from "valibot";
import type { InboxItem } from "../status/inbox.ts";
import { findItem, inboxItems } from "../status/inbox.ts";
import type { Context } from "./context.ts";
import { checked } from "./context.ts";

export function readInbox({ store }: Context): InboxItem[] {
  return inboxItems(store);
}

/** With the folder that has its commit, if it has one. */
export async function readItem(
  { store }: Context,
  input: { id: string },
): Promise<{ item: InboxItem; mirror?: string }> {
  const item = findItem(store, checked(v.object({ id: v.string() }), input).id);
  return { item, mirror: item.commit && (await import("../repo/mirror.ts")).mirrorDir(item.repo) };
}
