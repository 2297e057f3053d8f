import * as v from "valibot";
import { duration } from "./duration.ts";
import { httpUrl, typedObject } from "./schema.ts";

/** In the order of `Date.getDay`. */
const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"] as const;
const DAY = `(?:${DAYS.join("|")})`;
const HOURS = 'expected local times such as "08:00-19:00", "22:00-06:00" or "00:00-24:00"';
const WEEK = 'expected days such as "mon-fri" or ["mon", "wed-fri"]';

const name = v.pipe(v.string(), v.trim(), v.nonEmpty("must not be empty"));

function minuteOfDay(time: string | undefined = ""): number {
  return Number(time.slice(0, -3)) * 60 + Number(time.slice(-2));
}

function daysIn(range: string): number[] {
  const [first = 0, last = first] = range.split("-").map((day) => (DAYS as readonly string[]).indexOf(day));
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}

const hours = v.pipe(
  v.string(),
  v.regex(/^([01]?\d|2[0-3]):[0-5]\d-(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, HOURS),
  v.transform((text) => ({ from: minuteOfDay(text.split("-")[0]), to: minuteOfDay(text.split("-")[1]) })),
  v.check(({ from, to }) => from !== to, 'begins when it ends; the whole day is "00:00-24:00"'),
);

const days = v.pipe(
  v.union([v.string(), v.array(v.string())], WEEK),
  v.transform((value) => String(value).toLowerCase().replaceAll(" ", "")),
  v.regex(new RegExp(`^${DAY}(-${DAY})?(,${DAY}(-${DAY})?)*$`), WEEK),
  v.transform((text) => text.split(",").flatMap(daysIn)),
);

const repository = v.pipe(
  v.string(),
  v.regex(/^([\w.:[\]-]+\/)*[\w-][\w.-]*\/(?!\.\.?$)[\w.-]+$/, 'expected "owner/name" or "host/owner/name"'),
);

export const serviceSettings = typedObject({
  interval: v.optional(v.pipe(duration, v.minValue(1000, 'expected a second or more, such as "60s"'))),
  hours: v.optional(hours),
  days: v.optional(days),
  validate: v.optional(v.array(repository)),
});

export const slackSettings = typedObject({ channel: v.optional(name), api: v.optional(httpUrl) });
export const linearSettings = typedObject({ team: v.optional(name), api: v.optional(httpUrl) });
