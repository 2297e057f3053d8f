import { expect, test } from "bun:test";
import { destinationOf, remoteForNewBranch } from "../src/repo/branch.ts";
import { openRepo } from "../src/repo/repo.ts";
import { Store } from "../src/store/store.ts";
import { withEnv } from "./support/connected.ts";
import { eachForge, hostRepo, untilMainIsKnown } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { World } from "./support/world.ts";

const url = (owner) => `https://github.com/${owner}/app.git`;
const tracks = (remote, branch) => ({ "branch.topic.remote": remote, "branch.topic.merge": `refs/heads/${branch}` });
const SHARED = { "remote.origin.url": url("acme"), "remote.fork.url": url("me") };
const FORKED = { "remote.upstream.url": url("acme"), "remote.origin.url": url("me") };

/** Where `topic` goes, and where a new branch does, with these git settings. */
async function destinations(config) {
  using world = new World();
  const repo = await world.repo("app", { file: "" });
  await repo.git("checkout", "-qb", "topic");
  for (const setting of Object.entries(config)) await repo.git("config", ...setting);
  return await withEnv(world.env, async () => {
    const project = await openRepo(new Store(), repo.dir);
    const { repo: to, branch } = await destinationOf(project, "topic", ["main"]);
    return [`${to.owner}:${branch}`, (await remoteForNewBranch(project)).address.owner];
  });
}

test.each([
  ["no settings", SHARED, "acme:topic", "acme"],
  ["a tracked fork", { ...SHARED, ...tracks("fork", "topic") }, "me:topic", "me"],
  ["pushDefault", { ...SHARED, ...tracks("origin", "main"), "remote.pushDefault": "fork" }, "me:topic", "me"],
  ["pushRemote", { ...SHARED, "remote.pushDefault": "origin", "branch.topic.pushRemote": "fork" }, "me:topic", "me"],
  ["a branch that lives upstream", { ...FORKED, ...tracks("upstream", "topic") }, "acme:topic", "me"],
  ["a branch that started upstream", { ...FORKED, ...tracks("upstream", "main") }, "me:topic", "me"],
  ["push.default current", { ...FORKED, ...tracks("upstream", "main"), "push.default": "current" }, "acme:topic", "me"],
  ["push.default upstream", { ...SHARED, ...tracks("fork", "other"), "push.default": "upstream" }, "me:other", "me"],
  ["never onto the base", { ...SHARED, ...tracks("origin", "main"), "push.default": "upstream" }, "acme:topic", "acme"],
  [
    "a push refspec",
    { ...SHARED, ...tracks("fork", "main"), "remote.fork.push": "refs/heads/*:refs/heads/me/*" },
    "me:me/topic",
    "me",
  ],
  ["pushurl", { ...SHARED, "remote.origin.pushurl": url("me") }, "me:topic", "me"],
  ["pushInsteadOf", { ...SHARED, [`url.${url("me")}.pushInsteadOf`]: url("acme") }, "me:topic", "me"],
  ["a URL for a remote", { ...SHARED, ...tracks(url("guest"), "topic") }, "guest:topic", "acme"],
  ["a tracked local branch", { ...FORKED, ...tracks(".", "main") }, "me:topic", "me"],
])("the destination with %s", async (_, config, ...expected) => {
  expect(await destinations(config)).toEqual(expected);
});

test("a push remote that is not on the forge is an error, not a reason to push elsewhere", async () => {
  const config = { ...SHARED, "remote.backup.url": "/backup", "remote.pushDefault": "backup" };
  await expect(destinations(config)).rejects.toThrow("Git pushes to backup, which is not on github.com");
});

async function shared(kind, world) {
  const repo = await world.repo("app", { file: "" });
  const hosted = await hostRepo(kind, world, repo);
  await repo.git("push", "-qu", "origin", "main");
  await untilMainIsKnown(hosted);
  return { repo, hosted, [Symbol.dispose]: hosted[Symbol.dispose] };
}

eachForge((kind, test) => {
  for (const flags of ["-qu", "-q"]) {
    test(`open leaves a branch on the fork that "push ${flags}" put it on`, async () => {
      using world = new World();
      using at = await shared(kind, world);
      const { repo, hosted } = at;
      const fork = await hosted.fork();
      await repo.git("remote", "add", "fork", fork.url);
      await repo.git("checkout", "-qb", "topic");
      await repo.commit({ one: "" });
      await repo.git("push", flags, "fork", "topic");
      const sha = await repo.commit({ two: "" });
      const { pr } = (await repo.drover(["open", "--json"])).json;
      expect([
        await hosted.tip("topic"),
        (await hosted.api("GET", `/pulls/${pr}`)).head.repo.owner.login,
        await repo.git("ls-remote", "fork", "refs/heads/topic"),
        await repo.git("rev-parse", "--abbrev-ref", "@{u}"),
      ]).toEqual([undefined, fork.owner, expect.stringContaining(sha), "fork/topic"]);
    });
  }
});

const slowTest = (name, body) => testWith("bwrap")(name, body, 60_000);

for (const mode of ["simple", "upstream"]) {
  slowTest(`with push.default ${mode}, a stacked branch stays off the one that it tracks`, async () => {
    using world = new World();
    using at = await shared("github", world);
    const { repo, hosted } = at;
    await repo.git("config", "push.default", mode);
    await repo.git("checkout", "-qb", "lower");
    const lower = await repo.commit({ one: "" });
    await repo.drover(["open"]);
    await repo.git("checkout", "-qb", "upper", "origin/lower");
    await repo.commit({ two: "" });
    if (mode === "simple")
      expect(await repo.drover(["open"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--base lower") });
    const { pr } = (await repo.drover(["open", "--base", "lower", "--json"])).json;
    const sha = await repo.commit({ three: "" });
    expect([
      (await repo.drover(["open", "--json"])).json.pr,
      await hosted.pull(pr),
      await hosted.tip("lower"),
      await repo.git("rev-parse", "--abbrev-ref", "@{u}"),
    ]).toMatchObject([pr, { sha, branch: "upper", base: "lower" }, lower, "origin/lower"]);
  });
}

slowTest("with a pushurl, open and a task go to the fork, and the pull request is found again", async () => {
  using world = new World();
  using at = await taskRepo("github", world);
  const { repo, hosted } = at;
  const fork = await hosted.fork();
  await repo.git("config", "remote.origin.pushurl", fork.url);
  await repo.git("checkout", "-qb", "topic");
  await repo.commit({ one: "" });
  const { pr } = (await repo.drover(["open", "--json"])).json;
  expect((await repo.drover(["babysit", "--json"])).json).toMatchObject({ pr, state: "green" });
  await at.task("new", "Add a feature");
  await at.task("advance", "1");
  const heads = async (where) => (await repo.git("ls-remote", "--heads", where)).match(/(?<=heads\/)\w+/g);
  expect([await heads(hosted.url), await heads(fork.url)]).toEqual([["main"], ["drover", "main", "topic"]]);
});
