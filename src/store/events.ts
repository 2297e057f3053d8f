import * as v from "valibot";
import { parseStored } from "./parse.ts";
import type { Account } from "./spend.ts";
import { store } from "./store.ts";

export type Stored<Event> = Event & { id: number; at: number };

type Row = Account & { id: number; at: number; event: string };

/** The schema of one kind of event. */
export function eventSchema<const Type extends string, Entries extends v.ObjectEntries>(
  type: Type,
  entries: Entries,
): v.ObjectSchema<{ type: v.LiteralSchema<Type, undefined> } & Entries, undefined> {
  return v.object({ type: v.literal(type), ...entries });
}

function eventIn<Event>({ id, at, event, repo, subject }: Row, schema: v.GenericSchema<unknown, Event>): Stored<Event> {
  return { ...parseStored(schema, event, `event ${id} of ${repo} ${subject}`), id, at };
}

/** Adds to the history of a pull request or a task, which is never rewritten. Returns the event's id. */
export function appendEvent({ repo, subject }: Account, event: { type: string }): number {
  const values = [repo, subject, Date.now(), JSON.stringify(event)];
  return Number(
    store().run("INSERT INTO events (repo, subject, at, event) VALUES (?, ?, ?, ?)", values).lastInsertRowid,
  );
}

export function readEvents<Event>(
  { repo, subject }: Account,
  schema: v.GenericSchema<unknown, Event>,
): Stored<Event>[] {
  return store()
    .query<Row, [string, string]>("SELECT * FROM events WHERE repo = ? AND subject = ? ORDER BY id")
    .all(repo, subject)
    .map((row) => eventIn(row, schema));
}

export function lastEventId({ repo, subject }: Account): number {
  const query = store().query<{ id: number | null }, [string, string]>(
    "SELECT max(id) AS id FROM events WHERE repo = ? AND subject = ?",
  );
  return query.get(repo, subject)?.id ?? 0;
}

/** Of every subject that begins with `prefix`, oldest first. */
export function eventsAfter<Event>(
  id: number,
  prefix: string,
  schema: v.GenericSchema<unknown, Event>,
): (Account & { event: Stored<Event> })[] {
  return store()
    .query<Row, [number, string]>("SELECT * FROM events WHERE id > ? AND instr(subject, ?) = 1 ORDER BY id")
    .all(id, prefix)
    .map((row) => ({ repo: row.repo, subject: row.subject, event: eventIn(row, schema) }));
}

export function newestEventId(): number {
  return store().query<{ id: number | null }, []>("SELECT max(id) AS id FROM events").get()?.id ?? 0;
}
