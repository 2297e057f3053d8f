import { constants, type Database, SQLiteError } from "bun:sqlite";
import { join } from "node:path";
import { DroverError, messageOf } from "../system/errors.ts";
import { stateDir } from "../system/paths.ts";
import { openDatabase } from "../system/sqlite.ts";
import type { Memos } from "./memos.ts";
import { memosIn } from "./memos.ts";
import { MIGRATIONS } from "./migrations.ts";

const DELETING_MS = 3000;

export function versionOf(db: Database): number {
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
  using onFailure = new DisposableStack();
  const db = onFailure.use(openDatabase(path));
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
  onFailure.move();
  return db;
}

/** Whether its file has been deleted or replaced. SQLite would go on writing to one that nobody else can see. */
function hasMoved(db: Database): boolean {
  const answer = new Int32Array(2);
  db.fileControl(constants.SQLITE_FCNTL_HAS_MOVED, answer);
  return answer[0] !== 0;
}

/** drover's one database. It is opened on first use and again after a deletion, and handed to whatever reads or writes it. */
export class Store {
  readonly memos: Memos = memosIn(() => this.db);
  private opened: Database | undefined;
  private deletions = 0;

  constructor(private readonly folder: string = stateDir()) {}

  /** Opening it would create it, which a dry run must not. */
  get exists(): boolean {
    return Bun.file(this.path).size > 0;
  }

  get db(): Database {
    this.noticeDeletion();
    if (this.opened) return this.opened;
    if (this.deletions > 0) this.letDeletionFinish();
    try {
      this.opened = open(this.path);
    } catch (error) {
      throw Object.assign(new DroverError(`Could not open ${this.path}: ${messageOf(error)}`), { cause: error });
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

  /** The next use opens it again. */
  close(): void {
    this.opened?.close();
    this.opened = undefined;
  }

  /** The result tells whether the file has been deleted since this call. Neither creates it. */
  watchForDeletion(): () => boolean {
    const before = this.noticeDeletion();
    return () => this.noticeDeletion() > before;
  }

  /** An `rm -r` that has yet to reach the old file's journal would take the new one's, which has the same name. */
  private letDeletionFinish(): void {
    const deadline = performance.now() + DELETING_MS;
    const hasJournal = (): boolean => ["-wal", "-shm"].some((end) => Bun.file(this.path + end).size > 0);
    while (!this.exists && hasJournal() && performance.now() < deadline) Bun.sleepSync(10);
  }

  /** Returns how many there have been. */
  private noticeDeletion(): number {
    if (this.opened && !this.opened.inTransaction && hasMoved(this.opened)) {
      this.close();
      this.deletions++;
    }
    return this.deletions;
  }
}
