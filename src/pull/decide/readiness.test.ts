import { expect, test } from "bun:test";
import { factsOf, HEAD, job } from "../../../test/support/decide.ts";
import { obstacleToMerge } from "./readiness.ts";

const verdict = (approves) => ({ login: "ann", approves, sha: HEAD });
const parent = { number: 7, state: "open", branch: "lower", into: "main" };
const others = (words) => ({ isUsers: false, reason: expect.stringContaining(words) });
const users = (words) => ({ isUsers: true, reason: expect.stringContaining(words) });

test.each([
  ["nothing is in its way", {}, undefined],
  ["it is only a draft", { pull: { draft: true } }, undefined],
  ["it has the approval that it needs", { rules: { approvals: 1 }, verdicts: [verdict(true)] }, undefined],
  ["the base has a queue", { rules: { mergeQueue: true } }, undefined],
  ["it left the queue long ago", { removal: { id: "old", reason: "manual" } }, undefined],
  ["an approval is missing", { rules: { approvals: 2 }, verdicts: [verdict(true)] }, others("1 more approval")],
  ["a code owner has yet to review", { reviewOwed: true }, others("code owner")],
  [
    "changes are requested",
    { rules: { approvals: 1 }, verdicts: [verdict(false)] },
    users("ann has requested changes"),
  ],
  ["the same, where the base requires no approval", { verdicts: [verdict(false)] }, undefined],
  ["a thread has to be resolved", { rules: { resolvedThreads: true }, openThreads: 1 }, users("1 open thread")],
  ["the config's method is not allowed", { policy: { mergeMethod: "rebase" } }, users("not rebase")],
  ["the user can only read", { readOnly: true }, others("a maintainer has to merge")],
  ["its parent is open", { stack: { root: "main", below: [parent], former: [], landedHeads: [] } }, others("#7")],
  [
    "`local` passes over a check that the base requires",
    {
      ...{ policy: { local: true }, review: { verdict: "approve" } },
      ...{ rules: { requiredChecks: ["test"] }, checks: [job("pending")] },
    },
    others("test"),
  ],
])("what a merge would run into when %s", (_, differences, expected) => {
  expect(obstacleToMerge(factsOf(differences))).toEqual(expected);
});
