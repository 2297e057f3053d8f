import { after } from "../system/interrupt.ts";
import { formatDuration, someOf } from "../system/text.ts";
import type { CheckResult } from "./api.ts";
import type { PlannedCheck } from "./config/plan.ts";
import type { Emit } from "./events.ts";
import type { Reuse } from "./reuse/reuse.ts";
import { type Runner, StepError } from "./runner/client.ts";
import { cancelled, type Perform, type Turn } from "./schedule.ts";

export interface Stage {
  runner: Runner;
  reuse: Reuse;
  /** The tracked files that differ from the commit. */
  changes(): Promise<string[]>;
  emit: Emit;
}

export function changedFilesReason(paths: string[]): string {
  return `it changed tracked files: ${someOf(paths)}`;
}

/** A signal that also fires, with a `StepError`, when the check's time is up. */
export function limited(check: PlannedCheck, signal: AbortSignal): { signal: AbortSignal } & Disposable {
  const { timeoutMs } = check;
  if (timeoutMs === undefined) return { signal, [Symbol.dispose]: () => {} };
  const clock = new AbortController();
  const timer = after(timeoutMs, () => clock.abort(new StepError(`it timed out after ${formatDuration(timeoutMs)}`)));
  return { ...timer, signal: AbortSignal.any([signal, clock.signal]) };
}

/** Takes one check through skip, reuse, run and the proof that the checkout is still the commit. */
export function performOn({ runner, reuse, changes, emit }: Stage): Perform {
  const active = new Set<PlannedCheck>();
  const firstAt = performance.now();
  let imported: string[] = [];

  async function attempt(check: PlannedCheck, turn: Turn): Promise<Omit<CheckResult, "name" | "durationMs">> {
    const { index } = check;
    using limit = limited(check, turn.signal);
    const reason = check.hasSkip ? await runner.call("skip", { index }, limit.signal) : null;
    if (reason) return { outcome: "skipped", reason };
    const savedMs = turn.onKey ? await reuse.claim(check) : undefined;
    if (savedMs !== undefined) return { outcome: "reused", savedMs };
    emit({ type: "started", index });
    imported = await runner.call("run", { index }, limit.signal);
    return { outcome: "passed" };
  }

  return async (check, turn) => {
    const startedAt = performance.now();
    active.add(check);
    let ending = await attempt(check, turn).catch((error) => {
      if (error instanceof StepError) return { outcome: "failed" as const, reason: error.message };
      if (turn.signal.aborted) return cancelled(check);
      throw error;
    });
    const durationMs = Math.round(performance.now() - startedAt);

    const ranCode = ending.outcome !== "cancelled" && (ending.outcome !== "reused" || check.hasSkip);
    const changed = ranCode ? await changes() : [];
    active.delete(check);
    if (changed.length > 0 && ending.outcome !== "failed") {
      const others = [...active].map((other) => other.name);
      const doubt = others.length > 0 ? ` (or ${someOf(others)} did, which ran at the same time)` : "";
      ending = { outcome: "failed", reason: changedFilesReason(changed) + doubt };
    }
    if (changed.length > 0 || !runner.alive) turn.stopAll();

    if (turn.onKey && ending.outcome === "passed") await reuse.passed(check, durationMs, imported);
    if (turn.onKey && ending.outcome === "failed") reuse.failed(check);
    return { name: check.name, ...ending, startedMs: Math.round(startedAt - firstAt), durationMs };
  };
}
