// The service bills the account that the user chose with `--provider`.
import { expect } from "bun:test";
import { openedPull, repairing } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");
const KEY = "made-up-key-0123456789";
const billed = ({ agent }) => agent.calls().map(({ role, env }) => [role, JSON.stringify(env).includes(KEY)]);

test("a sweep repairs with babysit's provider, and without its key calls no other", async () => {
  using world = new World();
  const script = repairing('fs.writeFileSync("app.txt", "mended " + Math.random())');
  using at = await openedPull("github", world, { script });
  const env = { DEEPSEEK_API_KEY: KEY };
  await at.repo.drover(["babysit", "--provider", "deepseek"], { env });
  await at.pushTo("work", { "app.txt": "bug\n" });
  expect((await world.drover(["sweep"])).output).toContain("DEEPSEEK_API_KEY");
  expect(billed(at)).toEqual([]);
  await world.drover(["sweep"], { env });
  expect(billed(at)).toEqual([["fix", true]]);
});

test("a detached task keeps its provider, also for the repairs of its pull request", async () => {
  using world = new World();
  world.env.DEEPSEEK_API_KEY = KEY;
  using app = await taskRepo("github", world);
  await app.task("new", "Add a feature", "--detach", "--provider", "deepseek");
  await world.drover(["sweep"]);
  await app.task("advance", "1", "--detach");
  await world.drover(["sweep"]);
  await app.hosted.comment(1, "Please rename it", { as: await app.hosted.person("colleague", "write") });
  await world.drover(["sweep"]);
  expect(billed(app).slice(0, 3)).toEqual([
    ["plan", true],
    ["implement", true],
    ["comments", true],
  ]);
});
