// What the dashboard's API says of runs, and of their logs.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { openedPull, repairing } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { openStore, startDashboard, storeRun, storeView } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { until, World } from "./support/world.ts";

const get = async (dashboard, route, query = {}) =>
  (await dashboard.api(`${route}?${new URLSearchParams(query)}`)).json();

async function detailOf(dashboard) {
  const [{ key }] = (await get(dashboard, "board")).cards;
  return get(dashboard, "detail", { key });
}

/** A repository whose commits all show on one card. */
async function onCard(world, db, files) {
  const repo = await world.repo("app", files);
  const show = async () => {
    const sha = await repo.git("rev-parse", "HEAD");
    storeView(db, { number: 1, sha });
    db.run("UPDATE runs SET repo = 'example.test/acme/app'");
  };
  return { repo, show };
}

test("a check that throws, one that times out and an invalid config each give their reason", async () => {
  using world = new World();
  using db = await openStore(world);
  const config = `export default { checks: [
    { name: "throws", run: () => { throw new Error("no fixtures"); } },
    { name: "slow", run: ["sleep", "60"], timeout: "100ms" },
  ] };`;
  const { repo, show } = await onCard(world, db, { "drover.config.ts": config });
  await using dashboard = await startDashboard(world);
  await repo.drover(["check", "--keep-going"]);
  await show();
  expect((await detailOf(dashboard)).runs[0]).toMatchObject({
    state: "failure",
    checks: [
      { name: "throws", reason: expect.stringContaining("no fixtures") },
      { name: "slow", reason: "it timed out after 0.1s" },
    ],
  });

  await repo.commit({
    "drover.config.ts": 'export default { checks: [{ name: "a", run: ["true"], needs: ["nope"] }] };',
  });
  await repo.drover(["check"]);
  await show();
  expect((await detailOf(dashboard)).runs[0]).toMatchObject({
    description: "The config is missing or invalid",
    problem: expect.stringContaining("nope"),
  });
});

test("a failed hosted job gives its step and its error, which a later try does not inherit", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "fine\n" }, script: null });
  const log = "compiling\nsrc/a.c:3:1: error: no such thing\n";
  await pull.hosted.job(pull.sha, { name: "e2e", conclusion: "failure", step: "Build", log });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  expect((await detailOf(dashboard)).hostedChecks).toMatchObject([
    { name: "e2e", state: "failed", step: "Build", excerpt: expect.stringContaining("no such thing") },
  ]);

  await pull.hosted.job(pull.sha, { name: "e2e", conclusion: "failure", step: "Build", log: "error: another\n" });
  await pull.babysit("--only", "conflicts");
  const [later] = (await detailOf(dashboard)).hostedChecks;
  expect(later.state).toBe("failed");
  expect(later.excerpt).toBeUndefined();
});

test.each([
  ["crashed", 'console.error("out of cheese"); process.exit(1)', "failed", "out of cheese"],
  ["gave up", 'return { outcome: "gave_up", summary: "Too hard" }', "gave_up", "Too hard"],
])("an agent that %s is not done", async (_, edit, state, problem) => {
  using world = new World();
  using app = await taskRepo("github", world, { base: { "app.txt": "fine\n" }, script: tasking(edit) });
  await app.task("new", "Add it");
  await app.task("advance", "1");
  await using dashboard = await startDashboard(world);
  const { runs } = await detailOf(dashboard);
  expect(runs[0]).toMatchObject({ kind: "agent", state, problem: expect.stringContaining(problem) });
  expect(runs.at(-1)).toMatchObject({ kind: "agent", state: "done" });
});

testWith("bwrap")("an agent that gave up on a repair is not done", async () => {
  using world = new World();
  const script = repairing('return { outcome: "gave_up", summary: "Too hard" }');
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" }, script });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const { runs } = await detailOf(dashboard);
  expect(runs.find(({ kind }) => kind === "agent")).toMatchObject({ state: "gave_up", problem: "Too hard" });
});

test("a run is running only while its process lives, and an agent's from an earlier drover has only ended", async () => {
  using world = new World();
  using db = await openStore(world);
  const wait = `echo begun; until test -e ${world.path("go")}; do sleep 0.05; done`;
  const { repo, show } = await onCard(world, db, tomlOf([{ name: "Tests", run: sh(wait) }]));
  await using dashboard = await startDashboard(world);
  const checking = repo.drover(["check"]);
  await until(() => db.query("SELECT 1 FROM runs").get());
  await show();
  expect((await detailOf(dashboard)).runs).toMatchObject([{ state: "running" }]);
  await Bun.write(world.path("go"), "");
  await checking;

  // As after a power cut, which takes the watchdog too.
  const { id, sha } = db.query("UPDATE runs SET result = NULL RETURNING id, sha").get();
  await Bun.write(join(world.env.XDG_STATE_HOME, "drover/locks", `run-${id}`), "");
  storeRun(world, db, { id: "lost", kind: "agent", sha, result: null });
  storeRun(world, db, { id: "old", kind: "agent", sha, result: {} });
  expect((await detailOf(dashboard)).runs.map(({ state }) => state)).toEqual(["ended", "interrupted", "interrupted"]);
  expect((await repo.drover(["log", "--json"])).json).toMatchObject({ state: "error" });
  expect((await repo.drover([])).stdout).toContain("Validation was interrupted");
});

test("a log's pages, its search and its download have what drover log prints, and so no secret", async () => {
  using world = new World();
  using db = await openStore(world);
  const secret = "s3cr3t-Value-4711-abcdef";
  world.env.DEPLOY_TOKEN = secret;
  const run = sh(String.raw`printf '\033[31mkey\033[0m %s\r\n10%%\r20%%\n' "$DEPLOY_TOKEN"; exit 1`);
  const repo = await world.repo("app", tomlOf([{ name: "Tests", run }]));
  await repo.drover(["check"]);
  const printed = (await repo.drover(["log", "--check", "Tests"])).stdout;
  delete world.env.DEPLOY_TOKEN;
  await using dashboard = await startDashboard(world);
  const log = { run: db.query("SELECT id FROM runs").get().id, name: "0.log" };

  const whole = await (await dashboard.api(`log/whole?${new URLSearchParams(log)}`)).text();
  expect(whole).toContain("key [redacted]\n10%\n20%\n");
  expect(printed).toBe(`── Tests\n${whole}\n`);
  expect((await get(dashboard, "log", log)).text).toBe(whole);
  expect((await get(dashboard, "log", { ...log, go: "next", words: secret })).found).toBeUndefined();
  expect((await dashboard.api("log/whole?run=..&name=../drover.db")).status).toBe(409);
});

test("a long log opens at its failure, and is paged and searched from end to end", async () => {
  using world = new World();
  using db = await openStore(world);
  const filler = "(pass) handles an ERROR é\n".repeat(20_000);
  const logs = {
    "0.log": `a Needle\nError: logged by a test\n${filler}(fail) adds up\n${filler}b \x1b[1mnee\x1b[0mdle\n${filler}`,
    "1.log": `${filler}a.c:1:1: error: first\na.c:2:1: error: second\n${filler}`,
    "2.log": filler,
    // One line, with the words across the place where a search cuts it.
    "3.log": `${"é".repeat((48 << 9) - 2)}needle${"é".repeat(300_000)}`,
    "4.log": "",
  };
  storeRun(world, db, { id: "long", logs });
  await using dashboard = await startDashboard(world);
  const page = (name, place) => get(dashboard, "log", { run: "long", name, ...place });
  const lineOf = ({ text, found }) => found && text.slice(found.index, found.index + found.length);

  expect(lineOf(await page("0.log", { go: "failure" }))).toBe("(fail) adds up");
  expect(lineOf(await page("1.log", { go: "failure" }))).toBe("a.c:1:1: error: first");
  expect(await page("2.log", { go: "failure" })).toEqual(await page("2.log"));
  expect(await page("4.log", { go: "failure" })).toEqual({ from: 0, to: 0, size: 0, text: "" });

  const find = (go, offset, words = "NEEDLE") => page("0.log", { go, offset, words });
  const first = await find("next", 0);
  const second = await find("next", first.found.to);
  expect([first, second].map(lineOf)).toEqual(["a Needle", "b needle"]);
  expect(await find("next", second.found.to)).toEqual(first);
  expect(await find("previous", second.found.from)).toEqual(first);
  expect(await find("previous", first.found.from)).toEqual(second);
  expect((await find("next", 0, "n.*e")).found).toBeUndefined();
  for (const go of ["next", "previous"])
    expect(lineOf(await page("3.log", { go, words: "needle" }))).toContain("éneedleé");

  for (const name of ["1.log", "3.log"]) {
    let [forwards, backwards] = [
      { to: 0, text: "" },
      { from: Buffer.byteLength(logs[name]), text: "" },
    ];
    while (forwards.to !== forwards.size) {
      const next = await page(name, { go: "from", offset: forwards.to });
      forwards = { ...next, text: forwards.text + next.text };
    }
    while (backwards.from > 0) {
      const next = await page(name, { go: "to", offset: backwards.from });
      backwards = { ...next, text: next.text + backwards.text };
    }
    const whole = await (await dashboard.api(`log/whole?run=long&name=${name}`)).text();
    expect({ forwards: forwards.text, backwards: backwards.text, whole }).toEqual({
      forwards: logs[name],
      backwards: logs[name],
      whole: logs[name],
    });
  }
});
