import { DAY_MS } from "../system/time.ts";
import type { Store } from "./store.ts";

export const RESULT_DAYS = 180;
export const UNUSED_DAYS = 30;

const KEPT: [table: string, age: string, days: number, mostRows: number][] = [
  ["runs", "started_at", RESULT_DAYS, 20_000],
  ["statuses", "updated_at", RESULT_DAYS, 20_000],
  ["memos", "used_at", RESULT_DAYS, 20_000],
  ["pulls", "updated_at", RESULT_DAYS, 20_000],
  ["flakes", "at", RESULT_DAYS, 20_000],
  ["passes", "used_at", UNUSED_DAYS, 100_000],
  ["spend", "at", 400, 1_000_000],
  ["raises", "at", 400, 1_000_000],
];

/** A run made under a wrong clock looks old. The runs that it superseded must not count again once it is gone. */
function withEarlierRuns(rows: string): string {
  return `SELECT earlier.rowid FROM runs AS earlier JOIN runs AS later USING (sha, kind)
          WHERE earlier.rowid <= later.rowid AND later.rowid IN (${rows})`;
}

/** Drops old rows, and the history of each pull request that goes. Tasks and dismissals stay. */
export function pruneStore(store: Store): void {
  const before = (days: number): number => Date.now() - days * DAY_MS;
  const forgotten = "SELECT repo, '#' || number FROM pulls WHERE updated_at < ?";
  store.db.run(`DELETE FROM events WHERE (repo, subject) IN (${forgotten})`, [before(RESULT_DAYS)]);
  for (const [table, age, days, mostRows] of KEPT) {
    const surplus = `SELECT rowid FROM ${table} ORDER BY ${age} DESC LIMIT -1 OFFSET ?`;
    const old = `SELECT rowid FROM ${table} WHERE ${age} < ? OR rowid IN (${surplus})`;
    store.db.run(`DELETE FROM ${table} WHERE rowid IN (${table === "runs" ? withEarlierRuns(old) : old})`, [
      before(days),
      mostRows,
    ]);
  }
}
