import { expect, test } from "bun:test";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { outcomes, tomlOf } from "./support/checks.ts";
import { World } from "./support/world.ts";

const auto = (name, script, extra = {}) => ({ name, script, inputs: "auto", needs: [], ...extra });
const FILES = { "src/a": "a\n", "README.md": "good\n", "docs/guide.md": "good\n", ".github/labels.yml": "a: 1\n" };

async function repoWith(world, checks, rest = {}, files = {}) {
  const repo = await world.repo("app", { ...FILES, ...tomlOf(checks, rest), ...files });
  const next = async (change = {}, flags = []) => {
    await repo.commit(change);
    return outcomes(await repo.drover(["check", "--json", "--keep-going", ...flags]));
  };
  return { repo, next };
}

test.concurrent("prose, .github and ignored files count only for a check that has opened them", async () => {
  using world = new World();
  const checks = [auto("Tests", "cat src/a"), auto("Docs", "grep good docs/guide.md")];
  const { next } = await repoWith(
    world,
    checks,
    { ignore: ["site/**", "!site/key"] },
    { "site/x": "x", "site/key": "x" },
  );
  await next({}, ["--jobs=1"]);
  const unread = { "README.md": "new\n", ".github/labels.yml": "a: 2\n", "site/x": "y" };
  expect(await next(unread)).toEqual({ Tests: "reused", Docs: "reused" });
  expect(await next({ "docs/guide.md": "bad\n" })).toEqual({ Tests: "reused", Docs: "failed" });
  expect(await next({ "docs/guide.md": "good\n" })).toEqual({ Tests: "reused", Docs: "reused" });
  expect(await next({ "site/key": "y" })).toEqual({ Tests: "passed", Docs: "passed" });
  expect(await next({ "docs/guide.md": "good too\n" })).toEqual({ Tests: "reused", Docs: "passed" });
});

test.concurrent.each([
  ["a new name", { "docs/new.md": "new\n" }],
  ["a lost name", { "docs/guide.md": null }],
  ["an emptied file", { "README.md": "" }],
  ["a file past 100 KB", { "README.md": "x".repeat(100_001) }],
  ["a binary file", { "README.md": "a\0b" }],
  ["an LFS pointer", { "README.md": "version https://git-lfs.github.com/spec/v1\n" }],
  ["a source that nothing opens", { "src/a": "b\n" }],
])("%s always counts", async (_what, change) => {
  using world = new World();
  const { next } = await repoWith(world, [auto("A", "true")]);
  await next();
  expect(await next(change)).toEqual({ A: "passed" });
});

test.concurrent("a mode and a tool count", async () => {
  using world = new World();
  world.program("tool", "#!/bin/sh\nexit 0\n");
  const { repo, next } = await repoWith(world, [auto("A", "sh src/a")], {}, { "src/a": "tool\n" });
  await next();
  chmodSync(join(repo.dir, "README.md"), 0o755);
  expect([await next(), await next()]).toEqual([{ A: "passed" }, { A: "reused" }]);
  world.program("tool", "#!/bin/sh\nexit 1\n");
  expect(await next()).toEqual({ A: "failed" });
});

test.concurrent.each([
  ["git show HEAD:README.md", "passed"],
  ["git rev-parse HEAD", "passed"],
  ["git log -1 --format=%s", "passed"],
  ["git ls-files -s", "passed"],
  ["cat .git/HEAD", "passed"],
  ["git config core.hooksPath .husky/_; git rev-parse --show-toplevel", "reused"],
])("after `%s`, another commit of the same files is %s", async (script, outcome) => {
  using world = new World();
  const { repo, next } = await repoWith(world, [auto("A", script)]);
  await next();
  expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ A: "reused" });
  expect(await next()).toEqual({ A: outcome });
});

test.concurrent("what a check needs has read counts for it too", async () => {
  using world = new World();
  const checks = [
    auto("Build", "cp README.md built", { outputs: "auto" }),
    auto("Test", "grep good built", { needs: ["Build"] }),
  ];
  const { next } = await repoWith(world, checks);
  await next();
  expect(await next({ "README.md": "bad\n" })).toEqual({ Build: "passed", Test: "failed" });
});

test.concurrent("a read that could be either check's counts for both, until one has passed alone", async () => {
  using world = new World();
  const both = 'touch "$HOME/$0"; for i in $(seq 100); do test -e "$HOME/a" -a -e "$HOME/b" && break; sleep 0.05; done';
  const checks = [
    auto("Docs", `sh -c '${both}' a; cat README.md; touch "$HOME/read"`),
    auto("Tests", `sh -c '${both}' b; until test -e "$HOME/read"; do sleep 0.02; done`),
  ];
  const { next } = await repoWith(world, checks);
  await next();
  expect(await next({ "README.md": "two\n" })).toEqual({ Docs: "passed", Tests: "passed" });
  expect(await next({ "src/a": "b\n" })).toEqual({ Docs: "passed", Tests: "passed" });
  expect(await next({ "README.md": "three\n" })).toEqual({ Docs: "passed", Tests: "reused" });
});

test.concurrent("a package's checks ignore the packages that they do not open", async () => {
  using world = new World();
  const checks = [
    auto("a", "cat packages/a/*", { ignore: ["packages/b", "packages/c"] }),
    auto("b", "cat packages/b/*; grep good packages/c/x", { ignore: ["packages/a", "packages/c"] }),
  ];
  const files = { "packages/a/x": "1", "packages/b/x": "1", "packages/c/x": "good" };
  const { next } = await repoWith(world, checks, {}, files);
  await next();
  expect(await next({ "packages/a/x": "2" })).toEqual({ a: "passed", b: "reused" });
  expect(await next({ "packages/b/x": "2" })).toEqual({ a: "reused", b: "passed" });
  expect(await next({ "packages/c/x": "bad" })).toEqual({ a: "reused", b: "failed" });
});

test.concurrent("a cache that another check warmed does not hide a read", async () => {
  using world = new World();
  const cached = "[ cache -nt README.md ] || { sleep 0.02; cp README.md cache; }; grep good cache";
  const { next } = await repoWith(world, [auto("First", cached), auto("Second", cached)], {
    worktree: { keep: ["cache"] },
  });
  await next({}, ["--jobs=1"]);
  expect(await next({ "README.md": "bad\n" })).toEqual({ First: "failed", Second: "failed" });
});

test.concurrent("drover's own look at a rewritten file is not taken for a check's read of prose", async () => {
  using world = new World();
  const after = { job: "ci", needs: ["Edit"] };
  const checks = [
    auto("Edit", "echo b >>src/a", { job: "ci" }),
    auto("Quick", "true", after),
    auto("Slow", "sleep 1", after),
  ];
  const { next } = await repoWith(world, checks, { jobs: { ci: { rewrites: true } } });
  await next({}, ["--jobs", "2"]);
  expect(await next({ "README.md": "better\n" })).toEqual({ Edit: "reused", Quick: "reused", Slow: "reused" });
});

test.concurrent("watching files does not make git take them for edited", async () => {
  using world = new World();
  const checks = [
    auto("Read", "cat README.md; sleep 1.1"),
    auto("Clean", "git diff-index --exit-code HEAD", { needs: ["Read"] }),
  ];
  const { next } = await repoWith(world, checks);
  expect(await next()).toEqual({ Read: "passed", Clean: "passed" });
});

test.concurrent.each([
  "echo evil > README.md",
  "cp -p README.md old; echo doog > README.md; touch -r old README.md",
  "rm README.md",
  "echo b > src/a",
])("`%s` is still caught", async (script) => {
  using world = new World();
  const { next } = await repoWith(world, [auto("A", script)]);
  expect(await next()).toEqual({ A: "failed" });
});

test.concurrent("a file outside written inputs counts once it is opened, and is named", async () => {
  using world = new World();
  const { repo, next } = await repoWith(world, [{ name: "A", inputs: ["src"], script: "grep good docs/guide.md" }]);
  const run = await repo.drover(["check", "--json"]);
  expect(run.json.checks[0].alsoRead).toEqual(["docs/guide.md"]);
  expect(run.stderr).toContain("It read what its inputs leave out, which counts from now on: docs/guide.md.");
  expect(await next({ "README.md": "new\n", other: "new" })).toEqual({ A: "reused" });
  expect(await next({ "docs/guide.md": "bad\n" })).toEqual({ A: "failed" });
});

test.concurrent("watching leaves the times of other checks' sources alone", async () => {
  using world = new World();
  const checks = [
    {
      name: "Build",
      inputs: ["src", "extra"],
      script: '[ built -nt src/a ] || { echo built >> "$HOME/builds"; touch built; }; cat src/a',
    },
    { name: "Docs", inputs: ["docs", "extra"], script: "true" },
  ];
  const { next } = await repoWith(world, checks, { worktree: { keep: ["built"] } }, { extra: "0" });
  await next();
  await next({ extra: "1" });
  await Bun.write(join(world.home, "builds"), "");
  await Bun.sleep(1100);
  for (const extra of ["2", "3"]) expect(await next({ extra })).toEqual({ Build: "passed", Docs: "passed" });
  expect(await Bun.file(join(world.home, "builds")).text()).toBe("");
});

test.concurrent("a deleted .gitmodules is not reused past", async () => {
  using world = new World();
  await world.run(["git", "config", "--global", "protocol.file.allow", "always"]);
  const library = await world.repo("library", { value: "good\n" });
  const { repo, next } = await repoWith(world, [{ name: "A", inputs: ["vendor"], script: "grep good vendor/value" }]);
  await repo.git("submodule", "-q", "add", library.dir, "vendor");
  expect(await next()).toEqual({ A: "passed" });
  await repo.git("rm", "-qf", ".gitmodules");
  expect(await next()).toEqual({ A: "failed" });
});

test.concurrent.each([
  [
    "a setup",
    'export default { setup: [async (ctx) => { ctx.env.WORD = (await ctx.capture(["cat", "README.md"])).stdout; }], checks: CHECKS };',
  ],
  ["the config", 'process.env.WORD = await Bun.file("README.md").text(); export default { checks: CHECKS };'],
])("a file that %s reads counts for every check", async (_who, source) => {
  using world = new World();
  const script = 'echo "$WORD" | grep good';
  const checks = [auto("Auto", script), { name: "Written", needs: [], inputs: ["src"], script }];
  const config = { "drover.toml": null, "drover.config.ts": source.replace("CHECKS", JSON.stringify(checks)) };
  const { next } = await repoWith(world, [], {}, config);
  await next();
  expect(await next({ "docs/guide.md": "new\n" })).toEqual({ Auto: "reused", Written: "reused" });
  expect(await next({ "README.md": "bad\n" })).toEqual({ Auto: "failed", Written: "failed" });
});

// A `cp` that leaves no trace, as one that clones files does, stands for every file system that shows no reads.
test.concurrent("where reads can't be seen, auto means everything, and written inputs are trusted", async () => {
  using world = new World();
  world.program("cp", '#!/bin/sh\n: > "$2"\n');
  const { repo, next } = await repoWith(world, [
    auto("Auto", "true"),
    { name: "Written", needs: [], inputs: ["src"], script: "true" },
  ]);
  await next();
  expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ Auto: "reused", Written: "reused" });
  expect(await next({ "README.md": "new\n" })).toEqual({ Auto: "passed", Written: "reused" });
});

test.concurrent("a link through a link counts where reads can't be seen, too", async () => {
  using world = new World();
  world.program("cp", '#!/bin/sh\n: > "$2"\n');
  const { repo, next } = await repoWith(
    world,
    [{ name: "A", inputs: ["src"], script: "grep good src/link" }],
    {},
    { "deep/er/x": "", "deep/value": "good" },
  );
  symlinkSync("deep/er", join(repo.dir, "hop"));
  symlinkSync("../hop/../value", join(repo.dir, "src/link"));
  expect([await next(), await next({ "README.md": "new" })]).toEqual([{ A: "passed" }, { A: "reused" }]);
  expect(await next({ "deep/value": "bad" })).toEqual({ A: "failed" });
});
