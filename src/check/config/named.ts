import { distance } from "fastest-levenshtein";
import { DroverError } from "../../system/errors.ts";
import type { Plan, PlannedCheck } from "./plan.ts";

const MOST_SUGGESTED = 5;

/** Names that hold the word come first, since a part's name is long and people type a piece of it. */
function nearestTo(name: string, known: string[]): string[] {
  const typed = name.toLowerCase();
  const far = (other: string): number => (other.includes(typed) ? -1 / other.length : distance(typed, other));
  return known.toSorted((one, other) => far(one.toLowerCase()) - far(other.toLowerCase())).slice(0, MOST_SUGGESTED);
}

/** Tells the checks that have one of these names. A check's written name stands for all its parts. */
export function isNamedIn(
  { plan, writtenNames }: { plan: Plan; writtenNames: string[] },
  names: string[],
): (check: PlannedCheck) => boolean {
  const known = [...new Set([...writtenNames, ...plan.checks.map(({ name }) => name)])];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const nearest = nearestTo(unknown, known).map((name) => `"${name}"`);
    throw new DroverError(`No check is named "${unknown}". The nearest: ${nearest.join(", ")}.`);
  }
  return ({ name, written }) => names.includes(name) || names.includes(writtenNames[written] ?? name);
}
