import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { balancesOf, budgetsOf } from "../src/run/budget.ts";
import { Store } from "../src/store/store.ts";
import { pullSubject, taskSubject } from "../src/store/subject.ts";
import { appendSettings, ModelServer, realClaude, realCodex } from "./support/agents.ts";
import { openedPull, repairing } from "./support/babysit.ts";
import { startDashboard } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { changedRepo, FLAG_READER, rolesOf } from "./support/review.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { until, World } from "./support/world.ts";

const sandboxed = testWith("bwrap");
const BUG = { "app.txt": "bug\n" };
/** A change of four parts. */
const LONG = Object.fromEntries([0, 1, 2, 3].map((at) => [`${at}.js`, `${at} filler\n`.repeat(25_000)]));
const BUDGET = "Number(process.env.DROVER_BUDGET_USD)";
const SPENDS_ALL = `return { outcome: "gave_up", summary: "Out of money", cost_usd: ${BUDGET} }`;
const mendsFor = (usd) =>
  `fs.writeFileSync("app.txt", "mended"); return { outcome: "done", summary: "Mended", cost_usd: ${usd} }`;
const judgesFor = (usd) => `async (job) => ({ ...(await (${FLAG_READER})(job)), cost_usd: ${usd} })`;
const budgetsIn = (calls) => calls.map(({ env }) => Number(env.DROVER_BUDGET_USD));
const inbox = async (world) => (await world.drover(["inbox", "--json"])).json.items;
const stateOf = (world) => join(world.env.XDG_STATE_HOME, "drover");

/** Statements for an agent, which wait until the test calls `open`. */
function gate(world) {
  const path = world.path("gate");
  return {
    waits: `while (!require("node:fs").existsSync(${JSON.stringify(path)})) await Bun.sleep(20);`,
    open: () => writeFileSync(path, ""),
  };
}

function query(world, sql) {
  using db = new Database(join(stateOf(world), "drover.db"));
  db.run("PRAGMA busy_timeout = 5000");
  return db.query(sql).values().flat();
}

const spent = (world) => query(world, "SELECT total(cost_usd) FROM spend")[0];
const events = (world, type) => query(world, `SELECT subject FROM events WHERE event ->> 'type' = '${type}'`);

async function anotherPull({ repo, hosted }, branch) {
  await repo.git("checkout", "-qb", branch, "main");
  await repo.commit({ "app.txt": `bug of ${branch}\n` });
  await repo.git("push", "-q", "origin", branch);
  return String((await hosted.openPull({ branch })).number);
}

/** Runs the command that an item gives. */
function doAsTold(world, { detail }) {
  return world.drover(/drover (inbox .*)/.exec(detail)[1].split(" "));
}

sandboxed("three repairs in three processes spend the day's $50 and no more", async () => {
  using world = new World();
  const { waits, open } = gate(world);
  using pull = await openedPull("github", world, { change: BUG, script: repairing(waits + SPENDS_ALL) });
  const numbers = [String(pull.number), await anotherPull(pull, "two"), await anotherPull(pull, "three")];
  const runs = numbers.map((number) => pull.babysit(number));
  await until(() => pull.roles().length === 3, "three repairs", 40_000);
  open();
  await Promise.all(runs);
  expect([budgetsIn(pull.agent.calls()).sort(), spent(world)]).toEqual([[10, 20, 20], 50]);
  expect((await inbox(world)).map(({ key }) => key).sort()).toEqual([
    "cap:day-money",
    "cap:pull-money",
    "cap:pull-money",
  ]);
  const { pulls } = (await world.drover(["status", "--json"])).json;
  expect(pulls.map(({ costUsd }) => costUsd).sort()).toEqual([10, 20, 20]);
});

sandboxed(
  "a repair waits for reserved money without using a try, and gets what a killed run had not spent",
  async () => {
    using world = new World();
    const script = repairing(
      `if (input.pr === 1) { console.log('{"cost_usd": 3}'); await Bun.sleep(60_000); } ${mendsFor(1)}`,
    );
    using pull = await openedPull("github", world, { change: BUG, script });
    appendSettings(world, "[babysit]\nday_budget_usd = 20");
    const second = await anotherPull(pull, "two");
    const holder = pull.repo.start(["babysit", "1"]);
    await until(() => pull.roles().length === 1 && spent(world) === 3);
    const waiter = pull.babysit(second);
    await until(() => events(world, "triaged").includes("#2"));
    await until(async () => (await world.drover(["status"])).stdout.match(/repair Tests/g)?.length === 2);
    expect([events(world, "attempted"), await inbox(world)]).toEqual([["#1"], []]);

    holder.child.kill("SIGKILL");
    expect((await waiter).json.state).toBe("green");
    expect([budgetsIn(pull.agent.calls()), spent(world)]).toEqual([[20, 17], 4]);
    expect(query(world, "SELECT id FROM reservations")).toEqual([]);
  },
);

test.each([
  ["claude", realClaude, { tool: "Glob", input: { pattern: "*" } }],
  ["codex", realCodex, { run: "true" }],
])("a killed review has booked what %s had spent", async (_, install, step) => {
  using world = new World();
  using server = new ModelServer(({ turn }) => (turn === 0 ? step : new Promise(() => {})));
  const repo = await world.repo("app", { "app.txt": "one\n" });
  await repo.commit({ "app.txt": "two\n" });
  install(world, server, { provider: "prices = { input = 1000, output = 0 }" });
  const run = repo.start(["review", "--base", "HEAD~", "--review-only"]);
  await until(() => server.requests.length === 2 && spent(world) > 0, "the second request", 40_000);
  run.child.kill("SIGKILL");
  await run.done;
  expect(spent(world)).toBe(1);
});

test.each([
  ["what its last answer cost", 2, (usd) => usd === 2],
  ["nothing, if it is known to be free", 0, (usd) => usd === 0],
  ["a little for its time, if it has never answered", undefined, (usd) => usd > 0 && usd < 0.5],
])("a command agent that is killed before it names a cost is booked at %s", async (_, before, isRight) => {
  using world = new World();
  const { repo, agent, review, asked } = await changedRepo(world, { "a.js": "a\n" }, { script: judgesFor(before) });
  if (before !== undefined) await review(["--review-only"]);
  asked();
  agent.rewrite("() => Bun.sleep(60_000)");
  const run = repo.start(["review", "--base", "main", "--review-only", "--force"]);
  const rows = () => query(world, "SELECT cost_usd FROM spend").slice(before === undefined ? 0 : 1);
  await until(() => asked().length > 0);
  await until(() => rows().length === 1);
  run.child.kill("SIGKILL");
  await run.done;
  expect(rows()[0]).toSatisfy(isRight);
});

test("a command agent that reports as it goes is stopped at its limit", async () => {
  using world = new World();
  const script = `async () => { console.log('{"cost_usd": 16}'); await Bun.sleep(60_000); }`;
  const { review } = await changedRepo(world, { "a.js": "a\n" }, { script });
  const { json } = await review(["--review-only"]);
  expect([json.judges[0].summary, spent(world)]).toEqual(["The agent reached its cap of $15.00.", 16]);
});

sandboxed("retry counts tries afresh and leaves the money, which only a raise adds to", async () => {
  using world = new World();
  const script = repairing('return { outcome: "gave_up", summary: "Too hard", cost_usd: 12 }');
  using pull = await openedPull("github", world, { change: BUG, script });
  await pull.babysit();
  await world.drover(["inbox", "retry", (await inbox(world))[0].id]);
  await pull.babysit();
  expect(budgetsIn(pull.agent.calls())).toEqual([20, 8]);

  const [item] = await inbox(world);
  const command = `drover inbox raise ${item.id} --usd 10`;
  expect(item).toMatchObject({ title: expect.stringContaining("used its $20"), verbs: ["raise", "discard"] });
  expect((await world.drover(["inbox"])).stdout).toContain(command);
  expect(await world.drover(["inbox", "retry", item.id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(command),
  });
  for (const amount of [[], ["--usd", "0"], ["--usd", "ten"]])
    expect((await world.drover(["inbox", "raise", item.id, ...amount])).code).toBe(2);

  pull.agent.rewrite(repairing(mendsFor(1)));
  expect((await doAsTold(world, item)).code).toBe(0);
  expect([(await pull.babysit()).json.state, budgetsIn(pull.agent.calls())]).toEqual(["green", [20, 8, 10]]);
});

sandboxed("a task goes on after a raise or a higher setting, and not after back or say", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { script: tasking(SPENDS_ALL) });
  await app.task("new", "Add a feature");
  await app.task("advance");
  await app.task("back");
  await app.task("say", "Go on");
  const [item] = await inbox(world);
  expect([item.title, app.roles()]).toEqual(["This task has used its $20 (pr_budget_usd)", ["plan", "implement"]]);

  await doAsTold(world, item);
  await app.task("resume");
  appendSettings(world, "[babysit]\npr_budget_usd = 25");
  await app.task("resume");
  expect(budgetsIn(app.agent.calls())).toEqual([20, 20, 10, 5]);
  expect(await inbox(world)).toMatchObject([{ title: "This task has used its $35 (pr_budget_usd)" }]);
});

sandboxed("a task that found the day's money used up leaves the inbox on the next day", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { script: tasking(SPENDS_ALL) });
  appendSettings(world, "[babysit]\nday_budget_usd = 4");
  await app.task("new", "Add a feature");
  await app.task("advance");
  expect(await inbox(world)).toMatchObject([{ key: "cap:day-money" }]);
  query(world, "UPDATE spend SET at = at - 25 * 3600000 RETURNING at");
  expect(await inbox(world)).toEqual([]);
  await app.task("resume");
  expect(budgetsIn(app.agent.calls())).toEqual([4, 4, 4]);
});

test("judges side by side never hold more than the review has, and the day limits a review too", async () => {
  using world = new World();
  const { review, asked } = await changedRepo(world, LONG, { script: judgesFor(BUDGET) });
  appendSettings(world, "[babysit]\nday_budget_usd = 18");
  const first = await review();
  expect([budgetsIn(asked()), spent(world)]).toEqual([[5, 5, 5], 15]);
  expect(first.stderr).toContain("The review has used its $15");
  const second = await review();
  expect([spent(world), second.stderr]).toEqual([18, expect.stringContaining("Today's $18 is used up")]);
});

sandboxed("a raise of the day's limit lets the next sweep take up every pull request that it had stopped", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: BUG, script: repairing(SPENDS_ALL) });
  appendSettings(world, "[babysit]\nday_budget_usd = 5");
  await anotherPull(pull, "two");
  // Its own statuses change a pull request, so it takes a second sweep to find it at rest.
  for (const _ of [1, 2]) await world.drover(["sweep"]);
  const items = await inbox(world);
  expect([items.map(({ key }) => key), spent(world)]).toEqual([["cap:day-money", "cap:day-money"], 5]);
  pull.agent.rewrite(repairing(mendsFor(1)));
  await doAsTold(world, items[0]);
  await world.drover(["sweep"]);
  expect([await inbox(world), spent(world)]).toEqual([[], 7]);
});

test("as the money runs out, one call at most is cut off, and no part that was read is paid for again", async () => {
  using world = new World();
  const script = `async (job) => ${BUDGET} < 1 ? { cost_usd: ${BUDGET} } : (${judgesFor(1)})(job)`;
  const { review, asked } = await changedRepo(world, LONG, { script });
  appendSettings(world, "[review]\nbudget_usd = 7.5");
  expect((await review()).json.verdict).toBe("error");
  const first = asked();
  expect(budgetsIn(first).filter((usd) => usd < 1)).toEqual([0.5]);
  expect((await review()).json.verdict).toBe("approve");
  expect(spent(world)).toBe(3 * first[0].input.parts + 0.5);
});

test("a review of one part goes on with the judge, and then the verifier, for which there was no money", async () => {
  using world = new World();
  const script = `async (job) => job.role === "security" && ${BUDGET} < 9 ? { cost_usd: ${BUDGET} } : (${judgesFor(BUDGET)})(job)`;
  const { review, asked } = await changedRepo(world, { "a.js": "// FLAG review major Broken\n" }, { script });
  const round = async () => [(await review()).json.verdict, rolesOf(asked())];
  expect(await round()).toEqual(["error", ["maintenance", "review", "security"]]);
  expect(await round()).toEqual(["changes_requested", ["security"]]);
  expect(await round()).toEqual(["changes_requested", ["verify"]]);
  expect(await round()).toEqual(["changes_requested", []]);
});

sandboxed("an unattended review stops at its budget, uses no try, and goes on after each raise", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: LONG, script: judgesFor(BUDGET) });
  appendSettings(world, "[review]\nbudget_usd = 3");
  for (let raises = 0; raises < 3; raises++) {
    const { needs } = (await pull.babysit("--local")).json;
    expect([needs.map(({ key }) => key), spent(world)]).toEqual([["cap:review-money"], 3 + 3 * raises]);
    if (raises === 2) pull.agent.rewrite(judgesFor(0.01));
    await world.drover(["inbox", "raise", needs[0].id, "--usd", "3"]);
  }
  expect((await pull.babysit("--local")).json.state).toBe("green");
  const parts = pull.agent.calls().map(({ role, input }) => `${role} ${input.part}`);
  expect(parts).toEqual([...new Set(parts)]);
});

testWith("chromium", "bwrap")(
  "the dashboard shows the cost, and raises a limit by the amount that is typed",
  async () => {
    using world = new World();
    using pull = await openedPull("github", world, { change: BUG, script: repairing(SPENDS_ALL) });
    await pull.babysit();
    pull.agent.rewrite(repairing(mendsFor(1)));
    await using dashboard = await startDashboard(world);
    const page = await dashboard.page();
    await page.getByRole("link").filter({ hasText: "$20.00" }).click();
    await page.getByLabel("Dollars more").fill("2.5");
    await page.getByRole("button", { name: "Allow $2.50 more" }).click();
    await page.getByText("$21.00").first().waitFor();
    expect([budgetsIn(pull.agent.calls()), page.problems]).toEqual([[20, 2.5], []]);
  },
);

test("what a retry set aside in a released store stays set aside, and a later retry sets aside nothing", async () => {
  using world = new World();
  const repo = "127.0.0.1:40821/acme/app";
  mkdirSync(stateOf(world), { recursive: true });
  using db = new Database(join(stateOf(world), "drover.db"));
  db.run(await Bun.file(join(import.meta.dir, "stores/1/store.sql")).text());
  const spend = (subject, at, usd) =>
    db.run("INSERT INTO spend VALUES (?, ?, ?, 'fix', 0, ?)", [at, repo, subject, usd]);
  const retry = (subject, at) =>
    db.run(`INSERT INTO events VALUES (NULL, ?, ?, ?, '{"type":"retry"}')`, [repo, subject, at]);
  for (const [subject, at, usd] of [
    ["#1", 1, 21],
    ["#1", 3, 22],
    ["#1", 5, 4],
    ["#2", 1, 7],
    ["task:2", 1, 15],
    ["#6", 2, 6],
    ["#6", 4, 2],
  ])
    spend(subject, at, usd);
  retry("#1", 2);
  retry("#1", 4);
  retry("#6", 3);
  expect((await world.drover(["status", "--json"])).json.pulls.find(({ number }) => number === 1).costUsd).toBe(47);

  retry("#1", 6);
  const store = new Store(stateOf(world));
  const left = (subject) => {
    const [{ limitUsd, spentUsd }] = balancesOf(store, { subject, budgets: budgetsOf({}) });
    return limitUsd - spentUsd;
  };
  const subjects = [pullSubject(repo, 1), pullSubject(repo, 2), pullSubject(repo, 6), taskSubject({ repo, id: 2 })];
  expect(subjects.map(left)).toEqual([16, 13, 18, 18]);
});
