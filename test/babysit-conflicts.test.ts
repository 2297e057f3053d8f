import { expect } from "bun:test";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readLockfile } from "../src/git/lockfile/lockfile.ts";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { configOf, sh } from "./support/checks.ts";
import { eachForge } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { startReleases } from "./support/registry.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");
const KEEPS_BOTH = String.raw`for (const file of input.files) fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/^[<|=>]{7}.*\n/gm, ""))`;

async function conflicted(kind, world, { path = "list.txt", theirs = "a\nmain\n", ...options } = {}) {
  const pull = await openedPull(kind, world, {
    base: { ...APP, [path]: "a\n" },
    change: { [path]: "a\nwork\n" },
    script: repairing(KEEPS_BOTH),
    ...options,
  });
  return { ...pull, main: await pull.pushTo("main", { [path]: theirs }) };
}

eachForge((kind, test) => {
  test("a mechanical conflict is resolved in a merge commit", async () => {
    using world = new World();
    using pull = await conflicted(kind, world);
    expect([(await pull.babysit()).code, pull.roles()]).toEqual([0, ["conflicts"]]);
    expect([await pull.show("list.txt"), await pull.show("", { format: "%P" })]).toEqual([
      "a\nwork\nmain",
      `${pull.sha} ${pull.main}`,
    ]);
  });
});

test("a resolution that takes the pull request's side, and so undoes the base's change, is held", async () => {
  using world = new World();
  using pull = await conflicted("github", world, { script: repairing('fs.writeFileSync("list.txt", "a\\nwork\\n")') });
  expect((await pull.babysit()).json.reason).toContain("the merge drops the base's change to list.txt at line 2");
  expect(await pull.hosted.tip("work")).toBe(pull.sha);

  const [{ id, detail }] = await pull.inbox();
  expect(detail).toContain("-main");
  await pull.repo.drover(["inbox", "accept", id]);
  expect(await pull.repo.drover(["merge"])).toMatchObject({ code: 3, stdout: expect.stringContaining("-main") });
});

test("a half-resolved conflict is not pushed, and each try starts afresh", async () => {
  using world = new World();
  const half = String.raw`const text = fs.readFileSync("list.txt", "utf8");
    if (!text.includes("<<<<<<<")) throw new Error("not afresh");
    fs.writeFileSync("list.txt", text.replace(/^<{7}.*\n/m, ""))`;
  using pull = await conflicted("github", world, { script: repairing(half) });
  const run = await pull.babysit();
  expect([run.code, pull.roles().length, await pull.hosted.tip("work")]).toEqual([3, 3, pull.sha]);
  expect(run.json.reason).toContain("left list.txt unresolved");
});

for (const [what, options, calls] of [
  ["a migration", { path: "db/migrate/001.sql" }, 0],
  ["a deleted file", { theirs: null }, 0],
  ["a clash of logic", { script: repairing('return { outcome: "gave_up", summary: "They disagree" }') }, 1],
]) {
  test(`${what} goes to the inbox with the file named`, async () => {
    using world = new World();
    using pull = await conflicted("github", world, options);
    expect([(await pull.babysit()).code, pull.roles().length, await pull.hosted.tip("work")]).toEqual([
      3,
      calls,
      pull.sha,
    ]);
    expect(await pull.inbox()).toMatchObject([
      { kind: "conflict", title: expect.stringContaining(options.path ?? "list.txt") },
    ]);
  });
}

function mergiraf(world, text) {
  world.program(
    "mergiraf",
    `#!/bin/sh\nfor arg; do case $arg in --output=*) printf '${text}' > "\${arg#*=}";; esac; done\n`,
  );
}

test("mergiraf goes before the agent", async () => {
  using world = new World();
  mergiraf(world, "a\nmain\nwork\n");
  using pull = await conflicted("github", world);
  expect([(await pull.babysit()).code, pull.roles(), await pull.show("list.txt")]).toEqual([0, [], "a\nmain\nwork"]);
});

async function expectHeld(pull, reason) {
  const tip = await pull.hosted.tip("work");
  expect([(await pull.babysit()).code, await pull.hosted.tip("work")]).toEqual([3, tip]);
  const items = await pull.inbox();
  expect(items).toMatchObject([{ kind: "change", title: expect.stringContaining(reason) }]);
  return items[0];
}

test("an agent's merge that takes the base's side is held, and pushed once it is accepted", async () => {
  using world = new World();
  const script = repairing(String.raw`fs.writeFileSync("list.txt", "a\nmain\n")`);
  using pull = await conflicted("github", world, { script });
  const { id } = await expectHeld(pull, "drops the pull request's change to list.txt at line 2");
  expect((await pull.repo.drover(["inbox", "show", id])).stdout).toMatch(/-work\n\s*\+main/);
  await pull.repo.drover(["inbox", "accept", id]);
  expect([(await pull.babysit()).code, await pull.show("list.txt")]).toEqual([0, "a\nmain"]);
});

test("mergiraf's merge is held too when it drops the change", async () => {
  using world = new World();
  mergiraf(world, "a\nmain\n");
  using pull = await conflicted("github", world);
  await expectHeld(pull, "list.txt at line 2");
});

test("a clean merge that fails its checks is not mended by deleting the pull request's file", async () => {
  using world = new World();
  using pull = await openedPull("github", world, {
    base: configOf([{ name: "Tests", run: sh("! ls new.txt other.txt") }]),
    script: repairing('fs.rmSync("new.txt")'),
  });
  await pull.pushTo("main", { "other.txt": "other\n" });
  await pull.hosted.require(["Validate (local)"], { upToDate: true });
  await expectHeld(pull, "drops new.txt");
});

test("a merge that git calls clean is held when a merge driver has dropped the change", async () => {
  using world = new World();
  using pull = await conflicted("github", world);
  await pull.repo.git("config", "--global", "merge.theirs.driver", "cp %B %A");
  await pull.repo.git("config", "--global", "merge.default", "theirs");
  await pull.hosted.require(["Validate (local)"], { upToDate: true });
  await expectHeld(pull, "list.txt at line 2");
  expect(pull.roles()).toEqual([]);
});

const INSTALLS = {
  "package-lock.json": "npm install --package-lock-only --no-audit --no-update-notifier",
  "bun.lock": "bun install --lockfile-only --no-cache",
  "bun.lockb": "bun install --lockfile-only --no-cache",
};

/** The pull request locks a later `under`, which only `top` needs, and the base adds `value` next to it. */
async function bumpedInLockfile(world, registry, lockfile) {
  symlinkSync(process.execPath, world.path("bin/bun"));
  world.env.npm_config_registry = registry.url;
  const manifest = (...names) => ({
    "package.json": JSON.stringify({ name: "app", dependencies: Object.fromEntries(names.map((n) => [n, "^1.0.0"])) }),
  });
  const bunfig = `install.saveTextLockfile = ${lockfile !== "bun.lockb"}\n`;
  const pull = await openedPull("github", world, {
    base: { ...APP, ...manifest("top"), "bunfig.toml": bunfig, ".npmrc": "update-notifier=false\n" },
  });
  const { repo } = pull;
  async function lock(files = {}) {
    repo.write(files);
    expect(await world.run(INSTALLS[lockfile].split(" "), { cwd: repo.dir })).toMatchObject({ code: 0 });
    await repo.commit();
    await repo.git("push", "-q");
  }
  await repo.git("checkout", "-q", "main");
  await lock();
  await repo.git("checkout", "-q", "work");
  await repo.git("merge", "-q", "--no-edit", "main");
  await repo.git("checkout", "-q", "main");
  await lock(manifest("top", "value"));
  registry.release("under", "1.0.1");
  await repo.git("checkout", "-q", "work");
  rmSync(join(repo.dir, lockfile));
  await lock();
  registry.release("under", "1.0.2");
  registry.release("value", "1.0.1");
  return pull;
}

for (const lockfile of ["package-lock.json", "bun.lock"]) {
  test(`${lockfile} keeps a bump that only the pull request's lockfile has, and the base's new package`, async () => {
    using world = new World();
    using registry = startReleases({ top: { under: "^1.0.0" } });
    using pull = await bumpedInLockfile(world, registry, lockfile);
    expect([(await pull.babysit()).code, pull.roles()]).toEqual([0, []]);
    expect(await pull.show("", { format: "%b" })).toContain(`Resolves conflicts in ${lockfile}`);
    const locked = readLockfile(lockfile, await pull.show(lockfile));
    expect(locked.map(({ name, version }) => `${name} ${version}`)).toEqual([
      "top 1.0.0",
      "under 1.0.1",
      "value 1.0.0",
    ]);
  });
}

test("a lockfile that cannot keep both sides' versions is held with the package named", async () => {
  using world = new World();
  using registry = startReleases({ top: { under: "^1.0.0" } });
  using pull = await bumpedInLockfile(world, registry, "bun.lockb");
  await expectHeld(pull, "drops the pull request's change to bun.lockb: under 1.0.1");
});

test("a lockfile is regenerated by npm, with no agent and no install script", async () => {
  using world = new World();
  const library = (name) => ({ [`libs/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0" }) });
  const scripts = { preinstall: "exit 1", prepare: "exit 1" };
  using pull = await openedPull("github", world, {
    base: { ...APP, "package.json": JSON.stringify({ name: "app", workspaces: ["libs/*"], scripts }) },
  });
  for (const [branch, name] of [
    ["main", "one"],
    ["work", "two"],
  ]) {
    await pull.repo.git("checkout", "-q", branch);
    pull.repo.write(library(name));
    await world.run(["npm", "install", "--package-lock-only", "--ignore-scripts", "--offline", "--no-audit"], {
      cwd: pull.repo.dir,
    });
    await pull.repo.commit();
    await pull.repo.git("push", "-q");
  }
  world.env.npm_config_update_notifier = "false";
  expect([(await pull.babysit()).code, pull.roles()]).toEqual([0, []]);
  expect(Object.keys(JSON.parse(await pull.show("package-lock.json")).packages)).toEqual(
    expect.arrayContaining(["libs/one", "libs/two"]),
  );
});

test("a branch that is merely behind is updated only when the base demands it", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const main = await pull.pushTo("main", { "other.txt": "" });
  expect([(await pull.babysit()).code, await pull.hosted.tip("work")]).toEqual([0, pull.sha]);
  await pull.hosted.require(["Validate (local)"], { upToDate: true });
  expect([(await pull.babysit()).code, await pull.show("", { format: "%P" }), pull.roles()]).toEqual([
    0,
    `${pull.sha} ${main}`,
    [],
  ]);
});
