import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { addGitSettings, passes, runScript, scriptConfig, shell, snapshot } from "./support/checkouts.ts";
import { testWith } from "./support/programs.ts";
import { World, writeFiles } from "./support/world.ts";

const GIT_FOLDERS = [".git", "vendor/lib/.git", "vendor/lib/inner/.git"];

/** `app` holds `lib`, which holds `inner`, each by a relative URL. */
async function withSubmodules(world, config = {}) {
  addGitSettings(world, '[protocol "file"]\nallow = always');
  await world.repo("inner", { "inner.txt": "inner\n" });
  const lib = await world.repo("lib", { "lib.txt": "v1\n" });
  await lib.git("submodule", "add", "../inner", "inner");
  await lib.commit();
  const app = await world.repo("app", scriptConfig(config));
  await app.git("submodule", "add", "../lib", "vendor/lib");
  await app.git("submodule", "update", "--init", "--recursive");
  await app.commit();
  return { app, lib };
}

test("nested submodules come from the user's own copies, and are cleaned like the rest", async () => {
  using world = new World();
  const { app } = await withSubmodules(world);
  const committed = snapshot(app.dir, GIT_FOLDERS);
  writeFiles(world.root, { lib: null, inner: null, "app/vendor/lib/lib.txt": "uncommitted" });
  const worktree = await passes(app, 'test -z "$(git status --porcelain)"; git submodule update --init --recursive');
  expect(snapshot(worktree, GIT_FOLDERS)).toEqual(committed);
  await shell(world, worktree, "cd vendor/lib; touch stray inner/stray; echo v9 > lib.txt; rm inner/inner.txt");
  expect(snapshot(await passes(app), GIT_FOLDERS)).toEqual(committed);
});

test("submodules that the user never initialised are fetched, and their clone is unchanged", async () => {
  using world = new World();
  const { app, lib } = await withSubmodules(world);
  await lib.commit({ "lib.txt": "later\n" });
  const clone = await world.clone(app.dir, "elsewhere/clone");
  const before = snapshot(clone.dir, []);
  expect(snapshot(await passes(clone), GIT_FOLDERS)).toEqual(snapshot(app.dir, GIT_FOLDERS));
  expect(snapshot(clone.dir, [])).toEqual(before);
});

test("a submodule follows the commit as it moves, becomes a folder, goes and returns", async () => {
  using world = new World();
  const { app, lib } = await withSubmodules(world);
  const first = snapshot(app.dir, GIT_FOLDERS);
  await passes(app);
  const moved = await lib.commit({ "lib.txt": "v2\n" });
  await app.git("update-index", "--cacheinfo", `160000,${moved},vendor/lib`);
  await app.git("commit", "-qm", "Move it");
  await passes(app, "grep v2 vendor/lib/lib.txt");

  await app.git("rm", "-qf", "vendor/lib");
  await app.commit({ "vendor/lib/plain.txt": "plain\n" });
  expect(snapshot(await passes(app))).toEqual(snapshot(app.dir));
  await app.commit({ vendor: null });
  for (let round = 0; round < 2; round++) {
    expect(snapshot(await passes(app, "", { args: ["HEAD~3"] }), GIT_FOLDERS)).toEqual(first);
    expect(snapshot(await passes(app))).toEqual(snapshot(app.dir));
  }
});

test("a check that edits a submodule's file fails, and worktree.keep reaches into one", async () => {
  using world = new World();
  const { app } = await withSubmodules(world, { worktree: { keep: ["build", "vendor/lib/out", "vendor/*/inner/o"] } });
  const run = await runScript(app, "cd vendor/lib; touch build out inner/o stray; echo x >> inner/inner.txt");
  expect(run.json.checks[0].reason).toBe("it changed tracked files: vendor/lib/inner/inner.txt");
  await passes(app, "cd vendor/lib; ls build out inner/o; test ! -e stray");
});

test("a submodule commit that nobody has is an error, not an empty folder", async () => {
  using world = new World();
  const { app } = await withSubmodules(world);
  await app.git("update-index", "--cacheinfo", `160000,${"1".repeat(40)},vendor/lib`);
  await app.git("commit", "-qm", "Point at nothing");
  const run = await runScript(app);
  expect([run.code, run.json.state]).toEqual([2, "error"]);
  expect(run.json.problem).toContain("of the submodule vendor/lib");
});

async function withLfs(world) {
  const origin = await world.repo("origin");
  await origin.git("lfs", "install", "--skip-repo");
  await origin.commit({ ...scriptConfig(), ".gitattributes": "*.bin filter=lfs -text\n", "art/big.bin": "real\n" });
  expect(await origin.git("show", "HEAD:art/big.bin")).toStartWith("version https://git-lfs");
  return origin;
}

testWith("git-lfs")("LFS files have their content, whatever the user's settings, and edits to them count", async () => {
  using world = new World();
  const repo = await withLfs(world);
  await repo.git("lfs", "uninstall", "--skip-repo");
  const env = { GIT_LFS_SKIP_SMUDGE: "1" };
  const before = snapshot(repo.dir, []);
  const worktree = await passes(repo, "touch art/big.bin; git diff --exit-code", { env });
  expect(snapshot(worktree)).toEqual(snapshot(repo.dir));
  const edited = await runScript(repo, "echo fake > art/big.bin");
  expect(edited.json.checks[0].reason).toBe("it changed tracked files: art/big.bin");
  expect(snapshot(await passes(repo))).toEqual(snapshot(repo.dir));
  expect(snapshot(repo.dir, [])).toEqual(before);
});

testWith("git-lfs")("LFS objects that the clone lacks are fetched; with none to be had, nothing passes", async () => {
  using world = new World();
  const origin = await withLfs(world);
  world.env.GIT_LFS_SKIP_SMUDGE = "1";
  const [online, offline] = await Promise.all(["a", "b"].map((name) => world.clone(`file://${origin.dir}`, name)));
  expect(readFileSync(join(await passes(online), "art/big.bin"), "utf8")).toBe("real\n");
  origin.write({ ".git/lfs": null });
  const run = await runScript(offline);
  expect([run.code, run.json.state]).toEqual([2, "error"]);
  expect(run.json.problem).toContain("Git LFS");
});

testWith("git-lfs")("a commit's .lfsconfig cannot leave pointers in place of files", async () => {
  using world = new World();
  const repo = await withLfs(world);
  await repo.commit({ ".lfsconfig": "[lfs]\nfetchexclude = art\nskipdownloaderrors = true\n" });
  world.env.GIT_LFS_SKIP_SMUDGE = "1";
  const clone = await world.clone(`file://${repo.dir}`, "clone");
  for (const each of [repo, clone])
    expect(readFileSync(join(await passes(each), "art/big.bin"), "utf8")).toBe("real\n");
});

test.each(["--depth=2", "--filter=blob:none", "--filter=tree:0", "--shared"])(
  "a clone made with %s gives the whole of an older commit",
  async (flag) => {
    using world = new World();
    const origin = await world.repo("origin", scriptConfig({ worktree: { keep: ["build"] } }));
    await origin.git("config", "uploadpack.allowFilter", "true");
    await origin.commit({ "src/a.txt": "old\n", "gone/b.txt": "b\n" });
    const older = snapshot(origin.dir);
    await origin.commit({ "src/a.txt": "new\n", gone: null });
    const clone = await world.clone(flag === "--shared" ? origin.dir : `file://${origin.dir}`, "clone", flag);
    await passes(clone, "git log; touch build");
    expect(snapshot(await passes(clone, "rm build", { args: ["HEAD~1"] }))).toEqual(older);
  },
);

test("a partial clone that cannot fetch a file is an error", async () => {
  using world = new World();
  const origin = await world.repo("origin", { ...scriptConfig(), "a.txt": "old\n" });
  await origin.git("config", "uploadpack.allowFilter", "true");
  await origin.commit({ "a.txt": "new\n" });
  const clone = await world.clone(`file://${origin.dir}`, "clone", "--filter=blob:none");
  await passes(clone);
  writeFiles(world.root, { origin: null });
  const run = await runScript(clone, "", { args: ["HEAD~1"] });
  expect([run.code, run.json.state]).toEqual([2, "error"]);
});

test("a SHA-256 repository works, also in place of a SHA-1 one", async () => {
  using world = new World();
  const repo = await world.repo("app", scriptConfig());
  await passes(repo);
  repo.write({ ".git": null });
  await repo.git("init", "-q", "--object-format=sha256");
  for (const text of ["one", "two"]) {
    const sha = await repo.commit({ "src/a.txt": text });
    expect(snapshot(await passes(repo, `git log --format=%H | grep ${sha}`))).toEqual(snapshot(repo.dir));
  }
});
