import * as v from "valibot";
import { SETTINGS_DEFAULTS as DEFAULTS } from "./defaults.ts";
import { duration } from "./duration.ts";
import { described, httpUrl, typedObject } from "./schema.ts";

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
  interval: described(
    v.optional(v.pipe(duration, v.minValue(1000, 'expected a second or more, such as "60s"'))),
    "The time from one pass to the next; a second or more.",
    { default: DEFAULTS.service.interval },
  ),
  hours: described(
    v.optional(hours),
    'Your working hours, in local time. `"22:00-06:00"` crosses midnight, and `"00:00-24:00"` is the whole day.',
    { default: DEFAULTS.service.hours },
  ),
  days: described(
    v.optional(days),
    'Your working days, which may be a list such as `["mon", "wed-fri"]`. A night belongs to the day on which it began.',
    { default: DEFAULTS.service.days },
  ),
  validate: described(
    v.optional(v.array(repository)),
    "Repositories, as `owner/name` or `host/owner/name`, in which everyone's pull requests get a status.",
    { see: "service.md#every-pull-request" },
  ),
});

export function defaultSchedule(): Required<Omit<v.InferOutput<typeof serviceSettings>, "validate">> {
  const written = DEFAULTS.service;
  return { interval: written.interval, hours: v.parse(hours, written.hours), days: v.parse(days, written.days) };
}

export const slackSettings = typedObject({
  channel: described(v.optional(name), "The name or id of the channel to post in. The token is `SLACK_BOT_TOKEN`."),
  api: described(v.optional(httpUrl), "Another address for Slack's API."),
});

export const linearSettings = typedObject({
  team: described(
    v.optional(name),
    "The key, name or id of the team that gets the issues. The personal API key is `LINEAR_API_KEY`.",
  ),
  api: described(v.optional(httpUrl), "Another address for Linear's API."),
});
