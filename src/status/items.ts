// The inbox items of one pull request.
import { moneyLimitOf } from "../change/budget.ts";
import type { InboxEntry } from "../change/inbox-entry.ts";
import { eventsOf } from "../pull/events.ts";
import { unsettledReplies, usersReplies } from "../pull/replies.ts";
import { nameOf, pullHistory } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import type { Store } from "../store/store.ts";
import { digest } from "../system/hash.ts";
import { dollars } from "../system/text.ts";
import { entryOfReply } from "./replies.ts";

export const VERBS = ["send", "accept", "retry", "raise", "cancel", "discard"] as const;
export type Verb = (typeof VERBS)[number];

export interface InboxItem extends InboxEntry {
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

const VERBS_OF: Record<InboxEntry["kind"], Verb[]> = {
  reply: ["send", "discard"],
  sending: ["send", "cancel", "discard"],
  setback: ["cancel", "discard"],
  change: ["accept", "discard"],
  refused: ["retry", "discard"],
  conflict: ["retry", "discard"],
  cap: ["retry", "discard"],
  notice: ["discard"],
  turn: [],
};

const FAULTS_BEFORE_NOTICE = 3;
const SUGGESTED_RAISE_USD = 10;

/** Only an act that names money lifts a limit on money, so such an item has no `retry`, and says what to run. */
export function offered(id: string, need: InboxEntry): InboxEntry & Pick<InboxItem, "id" | "verbs"> {
  if (!moneyLimitOf(need)) return { id, ...need, verbs: VERBS_OF[need.kind] };
  const detail = `To allow ${dollars(SUGGESTED_RAISE_USD)} more: drover inbox raise ${id} --usd ${SUGGESTED_RAISE_USD}`;
  return { id, ...need, detail, verbs: ["raise", "discard"] };
}

export function itemsOf(store: Store, summary: StoredSummary): InboxItem[] {
  const { repo, number, url, fault } = summary;
  const stuck: InboxEntry[] =
    fault && fault.count >= FAULTS_BEFORE_NOTICE
      ? [
          {
            key: `fault:${summary.sha}`,
            kind: "notice",
            title: "drover keeps failing on this pull request",
            detail: fault.message,
          },
        ]
      : [];
  if (summary.needs.length + stuck.length === 0 && !summary.hasUnsettledReply) return [];
  const history = pullHistory(store, repo, number);
  const released = usersReplies(history);
  const needs = [
    ...unsettledReplies(history).map((reply) => entryOfReply(reply, summary)),
    ...summary.needs.filter(({ key }) => !released.has(key)),
    ...stuck,
  ];
  const discarded = eventsOf(history, "discarded")
    .filter(({ head = summary.sha }) => head === summary.sha)
    .map(({ key }) => key);
  return needs
    .filter(({ key }) => !discarded.includes(key))
    .map((need) => ({
      ...offered(digest(repo, number, need.key).slice(0, 6), need),
      repo,
      where: nameOf({ address: summary.address, number }),
      pr: number,
      prUrl: url,
    }));
}
