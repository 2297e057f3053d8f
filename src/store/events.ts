import * as v from "valibot";
import { parseStored } from "./parse.ts";
import type { Store } from "./store.ts";
import type { PullSubject, Subject, TaskSubject } from "./subject.ts";
import { pullSubject, storedName, taskSubject } from "./subject.ts";

export type Stored<Event> = Event & { id: number; at: number };

type Row = { repo: string; subject: string; id: number; at: number; event: string };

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
export function appendEvent(store: Store, subject: Subject, event: { type: string }): number {
  const values = [subject.repo, storedName(subject), Date.now(), JSON.stringify(event)];
  return Number(
    store.db.run("INSERT INTO events (repo, subject, at, event) VALUES (?, ?, ?, ?)", values).lastInsertRowid,
  );
}

export function readEvents<Event>(
  store: Store,
  subject: Subject,
  schema: v.GenericSchema<unknown, Event>,
): Stored<Event>[] {
  return store.db
    .query<Row, [string, string]>("SELECT * FROM events WHERE repo = ? AND subject = ? ORDER BY id")
    .all(subject.repo, storedName(subject))
    .map((row) => eventIn(row, schema));
}

export function lastEventId(store: Store, subject: Subject): number {
  const query = store.db.query<{ id: number | null }, [string, string]>(
    "SELECT max(id) AS id FROM events WHERE repo = ? AND subject = ?",
  );
  return query.get(subject.repo, storedName(subject))?.id ?? 0;
}

/** Of every pull request, oldest first. */
export function pullEventsAfter<Event>(
  store: Store,
  id: number,
  schema: v.GenericSchema<unknown, Event>,
): { subject: PullSubject; event: Stored<Event> }[] {
  return store.db
    .query<Row, [number]>("SELECT * FROM events WHERE id > ? AND instr(subject, '#') = 1 ORDER BY id")
    .all(id)
    .map((row) => ({ subject: pullSubject(row.repo, Number(row.subject.slice(1))), event: eventIn(row, schema) }));
}

export function newestEventId(store: Store): number {
  return store.db.query<{ id: number | null }, []>("SELECT max(id) AS id FROM events").get()?.id ?? 0;
}

/** A task and its pull request, given either. Alone if there is no other. */
export function withCounterpart(store: Store, subject: PullSubject | TaskSubject): Subject[] {
  const { repo } = subject;
  const pairs = store.db
    .query<{ id: number; number: number }, [string]>(
      `SELECT CAST(substr(subject, 6) AS INTEGER) AS id, event ->> 'number' AS number FROM events
       WHERE repo = ? AND subject BETWEEN 'task:' AND 'task;' AND event ->> 'type' = 'opened'`,
    )
    .all(repo);
  const pair = pairs.findLast((one) =>
    subject.kind === "task" ? one.id === subject.id : one.number === subject.number,
  );
  return pair ? [taskSubject({ repo, id: pair.id }), pullSubject(repo, pair.number)] : [subject];
}
