import { expect } from "bun:test";
import { bunCommand } from "../src/system/exec.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { eachForge } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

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

async function rewriteParent({ repo }, rewrite) {
  await repo.git("checkout", "-q", "work");
  await rewrite(repo);
  await repo.git("push", "-qf", "origin", "work");
  await repo.git("checkout", "-q", "upper");
}

eachForge((kind, test) => {
  test("open bases a branch on its parent, and its flags change a pull request that is there", async () => {
    using world = new World();
    using stack = await stacked(kind, world);
    expect(await stack.hosted.pull(2)).toMatchObject({
      base: "work",
      title: expect.stringMatching(/^(WIP: )?Second part$/),
    });
    expect(await stack.open("--title", " ")).toMatchObject({ code: 2, stderr: expect.stringContaining("--title") });
    expect((await stack.open("--base", "upper")).stderr).toContain("the branch that you are on");
    const moved = await stack.open("--base", "origin/main", "--title", "Both parts", "--body", "All of it");
    expect(moved.output).toContain("which now goes into main");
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

test("a review goes by the root's policy and guidelines", async () => {
  using world = new World();
  const rules = (whose) => ({
    "AGENTS.md": `${whose} guideline`,
    "drover.toml": `[[review.instructions]]\npaths = ["*.txt"]\ntext = "${whose} instruction"\n[[checks]]\nname = "Tests"\nrun = ["true"]\n`,
  });
  using stack = await stacked("github", world, { base: rules("Root"), change: { ...LOWER, ...rules("Parent") } });
  await stack.repo.drover(["review", "--pr", "2", "--review-only"]);
  const { prompt } = stack.agent.calls()[0];
  expect(prompt.match(/(Root|Parent) \w+/g)).toEqual(["Root guideline", "Root instruction"]);
});

test("a parent cannot lift the root's rule that a file is not merged", async () => {
  using world = new World();
  using stack = await stacked("github", world, {
    base: { "app.txt": "a\nb\nc\n", ".gitattributes": "app.txt -merge\n" },
    change: { "scaffold.txt": "", ".gitattributes": "" },
    upper: { "app.txt": "upper\nb\nc\n" },
  });
  await stack.pushTo("work", { "app.txt": "a\nb\nlower\n" });
  expect((await stack.babysit()).json.state).toBe("needs-you");
  expect(await stack.show("app.txt", { branch: "upper" })).toBe("upper\nb\nc");
});

test("the root's merge=union settles a child's conflict with no agent, and ends its approval", async () => {
  using world = new World();
  using stack = await stacked("github", world, {
    base: { "list.txt": "a\n" },
    upper: { "list.txt": "a\nupper\n" },
  });
  await stack.pushTo("main", { ".gitattributes": "list.txt merge=union\n" });
  await stack.pushTo("work", { "list.txt": "a\nlower\n" });
  await stack.repo.git("fetch", "-q", "origin", "work:work");
  await stack.hosted.require(["keeps the parent open"]);
  await stack.merge("--stack", "--detach", "--test-cmd", "true");
  await world.drover(["sweep"]);
  expect(await stack.show("list.txt", { branch: "upper" })).toBe("a\nupper\nlower");
  expect(JSON.stringify(await stack.inbox())).toContain("and the head is now");
  expect(stack.roles()).toEqual([]);
});

test("a branch with a name like support-ipv6 is a parent, and no root", async () => {
  using world = new World();
  using stack = await twoBranches("github", world);
  await stack.repo.git("push", "-q", "origin", "work:refs/heads/support-ipv6", "upper");
  await stack.hosted.openPull({ branch: "support-ipv6" });
  await stack.hosted.openPull({ branch: "upper", base: "support-ipv6" });
  expect(await stack.merge()).toMatchObject({ code: 3, json: { reason: expect.stringContaining("built on #2") } });
});

eachForge((kind, test) => {
  test("a push to a parent's branch after it has merged does not make that the root", async () => {
    using world = new World();
    using stack = await stacked(kind, world);
    await stack.hosted.mergeByHand(1, "squash");
    const late = await world.clone(stack.hosted.url, "late", "-b", "work");
    await late.commit({ "late.txt": "" });
    await late.git("push", "-q");
    expect((await stack.merge()).json).toMatchObject({ state: "merged", base: "main" });
    expect(await stack.filesOn("main")).toEqual(["app.txt"]);
  }, 180_000);
});

test("nor does a push to a closed parent's, until the user discards the item", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.hosted.close(1);
  await stack.repo.git("checkout", "-q", "work");
  await stack.repo.commit({ "late.txt": "" });
  await stack.repo.git("push", "-q");
  expect((await stack.merge("2")).json.reason).toContain("closed unmerged");
  const [{ id }] = await stack.inbox();
  await stack.repo.drover(["inbox", "discard", id]);
  expect((await stack.merge("2")).json).toMatchObject({ state: "merged", base: "work" });
});

test("what a parent took to another branch does not reach the root unseen", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.pushTo("work", { "sneaky.txt": "sneaky\n" });
  await stack.babysit();
  await stack.repo.git("push", "-q", "origin", "main:refs/heads/release");
  await stack.hosted.retarget(1, "release");
  await stack.hosted.mergeByHand(1);
  await stack.hosted.retarget(2, "main");
  expect(await stack.merge("--base", "main")).toMatchObject({ code: 3, stderr: expect.stringContaining("+sneaky") });
});

test("a deletion survives a parent that was squashed into its own parent, and that into the root", async () => {
  using world = new World();
  using stack = await stacked("github", world, { upper: { "temporary.txt": "for now\n" } });
  await stack.repo.git("checkout", "-qb", "top");
  await stack.repo.commit({ "temporary.txt": null, "top.txt": "" });
  await stack.open();
  for (const number of [2, 1]) await stack.hosted.mergeByHand(number, "squash");
  expect((await stack.merge()).json).toMatchObject({ state: "merged", base: "main" });
  expect(await stack.filesOn("main")).toEqual(["app.txt", "top.txt"]);
});

for (const hasLanded of [false, true]) {
  test(`a deletion survives a parent that was rebased${hasLanded ? ", and landed" : ""}`, async () => {
    using world = new World();
    using stack = await stacked("github", world, { upper: { "own.txt": "" } });
    await stack.pushTo("main", { "news.txt": "" });
    await rewriteParent(stack, (repo) => repo.git("pull", "-q", "--rebase", "origin", "main"));
    if (hasLanded) await stack.hosted.mergeByHand(1, "squash");
    await stack.babysit();
    expect(await stack.filesOn("upper")).toEqual(["app.txt", "news.txt", "own.txt"]);
  });
}

test("a merge that takes out of the child what its parent has dropped is held", async () => {
  using world = new World();
  using stack = await stacked("github", world, { change: { ...LOWER, "moved.txt": "needed above\n" } });
  await rewriteParent(stack, async (repo) => {
    await repo.git("rm", "-q", "moved.txt");
    await repo.git("commit", "-q", "--amend", "--no-edit");
  });
  expect((await stack.babysit()).json).toMatchObject({
    state: "needs-you",
    reason: expect.stringContaining("moved.txt"),
  });
  expect(await stack.filesOn("upper")).toEqual(["app.txt", "moved.txt"]);
  expect(stack.roles()).toEqual([]);
});

for (const [when, merged] of [
  ["before", [1]],
  ["after", [1, 2]],
]) {
  test(`a change of base ${when} drover merges the parent lands ${merged}`, async () => {
    using world = new World();
    using stack = await stacked("github", world);
    await stack.merge("--stack", "--detach");
    if (when === "before") await stack.hosted.retarget(2, "main");
    await stack.merge("1");
    await stack.hosted.retarget(2, "main");
    await world.drover(["sweep"]);
    expect(stack.hosted.merges.map(({ number }) => number)).toEqual(merged);
  });
}

test("CI that ran only on the parent, since that went into the root, is awaited on the child", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  await stack.hosted.setStatus(stack.sha, { context: "jenkins" });
  await stack.hosted.mergeByHand(1, "squash");
  expect((await stack.merge("--timeout", "1ms")).json.reason).toContain("waiting for hosted CI");
  await stack.hosted.setStatus((await stack.hosted.pull(2)).sha, { context: "jenkins" });
  expect((await stack.merge()).json.reason).toBe("it is merged into main");
});

test("a front end with no clone at hand approves a stack by naming what it showed of each", async () => {
  using world = new World();
  using stack = await stacked("github", world);
  const moved = await stack.pushTo("work", { "more.txt": "" });
  const { repo, sha } = (await stack.babysit()).json;
  writeFiles(world.root, {
    "front-end.js": `
      import { contextFor } from "${projectRoot}/src/cli/context.ts";
      import { merge } from "${projectRoot}/src/ops/merge.ts";
      const context = { ...contextFor("page", { json: true }), attended: false };
      console.log(JSON.stringify(await merge(context, JSON.parse(process.env.INPUT)).catch((error) => error.message)));
      process.exit();`,
  });
  async function approve(below) {
    const input = { repo, number: 2, sha, base: "work", stack: true, detach: true, below };
    const env = { INPUT: JSON.stringify(input) };
    return (await world.run(bunCommand(world.path("front-end.js")), { env })).json;
  }
  expect(await approve([])).toContain("#1, which you were not shown");
  const refused = { outcome: "refused", pull: { pr: 1 } };
  expect(await approve([{ number: 1, sha: stack.sha, base: "main" }])).toMatchObject(refused);
  expect(await approve([{ number: 1, sha: moved, base: "release" }])).toMatchObject(refused);
  expect(await approve([{ number: 1, sha: moved, base: "main" }])).toMatchObject({
    outcome: "approved",
    stack: [{ pr: 1 }, { pr: 2 }],
  });
});

test("one sweep carries a push to the bottom all the way up", async () => {
  using world = new World();
  using stack = await stacked("github", world, { base: APP });
  await stack.repo.git("checkout", "-qb", "top");
  await stack.repo.commit({ "top.txt": "" });
  await stack.open();
  await world.drover(["sweep"]);
  await stack.pushTo("work", { "fix.txt": "" });
  await world.drover(["sweep"]);
  expect(await stack.filesOn("top")).toContain("fix.txt");
});
