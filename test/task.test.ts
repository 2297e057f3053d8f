import { expect } from "bun:test";
import { appendSettings } from "./support/agents.ts";
import { forgeTest } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { projectRoot, until, World } from "./support/world.ts";

const test = testWith("bwrap");

forgeTest("gitea")("a task goes from one sentence to a merge, with a required status", async () => {
  using world = new World();
  using app = await taskRepo("gitea", world, { workflow: null });
  const { task, hosted, repo } = app;
  await hosted.require(["Validate (local)"]);
  expect((await task("new", "Add a feature")).stderr).toContain("drover task enable");
  await task("enable");
  const before = await repo.git("for-each-ref");

  expect(await task("new", "Add a feature")).toMatchObject({
    code: 0,
    id: 1,
    state: "PLANNING",
    turn: "user",
    pr: null,
    estimate: 5000,
  });
  const planned = await task("say", "1", "Keep it small");
  expect(await Bun.file(planned.planFile).text()).toContain("Keep it small");
  const built = await task("advance");
  expect(built).toMatchObject({ code: 0, state: "ITERATING", turn: "user", pr: 1 });
  expect([(await hosted.pull(1)).draft, await repo.git("for-each-ref"), await repo.git("status", "-s")]).toEqual([
    true,
    before,
    "",
  ]);

  await task("say", "1", "Rename it");
  expect(await task("advance", "1")).toMatchObject({ code: 0, state: "COMPLETE" });
  expect([await app.onBranch("main", "feature.txt"), app.roles()]).toEqual([
    "Add a feature|Rename it",
    ["plan", "plan", "implement", "implement"],
  ]);
});

test("a task survives a queue that throws it out once, and back takes it out of the queue", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  const { task, hosted } = app;
  const { number } = await hosted.openIssue({ title: "Add a feature", body: "As described" });
  hosted.requireQueue(["Validate (local)", "test"]);
  const queueRuns = [new Promise(() => {}), [{ conclusion: "failure", log: "Error: connect ETIMEDOUT" }]];
  hosted.ci((sha) => (hosted.queue().some((entry) => entry.sha === sha) && queueRuns.shift()) || [{}]);
  await task("new", "--from-issue", String(number));
  const { pr } = await task("advance");
  expect((await hosted.pull(pr)).body).toContain(`Closes #${number}`);

  const merging = task("advance");
  await until(() => hosted.queue().length > 0, "the queue");
  expect([(await task("back")).state, hosted.queue(), (await merging).code]).toEqual(["ITERATING", [], 3]);
  expect([(await task("advance")).state, queueRuns, hosted.merges.length]).toEqual(["COMPLETE", [], 1]);
});

test("someone else's commit is shown before it can be approved, and a merge by hand is noticed", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  const { task, hosted } = app;
  await task("new", "Add a feature");
  const { branch, pr } = await task("advance");
  const other = await world.clone(hosted.url, "other", "-b", branch);
  await other.commit({ "sneaky.txt": "sneaky\n" });
  await other.git("push", "-q");
  await task("show");
  expect(await task("advance")).toMatchObject({
    code: 3,
    state: "ITERATING",
    stderr: expect.stringContaining("+sneaky"),
  });
  await hosted.mergeByHand(pr);
  expect((await task("list")).tasks).toMatchObject([{ state: "COMPLETE" }]);
});

test("a peer-reviewed task waits in REVIEW for a writer's approval", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { workflow: ["peer-reviewed"] });
  const { task, hosted } = app;
  await task("new", "Add a feature");
  const { pr } = await task("advance");
  expect([(await task("advance")).state, (await hosted.pull(pr)).draft]).toEqual(["REVIEW", false]);
  await hosted.review(pr, { event: "approve", as: await hosted.person("stranger", "read") });
  expect(await task("advance")).toMatchObject({ code: 3, state: "REVIEW" });
  await hosted.review(pr, { event: "approve", as: await hosted.person("colleague", "write") });
  expect((await task("advance")).state).toBe("COMPLETE");
});

test("detached tasks are driven by a sweep, side by side, and stop at the user's turn", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  const { task } = app;
  for (const request of ["First", "Second"]) await task("new", request, "--detach");
  expect(app.roles()).toEqual([]);
  await world.drover(["sweep"]);
  expect((await world.drover(["inbox", "--json"])).json.items.map(({ title }) => title)).toEqual([
    "The plan is ready",
    "The plan is ready",
  ]);
  for (const id of ["1", "2"]) await task("advance", id, "--detach");
  await world.drover(["sweep"]);
  await world.drover(["sweep"]);
  expect((await task("list")).tasks).toMatchObject(
    [0, 1].map(() => ({ state: "ITERATING", turn: "user", pr: expect.any(Number) })),
  );
  expect(app.hosted.merges).toEqual([]);
});

test("failing checks go back to the agent, which goes on from its own work; a workflow edit is held", async () => {
  using world = new World();
  const edit = `if (!input.feedback) { fs.writeFileSync("app.txt", "bug"); fs.writeFileSync("first.txt", "1"); }
    else { fs.writeFileSync("app.txt", "fine"); await Bun.write(".github/workflows/ci.yml", "on: release"); }`;
  using app = await taskRepo("github", world, { script: tasking(edit) });
  await app.task("new", "Add a feature");
  const held = await app.task("advance");
  expect(held).toMatchObject({ code: 3, pr: null, needs: [{ kind: "change" }] });
  expect([(await app.task("advance")).code, await app.hosted.tip(held.branch)]).toEqual([3, undefined]);
  const [{ id }] = (await world.drover(["inbox", "--json"])).json.items;
  expect([(await world.drover(["inbox", "accept", id])).code, await app.onBranch(held.branch, "first.txt")]).toEqual([
    0,
    "1",
  ]);
});

for (const how of ["running", "killed"]) {
  test(`drop keeps the edits of a ${how} agent on the task's branch`, async () => {
    using world = new World();
    const edit =
      'fs.writeFileSync("half.txt", "half"); fs.writeFileSync(process.env.HOME + "/working", ""); await Bun.sleep(60_000)';
    using app = await taskRepo("github", world, { script: tasking(edit) });
    await app.task("new", "Add a feature");
    const run = app.repo.start(["task", "advance"]);
    await until(() => Bun.file(`${world.home}/working`).exists(), "the agent");
    if (how === "killed") run.child.kill("SIGKILL");
    const dropped = await app.task("drop", "1");
    await run.done;
    expect(dropped).toMatchObject({ code: 0, state: "DROPPED", kept: { repository: app.repo.dir } });
    expect([await app.repo.git("show", `${dropped.branch}:half.txt`), await app.hosted.tip(dropped.branch)]).toEqual([
      "half",
      undefined,
    ]);
  });
}

test("a sandboxed agent that runs drover cannot advance its own task", async () => {
  using world = new World();
  const edit = `fs.writeFileSync("said.txt", Bun.spawnSync(["${projectRoot}/bin/drover", "task", "advance", "1"]).stderr.toString())`;
  using app = await taskRepo("github", world, { script: tasking(edit), sandbox: true });
  await app.task("new", "Add a feature");
  const { state, branch } = await app.task("advance");
  expect([state, await app.onBranch(branch, "said.txt")]).toEqual([
    "ITERATING",
    expect.stringMatching(/drover: (There is no task|.*(EROFS|Could not open))/),
  ]);
});

test("work that someone's push overtakes is carried over, and does not hide their commit", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  const { task, hosted } = app;
  await task("new", "Add a feature");
  const { branch } = await task("advance");
  const other = await world.clone(hosted.url, "other", "-b", branch);
  await other.commit({ "sneaky.txt": "sneaky\n" });
  app.agent.rewrite(
    tasking(
      `fs.writeFileSync("more.txt", "more"); Bun.spawnSync(["git", "push"], { cwd: ${JSON.stringify(other.dir)} })`,
    ),
  );
  expect([(await task("say", "1", "More")).code, app.roles()]).toEqual([0, ["plan", "implement", "implement"]]);
  expect(await task("advance")).toMatchObject({ code: 3, stderr: expect.stringMatching(/\+more[\s\S]*\+sneaky/) });
  expect([(await task("advance")).state, (await task("say", "1", "Too late")).code]).toEqual(["COMPLETE", 2]);
});

test("a killed agent's edits are built on, and what is said while another drover works is heard", async () => {
  using world = new World();
  const edit = `if (!fs.existsSync("half.txt")) { fs.writeFileSync("half.txt", "half");
    fs.writeFileSync(process.env.HOME + "/working", ""); await Bun.sleep(60_000); }
    fs.writeFileSync("feature.txt", input.messages.join())`;
  using app = await taskRepo("github", world, { script: tasking(edit) });
  await app.task("new", "Add a feature");
  const run = app.repo.start(["task", "advance"]);
  await until(() => Bun.file(`${world.home}/working`).exists(), "the agent");
  expect(await app.task("say", "1", "Shorter", "--timeout", "1ms")).toMatchObject({ code: 3, turn: "agent" });
  run.child.kill("SIGKILL");
  await run.child.exited;
  const { code, branch } = await app.task("resume");
  expect([code, await app.onBranch(branch, "feature.txt")]).toEqual([0, "Shorter"]);
});

test("a task from a fork pushes there; say ends an approval given by merge; closing drops it", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  const { task, hosted, repo } = app;
  await repo.git("remote", "rename", "origin", "upstream");
  await repo.git("remote", "add", "origin", (await hosted.fork()).url);
  expect((await task("new", "Add a feature", "--base", "missing")).code).toBe(2);
  await task("new", "Add a feature");
  const { id, branch, pr, sha } = await task("advance");
  expect([id, await hosted.tip(branch), await app.onBranch(branch, "feature.txt")]).toEqual([
    1,
    undefined,
    "Add a feature",
  ]);

  hosted.requireQueue(["test"]);
  await hosted.job(sha);
  await repo.drover(["merge", String(pr), "--timeout", "1ms"]);
  expect(hosted.queue()).toHaveLength(1);
  await task("say", "1", "Not yet", "--detach");
  expect(hosted.queue()).toEqual([]);
  await hosted.close(pr);
  expect(await task("resume")).toMatchObject({ code: 3, state: "DROPPED" });
});

test("a task and its pull request spend from one budget", async () => {
  using world = new World();
  const costly = 'fs.writeFileSync("feature.txt", role); return { outcome: "done", summary: "Done", cost_usd: 2 }';
  using app = await taskRepo("github", world, { script: tasking(costly) });
  appendSettings(world, "[babysit]\npr_budget_usd = 1");
  await app.task("new", "Add a feature");
  const { pr } = await app.task("advance");
  await app.hosted.comment(pr, "Please rename it", { as: await app.hosted.person("colleague", "write") });
  const { json } = await app.repo.drover(["babysit", String(pr), "--json"]);
  expect([json.reason, app.roles()]).toEqual([expect.stringContaining("used its $1"), ["plan", "implement"]]);
});
