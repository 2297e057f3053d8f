import { store } from "./store.ts";

/** How long the check took when it passed on this key, or nothing if it has not. */
export function findPass(key: string): number | undefined {
  return store()
    .query<{ duration_ms: number }, [number, string]>(
      "UPDATE passes SET used_at = ? WHERE key = ? AND duration_ms IS NOT NULL RETURNING duration_ms",
    )
    .get(Date.now(), key)?.duration_ms;
}

/** Later failures get higher rows, whatever the clock says. */
export function newestPassRow(): number {
  return store().query<{ row: number | null }, []>("SELECT max(rowid) AS row FROM passes").get()?.row ?? 0;
}

/** It does not count if the key has failed since its run began, when `newestPassRow` was `since`. */
export function recordPass(key: string, durationMs: number, since: number): void {
  store().run(
    `INSERT INTO passes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET duration_ms = ?2, used_at = ?3
     WHERE duration_ms IS NOT NULL OR rowid <= ?4`,
    [key, durationMs, Date.now(), since],
  );
}

/** Leaves a new row with no duration. */
export function cancelPass(key: string): void {
  store().run("INSERT OR REPLACE INTO passes VALUES (?, NULL, ?)", [key, Date.now()]);
}
