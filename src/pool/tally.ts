// One result and one line for each check, from all the machines that ran it.
import type { PlannedCheck } from "../check/config/plan.ts";
import { cancelled, type Emit } from "../check/schedule.ts";
import type { CheckResult } from "../config/api.ts";
import { outweighs } from "./place.ts";

export class Tally {
  readonly results: (CheckResult | undefined)[] = [];
  private readonly shown = new Map<number, CheckResult>();
  private readonly started = new Map<number, string | undefined>();

  constructor(private readonly emit: Emit) {}

  wait(index: number): void {
    if (!this.shown.has(index) && !this.started.has(index)) this.emit({ type: "waiting", index, wait: "worker" });
  }

  start(index: number, worker?: string): void {
    if (this.shown.has(index) || (this.started.has(index) && this.started.get(index) === worker)) return;
    this.started.set(index, worker);
    this.emit({ type: "started", index, worker });
  }

  /** Only its first result is shown, and then a failure. */
  show(index: number, result: CheckResult): void {
    const before = this.shown.get(index);
    if (before && (before.outcome === "failed" || result.outcome !== "failed")) return;
    this.shown.set(index, result);
    this.emit({ type: "finished", index, result });
  }

  /** Returns whether it is now the check's result. */
  count(index: number, result: CheckResult): boolean {
    if (result.outcome !== "cancelled") this.show(index, result);
    const counts = outweighs(result, this.results[index]);
    if (counts) this.results[index] = result;
    return counts;
  }

  /** A wanted check that no machine has answered for is cancelled. */
  finish(checks: PlannedCheck[], wanted: PlannedCheck[]): CheckResult[] {
    return checks.map((check) => {
      const skipped = { name: check.name, outcome: "skipped" as const, durationMs: 0 };
      const result = this.results[check.index] ?? (wanted.includes(check) ? cancelled(check) : skipped);
      this.show(check.index, result);
      return result;
    });
  }
}
