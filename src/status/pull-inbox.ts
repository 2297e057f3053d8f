import { digest } from "../system/hash.ts";
import { eventsOf } from "../pull/events.ts";
import { pullHistory } from "../pull/history.ts";
import { allViews, nameOf } from "../pull/view.ts";
import type { Need, PullView } from "../pull/view-schema.ts";

export type Verb = "send" | "accept" | "retry" | "discard";

export interface InboxItem extends Need {
  id: string;
  repo: string;
  /** `owner/name#12`. */
  where: string;
  pr: number | null;
  task?: number;
  prUrl: string;
  /** What the user can do with it. */
  verbs: Verb[];
}

export const VERBS: Record<Need["kind"], Verb[]> = {
  reply: ["send", "discard"],
  change: ["accept", "discard"],
  refused: ["retry", "discard"],
  conflict: ["retry", "discard"],
  cap: ["retry", "discard"],
  notice: ["discard"],
  turn: [],
};

const FAULTS_BEFORE_NOTICE = 3;

export function itemsOf({ repo, number, url, fault, ...view }: PullView): InboxItem[] {
  const stuck: Need[] =
    fault && fault.count >= FAULTS_BEFORE_NOTICE
      ? [
          {
            key: `fault:${view.sha}`,
            kind: "notice",
            title: "drover keeps failing on this pull request",
            detail: fault.message,
          },
        ]
      : [];
  const needs = [...view.needs, ...stuck];
  if (needs.length === 0) return [];
  const discarded = eventsOf(pullHistory(repo, number), "discarded")
    .filter(({ head = view.sha }) => head === view.sha)
    .map(({ key }) => key);
  return needs
    .filter(({ key }) => !discarded.includes(key))
    .map((need) => ({
      id: digest(repo, number, need.key).slice(0, 6),
      repo,
      where: nameOf({ address: view.address, number }),
      pr: number,
      prUrl: url,
      ...need,
      verbs: VERBS[need.kind],
    }));
}

/** What waits for the user, as of drover's last look at each pull request. */
export function pullItems(): InboxItem[] {
  return allViews().flatMap(itemsOf);
}
