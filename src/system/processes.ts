import { readdirSync, readFileSync } from "node:fs";
import { pauseAfter } from "./time.ts";

/** Processes to end: whole groups, and any that left its group but still has `marker` in its environment. */
export interface ProcessSet {
  groups: Iterable<number>;
  /** The start of an environment entry: `NAME=` or `NAME=value`. */
  marker: string;
}

/** A negative target is a process group. Returns whether there was anything to signal. */
function sendSignal(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}

function environmentOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/environ`, "latin1");
  } catch {
    return "";
  }
}

export function markedProcesses(marker: string): number[] {
  const lines =
    process.platform === "linux"
      ? readdirSync("/proc")
          .filter((name) => /^\d+$/.test(name))
          .map((pid) => `${pid} ${environmentOf(pid)}`)
      : Bun.spawnSync(["/bin/ps", "-xEww", "-o", "pid=,command="]).stdout.toString().split("\n");
  return lines
    .filter((line) => line.includes(marker))
    .map((line) => Number.parseInt(line, 10))
    .filter((pid) => pid > 1 && pid !== process.pid);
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
    [...groups, ...markedProcesses(set.marker)].filter((target) => sendSignal(target, signal)).length === 0;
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
