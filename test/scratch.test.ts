// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are drover's placeholders
import { expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tracing } from "./support/checks.ts";
import { checkConfined, contentsOf, expectGreen, tomlWith } from "./support/machine.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { until, World, writeFiles } from "./support/world.ts";

const scratch = (...checks) => tomlWith(checks, { scratch: true });
const OWN_FOLDERS = /^(\.cache|\.npm|state)$/;
const OFFLINE = "offline=true\naudit=false\nupdate-notifier=false\n";

testWith("corepack")(
  "global installs and settings work for later checks, and change nothing of the user's",
  async () => {
    using world = new World();
    const trace = tracing(world);
    world.env.npm_config_prefix = join(world.home, "global");
    writeFiles(world.home, { ".npmrc": `${OFFLINE}fund=true\n`, "global/etc/npmrc": "init-license=WTFPL\n" });
    // corepack writes beside itself.
    symlinkSync(findProgram("corepack"), join(world.bin, "corepack"));
    const repo = await world.repo("app", {
      ...scratch(
        "npm config set fund false; git config --global user.name CI; npm i -g ./tool; corepack enable",
        '{ npm config get fund init-license; git config user.name; git config user.email; hello; } >>"$TRACE"',
        'test -L "$(command -v pnpm)"',
      ),
      "tool/package.json": JSON.stringify({ name: "hello", version: "1.0.0", bin: "hello" }),
      "tool/hello": "#!/bin/sh\necho hello\n",
    });
    const users = () => [contentsOf(world.home, OWN_FOLDERS), contentsOf(world.bin)];
    const before = users();
    await expectGreen(repo);
    expect(trace.take()).toEqual(["fund=false", "init-license=WTFPL", "CI", "test@example.com", "hello"]);
    expect(users()).toEqual(before);
  },
);

test.concurrent("settings that variables have moved are copied, private, and gone after the run", async () => {
  using world = new World();
  const trace = tracing(world);
  const moved = (name) => world.path("moved", name);
  writeFiles(world.path("moved"), {
    npmrc: "//registry.example/:_authToken=SECRET\ncafile=~/ca.pem\n",
    "cargo/config.toml": "# cargo\n",
    "xdg/pip/pip.conf": "# pip\n",
    git: "[include]\npath = more\n[commit]\ngpgsign = true\n",
    more: '[url "https://mirror.example/a.b/"]\ninsteadOf = "x:\\"y"\n',
  });
  const script = `cd; { cat .npmrc .cargo/config.toml .config/pip/pip.conf; git config --global -l; } >>"$TRACE"
    test -z "$(find .npmrc .cargo/config.toml .gitconfig ! -perm 600 -o -type l)"
    for file in "\${NPM_CONFIG_USERCONFIG:-.npmrc}" "\${CARGO_HOME:-.cargo}/config.toml"; do echo >>"$file"; done
    git config --global a.b c`;
  const repo = await world.repo("app", scratch(script));
  const env = {
    NPM_CONFIG_USERCONFIG: moved("npmrc"),
    CARGO_HOME: moved("cargo"),
    XDG_CONFIG_HOME: moved("xdg"),
    GIT_CONFIG_GLOBAL: moved("git"),
  };
  const before = contentsOf(world.path("moved"));
  await expectGreen(repo, { env });
  expect(trace.take()).toEqual([
    "//registry.example/:_authToken=SECRET",
    `cafile=${world.home}/ca.pem`,
    "# cargo",
    "# pip",
    'url.https://mirror.example/a.b/.insteadof=x:"y',
  ]);
  expect(contentsOf(world.path("moved"))).toEqual(before);
  expect(Object.values(contentsOf(join(world.env.XDG_CACHE_HOME, "drover"))).join()).not.toContain("SECRET");
});

test.concurrent("the copies go when drover is killed, too", async () => {
  using world = new World();
  const trace = tracing(world);
  writeFiles(world.home, { ".netrc": "password SECRET\n" });
  const repo = await world.repo("app", scratch('ls ~/.netrc >"$TRACE.new"; mv "$TRACE.new" "$TRACE"; sleep 60'));
  const { child } = repo.start(["check"]);
  const copy = await until(() => trace.take()[0], "the check");
  expect(existsSync(copy)).toBe(true);
  child.kill("SIGKILL");
  await until(() => !existsSync(copy), "the copy's removal");
});

test.concurrent("toolchains and downloads are reached, and the rest of the home is new each run", async () => {
  using world = new World();
  const users = [".rustup/toolchains/a", ".cargo/registry/a", ".cache/ms-playwright/a", ".npm/_cacache/a"];
  const more = [".pyenv/version", "go/pkg/mod/a", ".rustup/settings.toml", "notes", ".npm/_npx/a"];
  writeFiles(world.home, Object.fromEntries([...users, ...more].map((path) => [path, "mine"])));
  const script = `cd; cat ${users.join(" ")} "$PYENV_ROOT/version" "$GOMODCACHE/a"; test ! -e notes; test ! -e .npm/_npx
    touch notes; echo changed >.rustup/settings.toml; echo run >>.gradle/caches/runs; cat .gradle/caches/runs >"$TRACE"`;
  const trace = tracing(world);
  const repo = await world.repo("app", scratch(script));
  await expectGreen(repo);
  await expectGreen(repo, {}, "--force");
  expect(trace.take()).toEqual(["run", "run"]);
  expect(readFileSync(join(world.home, ".rustup/settings.toml"), "utf8")).toBe("mine");
  expect(existsSync(join(world.home, ".gradle"))).toBe(false);
});

test.concurrent("of the user's cache folder, a check reaches only the tools' caches", async () => {
  using world = new World();
  const all = [".cache/models/a", ".cache/pypoetry/virtualenvs/a", ".cache/pip/a", ".cache/uv/a"];
  writeFiles(world.home, Object.fromEntries(all.map((path) => [path, "mine"])));
  const script = `cat ~/.cache/pip/a "$UV_CACHE_DIR/a"; test ! -e ~/.cache/drover
    rm -rf ~/.cache/models/* "$XDG_CACHE_HOME"/*`;
  await expectGreen(await world.repo("app", scratch(script)));
  expect(all.filter((path) => !existsSync(join(world.home, path)))).toEqual([]);
});

test.concurrent("a check that links the user's folder into its home does not get their settings deleted", async () => {
  using world = new World();
  writeFiles(world.home, { ".m2/settings.xml": "mine" });
  await expectGreen(await world.repo("app", scratch(`rm -r ~/.m2; ln -s "${world.home}/.m2" ~/.m2`)));
  expect(readFileSync(join(world.home, ".m2/settings.xml"), "utf8")).toBe("mine");
});

test.concurrent("pip is held to a virtualenv, unless it installs into the scratch home", async () => {
  using world = new World();
  const trace = tracing(world);
  world.program("pip", '#!/bin/sh\necho "$PIP_REQUIRE_VIRTUALENV ${PYTHONUSERBASE##*/scratch/} $*" >>"$TRACE"\n');
  await expectGreen(await world.repo("app", scratch("pip install a; pip install --user a")));
  expect(trace.take()).toEqual(["1 home/.local install a", "0 home/.local install --user a"]);
});

testWith("bwrap")("in the sandbox nothing hidden is copied, and the scratch folders work", async () => {
  using world = new World();
  const hidden = [".npmrc", ".netrc", ".cargo/credentials.toml", ".git-credentials"];
  writeFiles(world.home, { ...Object.fromEntries(hidden.map((path) => [path, "SECRET"])), ".rustup/toolchains/a": "" });
  const script = `test -z "$(grep -r SECRET ~ "\${{ prefix }}")"; test -e ~/.rustup/toolchains/a
    git config --global user.name CI; echo A=1 >>"$GITHUB_ENV"`;
  const checks = [script, 'test "$A $(git config user.name)" = "1 CI"'].map((one) => ({ job: "a", script: one }));
  const repo = await world.repo("app", tomlWith(checks, { scratch: true, jobs: { a: {} } }));
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
});
