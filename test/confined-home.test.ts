import { expect, test } from "bun:test";
import { existsSync, lutimesSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { makeTempFolder } from "../src/system/sandbox/temp.ts";
import { checkConfined, tomlWith } from "./support/machine.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const LISTEN = `node -e 'require("net").createServer().listen(process.argv[1], process.exit)'`;

async function prepare(world) {
  writeFiles(world.root, {
    "make.js": `import { confinedEnvironment } from "${projectRoot}/src/system/sandbox/sandbox.ts";
      confinedEnvironment("${world.path("tools")}");`,
  });
  expect(await world.run(bunCommand(world.path("make.js")))).toMatchObject({ code: 0 });
}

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

test.each(["home", "home/.gem", "home/.gem/ruby", "home/.config/mise", "home/.config/mise/config.toml"])(
  "a link left at %s is not written through",
  async (path) => {
    using world = new World();
    writeFiles(world.root, {
      "home/.gem/ruby/gem": "",
      "home/.config/mise/config.toml": '[tools]\nnode = "1"',
      "precious/ruby/file": "",
    });
    mkdirSync(world.path("tools", path, ".."), { recursive: true });
    symlinkSync(world.path("precious"), world.path("tools", path));
    await prepare(world);
    expect(readdirSync(world.path("precious"), { recursive: true })).toEqual(["ruby", "ruby/file"]);
    expect(readdirSync(world.path("tools/home/.gem/ruby"))).toEqual(["gem"]);
  },
);

test("temporary files go with their workspace, and after a day if that may be another drover's", async () => {
  using world = new World();
  const owners = [".cache/drover/gone", "stale", "recent", ".cache/drover/kept"].map((name) => join(world.home, name));
  for (const owner of owners) mkdirSync(owner, { recursive: true });
  const folders = owners.map(makeTempFolder);
  lutimesSync(`${folders[1]}.for`, 0, 0);
  for (const owner of owners.slice(0, 3)) rmSync(owner, { recursive: true });
  await prepare(world);
  expect(folders.map(existsSync)).toEqual([false, false, true, true]);
});
