import ms from "ms";
import * as v from "valibot";

// Timers overflow just past this.
const LONGEST_MS = 24 * 86_400_000;
const EXPECTED = 'expected milliseconds or a duration such as "90s" or "10m"';

/** Milliseconds, from a number or from text with a unit. */
export const anyDuration = v.pipe(
  v.union([v.number(), v.pipe(v.string(), v.regex(/\d\s*[a-zA-Z]+$/, EXPECTED))], EXPECTED),
  v.transform((value) => (typeof value === "number" ? value : ms(value as ms.StringValue))),
  v.check((value) => value > 0, EXPECTED),
);

/** One that a timer can be set to. */
export const duration = v.pipe(anyDuration, v.maxValue(LONGEST_MS, `${EXPECTED}, up to 24 days`));
