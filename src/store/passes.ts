import { store } from "./store.ts";

/** How long the check took when it passed on this key, or nothing if it has not. */
export function findPass(key: string): number | undefined {
  return store()
    .query<{ duration_ms: number }, [number, string]>(
      "UPDATE passes SET used_at = ? WHERE key = ? AND duration_ms IS NOT NULL RETURNING duration_ms",
    )
    .get(Date.now(), key)?.duration_ms;
}

/** It does not count if the key has failed since its run began. */
export function recordPass(key: string, durationMs: number, runStartedAt: number): void {
  store().run(
    `INSERT INTO passes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET duration_ms = ?2, used_at = ?3
     WHERE duration_ms IS NOT NULL OR used_at < ?4`,
    [key, durationMs, Date.now(), runStartedAt],
  );
}

/** Leaves a row with no duration, which says when the key failed. */
export function cancelPass(key: string): void {
  store().run("INSERT OR REPLACE INTO passes VALUES (?, NULL, ?)", [key, Date.now()]);
}
