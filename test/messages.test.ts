import { expect, test } from "bun:test";
import { describeAgent } from "../src/agent/describe.ts";
import { underWay } from "../src/pull/describe.ts";
import { openedPull } from "./support/babysit.ts";
import { World } from "./support/world.ts";

test("a sweep that repairs two pull requests says once who pays", async () => {
  using world = new World();
  const change = { "app.txt": "a bug\n" };
  using pull = await openedPull("github", world, { change });
  await pull.repo.git("checkout", "-qb", "other", "main");
  await pull.repo.commit(change, "Break it too");
  await pull.repo.git("push", "-q", "origin", "other");
  await pull.hosted.openPull({ branch: "other" });
  const { output } = await world.drover(["sweep"]);
  expect(pull.roles()).toEqual(["fix", "fix"]);
  expect(output.match(/billed to/g)).toHaveLength(1);
});

test.each([
  ["claude", "own login", "default", "your Claude login", "claude, billed to your Claude login"],
  ["codex", "acme", "large", "KEY from .env", "codex with large through acme, billed to KEY from .env"],
  ["command", "own login", "default", "whatever it uses", "the program in your settings, billed to its own login"],
  ["acp", "acme", "default", "KEY from .env", "the program in your settings through acme, billed to KEY from .env"],
])("the agent and its payer are named: %s, %s", (kind, provider, model, billed, words) => {
  expect(describeAgent({ kind, provider, model, billed })).toBe(`The agent is ${words}`);
});

test.each([
  ["run the checks on 1a2b3c4", "Running the checks on 1a2b3c4"],
  ["re-run the failed jobs", "Re-running the failed jobs"],
  ["take it out of the merge queue", "Taking it out of the merge queue"],
  ["add it to the merge queue of main", "Adding it to the merge queue of main"],
  ["reply to mate", "Replying to mate"],
])("an action is told as news: %s", (reason, news) => {
  expect(underWay(reason)).toBe(news);
});
