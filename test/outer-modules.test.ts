import { expect, test } from "bun:test";
import { expectGreen, tomlWith } from "./support/machine.ts";
import { World, writeFiles } from "./support/world.ts";

const STRAY = { "node_modules/leftpad/index.js": "" };
const IMPORTS = { "t.js": 'require("leftpad");', "run.sh": "node t.js" };

test.concurrent.each([
  ["a package.json", { ...tomlWith(["sh run.sh"]), "web/package.json": "{}" }],
  ["a command that runs Node", tomlWith(["node t.js"])],
])("packages above the checkout are an error for %s, and the remedy works", async (_, files) => {
  using world = new World();
  writeFiles(world.home, STRAY);
  const repo = await world.repo("app", { ...IMPORTS, ...files });
  const { code, json } = await repo.drover(["check", "--json"]);
  expect([code, json.state]).toEqual([2, "error"]);
  expect(json.problem).toContain(`${world.home}/node_modules`);
  expect(json.problem).toMatch(/leftpad.*LOCAL_CHECK_CACHE_DIR/s);
  const moved = await repo.drover(["check", "--json"], { env: { LOCAL_CHECK_CACHE_DIR: world.path("cache") } });
  expect(moved.json.state).toBe("failure");
});

test.concurrent("a folder that holds no package, or a commit with no use for one, is no error", async () => {
  using world = new World();
  writeFiles(world.home, { "node_modules/.cache/a": "", "node_modules/@scope/.keep": "" });
  await expectGreen(await world.repo("web", { ...tomlWith(["node -e 1"]), "package.json": "{}" }));
  writeFiles(world.home, STRAY);
  await expectGreen(await world.repo("other", { ...tomlWith(["node -e 1"]), "README.md": IMPORTS["t.js"] }));
  const declares = { "package.json": '{ "dependencies": { "leftpad": "1" } }' };
  await expectGreen(await world.repo("declares", { ...tomlWith(["node -e 1"]), ...IMPORTS, ...declares }));
});
