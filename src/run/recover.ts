import { findRun, type RunRow, saveResult, unfinishedRuns } from "../store/runs.ts";
import { pendingStatusesOf, setStatus } from "../store/statuses.ts";
import { store } from "../store/store.ts";
import { remove } from "../system/files.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import { endProcesses } from "../system/processes.ts";
import type { RunResult } from "../config/api.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import { markerVariable } from "../check/runner/protocol.ts";
import { INTERRUPTED } from "../check/verdict.ts";

/** Held for as long as the run's process lives. */
export function runLockPath(runId: string): string {
  return lockPath(`run-${runId}`);
}

/** Records a run whose process died as interrupted. The caller holds the run's lock. */
export function markInterrupted(run: RunRow): void {
  const mark = store().transaction(() => {
    if (findRun(run.id)?.result !== null) return;
    const pending = pendingStatusesOf(run.id);
    for (const status of pending)
      setStatus(run, {
        ...status,
        ...INTERRUPTED,
        ...(run.kind === "review" && { description: "The review was interrupted" }),
      });
    const context = pending[0]?.context ?? DEFAULT_CONTEXT;
    const finishedAt = new Date().toISOString();
    saveResult(run.id, {
      sha: run.sha,
      context,
      ...INTERRUPTED,
      finishedAt,
      durationMs: 0,
      checks: [],
    } satisfies RunResult);
  });
  mark.immediate();
}

/** Tidies up after runs that died with their guard, in a power cut for one. */
export async function recoverDeadRuns(): Promise<void> {
  for (const run of unfinishedRuns()) {
    using lock = tryLock(runLockPath(run.id));
    if (!lock) continue;
    await endProcesses({ groups: [], marker: `${markerVariable(run.id)}=` });
    markInterrupted(run);
    remove(runLockPath(run.id));
  }
}
