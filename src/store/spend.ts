import { DAY_MS, store } from "./store.ts";

/** What a model was paid for: `subject` is a pull request, a branch or a task of `repo`. */
export interface Account {
  repo: string;
  subject: string;
}

export interface Spend {
  /** Weighted by price, as input tokens. */
  tokens: number;
  costUsd: number;
}

export function recordSpend({ repo, subject }: Account, role: string, { tokens, costUsd }: Spend): void {
  store().run("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?)", [Date.now(), repo, subject, role, tokens, costUsd]);
}

export function pruneSpend(days: number): void {
  store().run("DELETE FROM spend WHERE at < ?", [Date.now() - days * DAY_MS]);
}
