import { DAY_MS } from "../system/time.ts";
import { storedJson } from "./json.ts";
import type { Store } from "./store.ts";

export interface Letter<Payload = unknown> {
  key: string;
  payload: Payload;
  /** When it was first sent. As it is still here, nobody knows whether that arrived. */
  triedAt: number | null;
  refusals: number;
}

/** A key that has been queued before is ignored, also after its letter has gone. */
export function enqueue(store: Store, service: string, key: string, payload: unknown): void {
  store.db.run("INSERT OR IGNORE INTO outbox (key, service, payload, queued_at) VALUES (?, ?, ?, ?)", [
    key,
    service,
    JSON.stringify(payload),
    Date.now(),
  ]);
}

/** The oldest that is due. */
export function nextLetter(store: Store, service: string): Letter | undefined {
  const row = store.db
    .query<Letter<string>, [string, number]>(
      `SELECT key, payload, tried_at AS triedAt, refusals FROM outbox
       WHERE service = ? AND payload IS NOT NULL AND due_at <= ? ORDER BY rowid LIMIT 1`,
    )
    .get(service, Date.now());
  return row ? { ...row, payload: storedJson(row.payload, `a message for ${service}`) } : undefined;
}

export function markTried(store: Store, key: string): void {
  store.db.run("UPDATE outbox SET tried_at = coalesce(tried_at, ?) WHERE key = ?", [Date.now(), key]);
}

export function markRefused(store: Store, key: string, dueAt: number): void {
  store.db.run("UPDATE outbox SET refusals = refusals + 1, due_at = ? WHERE key = ?", [dueAt, key]);
}

/** Only its key stays. */
export function markDone(store: Store, key: string): void {
  store.db.run("UPDATE outbox SET payload = NULL WHERE key = ?", [key]);
}

/** Returns how many of those that it dropped had not been sent. */
export function pruneOutbox(store: Store, service: string, days: number, most: number): number {
  return store.db
    .query<{ unsent: number }, [string, number, number]>(
      `DELETE FROM outbox WHERE service = ?1 AND (queued_at < ?2 OR rowid IN (
         SELECT rowid FROM outbox WHERE service = ?1 ORDER BY payload IS NULL, rowid DESC LIMIT -1 OFFSET ?3))
       RETURNING payload IS NOT NULL AS unsent`,
    )
    .all(service, Date.now() - days * DAY_MS, most)
    .filter(({ unsent }) => unsent).length;
}
