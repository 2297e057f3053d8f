import { afterEach, expect, setSystemTime, test } from "bun:test";
import { parseWith } from "../config/schema.ts";
import { settingsSchema } from "../config/settings-schema.ts";
import { isWorkingTime, nextPassAt, scheduleOf, waitUntil } from "./schedule.ts";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
afterEach(() => {
  setSystemTime();
  process.env.TZ = zone;
});

const parse = (service) => parseWith(settingsSchema, { service }, "settings");
const night = { hours: "22:00-06:00", days: "fri" };

// 2026-03-27 is a Friday, and London's clocks change on 03-29 and 10-25.
test.each([
  [{}, "2026-03-27T07:59Z", false],
  [{}, "2026-03-27T08:00Z", true],
  [{}, "2026-03-27T19:00Z", false],
  [{}, "2026-03-28T12:00Z", false],
  [{}, "2026-03-30T07:00Z", true],
  [night, "2026-03-27T05:00Z", false],
  [night, "2026-03-27T23:00Z", true],
  [night, "2026-03-28T05:59Z", true],
  [night, "2026-03-28T23:00Z", false],
  [{ hours: "01:30-03:00", days: ["Sat-Mon"] }, "2026-03-29T01:00Z", true],
  [{ hours: "01:00-02:00", days: "wed, sun" }, "2026-10-25T00:30Z", true],
  [{ hours: "01:00-02:00", days: "wed, sun" }, "2026-10-25T01:30Z", true],
  [{ hours: "00:00-24:00" }, "2026-03-27T23:59Z", true],
])("%j at %s in London: %p", (service, time, working) => {
  process.env.TZ = "Europe/London";
  expect(isWorkingTime(scheduleOf(parse(service).value), new Date(time))).toBe(working);
});

test.each([{ hours: "8-19" }, { hours: "09:00-09:00" }, { days: [] }, { days: "weekdays" }, { interval: 60 }])(
  "%j is refused",
  (service) => expect(parse(service).problem).toStartWith(`settings: service.${Object.keys(service)[0]}: `),
);

test("failures lengthen the wait up to a limit, and a rate limit's reset is honoured", () => {
  const minutes = (last) => nextPassAt(60_000, { startedAt: 0, failures: 0, ...last }) / 60_000;
  expect([0, 1, 2, 3, 2000].map((failures) => minutes({ failures }))).toEqual([1, 1, 2, 4, 15]);
  expect([1, 1_800_000, 1e12].map((retryAt) => minutes({ retryAt }))).toEqual([1, 30, 61]);
});

test.each([
  ["the machine has slept", 8],
  ["the clock is put back", -1],
])("a wait ends when %s", async (_, hours) => {
  const [now, began] = [Date.now(), performance.now()];
  const waiting = waitUntil(now + 60_000, now, new AbortController().signal);
  setSystemTime(now + hours * 3_600_000);
  await waiting;
  expect(performance.now() - began).toBeLessThan(4000);
});
