import ms from "ms";
import * as v from "valibot";

// Timers overflow just past this.
const LONGEST_MS = 24 * 86_400_000;
const EXPECTED = 'expected milliseconds or a duration such as "90s" or "10m", up to 24 days';

/** Milliseconds, from a number or from text with a unit. */
export const duration = v.pipe(
  v.union([v.number(), v.pipe(v.string(), v.regex(/\d\s*[a-z]+$/i, EXPECTED))], EXPECTED),
  v.transform((value) => (typeof value === "number" ? value : ms(value as ms.StringValue))),
  v.check((value) => value > 0 && value <= LONGEST_MS, EXPECTED),
);
