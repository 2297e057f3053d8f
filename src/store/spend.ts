import type { Store } from "./store.ts";
import type { Subject } from "./subject.ts";
import { storedName } from "./subject.ts";

export interface Spend {
  /** Weighted by price, as input tokens. */
  tokens: number;
  costUsd: number;
}

export function recordSpend(store: Store, subject: Subject, role: string, { tokens, costUsd }: Spend): void {
  store.db.run("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?)", [
    Date.now(),
    subject.repo,
    storedName(subject),
    role,
    tokens,
    costUsd,
  ]);
}

/** Since a time, on one subject or on all. */
export function spentSince(store: Store, since: number, subject?: Subject): Spend {
  const sums = "SELECT total(tokens) AS tokens, total(cost_usd) AS costUsd FROM spend WHERE at >= ?";
  const row = subject
    ? store.db.query(`${sums} AND repo = ? AND subject = ?`).get(since, subject.repo, storedName(subject))
    : store.db.query(sums).get(since);
  return row as Spend;
}

export function spentToday(store: Store): Spend {
  return spentSince(store, new Date().setHours(0, 0, 0, 0));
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
