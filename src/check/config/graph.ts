import { meantBy } from "../../config/schema.ts";
import type { Plan } from "./plan.ts";
import { KeyError, type PlannedCheck } from "./plan.ts";

interface Node {
  name: string;
  job?: string;
  needs?: readonly string[];
  after?: readonly string[];
  runsOn?: readonly string[];
}

type Edges = Pick<PlannedCheck, "requires" | "waitsFor" | "after" | "runsOn">;

/** Whether a machine with these labels can run it. */
export function fits({ runsOn }: Pick<PlannedCheck, "runsOn">, labels: readonly string[]): boolean {
  return runsOn.every((label) => labels.includes(label));
}

/**
 * Resolves each check's `needs` to all that it waits for. Without `needs`, that is every check before it in its job. One
 * of those that asks more of its machine only has to end first, where both run on the same one.
 */
export function resolveNeeds(checks: readonly Node[], file: string): Edges[] {
  const names = checks.map((check) => check.name);
  const resolved = new Map<number, Edges>();

  function indexOf(name: string, from: number, key: keyof Node): number {
    const index = names.indexOf(name);
    if (index >= 0 && index === names.lastIndexOf(name)) return index;
    const meant = meantBy(name, names);
    const hint = meant ? `; did you mean "${meant}"?` : "";
    const problem = index < 0 ? `no check is named "${name}"${hint}` : `more than one check is named "${name}"`;
    throw new KeyError(file, [{ path: ["checks", from, key], message: problem }]);
  }

  function edgesOf(index: number, path: number[]): Edges {
    const known = resolved.get(index);
    if (known) return known;
    if (path.includes(index)) {
      const cycle = [...path.slice(path.indexOf(index)), index].map((at) => names[at]).join(" → ");
      const message = `expected no cycle, got ${cycle} (a check without needs waits for all before it)`;
      throw new KeyError(file, [{ path: ["checks", index, "needs"], message }]);
    }
    const named = checks[index]?.needs?.map((name) => indexOf(name, index, "needs"));
    const after = checks[index]?.after?.map((name) => indexOf(name, index, "after")) ?? [];
    const [requires, waitsFor, labels] = [new Set<number>(), new Set<number>(), new Set(checks[index]?.runsOn)];
    const earlier = Array(index)
      .keys()
      .filter((at) => checks[at]?.job === checks[index]?.job);
    for (const need of named ?? earlier) {
      const theirs = edgesOf(need, [...path, index]);
      if (!named && !fits(theirs, [...labels])) {
        after.push(need);
        continue;
      }
      for (const label of theirs.runsOn) labels.add(label);
      for (const at of [...theirs.waitsFor, need]) waitsFor.add(at);
      if (named) for (const at of [...theirs.requires, need]) requires.add(at);
    }
    for (const other of after) edgesOf(other, [...path, index]);
    const edges = { requires: [...requires], waitsFor: [...waitsFor], after, runsOn: [...labels].sort() };
    resolved.set(index, edges);
    return edges;
  }

  return checks.map((_, index) => edgesOf(index, []));
}

/** A check may use the outputs that drover works out for any check of its job that is sure to have ended before it. */
export function withMayUse(checks: Omit<PlannedCheck, "mayUse">[]): PlannedCheck[] {
  const known = new Map<number, number[]>();

  function earlierThan(index: number): number[] {
    const { waitsFor = [], after = [] } = checks[index] ?? {};
    const earlier = known.get(index) ?? [...new Set([...waitsFor, ...after].flatMap((at) => [...earlierThan(at), at]))];
    known.set(index, earlier);
    return earlier;
  }

  if (checks.every(({ after }) => after.length === 0)) return checks.map((check) => ({ ...check, mayUse: [] }));
  return checks.map((check) => {
    const makers = earlierThan(check.index).flatMap((at) => {
      const other = checks[at];
      const isMaker = other?.job === check.job && other.outputs === "auto" && fits(other, check.runsOn);
      return isMaker ? [...other.waitsFor, at] : [];
    });
    return { ...check, mayUse: [...new Set(makers).difference(new Set(check.waitsFor))] };
  });
}

/** The indexes of the checks that are wanted, by default all, and of those that they wait for or may use. */
export function withGivers(checks: PlannedCheck[], isWanted?: (check: PlannedCheck) => boolean): Set<number> {
  const wanted = new Set(checks.filter((check) => isWanted?.(check) ?? true).map(({ index }) => index));
  for (const at of wanted)
    for (const giver of [...(checks[at]?.waitsFor ?? []), ...(checks[at]?.mayUse ?? [])]) wanted.add(giver);
  return wanted;
}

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
