import { lstatSync } from "node:fs";
import { join } from "node:path";
import { findRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { namesIn, remove } from "../system/files.ts";
import { stateDir } from "../system/paths.ts";

export const SETUP_LOG = "Setup and teardown";
export const LOST_TEARDOWNS = "Lost teardowns";

export const MOST_RUNS = 200;
const MOST_BYTES = 512 << 20;
/** How much of a log's end `lastLines` reads. */
export const TAIL_BYTES = 65_536;
const LIGHT_BYTES = 16 * 1024;

export interface LogSection {
  title: string;
  path: string;
  /** The check that wrote it. */
  index?: number;
}

function logsDir(): string {
  return join(stateDir(), "logs", "runs");
}

export function logDirOf(runId: string): string {
  return join(logsDir(), runId);
}

/** The part of a run's logs that the repository's own code writes. */
export function stepLogsIn(logDir: string): string {
  return join(logDir, "steps");
}

export function lostTeardownsLog(logDir: string): string {
  return join(logDir, "lost-teardowns.log");
}

/** A run's log files, in reading order. */
export function logSections(runId: string, result: { checks: { name: string }[] } | undefined): LogSection[] {
  const dir = stepLogsIn(logDirOf(runId));
  const indexes = namesIn(dir).flatMap((name) => (/^\d+\.log$/.test(name) ? [Number.parseInt(name, 10)] : []));
  const checks = indexes
    .sort((a, b) => a - b)
    .map((index) => ({
      index,
      title: result?.checks[index]?.name ?? `Check ${index + 1}`,
      path: join(dir, `${index}.log`),
    }));
  const services = namesIn(dir).flatMap((file) => {
    const [, name, job] = /^service-([\w-]+)(?:@([\w-]+))?\.log$/.exec(file) ?? [];
    return name ? [{ title: `The service ${name}${job ? ` of ${job}` : ""}`, path: join(dir, file) }] : [];
  });
  return [
    { title: SETUP_LOG, path: join(dir, "setup.log") },
    ...services,
    ...checks,
    { title: "Other output", path: join(logDirOf(runId), "other.log") },
    { title: LOST_TEARDOWNS, path: lostTeardownsLog(logDirOf(runId)) },
    // The repository's code can write to this folder, so a link in it is never followed.
  ].filter(({ path }) => lstatSync(path, { throwIfNoEntry: false })?.isFile());
}

export async function lastLines(path: string, count: number): Promise<string[]> {
  const file = Bun.file(path);
  const text = await file.slice(Math.max(0, file.size - TAIL_BYTES)).text();
  // A progress bar redraws its line after a carriage return; keep what it showed last.
  const lines = text.trimEnd().split(/\r*\n/).slice(-count);
  return lines.map((line) => line.slice(line.lastIndexOf("\r") + 1));
}

function bytesOf(runId: string): number {
  const folders = [logDirOf(runId), stepLogsIn(logDirOf(runId))];
  const files = folders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  return files.reduce((sum, path) => sum + Bun.file(path).size, 0);
}

/** Keeps the logs of the newest runs, and of any still under way. */
export function pruneLogs(store: Store, lastRun?: string): void {
  // Weighing them all would be a tenth of a quick run's time.
  const weighs = lastRun === undefined || bytesOf(lastRun) > LIGHT_BYTES;
  let bytes = 0;
  // Ids begin with the time, so they sort by age.
  for (const [age, runId] of namesIn(logsDir()).sort().reverse().entries()) {
    if (weighs) bytes += bytesOf(runId);
    if (age > 0 && (age >= MOST_RUNS || bytes > MOST_BYTES) && findRun(store, runId)?.result !== null)
      remove(logDirOf(runId));
  }
}
