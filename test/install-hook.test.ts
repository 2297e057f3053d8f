import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describeWith, findProgram, testWith } from "./support/programs.ts";
import { projectRoot, Repo, World, writeFiles } from "./support/world.ts";

const ZEROS = "0".repeat(40);
const read = (...parts) => (existsSync(join(...parts)) ? readFileSync(join(...parts), "utf8") : undefined);
const recorder = (world, name, exit = 0) => `#!/bin/sh\n{ echo "$*"; cat; } >"${world.path(name)}"\nexit ${exit}\n`;

/** A repository with a remote, and a stand-in for drover that records what the hook gives it. */
async function project(world, files = {}) {
  const repo = await world.repo("my app", { "a.txt": "a", ".gitignore": "node_modules\n", ...files });
  await repo.git("init", "-q", "--bare", world.path("remote.git"));
  await repo.git("remote", "add", "origin", world.path("remote.git"));
  writeFiles(world.root, { "stand in/drover": recorder(world, "drover.log") });
  return repo;
}

async function install(repo, ...flags) {
  const run = await repo.drover(["install-hook", "--json", ...flags]);
  expect(run.code).toBe(0);
  return run.json;
}

function snapshot(folder) {
  const isKept = (name) => statSync(join(folder, name)).isFile() && !name.includes(".cache/bun/");
  const files = readdirSync(folder, { recursive: true }).filter(isKept);
  return Object.fromEntries(files.map((name) => [name, read(folder, name)]));
}

/** Installs twice, and checks that the second time changes nothing and neither time the user's home. */
async function installTwice(repo) {
  const home = snapshot(repo.world.home);
  const first = await install(repo);
  const files = snapshot(repo.dir);
  expect((await install(repo)).changes).toEqual([]);
  expect(snapshot(repo.dir)).toEqual(files);
  expect(snapshot(repo.world.home)).toEqual(home);
  return first;
}

/** Pushes two branches, and checks that drover and each of `others` got git's arguments and input. */
async function expectPushReaches(repo, ...others) {
  const { world } = repo;
  await repo.git("config", "drover.bin", world.path("stand in/drover"));
  await repo.git("push", "origin", "HEAD:refs/heads/one", "HEAD:refs/heads/two");
  const sha = await repo.git("rev-parse", "HEAD");
  const given = `origin ${world.path("remote.git")}\nHEAD ${sha} refs/heads/one ${ZEROS}\nHEAD ${sha} refs/heads/two ${ZEROS}\n`;
  expect(read(world.path("drover.log"))).toBe(`hook pre-push ${given}`);
  for (const name of others) expect(read(world.path(name))).toBe(given);
}

const push = (repo, env) => repo.world.run([Bun.which("git"), "push", "origin", "main"], { cwd: repo.dir, env });

async function linkedWorktree(repo) {
  await repo.git("worktree", "add", "-q", repo.world.path("linked"));
  return new Repo(repo.world, repo.world.path("linked"));
}

describe("with no other hooks", () => {
  test("writes a hook that is fit to commit, and points git at it", async () => {
    using world = new World();
    const repo = await project(world);
    expect(await installTwice(repo)).toMatchObject({ state: "installed", hook: join(repo.dir, ".githooks/pre-push") });
    expect(await repo.git("config", "core.hooksPath")).toBe(".githooks");
    expect(read(repo.dir, ".githooks/pre-push")).not.toContain(projectRoot);
    await repo.commit();
    await expectPushReaches(await linkedWorktree(repo));
  });

  test("--dry-run lists the changes and makes none", async () => {
    using world = new World();
    const repo = await project(world);
    const before = snapshot(repo.dir);
    const { stdout } = await repo.drover(["install-hook", "--dry-run"]);
    expect(stdout).toContain("set core.hooksPath to .githooks");
    expect(snapshot(repo.dir)).toEqual(before);
  });

  test("from a subfolder, inside another hook, it installs at the top", async () => {
    using world = new World();
    const repo = await project(world, { "web/a.txt": "a" });
    await repo.drover(["install-hook"], { cwd: join(repo.dir, "web"), env: { GIT_DIR: join(repo.dir, ".git") } });
    expect(await repo.git("status", "--porcelain")).toBe("?? .githooks/");
  });

  test("a hook committed for local-check is switched on as it is", async () => {
    using world = new World();
    const shim = '#!/bin/sh\nexec node_modules/.bin/local-check hook pre-push "$@"\n';
    const repo = await project(world, { ".githooks/pre-push": shim });
    repo.write({ "node_modules/.bin/local-check": recorder(world, "drover.log") });
    expect((await repo.localCheck(["install-hook"])).code).toBe(0);
    expect(await repo.git("status", "--porcelain")).toBe("");
    await expectPushReaches(repo);
  });

  test("says so when git would ignore the committed hook", async () => {
    using world = new World();
    const repo = await project(world, { ".githooks/pre-push": 'drover hook pre-push "$@"\n' });
    const { state, line } = await install(repo);
    expect(state).toBe("manual");
    await world.run(["sh", "-c", line]);
    expect((await install(repo)).state).toBe("unchanged");
  });
});

describe("a push with a bare PATH", () => {
  test("finds the real drover", async () => {
    using world = new World();
    const repo = await project(world);
    await install(repo);
    const { code, stderr } = await push(repo, { PATH: "/nonexistent" });
    expect(code).toBe(0);
    expect(stderr).toContain("has not been validated");
    expect(stderr).not.toContain("could not run");
  });

  test.each(["is gone", "fails"])("goes on with a warning when drover %s", async (how) => {
    using world = new World();
    const repo = await project(world);
    await install(repo);
    if (how === "fails") world.program("broken", "#!/bin/sh\nexit 2\n");
    await repo.git("config", "drover.bin", join(world.bin, "broken"));
    const { code, stderr } = await push(repo, { PATH: "/nonexistent" });
    expect(code).toBe(0);
    expect(stderr).toContain("no result was posted");
  });
});

describe("with hooks in .git/hooks", () => {
  test("they all still run, in a linked worktree too, though the project has .githooks", async () => {
    using world = new World();
    const repo = await project(world, { ".githooks/pre-push": '#!/bin/sh\nexec local-check hook pre-push "$@"\n' });
    repo.write({
      ".git/hooks/pre-push": recorder(world, "old.log"),
      ".git/hooks/pre-commit": recorder(world, "commit.log"),
    });
    const linked = await linkedWorktree(repo);
    await installTwice(linked);
    await linked.commit();
    expect(read(world.path("commit.log"))).toBe("\n");
    await expectPushReaches(linked, "old.log");
  });

  test("a hook still knows its name and finds its neighbours", async () => {
    using world = new World();
    const repo = await project(world, { "tools/dispatch": '#!/bin/sh\nexec "$(dirname "$0")/${0##*/}.d/run" "$@"\n' });
    repo.write({ ".git/hooks/pre-push.d/run": recorder(world, "old.log") });
    symlinkSync("../../tools/dispatch", join(repo.dir, ".git/hooks/pre-push"));
    await installTwice(repo);
    expect(await repo.git("status", "--porcelain")).toBe("");
    await expectPushReaches(repo, "old.log");
  });

  test("a refusal still stops the push, and nothing is posted", async () => {
    using world = new World();
    const repo = await project(world);
    repo.write({ ".git/hooks/pre-push": recorder(world, "old.log", 7) });
    await install(repo);
    await repo.git("config", "drover.bin", world.path("stand in/drover"));
    expect((await push(repo)).code).toBe(1);
    expect((await world.run([join(repo.dir, ".git/hooks/pre-push")], { cwd: repo.dir })).code).toBe(7);
    expect(read(world.path("drover.log"))).toBeUndefined();
  });

  test("a hook that was switched off stays off", async () => {
    using world = new World();
    const repo = await project(world);
    repo.write({ ".git/hooks/pre-push": recorder(world, "old.log", 1), ".git/hooks/post-merge": "#!/bin/sh\n" });
    chmodSync(join(repo.dir, ".git/hooks/pre-push"), 0o644);
    await installTwice(repo);
    await expectPushReaches(repo);
  });

  test("when another tool has replaced drover's hook, neither old hook is lost", async () => {
    using world = new World();
    const repo = await project(world);
    const [first, second] = [recorder(world, "first.log"), recorder(world, "second.log")];
    for (const [hook, state] of [
      [first, "installed"],
      [first, "installed"],
      [second, "manual"],
    ]) {
      repo.write({ ".git/hooks/pre-push": hook });
      expect((await install(repo)).state).toBe(state);
    }
    expect(read(repo.dir, ".git/hooks.before-drover/pre-push")).toBe(first);
    expect(read(repo.dir, ".git/hooks/pre-push")).toBe(second);
  });

  testWith("git-lfs")("Git LFS still uploads its files", async () => {
    using world = new World();
    const repo = await project(world);
    await repo.git("lfs", "install", "--local");
    await repo.git("lfs", "track", "*.bin");
    await repo.commit({ "big.bin": "large content" });
    await installTwice(repo);
    await expectPushReaches(repo);
    expect(Object.values(snapshot(world.path("remote.git/lfs/objects")))).toEqual(["large content"]);
  });
});

describe("with a global core.hooksPath", () => {
  async function withGlobalHooks(world, exit = 0) {
    const repo = await project(world);
    writeFiles(world.home, { "my hooks/pre-push": recorder(world, "old.log", exit) });
    await repo.git("config", "--global", "core.hooksPath", "~/my hooks");
    return repo;
  }

  test("its hooks still run, in a linked worktree too, and so does one that is added later", async () => {
    using world = new World();
    const repo = await withGlobalHooks(world);
    expect((await installTwice(repo)).state).toBe("installed");
    const linked = await linkedWorktree(repo);
    await expectPushReaches(linked, "old.log");
    writeFiles(world.home, { "my hooks/commit-msg": recorder(world, "message.log", 1) });
    await expect(linked.commit()).rejects.toThrow();
    expect(read(world.path("message.log"))).toContain("COMMIT_EDITMSG");
  });

  test("its refusal still stops the push", async () => {
    using world = new World();
    const repo = await withGlobalHooks(world, 1);
    await install(repo);
    expect((await push(repo)).code).toBe(1);
  });

  test("installing again repairs a clone that has moved", async () => {
    using world = new World();
    const repo = await withGlobalHooks(world);
    await install(repo);
    renameSync(repo.dir, world.path("moved"));
    const moved = new Repo(world, world.path("moved"));
    await installTwice(moved);
    await expectPushReaches(moved, "old.log");
  });
});

describe("with a hook manager", () => {
  const husky = (repo) => repo.world.run(["node", join(projectRoot, "node_modules/husky/bin.js")], { cwd: repo.dir });

  test("husky gets a pre-push script, which outlives its next install", async () => {
    using world = new World();
    const repo = await project(world);
    await husky(repo);
    expect((await installTwice(repo)).hook).toBe(join(repo.dir, ".husky/pre-push"));
    await husky(repo);
    await expectPushReaches(repo);
  });

  test("husky's own pre-push is left alone, and the printed line leaves it its input", async () => {
    using world = new World();
    const script = recorder(world, "old.log").replace("#!/bin/sh\n", "");
    const repo = await project(world, { ".husky/pre-push": script });
    await husky(repo);
    const { state, line } = await installTwice(repo);
    expect(state).toBe("manual");
    expect((await repo.drover(["install-hook"])).stdout).toContain(line);
    expect(await repo.git("status", "--porcelain")).toBe("");
    repo.write({ ".husky/pre-push": `${line}\n${script}` });
    expect((await install(repo)).state).toBe("unchanged");
    await expectPushReaches(repo, "old.log");
  });

  testWith("lefthook")("lefthook is left alone, and the printed lines work in its config", async () => {
    using world = new World();
    const lefthook = findProgram("lefthook");
    const config = `pre-push:\n  commands:\n    old:\n      run: sh old.sh "{1}" "{2}"\n      use_stdin: true\n`;
    const repo = await project(world, { "lefthook.yml": config, "old.sh": recorder(world, "old.log") });
    await world.run([lefthook, "install"], { cwd: repo.dir });
    const hooks = snapshot(join(repo.dir, ".git/hooks"));
    const { state, line } = await installTwice(repo);
    expect(state).toBe("manual");
    expect(snapshot(join(repo.dir, ".git/hooks"))).toEqual(hooks);
    repo.write({ "lefthook-local.yml": line });
    expect((await install(repo)).state).toBe("unchanged");
    await expectPushReaches(repo, "old.log");

    await repo.git("push", "--set-upstream", "origin", "main");
    await repo.git("push", "origin", "main:nothing-new");
    expect(read(world.path("drover.log"))).toContain("refs/heads/nothing-new");
  });

  test.each(["shared/hooks", "/dev/null"])("a clone's own core.hooksPath of %s is left alone", async (path) => {
    using world = new World();
    const repo = await project(world);
    const folder = path.startsWith("/") ? path : world.path(path);
    await repo.git("config", "core.hooksPath", folder);
    expect((await installTwice(repo)).state).toBe("manual");
    expect(await repo.git("config", "core.hooksPath")).toBe(folder);
    expect(existsSync(world.path("shared"))).toBe(false);
  });
});

describeWith("pre-commit")("with pre-commit", () => {
  const hook = {
    id: "note",
    name: "note",
    language: "system",
    entry: "./note",
    pass_filenames: false,
    always_run: true,
  };
  const CONFIG = { ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: "local", hooks: [hook] }] }) };

  async function preCommitInstall(repo) {
    const command = [findProgram("pre-commit"), "install", "-t", "pre-commit", "-t", "pre-push"];
    const { code, output } = await repo.world.run(command, { cwd: repo.dir });
    expect(code, output).toBe(0);
  }

  test.concurrent.each(["drover", "pre-commit"])(
    "every hook runs when %s installs first, and both again",
    async (first) => {
      using world = new World();
      const repo = await project(world, { ...CONFIG, note: `#!/bin/sh\necho ran >>"${world.path("ran")}"\n` });
      repo.write({ ".git/hooks/pre-push": recorder(world, "old.log") });
      if (first === "pre-commit") await preCommitInstall(repo);
      await installTwice(repo);
      await preCommitInstall(repo);
      expect((await install(repo)).state).toBe("unchanged");
      await repo.commit();
      await expectPushReaches(repo, "old.log");
      expect(read(world.path("ran"))).toBe("ran\nran\n");
    },
  );

  test.concurrent.each([CONFIG, {}])("core.hooksPath is not set, or is taken back: %#", async (atFirst) => {
    using world = new World();
    const repo = await project(world, { ...atFirst, note: "#!/bin/sh\n" });
    await install(repo);
    await repo.commit(CONFIG);
    await installTwice(repo);
    await preCommitInstall(repo);
    await expectPushReaches(repo);
  });
});

describe("with --on-commit", () => {
  const husky = (repo) => repo.world.run(["node", join(projectRoot, "node_modules/husky/bin.js")], { cwd: repo.dir });
  const old = (world) => `#!/bin/sh\necho ran >>"${world.path("old-commit.log")}"\n`;

  async function expectCommitReaches(repo, ranBefore) {
    const { world } = repo;
    // It leaves its input unread, which under lefthook is a terminal.
    world.program("told", `#!/bin/sh\necho "$*" >>"${world.path("drover.log")}"\n`);
    await repo.git("config", "drover.bin", world.path("bin/told"));
    await repo.commit();
    expect(read(world.path("drover.log"))).toBe("hook post-commit\n");
    expect(read(world.path("old-commit.log"))).toBe(ranBefore ? "ran\n" : undefined);
  }

  const setups = {
    "no hooks": () => false,
    husky: (repo) => husky(repo).then(() => false),
    "hooks in .git/hooks": (repo) => {
      const { world } = repo;
      repo.write({ ".git/hooks/post-commit": old(world), ".git/hooks/pre-push": recorder(world, "old.log") });
      return true;
    },
    "only a post-commit in .git/hooks": (repo) => {
      repo.write({ ".git/hooks/post-commit": old(repo.world) });
      return true;
    },
    "a global core.hooksPath": async (repo) => {
      writeFiles(repo.world.home, { "my hooks/post-commit": old(repo.world) });
      await repo.git("config", "--global", "core.hooksPath", "~/my hooks");
      return true;
    },
  };
  const rows = Object.keys(setups).flatMap((name) => [false, true].map((isLater) => [name, isLater]));

  test.concurrent.each(rows)("%s: every hook runs once (added later: %p)", async (name, isLater) => {
    using world = new World();
    const repo = await project(world);
    const ranBefore = await setups[name](repo);
    if (isLater) await install(repo);
    const { changes } = await install(repo, "--on-commit", "--dry-run");
    const report = await install(repo, "--on-commit");
    expect(report.onCommit.state).toBe("installed");
    expect(report.changes.toSorted()).toEqual(changes.toSorted());
    expect(await install(repo)).toMatchObject({ changes: [], onCommit: { state: "unchanged" } });
    await expectCommitReaches(repo, ranBefore);
    await expectPushReaches(repo);
  });

  test("a committed hook does nothing for someone who did not ask for it", async () => {
    using world = new World();
    const repo = await project(world);
    await install(repo, "--on-commit");
    await repo.git("config", "drover.bin", world.path("stand in/drover"));
    await repo.commit();
    const clone = await world.clone(repo.dir, "theirs");
    expect(await install(clone)).not.toHaveProperty("onCommit");
    await clone.git("config", "drover.bin", world.path("stand in/drover"));
    writeFiles(world.root, { "drover.log": null });
    await clone.commit();
    expect(read(world.path("drover.log"))).toBeUndefined();
  });

  test("the project's own post-commit gets a line to add", async () => {
    using world = new World();
    const repo = await project(world, { ".husky/post-commit": old(world) });
    await husky(repo);
    const { state, line } = (await install(repo, "--on-commit")).onCommit;
    expect(state).toBe("manual");
    repo.write({ ".husky/post-commit": `${line}\n${old(world)}` });
    await expectCommitReaches(repo, true);
  });

  testWith("lefthook")("the lines for lefthook work in its config", async () => {
    using world = new World();
    const repo = await project(world, { "lefthook.yml": "" });
    const { line, onCommit } = await install(repo, "--on-commit");
    repo.write({ "lefthook.yml": `${line}\n${onCommit.line}\n` });
    await world.run([findProgram("lefthook"), "install"], { cwd: repo.dir });
    await expectCommitReaches(repo, false);
  });

  testWith("pre-commit")("it stays on when pre-commit is adopted later", async () => {
    using world = new World();
    const repo = await project(world);
    await install(repo, "--on-commit");
    repo.write({ ".pre-commit-config.yaml": "repos: []\n" });
    await install(repo);
    const command = [findProgram("pre-commit"), "install", "-t", "post-commit"];
    expect(await world.run(command, { cwd: repo.dir })).toMatchObject({ code: 0 });
    await expectCommitReaches(repo, false);
  });
});

describe("from a prepare script", () => {
  test("outside a repository it succeeds and writes nothing", async () => {
    using world = new World();
    const before = snapshot(world.root);
    const { code, json } = await world.drover(["install-hook", "--json"]);
    expect([code, json.state]).toEqual([0, "skipped"]);
    expect(snapshot(world.root)).toEqual(before);
  });

  test("inside a check it changes neither the checkout nor the user's clone", async () => {
    using world = new World();
    const run = ["sh", "-c", '"$0" install-hook && test ! -e .githooks', join(projectRoot, "bin/local-check")];
    const config = `export default ${JSON.stringify({ checks: [{ name: "Install", run }] })}`;
    const repo = await world.repo("app", { "drover.config.ts": config });
    const settings = read(repo.dir, ".git/config");
    expect((await repo.drover(["check", "--json"])).json.state).toBe("success");
    expect(read(repo.dir, ".git/config")).toBe(settings);
  });
});
