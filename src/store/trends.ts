import type { Store } from "./store.ts";

function dayOf(column: string): string {
  return `date(${column} / 1000, 'unixepoch', 'localtime')`;
}

export function checkTimeByDay(store: Store, since: number): { day: string; checkMs: number; savedMs: number }[] {
  return store.db
    .query<{ day: string; checkMs: number; savedMs: number }, [number]>(
      `SELECT ${dayOf("started_at")} AS day, total(value ->> 'durationMs') AS checkMs, total(value ->> 'savedMs') AS savedMs
       FROM runs, json_each(result, '$.checks') WHERE started_at >= ? AND kind IN ('check', 'trial') GROUP BY day`,
    )
    .all(since);
}

export function spendByDay(store: Store, since: number): { day: string; costUsd: number }[] {
  return store.db
    .query<{ day: string; costUsd: number }, [number]>(
      `SELECT ${dayOf("at")} AS day, total(cost_usd) AS costUsd FROM spend WHERE at >= ? GROUP BY day`,
    )
    .all(since);
}

export function flakiestChecks(
  store: Store,
  since: number,
  most: number,
): { repo: string; check: string; count: number }[] {
  return store.db
    .query<{ repo: string; check: string; count: number }, [number, number]>(
      `SELECT repo, check_name AS "check", count(*) AS count FROM flakes WHERE at >= ? GROUP BY 1, 2 ORDER BY 3 DESC LIMIT ?`,
    )
    .all(since, most);
}

/** Changes whenever this process or another writes to the store. */
export function storeVersion(store: Store): string {
  return store.db.query("SELECT data_version, total_changes() FROM pragma_data_version").values().join();
}
