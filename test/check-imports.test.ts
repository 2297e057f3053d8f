import { expect, test } from "bun:test";
import { join } from "node:path";
import { projectRoot, World, writeFiles } from "./support/world.ts";

test.each([
  ["calls only ops/", 1, { "cli/a.ts": 'import { b } from "../git/b.ts"; b();' }],
  ["calls only ops/", 1, { "mcp/a.ts": 'import { b } from "../store/b.ts"; b();' }],
  ["higher layer", 1, { "ops/a.ts": 'import "../mcp/b.ts";' }],
  ["for front ends", 1, { "ops/a.ts": "process.cwd();" }],
  ["point down", 0, { "web/a.ts": 'import type { B } from "../git/b.ts"; import "../ops/c.ts";' }],
  ["point down", 0, { "ops/a.ts": 'import "../git/b.ts";', "git/b.ts": 'import "../system/c.ts";' }],
  ["higher layer", 1, { "git/a.ts": 'await import("../check/b.ts");' }],
  ["higher layer", 1, { "forge/a.ts": 'import type { B } from "../cli/b.ts";' }],
  ["git/a.ts -> git/b.ts -> git/a.ts", 1, { "git/a.ts": 'import "./b.ts";', "git/b.ts": 'export * from "./a.ts";' }],
  ["git -> system -> git", 1, { "git/a.ts": 'import "../system/b.ts";', "system/c.ts": 'import "../git/d.ts";' }],
  ["takes data and returns data", 1, { "review/a.ts": 'import "../store/runs.ts";' }],
  ["point down", 0, { "review/a.ts": 'import type { Memos } from "../store/memos.ts";' }],
  ["in no layer", 1, { "misc/a.ts": "" }],
])("the import check reports: %s", async (message, code, files) => {
  using world = new World();
  writeFiles(world.path("src"), files);
  const run = await world.run([process.execPath, join(projectRoot, "scripts/check-imports.ts")]);
  expect(run.stdout).toContain(message);
  expect(run.code).toBe(code);
});
