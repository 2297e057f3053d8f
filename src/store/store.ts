import { Database, SQLiteError } from "bun:sqlite";
import { join } from "node:path";
import { DroverError, messageOf } from "../system/errors.ts";
import { stateDir } from "../system/paths.ts";
import { MIGRATIONS } from "./migrations.ts";

export const DAY_MS = 86_400_000;

let opened: Database | undefined;

export function storePath(): string {
  return join(stateDir(), "drover.db");
}

function versionOf(db: Database): number {
  return db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
}

function migrate(db: Database): void {
  db.run("PRAGMA journal_mode = WAL");
  const upgrade = db.transaction(() => {
    for (const step of MIGRATIONS.slice(versionOf(db))) db.run(step);
    db.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
  upgrade.immediate();
}

function open(path: string): Database {
  const db = new Database(path, { strict: true });
  db.run("PRAGMA busy_timeout = 30000; PRAGMA synchronous = NORMAL");
  for (let version = versionOf(db); version !== MIGRATIONS.length; version = versionOf(db)) {
    if (version > MIGRATIONS.length) throw new Error("a newer drover wrote it, so upgrade this one");
    try {
      migrate(db);
    } catch (error) {
      // Switching to WAL ignores the busy timeout when several first runs start together.
      if (!(error instanceof SQLiteError && error.code === "SQLITE_BUSY")) throw error;
      Bun.sleepSync(10);
    }
  }
  return db;
}

/** drover's one database, opened on first use. */
export function store(): Database {
  if (opened) return opened;
  // Not `node:fs` at the top: the hook only reads, and that import would take a sixth of its time.
  if (Bun.file(storePath()).size === 0) require("node:fs").mkdirSync(stateDir(), { recursive: true, mode: 0o700 });
  try {
    opened = open(storePath());
  } catch (error) {
    throw new DroverError(`Could not open ${storePath()}: ${messageOf(error)}`);
  }
  return opened;
}
