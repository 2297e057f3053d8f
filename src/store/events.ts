import type { Account } from "./spend.ts";
import { store } from "./store.ts";

export type Stored<Event> = Event & { id: number; at: number };

/** Adds to the history of a pull request or a task, which is never rewritten. Returns the event's id. */
export function appendEvent({ repo, subject }: Account, event: { type: string }): number {
  const values = [repo, subject, Date.now(), JSON.stringify(event)];
  return Number(
    store().run("INSERT INTO events (repo, subject, at, event) VALUES (?, ?, ?, ?)", values).lastInsertRowid,
  );
}

export function readEvents<Event>({ repo, subject }: Account): Stored<Event>[] {
  return store()
    .query<{ id: number; at: number; event: string }, [string, string]>(
      "SELECT id, at, event FROM events WHERE repo = ? AND subject = ? ORDER BY id",
    )
    .all(repo, subject)
    .map(({ id, at, event }) => ({ ...JSON.parse(event), id, at }));
}

export function lastEventId({ repo, subject }: Account): number {
  const query = store().query<{ id: number | null }, [string, string]>(
    "SELECT max(id) AS id FROM events WHERE repo = ? AND subject = ?",
  );
  return query.get(repo, subject)?.id ?? 0;
}

/** Of every pull request and task, oldest first. */
export function eventsAfter<Event>(id: number): (Stored<Event> & Account)[] {
  return store()
    .query<{ id: number; at: number; event: string } & Account, [number]>(
      "SELECT * FROM events WHERE id > ? ORDER BY id",
    )
    .all(id)
    .map(({ event, ...row }) => ({ ...JSON.parse(event), ...row }));
}

export function newestEventId(): number {
  return store().query<{ id: number | null }, []>("SELECT max(id) AS id FROM events").get()?.id ?? 0;
}
