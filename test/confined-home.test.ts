import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { makeTempFolder } from "../src/system/sandbox/temp.ts";
import { checkConfined, tomlWith } from "./support/machine.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const LISTEN = `node -e 'require("net").createServer().listen(process.argv[1], process.exit)'`;

testWith("bwrap")("a confined check keeps state in its own home, and a socket fits in its TMPDIR", async () => {
  using world = new World();
  const script = `mkdir -p ~/.tool "$XDG_CONFIG_HOME/tool"; touch ~/.tool/lock; git config --global user.name CI
    socket=$TMPDIR/${"s".repeat(70)}; ${LISTEN} "$socket"; test -S "$socket"
    test "$(stat -c %d "$TMPDIR")" != "$(stat -c %d /tmp)"`;
  expect(await checkConfined(await world.repo("app", tomlWith([script])))).toMatchObject({ state: "success" });
  expect(existsSync(join(world.home, ".tool"))).toBe(false);
});

testWith("bwrap")("registry settings in the confined home reach a job's scratch home, as copies", async () => {
  using world = new World();
  const repo = await world.repo("app", tomlWith(["echo fund=false > ~/.npmrc"]));
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
  const script = 'test "$(cat ~/.npmrc)" = fund=false; echo changed > ~/.npmrc';
  await repo.commit(tomlWith([script, { job: "other", script }], { scratch: true, jobs: { other: {} } }));
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
});

test.each(["home", "home/.cargo", "home/.cargo/bin"])("a link left at %s is not written through", async (path) => {
  using world = new World();
  writeFiles(world.root, {
    "home/.cargo/bin/cargo": "",
    "precious/bin/file": "",
    "make.js": `import { confinedEnvironment } from "${projectRoot}/src/system/sandbox/sandbox.ts";
      confinedEnvironment("${world.path("tools")}");`,
  });
  mkdirSync(world.path("tools", path, ".."), { recursive: true });
  symlinkSync(world.path("precious"), world.path("tools", path));
  expect(await world.run(bunCommand(world.path("make.js")))).toMatchObject({ code: 0 });
  expect(readdirSync(world.path("precious"), { recursive: true })).toEqual(["bin", "bin/file"]);
  expect(readdirSync(world.path("tools/home/.cargo/bin"))).toEqual(["cargo"]);
});

test("temporary files last as long as their workspace", () => {
  using world = new World();
  writeFiles(world.root, { "gone/file": "", "kept/file": "" });
  const [gone, kept] = ["gone", "kept"].map((name) => makeTempFolder(world.path(name)));
  writeFiles(kept, { file: "" });
  rmSync(world.path("gone"), { recursive: true });
  makeTempFolder(world.path("kept"));
  expect([existsSync(gone), readdirSync(kept)]).toEqual([false, ["file"]]);
});
