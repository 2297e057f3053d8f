import { expect, test } from "bun:test";
import { onParent, whatChangedInStack } from "./stack.ts";

const lower = (number, branch, into, fields) => ({
  ...{ number, branch, into, state: "open", head: `head-${number}`, origin: `head-${number}`, approved: true },
  ...fields,
});
const APPROVAL = { id: 1, base: "main", below: [2, 1].map((number) => ({ number, origin: `head-${number}` })) };
const RETARGET = { id: 2, type: "retargeting", parent: 2, from: "b", to: "main" };

/** #3, on #2, on #1, into main. */
function facts({ base = "b", parent, bottom, stack, history = [], ...seen }) {
  const below = base === "b" ? [lower(2, "b", "a", parent), lower(1, "a", "main", bottom)] : [];
  const pull = { labels: [], head: { repo: {} }, base: { branch: base } };
  return {
    seen: { pull, own: true, stack: { root: "main", below, former: [], ...stack }, ...seen },
    history,
    policy: { optOutLabels: [] },
  };
}

test.each([
  ["nothing has happened", {}, undefined],
  ["drover has merged the bottom into the parent", { parent: { head: "merge" } }, undefined],
  ["the bottom has landed", { bottom: { state: "merged", approved: false } }, undefined],
  ["drover has retargeted it", { base: "main", history: [RETARGET] }, undefined],
  ["that retarget came before the approval", { base: "main", history: [{ ...RETARGET, id: 0 }] }, "base is now main"],
  ["someone has retargeted it", { base: "main" }, "base is now main"],
  ["someone has retargeted it again", { base: "release", history: [RETARGET] }, "base is now release"],
  ["the bottom has a new commit", { bottom: { origin: "new" } }, "#1, below it, has changed"],
  ["the bottom's approval was withdrawn", { bottom: { approved: false } }, "approval of #1"],
  ["the bottom was closed", { bottom: { state: "closed" } }, "#1, below it, was closed"],
  ["another has come in below", { bottom: { number: 7 } }, "built on #7"],
  ["the root has changed", { stack: { root: "release" } }, "end up in release"],
  ["it carries what the parent dropped", { hasStrays: true }, "has since dropped"],
])("a stack's approval, when %s", (_, state, why) => {
  expect(whatChangedInStack(facts(state), APPROVAL)).toEqual(why && expect.stringContaining(why));
});

test.each([
  ["it is someone else's", { own: false }],
  ["five retargets have not taken", { history: Array(5).fill(RETARGET) }],
])("a parent that has merged is left to the user when %s", (_, state) => {
  expect(onParent(facts({ parent: { state: "merged" }, ...state }))).toEqual({
    needs: [expect.objectContaining({ title: expect.stringContaining("has merged already as #2") })],
  });
});
