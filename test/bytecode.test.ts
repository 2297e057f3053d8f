import { expect, test } from "bun:test";
import { cpSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { sh, tomlOf } from "./support/checks.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

async function installed(world) {
  for (const name of ["bin", "src", "prompts", "package.json", "tsconfig.json"])
    cpSync(`${projectRoot}/${name}`, world.path(`drover/${name}`), { recursive: true });
  symlinkSync(`${projectRoot}/node_modules`, world.path("node_modules"));
  const repo = await world.repo("app", tomlOf([{ name: "Test", run: sh("true") }]));
  return (folder = "drover", ...flags) =>
    world.run([world.path(`${folder}/bin/drover`), "check", ...flags], { cwd: repo.dir, env: { SECRET: "hunter2" } });
}

test.concurrent("check's bytecode is made once, and never outlives an edit or a move of the package", async () => {
  using world = new World();
  const check = await installed(world);
  const built = world.path("drover/node_modules/.cache/drover/check.cjs");
  expect(await check()).toMatchObject({ code: 0 });
  const { ino } = statSync(built);
  expect(readFileSync(built, "utf8")).not.toContain("hunter2");
  expect((await check("drover", "--dry-run")).stdout).toStartWith("Would validate");
  expect(statSync(built).ino).toBe(ino);

  const handler = world.path("drover/src/cli/handlers/check.ts");
  writeFileSync(handler, readFileSync(handler, "utf8").replace("Would validate", "Might validate"));
  expect((await check("drover", "--dry-run")).stdout).toStartWith("Might validate");

  renameSync(world.path("drover"), world.path("moved"));
  for (const _ of ["from source", "from bytecode"]) expect(await check("moved", "--force")).toMatchObject({ code: 0 });
});

test.concurrent("check runs from source where it cannot keep its bytecode", async () => {
  using world = new World();
  const check = await installed(world);
  writeFiles(world.path("drover"), { "node_modules/.cache": "in the way" });
  expect(await check()).toMatchObject({ code: 0, stderr: "" });
});
