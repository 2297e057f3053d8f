import { appendEvent, eventsAfter, readEvents, type Stored } from "../store/events.ts";
import { type Account, pullSubject } from "../store/spend.ts";
import { type PullEvent, pullEventSchema } from "./event-schema.ts";
import type { History } from "./events.ts";

export function pullAccount(repo: string, number: number): Account {
  return { repo, subject: pullSubject(number) };
}

export function pullHistory(repo: string, number: number): History {
  return readEvents(pullAccount(repo, number), pullEventSchema);
}

/** Returns the event's id. */
export function recordOnPull(repo: string, number: number, event: PullEvent): number {
  return appendEvent(pullAccount(repo, number), event);
}

/** Of every pull request, oldest first. */
export function pullEventsAfter(id: number): { repo: string; number: number; event: Stored<PullEvent> }[] {
  return eventsAfter(id, "#", pullEventSchema).map(({ repo, subject, event }) => ({
    repo,
    number: Number(subject.slice(1)),
    event,
  }));
}
