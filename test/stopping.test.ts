import { expect } from "bun:test";
import { openedPull, repairing } from "./support/babysit.ts";
import { startDashboard } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { until, World } from "./support/world.ts";

const test = testWith("bwrap");
const NO_CONFIG = { "app.txt": "fine\n" };
const HANGS =
  'fs.writeFileSync("half.txt", "half"); fs.writeFileSync(process.env.HOME + "/working", ""); await Bun.sleep(100_000)';
const untilWorking = (world) => until(() => Bun.file(`${world.home}/working`).exists(), "the agent", 60_000);

/** A task whose approved pull request is in the merge queue, with `task advance` still waiting. */
async function queuedTask(world) {
  const app = await taskRepo("github", world, { base: NO_CONFIG });
  await app.task("new", "Add a feature");
  await app.hosted.job((await app.task("advance")).sha);
  app.hosted.requireQueue(["test"]);
  const run = app.repo.start(["task", "advance"]);
  await until(() => app.hosted.queue().length > 0, "the queue", 60_000);
  return { ...app, run };
}

for (const way of ["--cancel", "--cancel with no login", "the page"]) {
  test(`${way} withdraws while the forge is out of reach, says so, and a sweep empties the queue`, async () => {
    using world = new World();
    using pull = await openedPull("github", world, { base: NO_CONFIG });
    const { hosted, repo } = pull;
    hosted.requireQueue(["test"]);
    await hosted.job(pull.sha);
    const { json } = await repo.drover(["merge", "--json", "--timeout", "1ms"]);
    expect(hosted.queue()).toHaveLength(1);

    hosted.server.fault({ status: 401, times: 99 });
    await using page = way === "the page" ? await startDashboard(world) : undefined;
    const body = JSON.stringify({ do: "withdraw", key: `${json.repo}#1` });
    const env = way.endsWith("login") ? { GH_ENTERPRISE_TOKEN: "" } : {};
    const said = page
      ? await (await page.api("do", { method: "POST", body })).text()
      : (await repo.drover(["merge", "--cancel"], { env })).stderr;
    expect(said).toContain("The approval is withdrawn. But the forge may have it in its merge queue");

    hosted.server.faults.length = 0;
    await world.drover(["sweep"]);
    expect({ queue: hosted.queue(), merges: hosted.merges }).toEqual({ queue: [], merges: [] });
    expect((await repo.drover(["merge", "--cancel"])).output).toContain("No approval stood.");
  });
}

test("Ctrl-C on task advance withdraws the approval", async () => {
  using world = new World();
  using app = await queuedTask(world);
  app.run.child.kill("SIGINT");
  const { code, output } = await app.run.done;
  expect(output).toContain("The approval is withdrawn. It is out of the merge queue.");
  await world.drover(["sweep"]);
  expect({ code, queue: app.hosted.queue() }).toEqual({ code: 130, queue: [] });
  expect((await app.task("show")).state).toBe("ITERATING");
});

for (const verb of [["back"], ["say", "1", "Change it"], ["drop"]]) {
  test(`task ${verb[0]} withdraws while the forge is out of reach, and says so`, async () => {
    using world = new World();
    using app = await queuedTask(world);
    app.run.child.kill("SIGKILL");
    app.hosted.server.fault({ status: 401, times: 99 });
    expect(await app.task(...verb)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("The approval is withdrawn. But the forge"),
    });
    app.hosted.server.faults.length = 0;
    await world.drover(["sweep"]);
    expect(app.hosted.queue()).toEqual([]);
  });
}

test("drop stops an agent that is repairing the task's pull request, keeps its edits, and no sweep starts again", async () => {
  using world = new World();
  const script = tasking(`if (role === "implement") fs.writeFileSync("feature.txt", "new"); else { ${HANGS} }`);
  using app = await taskRepo("github", world, { script });
  await app.task("new", "Add a feature");
  const { sha, pr, branch } = await app.task("advance");
  await app.hosted.inlineComment(pr, { path: "feature.txt", line: 1, body: "No", as: app.hosted.bot("coderabbitai") });
  const sweep = world.drover(["sweep"]);
  await untilWorking(world);

  expect(await app.task("drop")).toMatchObject({ code: 0, kept: { branch, repository: app.repo.dir } });
  expect(await app.repo.git("show", `${branch}:half.txt`)).toBe("half");
  expect((await sweep).code).toBe(0);
  await world.drover(["sweep"]);
  expect(app.roles()).toEqual(["plan", "implement", "comments"]);
  expect(await app.hosted.tip(branch)).toBe(sha);

  app.agent.rewrite(repairing(""));
  await app.repo.drover(["babysit", String(pr), "--once"]);
  expect(app.roles()[3]).toBe("comments");
});

// drover asks the forge about labels only every ten seconds, so these two wait together.
test.concurrent("the opt-out label stops a repair that is under way, and ends an approval", async () => {
  using world = new World();
  world.hurry();
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" }, script: repairing(HANGS) });
  const run = pull.repo.drover(["merge", "--json"]);
  await untilWorking(world);
  await pull.hosted.label(pull.number, "no-drover");
  expect((await run).json).toMatchObject({ state: "needs-you", reason: "the approval has ended" });
  expect(() => process.kill(pull.agent.calls()[0].pid, 0)).toThrow();
  expect(await pull.hosted.tip("work")).toBe(pull.sha);
});

test.concurrent("the opt-out label stops a task's agent, whose edits are kept, and nothing is pushed until it is gone", async () => {
  using world = new World();
  world.hurry();
  using app = await taskRepo("github", world);
  await app.task("new", "Add a feature");
  const { sha, pr, branch } = await app.task("advance");
  app.agent.rewrite(tasking(HANGS));
  const run = app.task("say", "1", "More");
  await untilWorking(world);
  await app.hosted.label(pr, "no-drover");
  expect(await run).toMatchObject({ code: 3, reason: 'its pull request has the label "no-drover"' });
  expect(await app.hosted.tip(branch)).toBe(sha);

  app.hosted.stored.pulls[0].labels = [];
  app.agent.rewrite(tasking());
  await app.task("resume");
  expect(await app.onBranch(branch, "half.txt")).toBe("half");
});
