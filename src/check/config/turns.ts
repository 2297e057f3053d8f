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
  const rivals = checks.filter(
    (other) => rank(other) < rank(check) && portsOf(other).some((port) => ports.includes(port)),
  );
  const canGoFirst = (own: PlannedCheck[]): boolean =>
    own.every((one) => one.waitsFor.every((at) => rank(checks[at]) <= rank(one)));
  return [...Map.groupBy(rivals, ({ job }) => job).values()]
    .filter(canGoFirst)
    .flatMap((own) => own.map(({ index }) => index));
}
