import { expect } from "bun:test";
import fc from "fast-check";
import { MergeModel } from "./support/merge-model.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const RUNS = Number(process.env.DROVER_TEST_RUNS ?? 3);
const SEED = Number(process.env.DROVER_TEST_SEED ?? 9);
const MOST_ROUNDS = 6;

const WEIGHTS = {
  ...{
    approve: 3,
    detach: 4,
    approveShown: 4,
    merge: 1,
    cancel: 1,
    say: 3,
    back: 2,
    drop: 1,
    show: 1,
    sweep: 4,
    read: 2,
  },
  ...{ push: 4, moveBase: 3, pass: 2, fail: 2, timeOut: 2, remove: 1, mergeByHand: 1, close: 1 },
  ...{ retarget: 2, markReady: 1 },
};

const mishap = fc.record({
  what: fc.constantFrom("kill", "kill", "push", "outage"),
  at: fc.oneof(fc.constant("merge"), fc.integer({ min: 1, max: 20 })),
});
const step = fc.tuple(
  fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight }))),
  fc.option(mishap, { freq: 2 }),
);
// Most runs begin with an approval, so that what follows has one to upset.
const opening = fc.constantFrom("detach", "detach", "approve", "read");
const steps = fc
  .tuple(opening, fc.array(step, { minLength: 4, maxLength: 9 }))
  .map(([first, rest]) => [[first, null], ...rest, ["pass", null], ["sweep", null]]);
const setting = fc.record({
  isTask: fc.boolean(),
  rules: fc.constantFrom("queue", "plain", "upToDate", "queue"),
  hasConfig: fc.constantFrom(false, false, false, true),
});

/** Whatever has gone before, a user who reads the head and approves it gets it merged. */
async function finish(model) {
  for (let round = 0; round < MOST_ROUNDS && model.isOpen; round++) {
    for (const name of ["pass", "read", model.dropped ? "merge" : "approve"]) {
      if (model.isOpen) await model[name]();
      await model.check();
    }
  }
  expect(model.isOpen ? `It has stalled:\n${model.screen}` : "").toBe("");
}

testWith("bwrap")(
  "nothing merges but an approved commit, nothing merges twice, and an approved commit does merge",
  async () => {
    const ends = { duringSteps: 0, afterSteps: 0, byHand: 0, closed: 0 };
    const property = fc.asyncProperty(setting, steps, async (how, chosen) => {
      using world = new World();
      using model = await MergeModel.start(world, how);
      for (const [name, mishap] of chosen) {
        await model[name](mishap);
        await model.check();
      }
      const when = model.isOpen ? "afterSteps" : "duringSteps";
      await finish(model);
      const [merge] = model.hosted.merges;
      ends[merge ? (merge.by === "hand" ? "byHand" : when) : "closed"]++;
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true, unbiased: true });
    console.log("How the runs ended:", JSON.stringify(ends));
    expect(ends.duringSteps).toBeGreaterThan(0);
  },
  60_000 + RUNS * 30_000,
);
