import { moneyLimitOf } from "../change/budget.ts";
import type { InboxEntry } from "../change/inbox-entry.ts";
import { eventsOf } from "../pull/events.ts";
import { allSummaries, nameOf, pullHistory } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { dollars } from "../system/text.ts";
import { type TaskSummary, taskSummaries } from "./tasks.ts";

export type Verb = "send" | "accept" | "retry" | "raise" | "discard";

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

const VERBS: Record<InboxEntry["kind"], Verb[]> = {
  reply: ["send", "discard"],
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
function offered(id: string, need: InboxEntry): InboxEntry & Pick<InboxItem, "id" | "verbs"> {
  if (!moneyLimitOf(need)) return { id, ...need, verbs: VERBS[need.kind] };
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
  const needs = [...summary.needs, ...stuck];
  if (needs.length === 0) return [];
  const discarded = eventsOf(pullHistory(store, repo, number), "discarded")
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
