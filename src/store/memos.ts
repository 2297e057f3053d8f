import type { Database } from "bun:sqlite";
import { storedJson } from "./json.ts";

/** Values by key. Most are answers that were costly to get, such as a judge's, under a digest of their question. */
export interface Memos {
  get<Value>(key: string): Value | undefined;
  /** It is dropped when it has grown old. */
  set(key: string, value: unknown): void;
  /** It stays until it is set again. */
  keep(key: string, value: unknown): void;
  /** Nothing else writes between the reading and the writing. */
  update<Value>(key: string, change: (before: Value | undefined) => Value): Value;
}

const KEPT_FOR_GOOD = Number.MAX_SAFE_INTEGER;

export function memosIn(open: () => Database): Memos {
  function get<Value>(key: string): Value | undefined {
    const row = open().query<{ value: string }, [string]>("SELECT value FROM memos WHERE key = ?").get(key);
    return row ? storedJson(row.value, "a remembered answer") : undefined;
  }

  function put<Value>(key: string, value: Value, usedAt: number): Value {
    open().run("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", [key, JSON.stringify(value), usedAt]);
    return value;
  }

  return {
    get,
    set: (key, value) => void put(key, value, Date.now()),
    keep: (key, value) => void put(key, value, KEPT_FOR_GOOD),
    update: (key, change) =>
      open()
        .transaction(() => put(key, change(get(key)), Date.now()))
        .immediate(),
  };
}
