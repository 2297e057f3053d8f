import { expect, test } from "bun:test";
import { join } from "node:path";
import { projectRoot, World, writeFiles } from "./support/world.ts";

test.each([
  ["point down", 0, { "cli/a.ts": 'import "../git/b.ts";', "git/b.ts": 'import "../system/c.ts";' }],
  ["higher layer", 1, { "git/a.ts": 'await import("../check/b.ts");' }],
  ["higher layer", 1, { "forge/a.ts": 'import type { B } from "../cli/b.ts";' }],
  ["git/a.ts -> git/b.ts -> git/a.ts", 1, { "git/a.ts": 'import "./b.ts";', "git/b.ts": 'export * from "./a.ts";' }],
  ["git -> store -> git", 1, { "git/a.ts": 'import "../store/b.ts";', "store/c.ts": 'import "../git/d.ts";' }],
  ["in no layer", 1, { "misc/a.ts": "" }],
])("the import check reports: %s", async (message, code, files) => {
  using world = new World();
  writeFiles(world.path("src"), files);
  const run = await world.run([process.execPath, join(projectRoot, "scripts/check-imports.ts")]);
  expect(run.stdout).toContain(message);
  expect(run.code).toBe(code);
});
