import { store } from "./store.ts";

/** An answer that was costly to get, such as a judge's, kept under a digest of its question. */
export function recall<T>(key: string): T | undefined {
  const row = store().query<{ value: string }, [string]>("SELECT value FROM memos WHERE key = ?").get(key);
  return row ? JSON.parse(row.value) : undefined;
}

export function remember(key: string, value: unknown): void {
  store().run("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", [key, JSON.stringify(value), Date.now()]);
}
