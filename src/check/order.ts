// Which check goes first, of those that are free to start.
import type { CheckResult } from "../config/api.ts";
import type { Memos } from "../store/memos.ts";
import { digest } from "../system/hash.ts";
import { turnsBefore } from "./config/graph.ts";
import type { Plan, PlannedCheck } from "./config/plan.ts";

/** How a check went when it last came to an end. */
interface LastTime {
  failed: boolean;
  durationMs: number;
}

/** By name. */
export type LastTimes = Map<string, LastTime>;

/** Smaller differences are noise, and leave the config's order alone. */
const STEP_MS = 100;

const keyOf = (owner: string): string => digest("last times", owner);

export function lastTimesIn(memos: Memos, owner: string): LastTimes {
  return new Map(memos.get<[string, LastTime][]>(keyOf(owner)));
}

export function noteLastTimes(memos: Memos, owner: string, results: CheckResult[]): void {
  const before = lastTimesIn(memos, owner);
  const now = results.flatMap(({ name, outcome, durationMs }): [string, LastTime][] => {
    const last = before.get(name);
    if (outcome === "passed") return [[name, { failed: false, durationMs }]];
    // A failure is often quicker than a pass.
    if (outcome === "failed")
      return [[name, { failed: true, durationMs: Math.max(durationMs, last?.durationMs ?? 0) }]];
    return last ? [[name, { ...last, failed: last.failed && outcome !== "reused" }]] : [];
  });
  if (!Bun.deepEquals(now, [...before])) memos.set(keyOf(owner), now);
}

/** For each check, those that should start after it. */
function followersIn(plan: Plan): PlannedCheck[][] {
  const { checks, jobs } = plan;
  const followers = checks.map((): PlannedCheck[] => []);
  for (const check of checks) {
    const rewrites = jobs.some(({ name, rewrites }) => name === check.job && rewrites);
    // One of these may see what the other leaves in their checkout, so they keep the config's order.
    const neighbours = checks
      .slice(0, check.index)
      .filter(({ job, outputs }) => job === check.job && (rewrites || outputs?.length || check.outputs?.length))
      .filter(({ waitsFor, after }) => !waitsFor.includes(check.index) && !after.includes(check.index))
      .map(({ index }) => index);
    for (const at of new Set([...check.waitsFor, ...check.after, ...turnsBefore(plan, check), ...neighbours]))
      followers[at]?.push(check);
  }
  return followers;
}

/** First those that cost nothing, then what leads to a check that failed last time, then the longest chain. */
export function inStartingOrder(plan: Plan, lastTimes: LastTimes, mayRun: PlannedCheck[]): PlannedCheck[] {
  const running = new Set(mayRun);
  const followers = followersIn(plan);
  const chains = new Map<PlannedCheck, LastTime>();

  function chainFrom(check: PlannedCheck): LastTime {
    const known = chains.get(check);
    if (known) return known;
    const last = running.has(check) ? lastTimes.get(check.name) : undefined;
    const own = { failed: last?.failed ?? false, durationMs: Math.floor((last?.durationMs ?? 0) / STEP_MS) * STEP_MS };
    // The config's order and its `needs` may form a circle.
    chains.set(check, own);
    const rest = followers[check.index]?.map(chainFrom) ?? [];
    const chain = {
      failed: own.failed || rest.some(({ failed }) => failed),
      durationMs: own.durationMs + Math.max(0, ...rest.map(({ durationMs }) => durationMs)),
    };
    chains.set(check, chain);
    return chain;
  }

  const byUrgency = mayRun.toSorted((one, other) => {
    const [first, second] = [chainFrom(one), chainFrom(other)];
    return Number(second.failed) - Number(first.failed) || second.durationMs - first.durationMs;
  });
  return [...plan.checks.filter((check) => !running.has(check)), ...byUrgency];
}
