import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { installsWithYarn, isPinned } from "../src/check/reuse/installs.ts";
import { tomlOf, tracing } from "./support/checks.ts";
import { startReleases } from "./support/registry.ts";
import { World } from "./support/world.ts";

const manifest = (fields = {}) =>
  JSON.stringify({ name: "app", version: "1.0.0", workspaces: ["packages/*"], ...fields });
const WORKSPACE = {
  "package.json": manifest(),
  "packages/a/package.json": '{ "name": "a", "version": "1.0.0" }',
  "packages/a/index.js": "module.exports = 1;",
  "test.js": 'require("a");',
};

/** The real npm, on a workspace that needs nothing from a registry. */
async function installThenTest(world, files, { locked = true, testScript = "node test.js" } = {}) {
  const checks = [
    { name: "Install", job: "ci", inputs: "install", run: ["npm", "install", "--offline", "--no-audit"] },
    { name: "Test", job: "ci", inputs: "auto", script: testScript },
  ];
  const config = tomlOf(checks, { scratch: true, jobs: { ci: { rewrites: true } } });
  const repo = await world.repo("app", { ...WORKSPACE, ...config, ...files });
  if (locked)
    await world.run(["npm", "install", "--offline", "--package-lock-only", "--ignore-scripts"], { cwd: repo.dir });
  const next = async (change = {}) => {
    await repo.commit(change);
    return (await repo.drover(["check", "--json"])).json.checks.map(({ outcome }) => outcome).join(" ");
  };
  expect(await next()).toBe("passed passed");
  return next;
}

test.concurrent("a workspace's install stands until a manifest or a setting changes", async () => {
  using world = new World();
  const next = await installThenTest(world, {});
  expect(await next({ "packages/a/index.js": "module.exports = 2;", "new.js": "" })).toBe("reused passed");
  expect(await next({ "packages/a/package.json": '{ "name": "a", "version": "1.0.0", "main": "./index.js" }' })).toBe(
    "passed passed",
  );
  expect(await next({ ".npmrc": "fund=false\n" })).toBe("passed passed");
  await Bun.write(join(world.home, ".npmrc"), "omit=dev\n");
  expect(await next()).toBe("passed passed");
});

test.concurrent("what an install script reads and lists counts, and what it builds comes back", async () => {
  using world = new World();
  const files = { "package.json": manifest({ scripts: { prepare: "cat parts/* > built" } }), "parts/1": "good\n" };
  const next = await installThenTest(world, files, { testScript: "grep good built; test $(grep -c bad built) = 0" });
  expect(await next({ "test.js": "" })).toBe("reused passed");
  expect(await next({ "parts/2": "bad\n" })).toBe("passed failed");
  expect(await next({ "parts/2": "fine\n" })).toBe("passed passed");
});

test.concurrent("an install that rewrites its lockfile is reused, and the rewrite comes back with it", async () => {
  using world = new World();
  const files = { "package-lock.json": '{ "lockfileVersion": 3 }' };
  const next = await installThenTest(world, files, { locked: false, testScript: "grep packages/a package-lock.json" });
  expect(await next({ "test.js": "" })).toBe("reused passed");
  expect(await next({ "test.js": "1" })).toBe("reused passed");
  expect(await next({ "package-lock.json": '{ "lockfileVersion": 2 }' })).toBe("passed passed");
});

/** One package, with a dependency from a registry on loopback. */
async function singlePackage(world, registry, install, fields = {}, files = {}) {
  await Bun.write(join(world.home, ".npmrc"), `registry=${registry.url}\naudit=false\n`);
  const checks = [
    { name: "Install", job: "ci", inputs: "install", run: install },
    { name: "Test", job: "ci", inputs: ["test.js"], run: ["node", "test.js"] },
  ];
  const config = tomlOf(checks, { scratch: true, split: true, jobs: { ci: { rewrites: true } } });
  const repo = await world.repo("app", { ...config, "test.js": 'require("dep/package.json");', ...files });
  const next = async (change, more = {}) => {
    const dependencies = { dep: "1.0.0" };
    repo.write({
      "package.json": JSON.stringify({ name: "app", version: "1.0.0", dependencies, ...fields, ...change }),
    });
    await world.run(["npm", "install", "--package-lock-only", "--ignore-scripts"], { cwd: repo.dir });
    await repo.commit(more);
    return (await repo.drover(["check", "--json"])).json.checks.map(({ outcome }) => outcome).join(" ");
  };
  expect(await next({})).toMatch(/^passed( passed)+$/);
  return next;
}

test.concurrent("a new version or script keeps the install, and runs what comes after it", async () => {
  using world = new World();
  using registry = startReleases();
  const next = await singlePackage(world, registry, ["npm", "ci"]);
  expect(await next({ version: "1.1.0", license: "MIT", scripts: { test: "true" } })).toBe("reused passed");
  expect(await next({ dependencies: {} })).toBe("passed failed");
  expect(await next({ scripts: { postinstall: "test $npm_package_version = 1.0.0" } })).toBe("passed passed");
  expect(await next({ scripts: { postinstall: "test $npm_package_version = 1.0.0" }, version: "1.1.0" })).toBe(
    "failed cancelled",
  );
});

test.concurrent.each([
  ["npm install would copy it into a lockfile", ["npm", "install"], {}],
  ["a workspace's packages may ask for it", ["npm", "ci"], { workspaces: ["packages/*"] }],
])("a new version runs the install where %s", async (_, install, fields) => {
  using world = new World();
  using registry = startReleases();
  const next = await singlePackage(world, registry, install, fields);
  expect(await next({ version: "1.1.0" })).toBe("passed passed");
});

test.concurrent("an install in a member's folder counts that member's version", async () => {
  using world = new World();
  const config = tomlOf([{ name: "Install", inputs: "install", cwd: "packages/a", run: ["npm", "ci"] }]);
  world.program("npm", "#!/bin/sh\n");
  const repo = await world.repo("app", { ...WORKSPACE, ...config, "package-lock.json": "{}" });
  const next = async (version) => {
    await repo.commit({ "packages/a/package.json": JSON.stringify({ name: "a", version }) });
    return (await repo.drover(["check", "--json"])).json.checks[0].outcome;
  };
  expect([await next("1.0.0"), await next("1.0.0"), await next("2.0.0")]).toEqual(["passed", "reused", "passed"]);
});

test.concurrent("a prepare script that builds runs apart from the install, once, and its failure counts", async () => {
  using world = new World();
  using registry = startReleases();
  const trace = tracing(world);
  world.program("tsup", '#!/bin/sh\necho built >>"$TRACE"; cp source.js built.js; node built.js\n');
  const files = { "source.js": 'require("dep/package.json");', "test.js": 'require("./built.js");' };
  const next = await singlePackage(world, registry, ["npm", "ci"], { scripts: { prepare: "tsup" } }, files);
  expect(trace.take()).toEqual(["built"]);
  expect(await next({}, { "source.js": 'require("dep/package.json"); 1' })).toBe("reused passed passed");
  expect(await next({}, { "test.js": 'require("./built.js"); 1' })).toBe("reused reused passed");
  expect(await next({}, { "source.js": "throw 1" })).toBe("reused failed cancelled");
  expect(await next({ scripts: { prepare: "node source.js" } })).toBe("failed cancelled");
});

test.concurrent("Yarn installs of two jobs take turns", async () => {
  using world = new World();
  const trace = tracing(world);
  world.program("yarn", '#!/bin/sh\necho begins >>"$TRACE"; sleep 0.5; echo ends >>"$TRACE"\n');
  const checks = ["a", "b"].map((job) => ({ name: job, job, needs: [], run: ["yarn", "--frozen-lockfile"] }));
  await (await world.repo("app", tomlOf(checks, { jobs: { a: {}, b: {} } }))).drover(["check", "--jobs", "2"]);
  expect(trace.take()).toEqual(["begins", "ends", "begins", "ends"]);
  const commands = ["yarn", "yarn add -D a", "cd a && yarn && b", "yarn test", "yarn --silent lint", "cat yarn.lock"];
  expect(commands.filter((command) => installsWithYarn(["sh", "-c", command]))).toEqual(commands.slice(0, 3));
});

function passADay(world) {
  using store = new Database(join(world.env.XDG_STATE_HOME, "drover/drover.db"));
  store.run("UPDATE memos SET value = value - 86400001 WHERE json_type(value) = 'integer' AND key != 'pruned-at'");
}

test.concurrent("with no lockfile, an install and what passed on it stand for a day", async () => {
  using world = new World();
  const next = await installThenTest(world, {}, { locked: false });
  expect(await next()).toBe("reused reused");
  passADay(world);
  expect(await next()).toBe("passed passed");
});

test.concurrent.each([
  ["cargo test", {}, "passed"],
  ["cargo test", { "Cargo.lock": "" }, "reused"],
  ["cargo fmt --check", {}, "reused"],
  ["uv run pytest", {}, "passed"],
  ["uv run pytest", { "uv.lock": "" }, "reused"],
  ["tox -e py", { "uv.lock": "" }, "passed"],
  ["nox", {}, "passed"],
  ["npm test", { "package.json": manifest({ scripts: { test: "npx mocha" } }) }, "passed"],
  ["npm test", { "package.json": manifest({ scripts: { test: "mocha" }, description: "Try npx app" }) }, "reused"],
  ["make test", { Makefile: "test:\n\t$(CARGO) test\n" }, "passed"],
  ["./ci/test", { "ci/test": "#!/bin/sh\nuv run pytest\n" }, "passed"],
])("a day later, %s with %j is %s", async (script, files, outcome) => {
  using world = new World();
  world.program(script.split(" ")[0], "#!/bin/sh\n");
  world.program("uv", "#!/bin/sh\n");
  const repo = await world.repo("app", { ...tomlOf([{ name: "Test", inputs: "auto", script }]), ...files });
  const next = async () => (await repo.drover(["check", "--json"])).json.checks[0].outcome;
  expect([await next(), await next()]).toEqual(["passed", "reused"]);
  passADay(world);
  expect(await next()).toBe(outcome);
});

test.concurrent("prose that a package manager opens counts only where the repository has install scripts", async () => {
  using world = new World();
  world.program("yarn", "#!/bin/sh\ncat README.md\n");
  const config = tomlOf([{ name: "Install", inputs: "install", run: ["yarn"] }]);
  const repo = await world.repo("app", { ...config, "package.json": "{}", "yarn.lock": "", "README.md": "1" });
  const next = async (change) => {
    await repo.commit(change);
    return (await repo.drover(["check", "--json"])).json.checks[0].outcome;
  };
  expect([await next({}), await next({ "README.md": "2" })]).toEqual(["passed", "reused"]);
  await next({ "package.json": manifest({ scripts: { postinstall: "cp README.md docs" } }) });
  expect(await next({ "README.md": "3" })).toBe("passed");
});

test.concurrent("what an install leaves in the scratch prefix and hands on comes back with it", async () => {
  using world = new World();
  const trace = tracing(world);
  const install = `printf '#!/bin/sh\\necho ran' > "\${{ prefix }}/bin/tool"; chmod +x "\${{ prefix }}/bin/tool"
    echo WORD=handed >> "$GITHUB_ENV"; echo install >> $TRACE`;
  const checks = [
    { name: "Install", inputs: "install", script: install },
    { name: "Test", inputs: "auto", script: 'echo "$(tool) $WORD" >> $TRACE' },
  ];
  const repo = await world.repo("app", { ...tomlOf(checks, { scratch: true }), source: "1" });
  await repo.drover(["check"]);
  await repo.commit({ source: "2" });
  await repo.drover(["check"]);
  expect(trace.take()).toEqual(["install", "ran handed", "ran handed"]);
});

test.concurrent.each([
  ["edits what another left", "echo more >> deps/lib"],
  ["leaves a process", "sleep 30 &"],
])("a check that %s runs again when it is needed", async (_what, script) => {
  using world = new World();
  const checks = [
    { name: "Install", inputs: "install", script: "mkdir deps; echo lib > deps/lib" },
    { name: "More", inputs: ["more"], outputs: "auto", script },
    { name: "Test", inputs: "auto", script: "true" },
  ];
  const repo = await world.repo("app", { ...tomlOf(checks), more: "", source: "1" });
  await repo.drover(["check"]);
  await repo.commit({ source: "2" });
  expect((await repo.drover(["check", "--json"])).json.checks[1].outcome).toBe("passed");
});

test.each([
  ["npm ci", ".", true],
  ["npm install --ignore-scripts", "packages/a", true],
  ["bash -e -c npm ci\nuv sync --locked", ".", true],
  ["pnpm install", ".", false],
  ["npm install typescript@next", ".", false],
  ["npm i -g eslint", ".", false],
  ["npm install --no-package-lock", ".", false],
  ["bash -e -c cd site && npm install", ".", false],
  ["uv pip install -r requirements.txt", ".", false],
  ["./bootstrap", ".", false],
])("lockfiles decide `%s` in %s: %p", (command, cwd, pinned) => {
  expect(isPinned(command, cwd, (path) => ["package-lock.json", "uv.lock"].includes(path))).toBe(pinned);
});
