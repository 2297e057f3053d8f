// Each card is in its real column, with its real reason and the buttons that can work.
import { expect } from "bun:test";
import { appendSettings } from "./support/agents.ts";
import { MENDS, openedPull, repairing } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { startDashboard } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { projectRoot, until, World } from "./support/world.ts";

const test = testWith("bwrap");
const BUG = { "app.txt": "bug\n" };
const status = async (world) => (await world.drover(["status", "--json"])).json;
const saying = (words) => expect.stringContaining(words);

/** The only card, with its offers. */
async function shown(dashboard) {
  const [{ key }] = (await (await dashboard.api("board")).json()).cards;
  const { card, offers } = await (await dashboard.api(`detail?key=${encodeURIComponent(key)}`)).json();
  return { ...card, offers };
}

async function untilShown(dashboard, isWanted) {
  return until(async () => [await shown(dashboard)].find(isWanted), "the card");
}

/** An agent's statements that note its start, and then wait to be let go. */
const holding = (world) =>
  `fs.writeFileSync("${world.path("begun")}", ""); while (!fs.existsSync("${world.path("go")}")) await Bun.sleep(20);`;
const untilBegun = (world) => until(() => Bun.file(world.path("begun")).exists(), "the agent");

test("a green pull request is ready only when a merge would go through", async () => {
  using world = new World();
  const script = `({ input }) => ({ summary: "", threads: input.threads.map(({ id }) => ({ id, decision: "noted", reply: "" })) })`;
  using pull = await openedPull("github", world, { script });
  const { hosted, number, sha } = pull;
  const reviewer = await hosted.person("ann", "write");
  await using dashboard = await startDashboard(world);
  const after = async (change) => {
    await change();
    await pull.babysit("--once");
    return shown(dashboard);
  };

  expect(await after(() => hosted.require([], { approvals: 1 }))).toMatchObject({
    column: "Waiting",
    status: "waiting for 1 more approval from a reviewer",
    offers: { commit: { sha, isMain: false } },
  });
  expect((await world.drover(["status"])).stdout).toContain("waiting for 1 more approval");
  expect(
    await after(() => hosted.review(number, { event: "request_changes", body: "No", as: reviewer })),
  ).toMatchObject({
    column: "Needs you",
    status: "ann has requested changes",
    offers: { commit: { isMain: false } },
  });
  expect((await pull.repo.drover([])).stdout).toContain("#1: ann has requested changes");

  await hosted.review(number, { event: "approve", as: reviewer });
  const setDraft = (draft) => () => Object.assign(hosted.stored.pulls[0], { draft });
  expect(await after(setDraft(true))).toMatchObject({ column: "Waiting", status: saying("draft"), draft: true });
  expect(await after(setDraft(false))).toMatchObject({
    column: "Ready to merge",
    offers: { commit: { sha, isMain: true } },
  });
  expect(await after(() => hosted.label(number, "no-drover"))).toMatchObject({
    column: "Left alone",
    status: 'it has the label "no-drover"',
  });
});

test("a request for changes that holds nothing is named, and the button says that it merges anyway", async () => {
  using world = new World();
  const script = `({ input }) => ({ summary: "", threads: input.threads.map(({ id }) => ({ id, decision: "disagree", reply: "No" })) })`;
  using pull = await openedPull("github", world, { script });
  const { hosted, number } = pull;
  await hosted.review(number, { event: "request_changes", body: "No", as: await hosted.person("ann", "write") });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  expect(await shown(dashboard), "beside a held reply").toMatchObject({ objector: "ann" });
  await world.drover(["inbox", "discard", (await pull.inbox())[0].id]);
  await pull.babysit();
  expect(await shown(dashboard)).toMatchObject({
    ...{ column: "Needs you", objector: "ann" },
    offers: { commit: { verb: "Merge anyway", notes: [saying("at once"), saying("by ann will not hold")] } },
  });
  expect((await pull.repo.drover(["merge", "--dry-run"])).output).toContain("ann has requested changes on #1");
});

test("the error of a press leaves the card at the next look, and an agent's install is no verdict", async () => {
  using world = new World();
  const base = tomlOf([
    { name: "Install", run: sh("touch made"), inputs: ["app.txt"], outputs: ["made"] },
    { name: "Tests", run: sh("! grep bug app.txt") },
  ]);
  using pull = await openedPull("github", world, {
    base: { ...base, "app.txt": "", ".gitignore": "made" },
    change: BUG,
  });
  await pull.babysit("--only", "comments");
  await using dashboard = await startDashboard(world);
  const { key } = await shown(dashboard);
  pull.hosted.server.fault({ status: 401, times: 999 });
  await dashboard.api("do", { method: "POST", body: JSON.stringify({ do: "follow", key }) });
  await untilShown(dashboard, ({ status }) => /next is to .* The last try ended with: .*401/.test(status));

  pull.hosted.server.faults.length = 0;
  await pull.babysit("--only", "comments");
  expect((await shown(dashboard)).status).toMatch(/^nothing is running; next is to run the checks on \w+$/);
  await pull.babysit();
  const { runs } = await (await dashboard.api(`detail?key=${encodeURIComponent(key)}`)).json();
  const passes = runs.filter(({ sha, state }) => sha === pull.sha && state === "success");
  expect(passes.map(({ kind }) => kind)).toEqual(["install"]);
});

test("a failed review keeps it out of Ready, also once its item is discarded", async () => {
  using world = new World();
  const finding = { path: "new.txt", line: 1, severity: "critical", title: "Wrong", scenario: "s", fix: "f" };
  const script = `async (job) => job.role === "review" ? { summary: "", findings: [${JSON.stringify(finding)}] } : (${MENDS})(job)`;
  using pull = await openedPull("github", world, { script });
  await pull.babysit();
  await pull.repo.drover(["review"]);
  expect((await status(world)).pulls[0], "before any new look").toMatchObject({
    stage: "needs-you",
    review: "blocked",
  });

  await pull.babysit();
  await world.drover(["inbox", "discard", (await pull.inbox())[0].id]);
  await pull.babysit();
  expect((await status(world)).pulls[0]).toMatchObject({ stage: "left-alone", reason: saying("you discarded") });
});

test("a check that fails after the last look takes it out of Ready at once", async () => {
  using world = new World();
  const base = tomlOf([{ name: "Tests", run: sh("test -z $BROKEN") }]);
  using pull = await openedPull("github", world, { base });
  await pull.babysit();
  await pull.repo.drover(["check", "--force"], { env: { BROKEN: "1" } });
  expect((await status(world)).pulls[0]).toMatchObject({ stage: "needs-you", checks: "failed" });
});

test("under local = true, a hosted check that is not waited for does not show as pending", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  appendSettings(world, '[repos."acme/app"]\nlocal = true');
  await pull.hosted.setStatus(pull.sha, { context: "hosted", state: "pending" });
  await pull.babysit();
  expect((await status(world)).pulls[0]).toMatchObject({ state: "green", checks: "passed", stage: "ready" });
});

test("its checks have not passed while the local ones, or one that the base requires, have yet to begin", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  await pull.hosted.job(pull.sha);
  await pull.babysit("--only", "conflicts");
  expect((await status(world)).pulls[0]).toMatchObject({ stage: "stopped", checks: "pending" });
  pull.hosted.require(["hosted"]);
  await pull.babysit("--once");
  expect((await status(world)).pulls[0]).toMatchObject({ stage: "waiting", checks: "pending" });
  await pull.hosted.setStatus(pull.sha, { context: "hosted", state: "success" });
  await pull.babysit("--once");
  expect((await status(world)).pulls[0]).toMatchObject({ stage: "ready", checks: "passed" });
});

test("a repair is working while its sweep lives, stopped once that is killed, and goes on at Resume", async () => {
  using world = new World();
  const script = repairing(`${holding(world)} fs.writeFileSync("app.txt", "mended")`);
  using _pull = await openedPull("github", world, { change: BUG, script });
  await using dashboard = await startDashboard(world);
  const sweep = world.start([`${projectRoot}/bin/drover`, "sweep"]);
  await untilBegun(world);
  const board = await dashboard.api("board");
  expect(await shown(dashboard)).toMatchObject({ column: "Working", offers: { commit: { isMain: false } } });
  expect((await shown(dashboard)).offers.resume).toBeUndefined();

  sweep.child.kill("SIGKILL");
  await sweep.child.exited;
  const headers = { "if-none-match": board.headers.get("etag") };
  expect((await dashboard.api("board", { headers })).status, "with nothing written").toBe(200);
  const card = await shown(dashboard);
  expect(card).toMatchObject({
    ...{ column: "Needs you", status: "nothing is running; next is to repair Tests" },
    offers: { resume: "drover babysit 1" },
  });
  expect((await status(world)).pulls[0]).toMatchObject({ state: "stopped", resume: "drover babysit 1" });
  expect((await world.drover(["status"])).stdout).toContain(
    "nothing is running; next is to repair Tests (drover babysit 1)",
  );

  await Bun.write(world.path("go"), "");
  await dashboard.api("do", { method: "POST", body: JSON.stringify({ do: "follow", key: card.key }) });
  await untilShown(dashboard, ({ column }) => column === "Ready to merge");
});

test("an approved pull request looks approved, and is stopped while nothing would merge it", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  await pull.hosted.require(["test"]);
  await pull.hosted.setStatus(pull.sha, { context: "test", state: "pending" });
  await pull.repo.drover(["merge", "--timeout", "1ms"]);
  await using dashboard = await startDashboard(world);
  const card = await shown(dashboard);
  expect(card).toMatchObject({ approved: true, stopped: true, offers: { withdraw: true, resume: "drover merge 1" } });
  expect(card.offers.commit).toBeUndefined();

  const service = world.start([`${projectRoot}/bin/drover`, "service", "run", "--all-hours"]);
  try {
    await untilShown(dashboard, ({ column, status }) => column === "Waiting" && status === "waiting for test");
  } finally {
    service.child.kill();
    await service.done;
  }
});

test("a task that nothing drives is stopped, and offers only what can work", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { script: tasking(`${holding(world)} fs.writeFileSync("new.txt", "")`) });
  await using dashboard = await startDashboard(world);
  const detached = await app.task("new", "Add a feature", "--detach");
  expect(detached).toMatchObject({ stage: "stopped", reason: "nothing is running; next is to plan it" });
  expect(detached.stderr).toContain('"drover task resume 1" goes on.');

  await app.task("resume");
  expect((await shown(dashboard)).offers).toEqual({
    plan: expect.any(Number),
    withdraw: false,
    back: false,
    steer: true,
  });
  await app.task("say", "1", "Smaller", "--detach");
  expect((await shown(dashboard)).offers.plan, "while it is to be planned again").toBeUndefined();
  await app.task("resume");

  const advance = app.repo.start(["task", "advance"]);
  await untilBegun(world);
  expect(await shown(dashboard)).toMatchObject({ column: "Working", status: "the agent is implementing it" });
  advance.child.kill("SIGKILL");
  await advance.child.exited;
  expect(await shown(dashboard)).toMatchObject({
    column: "Needs you",
    status: "nothing is running; next is to implement it",
  });
  expect((await world.drover(["task", "list"])).stdout).toMatch(/yours.*nothing is running.*\(drover task resume 1\)/);

  await Bun.write(world.path("go"), "");
  const { sha, branch } = await app.task("resume");
  expect(await shown(dashboard)).toMatchObject({ column: "Ready to merge", offers: { commit: { sha } } });

  const other = await world.clone(app.hosted.url, "other", "-b", branch);
  await other.commit({ "late.txt": "" });
  await other.git("push", "-q");
  const request = { do: "advance", task: 1, from: "ITERATING", sha };
  expect((await dashboard.api("do", { method: "POST", body: JSON.stringify(request) })).status).toBe(409);
  expect(await shown(dashboard), "after a refused Advance").toMatchObject({
    stopped: true,
    offers: { resume: "drover task resume 1" },
  });
});

test("a task at its limit offers no Resume", async () => {
  using world = new World();
  using app = await taskRepo("github", world, {
    script: tasking('fs.writeFileSync("app.txt", "bug " + Math.random())'),
  });
  await app.task("new", "Add a feature");
  const advanced = await app.task("advance");
  expect(advanced).toMatchObject({ stage: "needs-you", reason: saying("Stopped after 3 tries") });
  expect(advanced.stderr.match(/The last try failed: .*Tests.*\n.* The agent is implementing it/g)).toHaveLength(2);
  await using dashboard = await startDashboard(world);
  expect((await shown(dashboard)).offers).toEqual({ withdraw: false, back: false, steer: true });
});

test("the page merges a stack in order, and names a lower pull request that the user has not seen", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { repo, hosted } = pull;
  await repo.git("checkout", "-qb", "upper");
  await repo.commit({ "upper.txt": "" });
  await repo.drover(["open"]);
  await pull.pushTo("work", { "unseen.txt": "" });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const key = `${hosted.address.host}/acme/app#2`;
  async function press() {
    const { offers } = await (await dashboard.api(`detail?key=${encodeURIComponent(key)}`)).json();
    const body = JSON.stringify({ do: "merge", key, sha: offers.commit.sha, stack: offers.commit.stack });
    return (await (await dashboard.api("do", { method: "POST", body })).json()).message;
  }
  expect(await press()).toContain("because of #1, below it");

  await repo.git("fetch", "-q", "origin", "work:work");
  expect(await press()).toContain("You approved");
  await until(() => hosted.merges.length === 2, "both merges");
});
