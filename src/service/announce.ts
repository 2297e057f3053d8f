import type { Settings } from "../config/settings.ts";
import { queueSlack } from "../notify/outbox.ts";
import type { PullEvent } from "../pull/event-schema.ts";
import { pullEventSchema } from "../pull/event-schema.ts";
import { pushedCandidates } from "../pull/events.ts";
import { findSummary, nameOf, pullHistory } from "../pull/stored.ts";
import { inboxItems } from "../status/inbox.ts";
import { newestEventId, pullEventsAfter } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { shortSha } from "../system/text.ts";

interface Announced {
  event: number;
  items: string[];
}

const FACT = "announced";

function news(store: Store, repo: string, number: number, event: PullEvent): string | undefined {
  if (event.type === "pushed") {
    const candidate = pushedCandidates(pullHistory(store, repo, number)).find(({ to }) => to === event.to);
    return `pushed ${shortSha(event.to)}: ${candidate?.summary.split("\n")[0]}`;
  }
  if (event.type === "rerun") return "re-ran the failed jobs";
  if (event.type === "flaked") return `a flake passed on a re-run: ${event.title}`;
  if (event.type === "merge-answered" && event.outcome === "accepted")
    return `sent ${shortSha(event.sha)} to be merged`;
  if (event.type === "requeue") return `goes back into the merge queue: ${event.why}`;
  if (event.type === "replied") return event.byUser ? "your reply was posted" : "answered a comment";
  return undefined;
}

/** From now on, what happens is news. What happened before the first sweep is not. */
export function beginAnnouncing(store: Store): void {
  if (store.memos.get(FACT) === undefined)
    store.memos.keep(FACT, { event: newestEventId(store), items: [] } satisfies Announced);
}

/** Queues one message for all that has happened or newly needs the user since the last one; for nothing, none. */
export function announce(store: Store, settings: Settings): void {
  store.transaction(() => {
    const before = store.memos.get<Announced>(FACT) ?? { event: newestEventId(store), items: [] };
    const events = pullEventsAfter(store, before.event, pullEventSchema);
    const items = inboxItems(store);
    const happenings = events.flatMap(({ subject: { repo, number }, event }) => {
      const summary = findSummary(store, repo, number);
      const text = summary && news(store, repo, number, event);
      return text ? [{ label: nameOf(summary), url: summary.url, text: `${summary.title}: ${text}` }] : [];
    });
    const needs = items
      .filter(({ id }) => !before.items.includes(id))
      .map(({ where, prUrl, title }) => ({ label: where, url: prUrl, text: `needs you: ${title}` }));
    const lines = [...new Map([...needs, ...happenings].map((line) => [line.label + line.text, line])).values()];
    if (lines.length > 0) queueSlack(store, settings, lines);
    const after = { event: events.at(-1)?.event.id ?? before.event, items: items.map(({ id }) => id) };
    if (!Bun.deepEquals(after, before)) store.memos.keep(FACT, after);
  });
}
