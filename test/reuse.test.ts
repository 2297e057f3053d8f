import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { configOf, outcomes, sh, tracing } from "./support/checks.ts";
import { until, World } from "./support/world.ts";

const own = (name, extra = {}) => ({ name, needs: [], inputs: [`${name}/**`], run: ["true"], ...extra });
const check = async (repo, flags = [], env = {}) => outcomes(await repo.drover(["check", "--json", ...flags], { env }));

test("only checks whose inputs changed run again, and the status counts the rest", async () => {
  using world = new World();
  const checks = [
    own("a"),
    own("b", { inputs: ["b/**/*.ts", "!**/*.gen.ts"] }),
    { name: "always", needs: [], run: ["true"] },
  ];
  const repo = await world.repo("app", { ...configOf(checks), "a/1": "", "b/x/1.ts": "", "b/1.gen.ts": "" });
  await check(repo);
  await repo.commit({ "a/1": "new", "b/notes.md": "new", "b/1.gen.ts": "new" });
  const run = await repo.drover(["check", "--json"]);
  expect(outcomes(run)).toEqual({ a: "passed", b: "reused", always: "passed" });
  expect(run.json.description).toStartWith("3 passed (1 reused)");
  await repo.commit({ "b/.hidden/2.ts": "" });
  expect(await check(repo)).toMatchObject({ a: "reused", b: "passed" });
  expect(await check(repo, ["--force"])).toMatchObject({ a: "passed", b: "passed" });
});

test("another clone reuses the passes, with no checkout", async () => {
  using world = new World();
  const first = await world.repo("app", { ...configOf([own("a")]), "a/1": "" });
  await check(first);
  const second = await world.clone(first.dir, "second");
  await second.git("remote", "set-url", "origin", `file://${first.dir}`);
  await second.commit({ "README.md": "" });
  expect(await check(second)).toEqual({ a: "reused" });
  const checkouts = join(world.env.XDG_CACHE_HOME, "drover/checkouts");
  const slot = join(
    checkouts,
    readdirSync(checkouts).find((name) => name.startsWith("second")),
    "0",
  );
  expect([existsSync(slot), existsSync(join(slot, "worktree"))]).toEqual([true, false]);

  const stranger = await world.repo("stranger", { ...configOf([own("a")]), "a/1": "" });
  expect(await check(stranger)).toEqual({ a: "passed" });
});

const changes = {
  "a file's mode": (repo) => repo.git("update-index", "--chmod=+x", "a/1").then(() => repo.git("commit", "-m", "Mode")),
  "a file's name": (repo) => repo.commit({ "a/1": null, "a/2": "" }),
  "what a link leads to": (repo) => repo.commit({ "shared/data": "new" }),
  "the attributes": (repo) => repo.commit({ ".gitattributes": "* eol=crlf\n" }),
  "a file that the config imports": (repo) => repo.commit({ "tools/deep.json": '"2"' }),
  "a file that a check imports late": (repo) => repo.commit({ "tools/late.ts": "export default 2" }),
  "a named variable": (repo) => Object.assign(repo.world.env, { MODE: "new" }),
  "the key's answer": (repo) => repo.world.program("tool", "#!/bin/sh\necho 2\n"),
  "the inputs of what it needs": (repo) => repo.commit({ "base/1": "new" }),
};

test.concurrent.each(Object.keys(changes))("a pass is not reused after a change to %s", async (name) => {
  using world = new World();
  world.program("tool", "#!/bin/sh\necho 1\n");
  const repo = await world.repo("app", {
    "a/1": "",
    "base/1": "",
    "shared/data": "",
    "tools/index.ts": 'export { default } from "./deep.json";',
    "tools/deep.json": '"1"',
    "tools/late.ts": "export default 1",
    "drover.config.ts": `import value from "./tools";
      export default { checks: [
        { name: "base", inputs: ["base"], outputs: [], run: ["true"] },
        { name: "a", inputs: ["a/*"], env: ["MODE"], key: (ctx) => ctx.capture(["tool"]),
          run: async () => [value, await import("./tools/late.ts")] },
      ] };`,
  });
  symlinkSync("../shared", join(repo.dir, "a/link"));
  await repo.commit();
  await check(repo);
  await repo.commit({ unrelated: "" });
  expect((await check(repo, [], { UNNAMED: "new" })).a).toBe("reused");
  await changes[name](repo);
  expect((await check(repo)).a).toBe("passed");
});

test("a check that needs one without inputs is reused only on the very same files", async () => {
  using world = new World();
  const checks = [{ name: "generate", run: ["true"] }, own("a", { needs: ["generate"] })];
  const repo = await world.repo("app", { ...configOf(checks), "a/1": "" });
  await check(repo);
  await repo.commit({}, "Reword");
  expect(await check(repo)).toEqual({ generate: "passed", a: "reused" });
  await repo.commit({ schema: "new" });
  expect(await check(repo)).toEqual({ generate: "passed", a: "passed" });
});

test("a later failure on the same key cancels the pass", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...configOf([own("a", { run: sh('test -z "$FLAKE"') })]), "a/1": "" });
  await check(repo);
  expect(await check(repo, ["--force"], { FLAKE: "1" })).toEqual({ a: "failed" });
  expect(await check(repo, [], { FLAKE: "1" })).toEqual({ a: "failed" });
});

test("a setup still runs, and can fail, when every check could be reused", async () => {
  using world = new World();
  const repo = await world.repo("app", {
    "a/1": "",
    needed: "",
    "drover.config.ts": `export default { setup: [(ctx) => ctx.exec(["cat", "needed"])], checks: [${JSON.stringify(own("a"))}] }`,
  });
  await check(repo);
  await repo.commit({ needed: null });
  expect((await repo.drover(["check"])).code).toBe(1);
});

async function installThenTest(world, { outputs, testScript = "true", config = {} }) {
  const checks = [
    { name: "before", run: sh(config.worktree ? "true" : "test ! -e deps") },
    own("lock", { outputs, after: ["before"], run: sh("echo install >> $TRACE; mkdir -p deps; cp lock/1 deps/lib") }),
    own("src", { needs: ["lock"], run: sh(`cat deps/* >> $TRACE; ${testScript}`) }),
  ];
  const repo = await world.repo("app", { ...configOf(checks, config), "lock/1": "v1\n", "src/1": "" });
  const trace = tracing(world);
  let edits = 0;
  const next = async (files = {}) => {
    await repo.commit({ "src/1": `${edits++}`, ...files });
    expect((await repo.drover(["check", "--jobs=1"])).code).toBe(0);
    return trace.take();
  };
  expect(await next()).toEqual(["install", "v1"]);
  return next;
}

test.concurrent("a dependency without outputs really runs when its dependent has to", async () => {
  using world = new World();
  const next = await installThenTest(world, {});
  expect(await next()).toEqual(["install", "v1"]);
});

test.concurrent("outputs from the same key stand in, without what was added to them, and only at their turn", async () => {
  using world = new World();
  const next = await installThenTest(world, { outputs: ["deps/**"], testScript: "echo litter > deps/cache" });
  expect(await next()).toEqual(["v1"]);
  expect(await next()).toEqual(["v1"]);
  expect(await next({ "lock/1": "v2\n" })).toEqual(["install", "v2"]);
  expect(await next({ "lock/1": "v1\n" })).toEqual(["install", "v1"]);
  rmSync(join(world.env.XDG_CACHE_HOME, "drover"), { recursive: true });
  expect(await next()).toEqual(["install", "v1"]);
});

test.concurrent.each(["echo v9 > deps/lib", "rm deps/lib"])("outputs do not stand after `%s`", async (testScript) => {
  using world = new World();
  const next = await installThenTest(world, { outputs: ["dep*"], testScript });
  expect(await next()).toEqual(["install", "v1"]);
});

test.concurrent("outputs that worktree.keep also lists stay in place", async () => {
  using world = new World();
  const next = await installThenTest(world, { outputs: ["deps"], config: { worktree: { keep: ["deps/"] } } });
  expect(await next()).toEqual(["v1"]);
  expect(await next({ "lock/1": "v2\n" })).toEqual(["install", "v2"]);
});

test.concurrent("a command that a check forgets to await still fails that check", async () => {
  using world = new World();
  const repo = await world.repo("app", {
    "drover.config.ts": `export default { checks: [{ name: "a", inputs: ["*"],
      run: (ctx) => [1].forEach(async () => await ctx.exec(["sh", "-c", "sleep 0.1; false"])) }] }`,
  });
  expect(await check(repo)).toEqual({ a: "failed" });
});

test.concurrent("code that a check imports by a computed name is not reused behind its back", async () => {
  using world = new World();
  const repo = await world.repo("app", {
    "a/1": "",
    "ci/a.ts": "",
    "drover.config.ts": `export default { checks: ["a"].map((name) =>
      ({ name, inputs: [name], run: () => import("./ci/" + name + ".ts") })) }`,
  });
  expect(await check(repo)).toEqual({ a: "passed" });
  await repo.commit({ "ci/a.ts": "throw new Error()" });
  expect(await check(repo)).toEqual({ a: "failed" });
});

test.concurrent("checks that share an output folder never bring back each other's old files", async () => {
  using world = new World();
  const build = (name, wait) => own(name, { outputs: ["dist"], run: sh(`${wait}; mkdir -p dist; cp ${name}/* dist`) });
  const checks = [
    build("b", "true"),
    build("a", "until test -d dist; do sleep 0.01; done"),
    { name: "use", run: sh("test -f dist/old") },
  ];
  const repo = await world.repo("app", { ...configOf(checks), "a/1": "", "b/old": "" });
  expect((await check(repo, ["--jobs=1"])).use).toBe("passed");
  await repo.commit({ "b/old": null, "b/new": "" });
  expect(await check(repo, ["--jobs=1"])).toEqual({ a: "passed", b: "passed", use: "failed" });
});

test.concurrent("a slow pass does not outlive a failure that came after it began", async () => {
  using world = new World();
  const run = sh('test -z "$FAIL" && touch "$HOME/up" && until test -e "$HOME/go"; do sleep 0.02; done');
  const repo = await world.repo("app", { ...configOf([own("a", { run })]), "a/1": "" });
  const slow = repo.start(["check"]);
  await until(() => existsSync(join(world.home, "up")));
  // Only a suspended run lets another have its key.
  slow.child.kill("SIGSTOP");
  world.hurry();
  await check(repo, [], { FAIL: "1" });
  slow.child.kill("SIGCONT");
  await Bun.write(join(world.home, "go"), "");
  await slow.done;
  expect((await repo.drover(["post", "HEAD", "--dry-run", "--json"])).json.statuses[0].state).toBe("failure");
  expect(await check(repo, [], { FAIL: "1" })).toEqual({ a: "failed" });
});
