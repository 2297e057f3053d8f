import { expect, test } from "bun:test";
import { Trip } from "./trip.ts";

const LOST_AFTER = 1000;
const by = (name) => ({ attempt: name, worker: { id: name, name } });

test("only the holder is heard, and one that was silent still is until another takes over", () => {
  const trip = new Trip(LOST_AFTER, 0);
  expect([trip.take(by("a"), 0), trip.take(by("a"), 1), trip.take(by("b"), 500)]).toEqual(["on", "on", "later"]);
  expect([trip.hears(by("b"), 500), trip.hears(by("a"), 5000)]).toEqual([false, true]);
  expect(trip.take(by("b"), 6000)).toBe("on");
  expect([trip.hears(by("a"), 6000), trip.hears(by("b"), 6000)]).toEqual([false, true]);
});

test("news that is sent twice counts once, and a new holder's starts afresh", () => {
  const trip = new Trip(LOST_AFTER, 0);
  trip.take(by("a"), 0);
  expect([0, 0, 1, 0].map((number) => trip.isNews(number))).toEqual([true, false, true, false]);
  trip.take(by("b"), 1000);
  expect(trip.isNews(0)).toBe(true);
});

test("no fourth worker gets a job that has lost three, and leaving is no loss", () => {
  const trip = new Trip(LOST_AFTER, 0);
  trip.take(by("leaves"), 0);
  trip.release();
  expect(["a", "b", "c", "d"].map((name, at) => trip.take(by(name), at * 1000))).toEqual(["on", "on", "on", "later"]);
  expect(trip.mishap(["d"], 3000)).toEqual({ type: "lost", workers: ["a", "b", "c"] });
});

test("it waits for as long as a worker that has not declined is there", () => {
  const trip = new Trip(LOST_AFTER, 0);
  trip.take(by("a"), 0);
  trip.release("Its disk is full.");
  expect([trip.take(by("a"), 1), trip.mishap(["a", "busy"], 9000), trip.mishap([], 9500)]).toEqual([
    "later",
    undefined,
    undefined,
  ]);
  expect(trip.mishap([], 10_000)).toEqual({ type: "no-worker" });
  expect(trip.mishap(["a"], 10_000)).toEqual({ type: "declined", reasons: ["a: Its disk is full."] });
});

test("a member's own sleep costs no worker its job", () => {
  const trip = new Trip(LOST_AFTER, 0);
  trip.take(by("a"), 0);
  trip.excuse(60_000);
  expect([trip.mishap([], 60_100), trip.take(by("b"), 60_100)]).toEqual([undefined, "later"]);
});
