import { expect } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { eachForge } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const test = testWith("bwrap");
const NO_CONFIG = { "app.txt": "fine\n" };
const LOWER = { "app.txt": "lower\n", "scaffold.txt": "for now\n" };

/** #1 on `work`, and the clone on `upper`, which rewrites a line of #1's and deletes a file that it adds. */
async function twoBranches(kind, world, { base = NO_CONFIG, change = LOWER, upper = { "app.txt": "upper\n" } } = {}) {
  const lower = await openedPull(kind, world, { base, change });
  const { repo } = lower;
  await repo.git("checkout", "-qb", "upper");
  await repo.git("rm", "-q", "scaffold.txt");
  await repo.commit(upper);
  await repo.git("commit", "-q", "--amend", "-m", "Second part");
  const run =
    (command) =>
    (...flags) =>
      repo.drover([command, "--json", ...flags]);
  async function filesOn(branch) {
    await repo.git("fetch", "-q", "origin");
    return (await repo.git("ls-tree", "--name-only", `origin/${branch}`)).split("\n");
  }
  return { ...lower, open: run("open"), merge: run("merge"), filesOn };
}

async function stacked(kind, world, options) {
  const stack = await twoBranches(kind, world, options);
  expect((await stack.open()).json.pr).toBe(2);
  return stack;
}

eachForge((kind, test) => {
  test("open bases a branch on its parent, and its flags change a pull request that is there", async () => {
    using world = new World();
    using stack = await stacked(kind, world);
    expect(await stack.hosted.pull(2)).toMatchObject({
      base: "work",
      title: expect.stringMatching(/^(WIP: )?Second part$/),
    });
    await stack.open("--base", "main", "--title", "Both parts", "--body", "All of it");
    const { base, title, body, draft } = await stack.hosted.api("GET", "/pulls/2");
    expect([base.ref, title.replace("WIP: ", ""), body, draft]).toEqual(["main", "Both parts", "All of it", true]);
  });

  test("merge refuses a child, and with --stack lands both, squashed, with no agent", async () => {
    using world = new World();
    using stack = await stacked(kind, world);
    expect(await stack.merge()).toMatchObject({ code: 3, json: { reason: expect.stringContaining("2 --stack") } });
    expect((await stack.repo.drover(["status"])).stdout).toContain("#2 on #1 into main");
    expect(await stack.merge("--stack", "--method", "squash")).toMatchObject({
      code: 0,
      json: { pr: 2, state: "merged", base: "main" },
    });
    expect(await stack.filesOn("main")).toEqual(["app.txt"]);
    expect([await stack.show("app.txt", { branch: "main" }), stack.roles()]).toEqual(["upper", []]);
  }, 180_000);
});

for (const method of ["merge", "squash", "rebase"]) {
  test(`a child follows a parent that moved on and that someone landed by ${method}`, async () => {
    using world = new World();
    using stack = await stacked("github", world);
    const { sha } = await stack.hosted.pull(2);
    await stack.pushTo("work", { "more.txt": "" });
    await stack.hosted.mergeByHand(1, method);
    await stack.babysit();
    expect((await stack.hosted.pull(2)).base).toBe("main");
    expect(await stack.filesOn("upper")).toEqual(["app.txt", "more.txt"]);
    const parents = await stack.show("", { branch: "upper", format: "%P" });
    expect([parents, stack.roles()]).toEqual([`${sha} ${await stack.hosted.tip("main")}`, []]);
    expect((await stack.merge()).json.state).toBe("merged");
    expect(await stack.show("app.txt", { branch: "main" })).toBe("upper");
  });
}

test("a deletion survives a squash and a retarget that drover never saw", async () => {
  using world = new World();
  using stack = await twoBranches("github", world, { upper: { "own.txt": "" } });
  await stack.repo.git("push", "-qu", "origin", "upper");
  await stack.hosted.openPull({ branch: "upper", base: "work" });
  await stack.hosted.mergeByHand(1, "squash");
  await stack.hosted.retarget(2, "main");
  expect((await stack.merge("--base", "main")).json.state).toBe("merged");
  expect(await stack.filesOn("main")).toEqual(["app.txt", "own.txt"]);
});

test("a parent's change is merged in, has to be seen, and is not smuggled in once the parent drops it", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.pushTo("work", { "sneaky.txt": "sneaky\n" });
  await stack.babysit();
  expect(await stack.filesOn("upper")).toContain("sneaky.txt");
  const unseen = { code: 3, stderr: expect.stringContaining("+sneaky") };
  expect(await stack.merge("--stack")).toMatchObject({ ...unseen, json: { pr: 1 } });
  await stack.repo.git("push", "-qf", "origin", "work");
  await until(async () => (await stack.hosted.pull(1)).sha === stack.sha);
  expect(await stack.merge("--stack")).toMatchObject({ ...unseen, json: { pr: 2 } });
  await world.drover(["sweep"]);
  expect(stack.hosted.merges).toEqual([]);
});

test("a parent that is closed unmerged is an inbox item, and nothing merges into it", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.merge("--stack", "--detach");
  await stack.hosted.close(1);
  expect((await stack.babysit()).json.state).toBe("needs-you");
  expect(JSON.stringify(await stack.inbox())).toContain("#1, which was closed unmerged");
  expect([(await stack.merge("--stack")).code, stack.hosted.merges]).toEqual([3, []]);
});

test("--cancel withdraws the whole stack, and a push to the parent ends the child's approval", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.merge("--stack", "--detach");
  expect((await stack.merge("--cancel")).stderr).toContain("#1: The approval is withdrawn.");
  await stack.merge("--stack", "--detach");
  await stack.pushTo("work", { "more.txt": "" });
  await stack.hosted.mergeByHand(1, "squash");
  await stack.babysit();
  expect(JSON.stringify(await stack.inbox())).toContain("#1, below it, has changed");
  expect(stack.hosted.merges).toHaveLength(1);
});

test("a stack of three lands in order, through the queue", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  const { repo, hosted } = stack;
  await repo.git("checkout", "-qb", "top");
  await repo.commit({ "app.txt": "top\n" });
  await stack.open();
  expect((await hosted.pull(3)).base).toBe("upper");
  hosted.requireQueue([], { method: "squash" });
  expect((await stack.merge("--stack", "--base", "main", "--timeout", "30s")).json).toMatchObject({
    pr: 3,
    state: "merged",
  });
  expect(hosted.merges.map(({ number }) => number)).toEqual([1, 2, 3]);
  expect([await stack.filesOn("main"), await stack.show("app.txt", { branch: "main" })]).toEqual([["app.txt"], "top"]);
});

test("sweeps land an approved stack, and leave no change on a dead branch", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.merge("--stack", "--method", "squash", "--detach");
  stack.hosted.server.latency = ({ method }) => (method === "PUT" ? 300 : 0);
  for (const _ of ["parent", "child"]) await world.drover(["sweep"]);
  expect(stack.hosted.merges.map(({ number }) => number)).toEqual([1, 2]);
  expect([await stack.hosted.tip("work"), await stack.show("app.txt", { branch: "main" })]).toEqual([
    stack.sha,
    "upper",
  ]);
});

test("open does not take a branch beside it or above it for its parent", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.pushTo("work", { "more.txt": "" });
  await stack.repo.git("checkout", "-qb", "beside", "work");
  await stack.repo.commit({ "beside.txt": "" });
  expect((await stack.open("--dry-run")).json.base).toBe("work");
  await stack.hosted.close(1);
  await stack.hosted.retarget(2, "main");
  await stack.repo.git("checkout", "-q", "work");
  await stack.repo.commit({ "later.txt": "" });
  expect((await stack.open("--dry-run")).json.base).toBe("main");
});

test("policy comes from the root, whatever the parent's config says", async () => {
  using world = new World();
  const config = (label) => ({
    "drover.toml": `[babysit]\nlabel = "${label}"\n[[checks]]\nname = "Tests"\nrun = ["true"]\n`,
  });
  using stack = await stacked("github", world, { base: config("hands-off"), change: { ...LOWER, ...config("other") } });
  await stack.hosted.label(2, "hands-off");
  expect((await stack.babysit()).json.state).toBe("left-alone");
});
