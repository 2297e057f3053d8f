import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { readScript } from "../src/check/config/script.ts";
import { outcomes } from "./support/checks.ts";
import { World, writeFiles } from "./support/world.ts";

test.each([
  'Bun.file("a")',
  "typeof Bun",
  "({ Bun })",
  "globalThis.x",
  "global.x",
  "self.x",
  'fetch("file:///a")',
  'eval("1")',
  'Function("1")',
  "new Worker(name)",
  "require(name)",
  "module.require(name)",
  "import (name)",
  '(() => {}).constructor("1")',
  "import.meta.dir",
  "__dirname",
  "process.cwd()",
  "process",
  'process.env.NODE_ENV === "test" ? Bun : 1',
  "\\u0042un",
])("%s could read the disk", (code) => {
  expect(readScript(`export default ${code};`).reachesOut).toBe(true);
});

test.each([
  '["cargo", "fetch", "--global"] // Bun would require this',
  "{ Bun: 1, process: 2 }",
  "((fetch) => fetch)(1)",
  "[process.env.CI, process.platform, Math.max(1, 2), JSON.stringify({})]",
])("%s cannot", (code) => {
  expect(readScript(`export default ${code};`).reachesOut).toBe(false);
});

test("reading a script runs none of its macros", () => {
  using world = new World();
  const macro = `export async function f() { await Bun.write(${JSON.stringify(world.path("ran"))}, "1"); return 1; }`;
  writeFiles(world.root, { "macro.ts": macro });
  const script = `import { f } from ${JSON.stringify(world.path("macro.ts"))} with { type: "macro" }; export default f();`;
  expect(readScript(script)).toBeUndefined();
  expect(existsSync(world.path("ran"))).toBe(false);
});

test("what a config reads counts, also when its inputs come from a file and the last config had none", async () => {
  using world = new World();
  const config = `
    require("node:fs").mkdirSync("made-as-it-loads");
    const check = await Bun.file("check.json").json();
    const wanted = (await Bun.file("wanted").text()).trim();
    export default { checks: [{ ...check, run: (ctx) => ctx.exec(["grep", wanted, "a"]) }] };`;
  const files = { "drover.config.ts": config, "check.json": '{ "name": "A" }', wanted: "good\n", a: "good\n" };
  const repo = await world.repo("app", files);
  const next = async (change) => {
    await repo.commit(change);
    return outcomes(await repo.drover(["check", "--json"])).A;
  };
  expect(await next({})).toBe("passed");
  expect(await next({ "check.json": '{ "name": "A", "inputs": ["a"] }' })).toBe("passed");
  expect(await next({ other: "x" })).toBe("reused");
  expect(await next({ wanted: "better\n" })).toBe("failed");
});
