import { expect, test } from "bun:test";
import { chooseProbes } from "./probes.ts";

const MINUTE = 60_000;
const START = 1000 * MINUTE;

const pullsOf = (count) =>
  Array.from({ length: count }, (_, index) => ({
    ...{ owner: "acme", name: `app-${index % 10}`, base: "main", listed: { url: `pull ${index}` } },
    ...{ running: false, stirredAt: 0, hasComments: true, hasReviews: false },
    askedAt: { checks: START, base: START, comments: START, reviews: START },
  }));
const chosen = (pulls, moment = {}) =>
  chooseProbes(pulls, { now: START + MINUTE, lastAt: START, busyRepos: new Set(), ...moment });

test.each([
  [10_000, 23],
  [MINUTE, 23],
  [MINUTE + 2000, 25],
  [4 * MINUTE, 121],
])("with listings %i ms apart, nothing grows ten minutes old, at under %i probes each", (interval, most) => {
  const pulls = pullsOf(200);
  let asked = 0;
  for (let now = START + interval; now <= START + 90 * interval; now += interval) {
    const oldest = Math.min(...pulls.flatMap(({ askedAt: { checks, base, comments } }) => [checks, base, comments]));
    expect(now - oldest).toBeLessThanOrEqual(10 * MINUTE);
    for (const { kind, pulls: some } of chosen(pulls, { now, lastAt: now - interval })) {
      asked++;
      for (const pull of some) pull.askedAt[kind] = now;
    }
  }
  expect(asked / 90).toBeLessThan(most);
});

test.each([
  ["its checks are running", "checks", { running: true }, {}],
  ["it has just changed", "checks", { stirredAt: START - 5 * MINUTE }, {}],
  ["another in its repository has ended", "base", {}, { busyRepos: new Set(["acme/last"]) }],
  ["the clock was set back", "reviews", { hasReviews: true, askedAt: { reviews: START + 60 * MINUTE } }, {}],
])("a pull request does not wait its turn when %s", (_name, kind, facts, moment) => {
  const pulls = pullsOf(200);
  const last = Object.assign(pulls.at(-1), { name: "last", hasComments: false });
  last.askedAt = { checks: START + 1, base: START + 1 };
  const isAsked = (probes) => probes.some((probe) => probe.kind === kind && probe.pulls.includes(last));
  expect(isAsked(chosen(pulls))).toBe(false);
  Object.assign(last, facts, { askedAt: { ...last.askedAt, ...facts.askedAt } });
  expect(isAsked(chosen(pulls, moment))).toBe(true);
});
