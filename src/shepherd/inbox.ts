import { readEvents } from "../store/events.ts";
import { allViews } from "../store/pulls.ts";
import { DroverError } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import type { Need } from "./decision.ts";
import { eventsOf, type PullEvent } from "./events.ts";
import type { PullView } from "./view.ts";

export type Verb = "send" | "accept" | "retry" | "discard";

export interface InboxItem extends Need {
  id: string;
  repo: string;
  pr: number;
  prUrl: string;
  /** What the user can do with it. */
  verbs: Verb[];
}

const VERBS: Record<Need["kind"], Verb[]> = {
  reply: ["send", "discard"],
  change: ["accept", "discard"],
  refused: ["retry", "discard"],
  conflict: ["retry", "discard"],
  cap: ["retry", "discard"],
  notice: ["discard"],
};

export function itemsOf({ repo, number, url, needs }: PullView): InboxItem[] {
  if (needs.length === 0) return [];
  const discarded = eventsOf(readEvents<PullEvent>({ repo, subject: `#${number}` }), "discarded").map(({ key }) => key);
  return needs
    .filter(({ key }) => !discarded.includes(key))
    .map((need) => ({
      id: digest(repo, number, need.key).slice(0, 6),
      repo,
      pr: number,
      prUrl: url,
      ...need,
      verbs: VERBS[need.kind],
    }));
}

/** What waits for the user, as of drover's last look at each pull request. */
export function inboxItems(): InboxItem[] {
  return allViews<PullView>().flatMap(itemsOf);
}

export function findItem(id: string): InboxItem {
  const item = inboxItems().find((known) => known.id === id);
  if (!item)
    throw new DroverError(`The inbox has no item "${id}". It may no longer apply; "drover inbox" lists the rest.`);
  return item;
}
