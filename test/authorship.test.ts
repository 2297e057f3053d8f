import { expect } from "bun:test";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { appendSettings, commandAgent } from "./support/agents.ts";
import { APP, MENDS, openedPull } from "./support/babysit.ts";
import { hostRepo } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { Repo, World, writeFiles } from "./support/world.ts";

const test = (name, body) => testWith("bwrap", "ssh-keygen")(name, body, 90_000);
const WORK = "me@work.example";

async function configure(repo, settings) {
  for (const setting of Object.entries(settings)) await repo.git("config", ...setting);
}

/** Settings that sign with a new key. `lose` takes the key away, and `find` puts it back. */
async function signing(world) {
  const key = world.path("key");
  await world.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]);
  return {
    settings: { "commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key },
    lose: () => renameSync(key, `${key}.lost`),
    find: () => renameSync(`${key}.lost`, key),
  };
}

/** A failing pull request whose commit was made with the clone's `settings`. drover has not been run anywhere. */
async function brokenPull(world, settings, { author } = {}) {
  const repo = await world.repo("app", APP);
  const hosted = await hostRepo("github", world, repo);
  await configure(repo, settings);
  await repo.git("checkout", "-qb", "work");
  const sha = await repo.commit({ "app.txt": "bug\n" });
  await repo.git("push", "-qu", "origin", "main", "work");
  await hosted.openPull({ branch: "work", as: author && (await hosted.person(author, "write")) });
  const agent = commandAgent(world, MENDS);
  return { repo, hosted, sha, agent, [Symbol.dispose]: hosted[Symbol.dispose] };
}

/** Who made the tip of a branch on the forge. */
async function makerOf({ stored }, branch = "work") {
  const text = await stored.git("cat-file", "commit", `refs/heads/${branch}`);
  const emails = new Set([...text.matchAll(/^(?:author|committer) .*<(.*)>/gm)].map(([, email]) => email));
  return { email: [...emails].join(), signed: text.includes("\ngpgsig "), drover: text.includes("Made-by: drover") };
}

const inbox = async (world) => (await world.drover(["inbox", "--json"])).json.items;
const retry = async (world) => world.drover(["inbox", "retry", (await inbox(world))[0].id]);

for (const command of ["sweep", "babysit"]) {
  test(`${command} commits as the clone that made the pull request, not as the one used last`, async () => {
    using world = new World();
    using pull = await brokenPull(world, { "user.email": WORK, ...(await signing(world)).settings });
    await pull.repo.drover(["check"]);
    const other = await world.clone(pull.hosted.url, "other");
    await configure(other, { "user.email": "me@home.example" });
    await other.drover(["babysit", "1", "--dry-run"]);
    await other.drover(command === "sweep" ? ["sweep"] : ["babysit", "1"]);
    expect(await makerOf(pull.hosted)).toEqual({ email: WORK, signed: true, drover: true });
  });
}

for (const email of [WORK, "test@example.com"]) {
  test(`includeIf gives ${email} and its key to a clone that drover has never been run in`, async () => {
    using world = new World();
    const { settings } = await signing(world);
    const home = new Repo(world, world.home);
    for (const setting of Object.entries({ "user.email": email, ...settings }))
      await home.git("config", "--file", "work.gitconfig", ...setting);
    await home.git("config", "--global", `includeIf.gitdir:${world.path("app")}/.path`, "work.gitconfig");
    using pull = await brokenPull(world, {});
    await world.drover(["sweep"]);
    expect(await makerOf(pull.hosted)).toEqual({ email, signed: true, drover: true });
  });
}

test("with no clone of that address, no agent is paid until drover has been shown one", async () => {
  using world = new World();
  using pull = await brokenPull(world, { "user.email": WORK });
  await world.drover(["sweep"]);
  expect([await pull.hosted.tip("work"), pull.agent.calls(), await inbox(world)]).toMatchObject([
    pull.sha,
    [],
    [{ title: expect.stringContaining(WORK), detail: expect.stringContaining("drover babysit 1") }],
  ]);
  await pull.repo.drover(["babysit", "1"]);
  await retry(world);
  await world.drover(["sweep"]);
  expect(await makerOf(pull.hosted)).toEqual({ email: WORK, signed: false, drover: true });
});

test("in a clone of another address, a repair of one's own pull request waits to be accepted", async () => {
  using world = new World();
  using pull = await brokenPull(world, { "user.email": WORK });
  const other = await world.clone(pull.hosted.url, "other");
  expect([(await other.drover(["babysit", "1"])).code, await pull.hosted.tip("work")]).toEqual([3, pull.sha]);
  const [held] = await inbox(world);
  expect(held).toMatchObject({ kind: "change", title: expect.stringContaining("it is by test@example.com") });
  await world.drover(["inbox", "accept", held.id]);
  expect(await makerOf(pull.hosted)).toMatchObject({ email: "test@example.com", drover: true });
});

test("a clone with an address of its own does not put it on what another made under the global one", async () => {
  using world = new World();
  using pull = await brokenPull(world, {});
  const other = await world.clone(pull.hosted.url, "other", "-b", "work");
  await configure(other, { "user.email": WORK });
  await other.drover(["babysit"]);
  expect(await makerOf(pull.hosted)).toMatchObject({ email: "test@example.com", drover: true });
});

test("on somebody else's pull request, the commit is by the clone that babysit runs in", async () => {
  using world = new World();
  using pull = await brokenPull(world, { "user.email": "colleague@work.example" }, { author: "colleague" });
  appendSettings(world, '[repos."acme/app"]\nrepair_others = true\n');
  await configure(pull.repo, { "user.email": WORK });
  await pull.repo.drover(["babysit", "1"]);
  expect(await makerOf(pull.hosted)).toMatchObject({ email: WORK, drover: true });
});

test("broken signing is found before a repair, and costs no try", async () => {
  using world = new World();
  const key = await signing(world);
  using pull = await brokenPull(world, key.settings);
  key.lose();
  const { code } = await pull.repo.drover(["babysit"]);
  expect([code, pull.agent.calls(), await inbox(world)]).toMatchObject([
    3,
    [],
    [{ title: expect.stringContaining("signing fails"), detail: expect.stringContaining("git commit -S") }],
  ]);
  key.find();
  await retry(world);
  await world.drover(["sweep"]);
  expect([await makerOf(pull.hosted), pull.agent.calls().length]).toMatchObject([{ signed: true, drover: true }, 1]);
});

test("a clone whose settings cannot be read is not passed over for the global ones", async () => {
  using world = new World();
  using pull = await brokenPull(world, (await signing(world)).settings);
  await pull.repo.drover(["check"]);
  await configure(pull.repo, { "commit.gpgsign": "perhaps" });
  await world.drover(["sweep"]);
  expect([pull.agent.calls(), await inbox(world)]).toMatchObject([
    [],
    [{ title: expect.stringContaining(`cannot read its settings in ${pull.repo.dir}`) }],
  ]);
});

const taskBranch = async ({ stored }) =>
  (await stored.git("for-each-ref", "--format=%(refname:short)", "refs/heads/drover")).trim();

test("a task stops before the agent while signing is broken, and keeps its identity when its worktree goes", async () => {
  using world = new World();
  using at = await taskRepo("github", world);
  const key = await signing(world);
  await configure(at.repo, { "user.email": WORK, ...key.settings });
  await at.repo.git("worktree", "add", "-q", "-b", "side", world.path("side"));
  key.lose();
  await new Repo(world, world.path("side")).drover(["task", "new", "Add a feature"]);
  expect([at.roles(), await inbox(world)]).toMatchObject([[], [{ title: expect.stringContaining("signing fails") }]]);

  key.find();
  rmSync(world.path("side"), { recursive: true });
  const other = await world.clone(at.hosted.url, "other");
  await other.drover(["check"]);
  await retry(world);
  await other.drover(["task", "resume", "1"]);
  await other.drover(["task", "advance", "1"]);
  expect(await makerOf(at.hosted, await taskBranch(at.hosted))).toEqual({ email: WORK, signed: true, drover: true });
});

test("a task's work is kept when signing breaks while the agent works", async () => {
  using world = new World();
  using at = await taskRepo("github", world);
  const { settings } = await signing(world);
  const count = world.path("count");
  // It signs the proofs before the plan and before the work, and nothing after.
  world.program("tiring", `#!/bin/sh\necho >>${count}\ntest $(wc -l <${count}) -le 2 && exec ssh-keygen "$@"\n`);
  await configure(at.repo, { ...settings, "gpg.ssh.program": "tiring" });
  await at.task("new", "Add a feature");
  expect(await at.task("advance", "1")).toMatchObject({ code: 2, stderr: expect.stringContaining("signing fails") });
  await at.task("drop", "1");
  const branch = await at.repo.git("for-each-ref", "--format=%(refname)", "refs/heads/drover");
  expect(await at.repo.git("show", `${branch}:feature.txt`)).toBe("Add a feature");
});

test("a clone that fails to open stops the push, which its hook may not get round", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" } });
  const { repo, hosted, sha } = pull;
  repo.write({ ".git/hooks/pre-push": "#!/bin/sh\necho The hook says no >&2\nexit 1\n" });
  await pull.babysit();
  const config = readFileSync(`${repo.dir}/.git/config`, "utf8");
  const retried = async (settings) => {
    writeFiles(repo.dir, { ".git/config": config + settings });
    await retry(world);
    return [await hosted.tip("work"), (await inbox(world))[0]?.detail];
  };
  expect(await retried("[drover]\nremote = gone\n")).toEqual([sha, expect.stringContaining("could not be opened")]);
  expect(await retried("[torn\n")).toEqual([sha, expect.stringContaining("could not be opened")]);
  const anotherBase = `[remote "upstream"]\nurl = ${hosted.url.replace("acme", "parent")}\n`;
  expect(await retried(anotherBase)).toEqual([sha, expect.stringContaining("The hook says no")]);
  rmSync(`${repo.dir}/.git/hooks/pre-push`);
  expect(await retried("")).toEqual([expect.not.stringContaining(sha), undefined]);
});
