import { Database, SQLiteError } from "bun:sqlite";
import { join } from "node:path";
import { DroverError, messageOf } from "../system/errors.ts";
import { stateDir } from "../system/paths.ts";
import type { Memos } from "./memos.ts";
import { memosIn } from "./memos.ts";
import { MIGRATIONS } from "./migrations.ts";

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

/** drover's one database. It is opened on first use, and handed to whatever reads or writes it. */
export class Store {
  readonly memos: Memos = memosIn(() => this.db);
  private opened: Database | undefined;

  constructor(private readonly folder: string = stateDir()) {}

  /** Opening it would create it, which a dry run must not. */
  get exists(): boolean {
    return Bun.file(this.path).size > 0;
  }

  get db(): Database {
    if (this.opened) return this.opened;
    // Not `node:fs` at the top: the hook only reads, and that import would take a sixth of its time.
    if (!this.exists) require("node:fs").mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    try {
      this.opened = open(this.path);
    } catch (error) {
      throw new DroverError(`Could not open ${this.path}: ${messageOf(error)}`);
    }
    return this.opened;
  }

  get path(): string {
    return join(this.folder, "drover.db");
  }

  /** No other process writes between its first read and its end. If `work` throws, nothing is stored. */
  transaction<Result>(work: () => Result): Result {
    return this.db.transaction(work).immediate();
  }
}
