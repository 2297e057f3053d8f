import { DAY_MS, store } from "./store.ts";

/** How long the check took when it passed on this key, or nothing if it has not. */
export function findPass(key: string): number | undefined {
  return store()
    .query<{ duration_ms: number }, [number, string]>(
      "UPDATE passes SET used_at = ? WHERE key = ? RETURNING duration_ms",
    )
    .get(Date.now(), key)?.duration_ms;
}

export function recordPass(key: string, durationMs: number): void {
  store().run("INSERT OR REPLACE INTO passes VALUES (?, ?, ?)", [key, durationMs, Date.now()]);
}

export function cancelPass(key: string): void {
  store().run("DELETE FROM passes WHERE key = ?", [key]);
}

export function prunePasses(days: number, most: number): void {
  store().run(
    "DELETE FROM passes WHERE used_at < ? OR key IN (SELECT key FROM passes ORDER BY used_at DESC LIMIT -1 OFFSET ?)",
    [Date.now() - days * DAY_MS, most],
  );
}
