import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { APP, openedPull } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");
const BUG = { "app.txt": "bug\n" };

test("a base branch becomes a folder of branches, and a branch again", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  for (const base of ["release", "release/1.0", "release"]) {
    await pull.repo.git("push", "-q", "origin", `main:refs/heads/${base}`);
    const { number } = await pull.hosted.openPull({ branch: "work", base });
    const { code, stderr } = await pull.babysit(String(number), "--dry-run");
    expect({ code, stderr }).toMatchObject({ code: 0 });
    await pull.hosted.api("PATCH", `/pulls/${number}`, { state: "closed" });
    await pull.repo.git("push", "-q", "origin", `:${base}`);
  }
});

test("a tag becomes a folder of tags, and a tag again", async () => {
  using world = new World();
  const tags = { name: "Tags", run: sh("git tag") };
  using pull = await openedPull("github", world, { base: tomlOf([tags]) });
  const other = await world.clone(pull.hosted.url, "other", "-b", "work");
  for (const tag of ["v1", "v1/rc", "v1"]) {
    await other.commit({ tag });
    await other.git("tag", tag);
    await other.git("push", "-q", "origin", "work", tag);
    const { code, stderr } = await pull.babysit();
    expect({ tag, code, stderr }).toMatchObject({ code: 0 });
    const { json } = await pull.repo.git("pull", "-q", "--no-tags").then(() => pull.repo.drover(["log", "--json"]));
    expect(json.logs.find(({ title }) => title === "Tags").text.match(/^v1.*/gm)).toEqual([tag]);
    await other.git("push", "-q", "origin", `:refs/tags/${tag}`);
    await other.git("tag", "-d", tag);
  }
});

test("a task's branch takes the place of a deleted branch named drover", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { workflow: null });
  await app.repo.git("branch", "drover");
  await app.task("enable");
  await app.task("new", "Add a feature");
  await app.repo.git("branch", "-D", "drover");
  expect(await app.task("advance")).toMatchObject({ code: 0, pr: 1 });
});

test("a repair is pushed whatever the user's settings say of bare and new repositories", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: BUG });
  await pull.repo.git("config", "--global", "safe.bareRepository", "explicit");
  await pull.repo.git("config", "--global", "init.defaultRefFormat", "reftable");
  const { code, stderr } = await pull.babysit();
  expect({ code, stderr, app: await pull.show("app.txt") }).toMatchObject({ code: 0, app: "mended" });
});

// Not on Gitea, which has SHA-256 only with git 2.42 or later.
test("a sweep repairs a SHA-256 repository that no clone has seeded", async () => {
  using world = new World();
  world.env.GIT_DEFAULT_HASH = "sha256";
  using pull = await openedPull("github", world, { change: BUG });
  world.env.GIT_DEFAULT_HASH = undefined;
  await pull.repo.git("config", "--global", "safe.bareRepository", "explicit");
  const { output } = await world.drover(["sweep"]);
  expect({ output, length: pull.sha.length, app: await pull.show("app.txt") }).toMatchObject({
    length: 64,
    app: "mended",
  });
});

/** Both sides change docs/list.txt. */
async function diverged(world, { onBase = {}, onBranch = {}, ours = "a\nb\nc\nwork\n" }) {
  const pull = await openedPull("github", world, {
    base: { ...APP, "docs/list.txt": "a\nb\nc\n" },
    change: { "docs/list.txt": ours, ...onBranch },
  });
  await pull.pushTo("main", { "docs/list.txt": "a\nb\nc\nmain\n", ...onBase });
  return pull;
}

test("the base's merge=union settles a conflict with no agent", async () => {
  using world = new World();
  using pull = await diverged(world, { onBase: { "docs/.gitattributes": "\uFEFFlist.txt merge=union\r\n" } });
  expect([(await pull.babysit()).code, pull.roles()]).toEqual([0, []]);
  expect(await pull.show("docs/list.txt")).toBe("a\nb\nc\nwork\nmain");
});

test("a file that the base says not to merge is left to the user", async () => {
  using world = new World();
  using pull = await diverged(world, { onBase: { ".gitattributes": "*.txt -merge\n" }, ours: "work\na\nb\nc\n" });
  expect([(await pull.babysit()).json.reason, pull.roles()]).toEqual([expect.stringContaining("docs/list.txt"), []]);
});

test("the branch's attributes do not count, and neither a driver nor a marker size of the base's does", async () => {
  using world = new World();
  using pull = await diverged(world, {
    onBase: { ".gitattributes": "*.txt merge=script conflict-marker-size=20\n" },
    onBranch: { "docs/.gitattributes": "*.txt merge=union\n" },
  });
  await pull.repo.git("config", "--global", "merge.script.driver", `touch ${world.path("ran")}`);
  await pull.babysit();
  expect([pull.roles()[0], existsSync(world.path("ran"))]).toEqual(["conflicts", false]);
});
