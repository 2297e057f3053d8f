import { SQLiteError } from "bun:sqlite";
import { join } from "node:path";
import { stateDir } from "./paths.ts";
import { openDatabase } from "./sqlite.ts";

export function lockPath(name: string): string {
  return join(stateDir(), "locks", name);
}

/** Takes a lock unless it is held. It is SQLite's file lock, which the kernel frees when the process dies. */
export function tryLock(path: string): Disposable | undefined {
  const file = openDatabase(path);
  try {
    file.run("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE");
    return { [Symbol.dispose]: () => file.close() };
  } catch (error) {
    file.close();
    // The second comes when its holder deletes the file just then.
    if (error instanceof SQLiteError && ["SQLITE_BUSY", "SQLITE_IOERR_FSTAT"].includes(error.code ?? ""))
      return undefined;
    throw error;
  }
}

export async function waitForLock(path: string, signal?: AbortSignal): Promise<Disposable> {
  for (;;) {
    const lock = tryLock(path);
    if (lock) return lock;
    await Bun.sleep(20);
    signal?.throwIfAborted();
  }
}
