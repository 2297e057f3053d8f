import type { Store } from "./store.ts";

/** The passes that one run may reuse, by key. */
export interface Passes {
  /** How long the check took when it passed on this key, or nothing if it has not. */
  get(key: string): Promise<number | undefined>;
  /** `null` is a failure, which cancels a pass. A pass does not count if the key has failed since the run began. */
  set(key: string, durationMs: number | null): Promise<void>;
}

/** For a run that is to reuse nothing, and of which nothing is to be reused. */
export const NO_PASSES: Passes = { get: async () => undefined, set: async () => {} };

/** Call it as the run begins. */
export function passesIn({ db }: Store): Passes {
  // A failure leaves a new row with no duration, so later ones have higher rows, whatever the clock says.
  const since = db.query<{ row: number | null }, []>("SELECT max(rowid) AS row FROM passes").get()?.row ?? 0;
  return {
    async get(key) {
      return db
        .query<{ duration_ms: number }, [number, string]>(
          "UPDATE passes SET used_at = ? WHERE key = ? AND duration_ms IS NOT NULL RETURNING duration_ms",
        )
        .get(Date.now(), key)?.duration_ms;
    },
    async set(key, durationMs) {
      if (durationMs === null)
        return void db.run("INSERT OR REPLACE INTO passes VALUES (?, NULL, ?)", [key, Date.now()]);
      db.run(
        `INSERT INTO passes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET duration_ms = ?2, used_at = ?3
         WHERE duration_ms IS NOT NULL OR rowid <= ?4`,
        [key, durationMs, Date.now(), since],
      );
    },
  };
}
