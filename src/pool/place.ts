// Which machines a run's checks go to, and what their results come to together.
import { fits, withGivers } from "../check/config/graph.ts";
import type { Plan, PlannedCheck } from "../check/config/plan.ts";
import type { CheckResult, Outcome } from "../config/api.ts";
import { digest } from "../system/hash.ts";

/** A check that no other for the same kind of machine waits for, with all that it takes along. */
export interface Chain {
  last: PlannedCheck;
  /** In the plan's order. */
  checks: PlannedCheck[];
}

/** Together they hold each of the checks, in one that asks no more of its machine than that check does. */
export function chainsOf({ checks }: Plan, wanted: PlannedCheck[]): Chain[] {
  const chains = wanted.map((last) => {
    const indexes = withGivers(checks, (check) => check === last);
    return { last, checks: checks.filter(({ index }) => indexes.has(index)) };
  });
  const carried = new Set(
    chains.flatMap(({ last, checks }) => checks.filter((check) => check !== last && fits(last, check.runsOn))),
  );
  return chains.filter(({ last }) => !carried.has(last));
}

/** A config that is code may come to other checks on another machine. */
export function planDigest({ checks }: Plan): string {
  return digest(checks.map(({ name, command, job, waitsFor, runsOn }) => [name, command, job, waitsFor, runsOn]));
}

const WEIGHTS: Record<Outcome, number> = { cancelled: 0, reused: 1, skipped: 2, passed: 3, failed: 4 };

/**
 * For a check that went along with several others. A failure anywhere counts. Where it was only cancelled, so was the
 * check that it went with, which keeps the run from passing.
 */
export function outweighs(result: CheckResult, other: CheckResult | undefined): boolean {
  return other === undefined || WEIGHTS[result.outcome] > WEIGHTS[other.outcome];
}
