import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { tracing } from "./support/checks.ts";
import { contentsOf, expectGreen, tomlWith } from "./support/machine.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { World, writeFiles } from "./support/world.ts";

const OWN_FOLDERS = /^(\.cache|state)$/;
const printing = (text) => `#!/bin/sh\necho ${text}\n`;

/** Runs the scripts under `scratch`, and expects the user's home to be as it was. */
async function expectNoChange(world, scripts) {
  const repo = await world.repo("app", tomlWith(scripts, { scratch: true }));
  const before = contentsOf(world.home, OWN_FOLDERS);
  await expectGreen(repo);
  expect(contentsOf(world.home, OWN_FOLDERS)).toEqual(before);
}

testWith("rbenv")("`rbenv global` holds for the job, and a version runs by its own path", async () => {
  using world = new World();
  const trace = tracing(world);
  const root = join(world.home, ".rbenv");
  const ruby = printing('"$0"');
  writeFiles(root, { version: "1.0.0\n", "versions/1.0.0/bin/ruby": ruby, "versions/2.0.0/bin/ruby": ruby });
  symlinkSync(findProgram("rbenv"), join(world.bin, "rbenv"));
  await world.run(["rbenv", "rehash"]);
  world.env.PATH = `${root}/shims:${world.env.PATH}`;
  await expectNoChange(world, [
    'ruby >>"$TRACE"; rbenv global 2.0.0',
    'ruby >>"$TRACE"; rm -r "$(rbenv root)/versions/1.0.0"; rbenv rehash; ruby >>"$TRACE"',
  ]);
  expect(trace.take()).toEqual(["1.0.0", "2.0.0", "2.0.0"].map((version) => `${root}/versions/${version}/bin/ruby`));
});

test.concurrent("what other version managers write of their defaults stays in the job", async () => {
  using world = new World();
  const settings = [".nvm/alias/default", ".volta/tools/user/platform.json", ".config/mise/conf.d/a.toml"];
  const others = [".nvm/versions/node/v1/bin/node", ".sdkman/candidates/java/1/bin/java", ".dotnet/tools/a", "dotfile"];
  writeFiles(world.home, Object.fromEntries([...settings, ...others].map((path) => [path, "mine"])));
  symlinkSync("1", join(world.home, ".sdkman/candidates/java/current"));
  symlinkSync(join(world.home, "dotfile"), join(world.home, ".nvm/alias/linked"));
  world.env.FNM_MULTISHELL_PATH = join(world.home, "shell");
  symlinkSync(join(world.home, ".nvm/versions/node/v1"), world.env.FNM_MULTISHELL_PATH);
  await expectNoChange(world, [
    `grep -q mine "$FNM_MULTISHELL_PATH/bin/node"; rm "$FNM_MULTISHELL_PATH"`,
    `for file in "$NVM_DIR"/alias/* "$VOLTA_HOME"/tools/user/* ~/.config/mise/conf.d/*; do
       grep -q mine "$file"; echo changed >"$file"
     done
     cd "$SDKMAN_DIR/candidates/java"; grep -q mine current/bin/java; rm current; ln -s 2 current
     cd "$NVM_DIR/versions/node"; grep -q mine v1/bin/node; test ! -L v1; rm -r v1; mkdir v2
     touch ~/.dotnet/tools/b`,
  ]);
});

testWith("mise")("mise's global settings are the job's, and it removes none of the user's versions", async () => {
  using world = new World();
  const trace = tracing(world);
  const installs = { "1.0.0/bin/node": printing(1), "2.0.0/bin/node": printing(2) };
  writeFiles(join(world.home, ".local/share/mise/installs/node"), installs);
  writeFiles(world.home, { ".config/mise/conf.d/a.toml": '[tools]\nnode = "1.0.0"\n' });
  symlinkSync(findProgram("mise"), join(world.bin, "mise"));
  Object.assign(world.env, { MISE_OFFLINE: "1", MISE_DISABLE_UPDATE_WARNING: "1" });
  const script = 'mise use -g node@2.0.0; mise -y uninstall node@1.0.0; mise prune -y; mise x -- node >>"$TRACE"';
  await expectGreen(await world.repo("app", tomlWith([script], { scratch: true })));
  expect(trace.take()).toEqual(["2"]);
  expect(Object.values(contentsOf(join(world.home, ".config/mise")))).toEqual(['[tools]\nnode = "1.0.0"\n']);
  expect((await world.run([join(world.home, ".local/share/mise/installs/node/1.0.0/bin/node")])).stdout).toBe("1\n");
});

test.concurrent.each([
  ["update", []],
  ["-q update stable --no-self-update", []],
  ["self update", []],
  ["toolchain uninstall stable", []],
  ["+stable component remove clippy", []],
  ["toolchain link mine .", []],
  ["toolchain install --profile minimal stable -c clippy,rustfmt", ["component add --toolchain stable clippy rustfmt"]],
  ["install nightly stable", ["toolchain install --no-self-update nightly"]],
  ["default stable", ["default stable"]],
  ["run stable cargo update", ["run stable cargo update"]],
])("of `rustup %s`, only what leaves the user's toolchains as they are is run", async (command, expected) => {
  using world = new World();
  const trace = tracing(world);
  const list = "stable-x86_64-linux nightly-2020-01-01-x86_64-linux";
  world.program("rustup", `#!/bin/sh\n[ "$2" = list ] && exec printf '%s\\n' ${list}\necho "$*" >>"$TRACE"\n`);
  await expectNoChange(world, [`rustup ${command}`]);
  expect(trace.take()).toEqual(expected);
});
