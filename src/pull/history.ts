import { appendEvent, readEvents } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { pullSubject } from "../store/subject.ts";
import { type PullEvent, pullEventSchema } from "./event-schema.ts";
import type { History } from "./events.ts";

export function pullHistory(store: Store, repo: string, number: number): History {
  return readEvents(store, pullSubject(repo, number), pullEventSchema);
}

/** Returns the event's id. */
export function recordOnPull(store: Store, repo: string, number: number, event: PullEvent): number {
  return appendEvent(store, pullSubject(repo, number), event);
}
