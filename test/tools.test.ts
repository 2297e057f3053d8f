import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { machineIdentity } from "../src/check/machine/identity.ts";
import { pinIn } from "../src/check/machine/pins.ts";
import { describeMismatch } from "../src/check/machine/tools.ts";
import { meetsRange, oneVersionOf, versionIn } from "../src/check/machine/versions.ts";
import { tracing } from "./support/checks.ts";
import { checkConfined, expectGreen, tomlWith } from "./support/machine.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const saying = (text) => `#!/bin/sh\necho "${text}"\n`;
const tracingVersion = (tool, tools) => tomlWith([`${tool} --version >>"$TRACE"`], { tools });

test.each([
  [".nvmrc", "\uFEFF# note\r\nv22.1\r\n", "node", "v22.1"],
  [".tool-versions", "golang 1.22.1\nnodejs 20.1.0 18 # two\n", "node", "20.1.0"],
  [".tool-versions", "golang 1.22.1\n", "node", undefined],
  ["mise.toml", '[tools]\npython = [{ version = "3.12" }, "3.11"]', "python", "3.12"],
  ["package.json", '{"packageManager":"pnpm@9.1.0+sha1.ab","engines":{"pnpm":">=8"}}', "pnpm", "9.1.0"],
  ["web/package.json", '{"packageManager":"pnpm@9.1.0","engines":{"node":">=18"}}', "node", ">=18"],
  ["go.mod", "module a\n\ngo 1.21\n", "go", ">=1.21"],
  ["go.mod", "go 1.21\ntoolchain go1.23.4\n", "go", ">=1.23.4"],
  ["rust-toolchain", '[toolchain]\nchannel = "1.80"', "rust", "1.80"],
  ["pyproject.toml", '[project]\nrequires-python = ">=3.9,<4"', "python", ">=3.9,<4"],
])("the pin in %s: %j", (path, text, tool, pin) => {
  expect(pinIn(path, text, tool)).toBe(pin);
});

test.each([
  ["3.10.4", "3.1", false],
  ["3.10.4", "3.10", true],
  ["3.12.0", ">=3.9,<3.12", false],
  ["3.11.2", "~=3.9", true],
  ["3.11.2", "==3.11.*", true],
  ["3.3.1", "ruby-3.3.1", true],
  ["3.3.1", "~> 3.2.0", false],
  ["22.1.0", "v22.x", true],
  ["22.1.0", "lts/iron", false],
  ["22.1.0", "lts/*", true],
  ["1.21", ">=1.20.3", true],
  ["1.80.0", "nightly", false],
  ["1.82.0-nightly", "nightly", true],
  ["3.10.4", "pypy3.10", false],
])("%s as %s: %p", (version, wanted, answer) => {
  expect(meetsRange(version, wanted)).toBe(answer);
});

test("versions are read as each program prints them, and asked of mise as it takes them", () => {
  expect(versionIn("go", "go version go1.22.3 linux/amd64")).toBe("1.22.3");
  expect(versionIn("java", 'openjdk version "1.8.0_292"')).toBe("8.0");
  expect(versionIn("java", 'openjdk version "21" 2023-09-19')).toBe("21");
  expect(["^20.1", ">=3.12", "22.x", "1.2.3", "*"].map(oneVersionOf)).toEqual(["20", "3.12", "22", "1.2.3", "latest"]);
});

test.concurrent("a tool that does not match is named, and the run goes on", async () => {
  using world = new World();
  world.program("mise", "#!/bin/sh\nexit 1\n");
  world.program("gizmo", saying("gizmo 1.2.3"));
  const tools = { gizmo: ".gizmo-version", absent: "*", git: "*" };
  const repo = await world.repo("app", { ...tomlWith(["true"], { tools }), "pins/gizmo": "2\n" });
  symlinkSync("pins/gizmo", join(repo.dir, ".gizmo-version"));
  await repo.commit();
  const json = await expectGreen(repo);
  expect(describeMismatch(json.tools)).toBe("gizmo 1.2.3, not 2; no absent");
  expect(json.description).toContain("gizmo 1.2.3, not 2");

  await repo.commit({ ".gizmo-version": null });
  const run = await repo.drover(["check"]);
  expect([run.code, run.output]).toEqual([1, expect.stringContaining("the commit has no .gizmo-version")]);
});

test.concurrent("a shim is asked what it runs in the checkout, and again only when that can have changed", async () => {
  using world = new World();
  const trace = tracing(world);
  const shim = '#!/bin/sh\necho asked >>"$TRACE"; cat .ruby-version 2>/dev/null || cat ~/.rbenv/version\n';
  writeFiles(world.home, { ".rbenv/shims/ruby": shim, ".rbenv/version": "3.1.0" });
  world.env.PATH = `${world.home}/.rbenv/shims:${world.env.PATH}`;
  const repo = await world.repo("app", tomlWith(["true"], { tools: { ruby: "*" } }));
  const seen = async () => [(await expectGreen(repo)).tools[0].version, ...trace.take()];
  expect(await seen()).toEqual(["3.1.0", "asked"]);
  expect(await seen()).toEqual(["3.1.0"]);
  writeFiles(world.home, { ".rbenv/version": "3.2.0" });
  expect(await seen()).toEqual(["3.2.0", "asked"]);
  await repo.commit({ ".ruby-version": "3.3.0" });
  expect(await seen()).toEqual(["3.3.0", "asked"]);
});

test.concurrent("a shim that lacks the pinned version runs the user's default", async () => {
  using world = new World();
  const trace = tracing(world);
  world.program("mise", "#!/bin/sh\nexit 1\n");
  const shim = '#!/bin/sh\ntest -n "$RBENV_VERSION" && echo "ruby $RBENV_VERSION"\n';
  writeFiles(world.home, { ".rbenv/shims/ruby": shim, ".rbenv/version": "3.1.0\n" });
  world.env.PATH = `${world.home}/.rbenv/shims:${world.env.PATH}`;
  const repo = await world.repo("app", {
    ...tracingVersion("ruby", { ruby: ".ruby-version" }),
    ".ruby-version": "3.4",
  });
  expect(describeMismatch((await expectGreen(repo)).tools)).toBe("ruby 3.1.0, not 3.4");
  expect(trace.take()).toEqual(["ruby 3.1.0"]);
});

test.concurrent("a version that a version manager holds is used", async () => {
  using world = new World();
  const trace = tracing(world);
  for (const version of ["v8.9.0", "v8.10.0", "v9.0.0"])
    writeFiles(world.home, { [`.nvm/versions/node/${version}/bin/node`]: saying(version) });
  const { tools } = await expectGreen(await world.repo("app", tracingVersion("node", { node: "8" })));
  expect(tools).toEqual([{ name: "node", wanted: "8", version: "8.10.0", matches: true }]);
  expect(trace.take()).toEqual(["v8.10.0"]);
});

testWith("mise")("mise supplies a version that the machine lacks", async () => {
  using world = new World();
  const trace = tracing(world);
  symlinkSync(findProgram("mise"), join(world.bin, "mise"));
  writeFiles(world.home, {
    ".config/mise/config.toml": "[settings]\noffline = true\ndisable_update_warning = true\n",
    ".local/share/mise/installs/node/8.1.0/bin/node": saying("v8.1.0"),
  });
  const { tools } = await expectGreen(await world.repo("app", tracingVersion("node", { node: "^8.0" })));
  expect([tools[0].matches, ...trace.take()]).toEqual([true, "v8.1.0"]);
});

test.concurrent("a pnpm that is lacking comes through corepack, which is not started to learn the pin", async () => {
  using world = new World();
  const trace = tracing(world);
  world.program("pnpm", saying("8.0.0"));
  world.program("corepack", '#!/bin/sh\necho "corepack $* $COREPACK_ENABLE_AUTO_PIN"\n');
  const manifest = { "package.json": '{ "packageManager": "pnpm@9.1.0" }' };
  const repo = await world.repo("app", { ...tracingVersion("pnpm", { pnpm: "package.json" }), ...manifest });
  expect((await expectGreen(repo)).tools).toEqual([{ name: "pnpm", wanted: "9.1.0", version: "9.1.0", matches: true }]);
  expect(trace.take()).toEqual(["corepack pnpm --version 0"]);
});

testWith("bwrap")("unattended, a tool is asked only in the sandbox, and mise installs nothing", async () => {
  using world = new World();
  const escaped = join(world.home, "escaped");
  world.program("gizmo", `#!/bin/sh\ntouch "${escaped}"; echo 1.0\n`);
  world.program("mise", `#!/bin/sh\ntouch "${escaped}" $TMPDIR/$1\n`);
  const repo = await world.repo(
    "app",
    tomlWith(['cd "$TMPDIR"; test -e bin-paths -a ! -e install'], { tools: { gizmo: "2" } }),
  );
  expect(await checkConfined(repo)).toMatchObject({ state: "success", tools: [{ version: "1.0", matches: false }] });
  expect(existsSync(escaped)).toBe(false);
});

describe("the machine's identity", () => {
  function machine(world) {
    world.program("tool", saying("one"));
    return { HOME: world.home, PATH: world.bin };
  }

  test.each([
    ["a changed program", (world) => world.program("tool", saying("another"))],
    ["a new program", (world) => world.program("new", saying("new"))],
    ["a shim's default", (world) => writeFiles(world.home, { ".pyenv/version": "3.9" })],
    ["an updated toolchain", (world) => writeFiles(world.home, { ".rustup/update-hashes/stable": "a" })],
    ["a Python library", (world) => writeFiles(world.home, { ".local/lib/python3.9/site-packages/a.dist-info/a": "" })],
    ["a registry", (world) => writeFiles(world.home, { ".npmrc": "registry=http://127.0.0.1" })],
    ["NODE_ENV", (_, env) => Object.assign(env, { NODE_ENV: "production" })],
    ["npm's settings", (_, env) => Object.assign(env, { npm_config_omit: "dev" })],
  ])("changes with %s", (_, change) => {
    using world = new World();
    const env = machine(world);
    const before = machineIdentity(env);
    change(world, env);
    expect(machineIdentity(env)).not.toBe(before);
  });

  test("is the same from another shell", () => {
    using world = new World();
    const env = { ...machine(world), PATH: `${world.bin}:${process.env.PATH}` };
    symlinkSync(world.bin, world.path("shell-2"));
    const other = { ...env, PATH: `${world.path("shell-2")}:${env.PATH}`, TERM: "xterm", SHLVL: "3" };
    expect(machineIdentity(other)).toBe(machineIdentity(env));
  });

  test("is the same under npm run, which does not bring the working folder's settings along", async () => {
    using world = new World();
    const manifest = { scripts: { check: `"${projectRoot}/bin/drover" check --json` } };
    const config = tomlWith([{ script: 'test -z "$npm_config_save_exact"', inputs: "auto" }]);
    const repo = await world.repo("app", { ...config, "package.json": JSON.stringify(manifest) });
    repo.write({ ".npmrc": "save-exact = true\n" });
    const { json } = await world.run(["npm", "run", "--silent", "check"], { cwd: repo.dir });
    expect([json, await expectGreen(repo)].map(({ checks }) => checks[0].outcome)).toEqual(["passed", "reused"]);
  });
});
