import { existsSync } from "node:fs";
import type { RunResult } from "../config/api.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import { findRun, type RunRow, saveResult, unfinishedRuns } from "../store/runs.ts";
import { pendingStatusesOf, setStatus } from "../store/statuses.ts";
import type { Store } from "../store/store.ts";
import { remove } from "../system/files.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import { endProcesses, markerVariable } from "../system/processes.ts";
import { logDirOf } from "./logs.ts";
import { INTERRUPTED, REVIEW_INTERRUPTED, resultOf } from "./result.ts";
import { noteLostTeardowns } from "./teardowns.ts";

/** Held for as long as the run's process lives. */
export function runLockPath(runId: string): string {
  return lockPath(`run-${runId}`);
}

function isAlive(runId: string): boolean {
  // Trying a lock would make its file.
  if (!existsSync(runLockPath(runId))) return false;
  using lock = tryLock(runLockPath(runId));
  return lock === undefined;
}

export function interruptedResult({ sha }: RunRow, pending: { context: string }[]): RunResult {
  const context = pending[0]?.context ?? DEFAULT_CONTEXT;
  return { sha, context, ...INTERRUPTED, finishedAt: new Date().toISOString(), durationMs: 0, checks: [] };
}

/** Records a run whose process died as interrupted. The caller holds the run's lock. */
export function markInterrupted(store: Store, run: RunRow): void {
  store.transaction(() => {
    if (findRun(store, run.id)?.result !== null) return;
    const pending = pendingStatusesOf(store, run.id);
    for (const status of pending)
      setStatus(store, run, {
        ...status,
        ...INTERRUPTED,
        ...(run.kind === "review" && { description: REVIEW_INTERRUPTED }),
      });
    saveResult(store, run.id, interruptedResult(run, pending));
  });
}

/** The run as it is now: one whose process has died is interrupted, even before that has been recorded. */
export function asItStands(store: Store, run: RunRow): RunRow {
  if (run.result !== null || isAlive(run.id)) return run;
  // It may have ended since its row was read.
  const stored = findRun(store, run.id)?.result;
  return { ...run, result: stored ?? JSON.stringify(interruptedResult(run, pendingStatusesOf(store, run.id))) };
}

/** For a run that is recorded as interrupted, once its processes have ended. */
export function recordLostTeardowns(store: Store, runId: string): void {
  const lostTeardowns = noteLostTeardowns(logDirOf(runId), "drover was killed");
  const run = findRun(store, runId);
  if (run && lostTeardowns) saveResult(store, runId, { ...resultOf(run), lostTeardowns });
}

/** Tidies up after runs that died with their watchdog, in a power cut for one. */
export async function recoverDeadRuns(store: Store): Promise<void> {
  for (const run of unfinishedRuns(store)) {
    using lock = tryLock(runLockPath(run.id));
    if (!lock) continue;
    await endProcesses({ groups: [], marker: `${markerVariable(run.id)}=` });
    markInterrupted(store, run);
    recordLostTeardowns(store, run.id);
    remove(runLockPath(run.id));
  }
}
