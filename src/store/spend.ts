import { store } from "./store.ts";

/** What a model was paid for: `subject` is a pull request, a branch or a task of `repo`. */
export interface Account {
  repo: string;
  subject: string;
}

export function pullSubject(number: number): string {
  return `#${number}`;
}

export interface Spend {
  /** Weighted by price, as input tokens. */
  tokens: number;
  costUsd: number;
}

export function recordSpend({ repo, subject }: Account, role: string, { tokens, costUsd }: Spend): void {
  store().run("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?)", [Date.now(), repo, subject, role, tokens, costUsd]);
}

/** Since a time, on one account or on all. */
export function spentSince(since: number, account?: Account): Spend {
  const sums = "SELECT total(tokens) AS tokens, total(cost_usd) AS costUsd FROM spend WHERE at >= ?";
  const row = account
    ? store().query(`${sums} AND repo = ? AND subject = ?`).get(since, account.repo, account.subject)
    : store().query(sums).get(since);
  return row as Spend;
}

export function spentToday(): Spend {
  return spentSince(new Date().setHours(0, 0, 0, 0));
}

/** Looks up each account's total, from one query. */
export function spendByAccount(): (account: Account) => Spend {
  const rows = store()
    .query<Account & Spend, []>(
      "SELECT repo, subject, total(tokens) AS tokens, total(cost_usd) AS costUsd FROM spend GROUP BY 1, 2",
    )
    .all();
  const totals = new Map(rows.map(({ repo, subject, ...spend }) => [`${repo} ${subject}`, spend]));
  return ({ repo, subject }) => totals.get(`${repo} ${subject}`) ?? { tokens: 0, costUsd: 0 };
}
