// The queue on disk. Each run writes only its own entry, beside a lock that shows it to be alive.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesIn, readCached, remove, writeText } from "../../system/files.ts";
import { lockPath, tryLock } from "../../system/lock.ts";
import { endProcesses, markerVariable, stepMarker } from "../../system/processes.ts";
import { runLockPath } from "../recover.ts";
import type { Entry } from "./order.ts";

const folder = (): string => lockPath("queue");

export function queueFile(run: string, part: "json" | "lock" | "raised"): string {
  return join(folder(), `${run}.${part}`);
}

/** Held while a run decides to start a check. */
export function lockQueue(): Disposable | undefined {
  return tryLock(lockPath("queue.lock"));
}

export function readEntries(): Entry[] {
  const names = namesIn(folder());
  return names.flatMap((name) => {
    const entry = name.endsWith(".json") && readCached<Entry>(join(folder(), name));
    return entry ? { ...entry, background: entry.background && !names.includes(`${entry.run}.raised`) } : [];
  });
}

export function writeEntry(entry: Entry): void {
  writeText(queueFile(entry.run, "json"), JSON.stringify(entry));
}

export function removeEntry(run: string): void {
  for (const part of ["json", "raised", "lock"] as const) remove(queueFile(run, part));
}

/** A killed run's checks outlive it for a moment, and must not overlap with those that take their place. */
export async function dropDeadEntries(): Promise<void> {
  for (const { run, claims } of readEntries()) {
    using unheld = tryLock(queueFile(run, "lock"));
    if (!unheld) continue;
    const markers = claims.filter(({ running }) => running).map(({ index }) => stepMarker(markerVariable(run), index));
    await Promise.all(markers.map((marker) => endProcesses({ groups: [], marker })));
    removeEntry(run);
  }
}

/** From now on this background run goes as one that a person waits for. Any process may call it. */
export function raiseRun(run: string): void {
  if (existsSync(runLockPath(run))) writeText(queueFile(run, "raised"), "");
}
