// The ledger: what has been spent, what is reserved, and what the user has allowed beyond the settings.

import type { Store } from "./store.ts";
import type { Subject } from "./subject.ts";
import { storedName } from "./subject.ts";

export interface Spend {
  /** Weighted by price, as input tokens. */
  tokens: number;
  costUsd: number;
}

/** A part of the ledger. A list that is left out means all. */
export interface SpendScope {
  since: number;
  subjects?: Subject[];
  roles?: readonly string[];
}

interface Condition {
  sql: string;
  values: string[];
}

function among(column: string, values: readonly string[] | undefined): Condition {
  return { sql: values ? `${column} IN (${values.map(() => "?")})` : "true", values: [...(values ?? [])] };
}

/** Subjects that share a limit are in one repository. */
function ofSubjects({ subjects }: SpendScope): Condition {
  const repo = among("repo", subjects && [...new Set(subjects.map(({ repo }) => repo))]);
  const names = among("subject", subjects?.map(storedName));
  return { sql: `${repo.sql} AND ${names.sql}`, values: [...repo.values, ...names.values] };
}

/** Adds a row with nothing spent yet, and returns its id. */
export function openSpend(store: Store, subject: Subject, role: string): number {
  const values = [Date.now(), subject.repo, storedName(subject), role];
  return Number(store.db.run("INSERT INTO spend VALUES (?, ?, ?, ?, 0, 0)", values).lastInsertRowid);
}

export function setSpend(store: Store, row: number, { tokens, costUsd }: Spend): void {
  store.db.run("UPDATE spend SET tokens = ?, cost_usd = ? WHERE rowid = ?", [tokens, costUsd, row]);
}

export function spentIn(store: Store, scope: SpendScope): Spend {
  const [subjects, roles] = [ofSubjects(scope), among("role", scope.roles)];
  const sums = "SELECT total(tokens) AS tokens, total(cost_usd) AS costUsd FROM spend";
  return store.db
    .query(`${sums} WHERE at >= ? AND ${subjects.sql} AND ${roles.sql}`)
    .get(scope.since, ...subjects.values, ...roles.values) as Spend;
}

/** Since a time, on one subject or on all. */
export function spentSince(store: Store, since: number, subject?: Subject): Spend {
  return spentIn(store, { since, subjects: subject && [subject] });
}

/** Looks up each subject's total, from one query. */
export function spendBySubject(store: Store): (subject: Subject) => Spend {
  const rows = store.db
    .query<{ repo: string; subject: string } & Spend, []>(
      "SELECT repo, subject, total(tokens) AS tokens, total(cost_usd) AS costUsd FROM spend GROUP BY 1, 2",
    )
    .all();
  const totals = new Map(rows.map(({ repo, subject, ...spend }) => [`${repo} ${subject}`, spend]));
  return (subject) => totals.get(`${subject.repo} ${storedName(subject)}`) ?? { tokens: 0, costUsd: 0 };
}

/** `usd` is the part that has not been spent yet. */
export function saveReservation(store: Store, id: string, subject: Subject, usd: number): void {
  store.db.run("INSERT OR REPLACE INTO reservations VALUES (?, ?, ?, ?)", [id, subject.repo, storedName(subject), usd]);
}

export function deleteReservation(store: Store, id: string): void {
  store.db.run("DELETE FROM reservations WHERE id = ?", [id]);
}

/** Whenever they were made: what is reserved will be spent from now on. */
export function reservationsIn(store: Store, scope: SpendScope): { id: string; usd: number }[] {
  const { sql, values } = ofSubjects(scope);
  return store.db
    .query<{ id: string; usd: number }, string[]>(`SELECT id, usd FROM reservations WHERE ${sql}`)
    .all(...values);
}

export function recordRaise(store: Store, limit: string, subject: Subject, usd: number): void {
  store.db.run("INSERT INTO raises VALUES (?, ?, ?, ?, ?)", [
    Date.now(),
    subject.repo,
    storedName(subject),
    limit,
    usd,
  ]);
}

export function raisedIn(store: Store, limit: string, scope: SpendScope): number {
  const { sql, values } = ofSubjects(scope);
  const query = store.db.query(`SELECT total(usd) AS usd FROM raises WHERE limit_name = ? AND at >= ? AND ${sql}`);
  return (query.get(limit, scope.since, ...values) as { usd: number }).usd;
}
