import * as v from "valibot";

export interface LockedPackage {
  name: string;
  /** Empty where the lockfile has none, as for a linked folder. */
  version: string;
  /** Where it comes from, as the lockfile says it: a URL, a host or a path. Absent for a default that goes unsaid. */
  source?: string;
  /** All of its checksums, joined by spaces. */
  integrity?: string;
}

/** Throws on text that it does not understand. */
export type Reader = (text: string) => LockedPackage[];

export const looseText: v.OptionalSchema<v.GenericSchema<unknown, string | undefined>, undefined> = v.optional(
  v.pipe(
    v.nullable(v.union([v.string(), v.number(), v.literal(false)])),
    v.transform((value) => (value ? String(value) : undefined)),
  ),
);

export function joined(parts: (string | undefined)[], separator = " "): string | undefined {
  return parts.filter(Boolean).join(separator) || undefined;
}

export function unreadable(line: string): never {
  throw new SyntaxError(`not a line of this lockfile: ${line}`);
}

/** Entries by their package's name. `v.record` would pass over one that is called "constructor" or "prototype". */
export function byName<Entry>(entry: v.GenericSchema<unknown, Entry>): v.GenericSchema<unknown, Record<string, Entry>> {
  return v.pipe(
    v.custom<object>((value) => typeof value === "object" && value !== null),
    v.transform((table) => Object.fromEntries(Object.entries(table).map(([name, one]) => [name, v.parse(entry, one)]))),
    // Nor may such a name be found in a table that lacks it.
    v.transform((table) => Object.setPrototypeOf(table, null)),
  );
}
