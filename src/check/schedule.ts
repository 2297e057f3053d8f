import type { CheckResult } from "../config/api.ts";
import type { Wait } from "../run/queue/order.ts";
import type { PlannedCheck } from "./config/plan.ts";

export interface ScheduleOptions {
  jobs: number;
  keepGoing: boolean;
  signal: AbortSignal;
  emit: Emit;
  /** Checks that have to end before this one starts, though it needs nothing of them. */
  turnsBefore(check: PlannedCheck): number[];
  /** Whether two checks that do not wait for each other may run at the same time. */
  allowsBoth(one: PlannedCheck, other: PlannedCheck): boolean;
}

export interface Turn {
  /** Fires when the check is no longer wanted. */
  signal: AbortSignal;
  /** Whether all that it waited for or may use passed or was reused, as its key assumes. */
  onKey: boolean;
  /** Cancels every other check, even with `keepGoing`. */
  stopAll(): void;
}

export type RunCheck = (check: PlannedCheck, turn: Turn) => Promise<CheckResult>;

export function isGreen(result: CheckResult | undefined): boolean {
  return result?.outcome === "passed" || result?.outcome === "reused";
}

export function cancelled({ name }: PlannedCheck, reason?: string): CheckResult {
  return { name, outcome: "cancelled", durationMs: 0, reason };
}

/** Starts each check once all that it waits for have ended, up to `jobs` at a time, in the order given. */
export async function schedule(
  checks: PlannedCheck[],
  runCheck: RunCheck,
  options: ScheduleOptions,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  const waiting = new Set(checks);
  const running = new Map<PlannedCheck, Promise<void>>();
  const stopper = new AbortController();
  const signal = AbortSignal.any([options.signal, stopper.signal]);
  const stopAll = (): void => stopper.abort();

  async function take(check: PlannedCheck): Promise<void> {
    const lost = check.requires.map((at) => results[at]).find((need) => !isGreen(need) && need?.outcome !== "skipped");
    const onKey = [...check.waitsFor, ...check.mayUse].every((at) => isGreen(results[at]));
    const result =
      signal.aborted || lost
        ? cancelled(check, lost && `it needs ${lost.name}`)
        : await runCheck(check, { signal, onKey, stopAll });
    results[check.index] = result;
    options.emit({ type: "finished", index: check.index, result });
    if (result.outcome === "failed" && !options.keepGoing) stopAll();
  }

  try {
    while (waiting.size + running.size > 0) {
      for (const check of waiting) {
        if (running.size >= options.jobs || !check.waitsFor.every((at) => results[at])) continue;
        if (![...check.after, ...options.turnsBefore(check)].every((at) => results[at])) continue;
        if (!running.keys().every((other) => options.allowsBoth(check, other))) continue;
        waiting.delete(check);
        const turn = take(check).finally(() => running.delete(check));
        running.set(check, turn);
      }
      await Promise.race(running.values());
    }
  } finally {
    stopAll();
    await Promise.allSettled(running.values());
  }
  return results;
}

/** What a run tells whoever is watching. The terminal, a pipe and the service's log each render these. */
export type CheckEvent =
  /** `writtenNames` are those of the config's checks that each is, or is a part of. */
  | { type: "planned"; sha: string; context: string; names: string[]; writtenNames: string[]; dirty?: true }
  /** The events that follow are those of another process, which was checking this commit already. */
  | { type: "joined"; startedAt: number }
  | { type: "phase"; phase: "checkout" | "setup" | "checks" | "teardown" }
  | { type: "waiting"; index: number; wait: Wait | "worker" }
  | { type: "started"; index: number; worker?: string }
  /** Of the pool, such as that it can't be reached. */
  | { type: "notice"; text: string }
  | { type: "finished"; index: number; result: CheckResult };

export type Emit = (event: CheckEvent) => void;
