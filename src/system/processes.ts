import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { uptime } from "node:os";
import { isInside } from "./paths.ts";
import { stampOf } from "./stamp.ts";
import { pauseAfter } from "./time.ts";

/** Processes to end: whole groups, and any that left its group but still has `marker`, in its environment or as its stamp. */
export interface ProcessSet {
  groups: Iterable<number>;
  /** The start of an environment entry: `NAME=` or `NAME=value`. */
  marker?: string;
}

/** A negative target is a process group. Returns whether there was anything to signal. */
function sendSignal(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}

/** Empty for a process that has gone, or is another user's. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

const MOST_LISTINGS = 4;

/** Linux's process ids. They are listed again at the end, since a daemon may have forked and left meanwhile. */
function* allProcesses(): Generator<number> {
  const seen = new Set<number>();
  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const fresh = readdirSync("/proc")
      .map(Number)
      .filter((pid) => pid > 0 && !seen.has(pid));
    if (fresh.length === 0) return;
    for (const pid of fresh) seen.add(pid);
    yield* fresh;
  }
}

/** It has ended, and only waits for a parent that may never ask. */
function isZombie(pid: number): boolean {
  return /^State:\tZ.*^Threads:\t1$/ms.test(readProc(pid, "status"));
}

const stampedWith = (marker: string): RegExp => new RegExp(`^Max file locks +${stampOf(marker)}`, "m");

/** Whether this very process has it. */
export function hasMarker(marker: string): boolean {
  const isSet = Object.entries(process.env).some((entry) => entry.join("=").startsWith(marker));
  return isSet || stampedWith(marker).test(readProc(process.pid, "limits"));
}

function markedOnLinux(marker: string): number[] {
  const stamped = stampedWith(marker);
  const isMarked = (pid: number): boolean =>
    readProc(pid, "environ").includes(marker) || (stamped.test(readProc(pid, "limits")) && !isZombie(pid));
  return allProcesses().filter(isMarked).toArray();
}

function linesOfPs(...args: string[]): string[] {
  try {
    return Bun.spawnSync(["/bin/ps", ...args])
      .stdout.toString()
      .split("\n");
  } catch {
    // `ps` is setuid, so it cannot start in the sandbox. drover, outside it, ends what the runner cannot find.
    return [];
  }
}

function markedOnMac(marker: string): number[] {
  const lines = linesOfPs("-xEww", "-o", "pid=,command=");
  return lines.filter((line) => line.includes(marker)).map((line) => Number.parseInt(line, 10));
}

export function markedProcesses(marker: string): number[] {
  const found = process.platform === "linux" ? markedOnLinux(marker) : markedOnMac(marker);
  return found.filter((pid) => pid > 1 && pid !== process.pid);
}

/** From the third field on, since the second, a name, can hold anything. Times are in hundredths of a second. */
function statFieldsOf(pid: number): string[] {
  return readProc(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
}

function startOf(pid: number): number {
  return Date.now() - uptime() * 1000 + Number(statFieldsOf(pid)[19]) * 10;
}

/** As by Ctrl-Z. */
export function isSuspended(pid: number): boolean {
  const [state = ""] = process.platform === "linux" ? statFieldsOf(pid) : linesOfPs("-o", "state=", "-p", `${pid}`);
  return state.startsWith("T");
}

/** The processor time that these have used, with their children that have ended. */
export function cpuMsOf(pids: number[]): number {
  const inMs = (time: string): number => time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) * 1000;
  const times =
    process.platform === "linux"
      ? pids.flatMap((pid) => statFieldsOf(pid).slice(11, 15)).map((ticks) => Number(ticks) * 10)
      : linesOfPs("-S", "-o", "time=", "-p", pids.join()).map(inMs);
  return times.reduce((sum, time) => sum + time, 0);
}

/** Of a process that began after `since`. Nothing if it has gone, or is another user's. */
function openFilesOf(pid: number, since: number): string[] {
  try {
    // An entry of /proc is no older than its process, which rules out most of them at little cost.
    if (statSync(`/proc/${pid}`).ctimeMs < since || startOf(pid) < since) return [];
    return readdirSync(`/proc/${pid}/fd`).map((name) => `/proc/${pid}/fd/${name}`);
  } catch {
    return [];
  }
}

function isFolderIn(roots: string[], link: string): boolean {
  try {
    const path = readlinkSync(link);
    return roots.some((root) => isInside(path, root)) && statSync(link).isDirectory();
  } catch {
    return false;
  }
}

/** Whether a process without `marker`, begun since then, has a folder in these open, as `rm -r` has. Only Linux tells. */
export function isBeingWalked(roots: string[], since: number, marker: string): boolean {
  if (process.platform !== "linux") return false;
  const walks = (pid: number): boolean => openFilesOf(pid, since).some((link) => isFolderIn(roots, link));
  const walkers = [...allProcesses().filter((pid) => pid !== process.pid && walks(pid))];
  const marked = walkers.length > 0 ? markedProcesses(marker) : [];
  return walkers.some((pid) => !marked.includes(pid));
}

/** Whether `condition` came true in time. */
export async function eventually(condition: () => boolean, timeoutMs: number): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let pauses = 0; !condition(); pauses++) {
    if (performance.now() > deadline) return false;
    await Bun.sleep(pauseAfter({ firstMs: 2, longestMs: 100 }, pauses));
  }
  return true;
}

export const GRACE_MS = 2000;

/** Sends TERM, then KILL to what is left after the grace period. */
export async function endProcesses(set: ProcessSet, graceMs: number = GRACE_MS): Promise<void> {
  const groups = [...set.groups].filter((group) => group > 1).map((group) => -group);
  const noneLeftAfter = (signal: NodeJS.Signals | 0): boolean =>
    [...groups, ...(set.marker ? markedProcesses(set.marker) : [])].filter((target) => sendSignal(target, signal))
      .length === 0;
  if (noneLeftAfter("SIGTERM") || (await eventually(() => noneLeftAfter(0), graceMs))) return;
  await eventually(() => noneLeftAfter("SIGKILL"), 500);
}

/** The process groups that still have members. An emptied group's id may be given to a stranger. */
export class LiveGroups implements Iterable<number> {
  private ids: number[] = [];

  add(id: number): void {
    this.ids.push(id);
  }

  [Symbol.iterator](): Iterator<number> {
    this.ids = this.ids.filter((id) => sendSignal(-id, 0));
    return this.ids.values();
  }
}

/** Every process of a run inherits this variable, by which it is found when it leaves its process group. */
export function markerVariable(runId: string): string {
  return `DROVER_RUN_${runId}`;
}

/** That of the commands of one check, one service, or the setups. */
export function stepMarker(variable: string, step: string | number): string {
  return `${variable}=${step}.`;
}
