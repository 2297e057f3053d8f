import { store } from "./store.ts";

/** A single remembered value, such as when the caches were last pruned. */
export function readFact<T>(name: string): T | undefined {
  const row = store().query<{ value: string }, [string]>("SELECT value FROM facts WHERE name = ?").get(name);
  return row ? JSON.parse(row.value) : undefined;
}

export function writeFact(name: string, value: unknown): void {
  store().run("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, JSON.stringify(value)]);
}
