import { reportOf } from "../../dispatch/review/stored.ts";
import { pullEventSchema } from "../../pull/event-schema.ts";
import { endApproval } from "../../pull/merge/withdraw.ts";
import { summarySchema } from "../../pull/summary-schema.ts";
import { findingSchema } from "../../review/report-schema.ts";
import { recoverDeadRuns } from "../../run/recover.ts";
import { resultOf } from "../../run/result.ts";
import { isRunning } from "../../service/presence.ts";
import { pullEventsAfter } from "../../store/events.ts";
import { MIGRATIONS } from "../../store/migrations.ts";
import { parseStored } from "../../store/parse.ts";
import type { RunRow } from "../../store/runs.ts";
import { blankStore, type Row, type Salvaged, salvageStore, tablesOf } from "../../store/salvage.ts";
import type { Store } from "../../store/store.ts";
import { DroverError, isStoreDamage } from "../../system/errors.ts";
import { someOf } from "../../system/text.ts";
import { taskEventSchema, taskSchema } from "../../task/task-schema.ts";
import { broken, type Diagnosis, working } from "./finding.ts";

const REMEDY =
  "Run: drover doctor --repair-store\nIt copies all that can be read to a new store, and keeps the damaged one.";

function readRun(run: RunRow): unknown {
  return run.kind === "review" ? reportOf(run) : run.kind === "agent" ? JSON.parse(String(run.result)) : resultOf(run);
}

/** For each table that holds JSON, a reading of a row that throws where a command's would. */
const READERS: Record<string, (row: Row) => unknown> = {
  runs: (row) => readRun(row as unknown as RunRow),
  events: ({ subject, event }) =>
    parseStored<unknown>(String(subject).startsWith("#") ? pullEventSchema : taskEventSchema, String(event), "it"),
  pulls: ({ view }) => parseStored(summarySchema, String(view), "it"),
  tasks: ({ task }) => parseStored(taskSchema, String(task), "it"),
  dismissals: ({ finding }) => parseStored(findingSchema, String(finding), "it"),
  memos: ({ value }) => JSON.parse(String(value)),
  outbox: ({ payload }) => JSON.parse(String(payload)),
};

function isReadable(table: string, row: Row): boolean {
  try {
    READERS[table]?.(row);
    return true;
  } catch {
    return false;
  }
}

function faultsIn({ db }: Store): string[] {
  const verdict = String(db.query("PRAGMA integrity_check(1)").values()[0]?.[0]);
  if (verdict !== "ok") return [`it has corrupt pages (${verdict.split("\n").at(-1)})`];
  using blank = blankStore(":memory:", MIGRATIONS.length);
  const present = tablesOf(db);
  return tablesOf(blank).flatMap((table) => {
    if (!present.includes(table)) return [`the table ${table} is missing`];
    let unreadable = 0;
    if (table in READERS)
      for (const row of db.query<Row, []>(`SELECT * FROM ${table}`).iterate())
        if (!isReadable(table, row)) unreadable++;
    return unreadable > 0 ? [`${unreadable} of its ${table} cannot be read`] : [];
  });
}

/** Throws if it cannot be opened for another reason. */
function damageOf(store: Store): string | undefined {
  try {
    return (store.exists && someOf(faultsIn(store))) || undefined;
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    if (isStoreDamage(cause)) return cause.message;
    throw error;
  }
}

export function examineStore(store: Store): Diagnosis {
  const damage = damageOf(store);
  if (damage) return broken(`${store.path} is damaged: ${damage}.`, REMEDY);
  return working(store.exists ? store.path : "Nothing is stored yet");
}

/** A run stays, as one that was interrupted, or an earlier result of its commit would count again. */
function mend(table: string, row: Row): Row | undefined {
  if (isReadable(table, row)) return row;
  return table === "runs" ? { ...row, result: null } : undefined;
}

function withdrawApprovals(store: Store): string[] {
  const approvals = pullEventsAfter(store, 0, pullEventSchema).filter(({ event }) => event.type === "approved");
  return approvals.flatMap(({ subject: { repo, number } }) =>
    endApproval(store, repo, number) ? [`${repo}#${number}`] : [],
  );
}

export interface StoreRepair extends Salvaged {
  /** The pull requests whose approvals were ended, since their withdrawal may be among what was lost. */
  withdrawn: string[];
}

/** Nothing for a store that is sound. */
export async function repairStore(store: Store): Promise<StoreRepair | undefined> {
  if (!damageOf(store)) return undefined;
  if (isRunning()) throw new DroverError('The service is using the store. Run "drover service stop" first.');
  let withdrawn: string[] = [];
  const salvaged = salvageStore(store, mend, (fresh, incomplete) => {
    if (incomplete.includes("events")) withdrawn = withdrawApprovals(fresh);
  });
  await recoverDeadRuns(store);
  return { ...salvaged, withdrawn };
}
