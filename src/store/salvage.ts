// Copies what can still be read of a damaged store into a new one.

import { Database, type SQLQueryBindings } from "bun:sqlite";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { remove } from "../system/files.ts";
import { MIGRATIONS } from "./migrations.ts";
import { Store, versionOf } from "./store.ts";

export type Row = Record<string, SQLQueryBindings>;

/** A row as it should be kept, or nothing to leave it out. */
export type Mend = (table: string, row: Row) => Row | undefined;

export interface Salvaged {
  /** The folder that has the damaged files, as they were. */
  original: string;
  rows: number;
  /** The tables of which something was lost. */
  incomplete: string[];
}

const HEADER_BYTES = 100;
const NAME_BYTES = 16;
const PAGE_COUNT_AT = 28;
const LAST_ROWID = 2 ** 40;

export function tablesOf(db: Database): string[] {
  const sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'sqlite_sequence'";
  return db.query(sql).values().flat() as string[];
}

/** An empty store as that version had it. */
export function blankStore(path: string, version: number): Database {
  const db = new Database(path);
  db.transaction(() => {
    for (const step of MIGRATIONS.slice(0, version)) db.run(step);
    db.run(`PRAGMA user_version = ${version}`);
  })();
  return db;
}

function copyWithJournal(from: string, to: string): void {
  for (const end of ["", "-wal"]) if (existsSync(from + end)) copyFileSync(from + end, to + end);
}

/** SQLite reads nothing of a file whose header is spoilt, or promises more pages than there are. */
function mendHeader(path: string): void {
  using blank = blankStore(":memory:", MIGRATIONS.length);
  const [sound, bytes] = [blank.serialize().subarray(0, HEADER_BYTES), readFileSync(path)];
  const isSpoilt = bytes.length < HEADER_BYTES || !sound.subarray(0, NAME_BYTES).equals(bytes.subarray(0, NAME_BYTES));
  const header = isSpoilt ? sound : bytes.subarray(0, HEADER_BYTES);
  writeFileSync(path, header.fill(0, PAGE_COUNT_AT, PAGE_COUNT_AT + 4), { flag: "r+" });
}

/** Hands on each row that can be read, and returns whether that was all of them. */
function readRows(db: Database, table: string, take: (row: Row) => void): boolean {
  let last = 0;
  const scan = (sql: string, ...bounds: number[]): boolean => {
    try {
      using query = db.prepare<Row, number[]>(`SELECT rowid AS _rowid_, * FROM "${table}" WHERE ${sql}`);
      for (const row of query.iterate(...bounds)) {
        last = Math.max(last, Number(row._rowid_));
        take(row);
      }
      return true;
    } catch {
      return false;
    }
  };
  if (scan("true")) return true;
  // Ever longer steps lead past the damage, and from each the rows are read in both directions.
  for (let gap = 1; last + gap < LAST_ROWID; gap = Math.ceil(gap * 1.05)) {
    const [before, from] = [last, last + gap];
    scan("rowid > ? AND rowid < ? ORDER BY rowid DESC", before, from);
    if (scan("rowid >= ? ORDER BY rowid", from)) break;
    if (last > before) gap = 1;
  }
  return false;
}

/** Rows keep their ids, by which runs and events are in order. Returns whether none was lost. */
function copyTable(from: Database, to: Database, table: string, mend: Mend): boolean {
  let isWhole = true;
  const wasRead = readRows(from, table, (row) => {
    const kept = mend(table, row);
    isWhole &&= kept === row;
    if (!kept) return;
    const names = Object.keys(kept).map((name) => `"${name}"`);
    const insert = to.query(`INSERT OR IGNORE INTO "${table}" (${names}) VALUES (${names.map(() => "?")})`);
    if (insert.run(...Object.values(kept)).changes === 0) isWhole = false;
  });
  return wasRead && isWhole;
}

/** Without these, a new task could get the id of one that was lost, and with it that one's history. */
function copyCounters(from: Database, to: Database): void {
  readRows(from, "sqlite_sequence", ({ name = "", seq = 0 }) => {
    to.run("DELETE FROM sqlite_sequence WHERE name = ? AND seq < ?", [name, seq]);
    to.run("INSERT INTO sqlite_sequence SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)", [name, seq]);
  });
}

function copyStore(fromPath: string, toPath: string, mend: Mend): Omit<Salvaged, "original"> {
  using from = new Database(fromPath);
  let version = MIGRATIONS.length;
  try {
    version = Math.min(versionOf(from) || version, version);
  } catch {
    // Nothing of it can be read.
  }
  using to = blankStore(toPath, version);
  const tables = tablesOf(to);
  const incomplete = to.transaction(() => tables.filter((table) => !copyTable(from, to, table, mend)))();
  copyCounters(from, to);
  const counts = tables.map((table) => Number(to.query(`SELECT count(*) FROM "${table}"`).values()[0]?.[0]));
  return { rows: counts.reduce((sum, count) => sum + count, 0), incomplete };
}

/** The damaged store stays in place until `finish` has had the new one. */
export function salvageStore(store: Store, mend: Mend, finish: (fresh: Store, incomplete: string[]) => void): Salvaged {
  store.close();
  const original = mkdtempSync(join(dirname(store.path), "damaged-"));
  copyWithJournal(store.path, new Store(original).path);
  const scratch = join(original, "scratch");
  mkdirSync(scratch);
  using tidy = new DisposableStack();
  tidy.defer(() => remove(scratch));

  const [damaged, fresh] = [join(scratch, "damaged.db"), new Store(scratch)];
  copyWithJournal(store.path, damaged);
  mendHeader(damaged);
  const copied = copyStore(damaged, fresh.path, mend);
  finish(fresh, copied.incomplete);
  fresh.db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  fresh.close();
  for (const end of ["-wal", "-shm"]) remove(store.path + end);
  renameSync(fresh.path, store.path);
  return { original, ...copied };
}
