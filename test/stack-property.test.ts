import { expect } from "bun:test";
import fc from "fast-check";
import { testWith } from "./support/programs.ts";
import { StackModel } from "./support/stack-model.ts";
import { World } from "./support/world.ts";

const RUNS = Number(process.env.DROVER_TEST_RUNS ?? 4);
const SEED = Number(process.env.DROVER_TEST_SEED ?? 1);
const MOST_ROUNDS = 4;

const WEIGHTS = {
  ...{ approve: 1, detach: 2, sweep: 3, read: 1 },
  ...{ pushToParent: 3, rewriteParent: 3, closeParent: 1, mergeParent: 3, retargetChild: 2, moveRoot: 1 },
};

const method = fc.constantFrom("merge", "squash", "rebase");
const step = fc.tuple(
  fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight }))),
  method,
);
// Half begin with an approval, so that what follows has one to upset.
const steps = fc
  .tuple(fc.constantFrom("detach", "read"), fc.array(step, { minLength: 3, maxLength: 6 }))
  .map(([first, rest]) => [[first], ...rest, ["sweep"]]);
const setting = fc.record({ rules: fc.constantFrom("plain", "upToDate", "queue"), method });
// The few runs of the default seed have no rewrite that reaches the child.
const examples = [
  [{ rules: "plain", method: "squash" }, [["detach"], ["pushToParent"], ["sweep"], ["rewriteParent"], ["sweep"]]],
];

testWith("bwrap")(
  "nothing of a stack lands unseen, no pull request loses its change, and the child does land",
  async () => {
    const property = fc.asyncProperty(setting, steps, async (how, chosen) => {
      using world = new World();
      using model = await StackModel.start(world, how);
      for (const [name, method] of chosen) {
        await (name === "mergeParent" ? model.mergeParent(method) : model[name]());
        await model.check();
      }
      for (let round = 0; round < MOST_ROUNDS && model.child.state === "open"; round++) {
        await model.seeToIt();
        await model.check();
      }
      expect(model.child.state, model.screen).toBe("merged");
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, examples, endOnFailure: true, unbiased: true });
  },
  60_000 + RUNS * 30_000,
);
