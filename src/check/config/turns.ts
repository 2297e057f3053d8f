import type { Plan, PlannedCheck } from "./plan.ts";

/**
 * Jobs whose services have the same fixed port take turns, in the config's order. Returns the checks of earlier jobs
 * that have to end before this one starts. A job that needs a later one can't go first, and is left out.
 */
export function turnsBefore({ checks, jobs, services }: Plan, check: PlannedCheck): number[] {
  const portsOf = (one: PlannedCheck): number[] => one.services.flatMap((name) => services[name]?.port ?? []);
  const ports = portsOf(check);
  if (ports.length === 0) return [];
  const rank = (one: PlannedCheck | undefined): number => jobs.findIndex(({ name }) => name === one?.job);
  const isSelfSufficient = (last: number): boolean =>
    checks.every((one) => rank(one) > last || [...one.waitsFor, ...one.after].every((at) => rank(checks[at]) <= last));
  return checks
    .filter((other) => rank(other) < rank(check) && portsOf(other).some((port) => ports.includes(port)))
    .filter((rival) => isSelfSufficient(rank(rival)))
    .map(({ index }) => index);
}
