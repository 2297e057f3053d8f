import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { eachForge } from "./support/forges.ts";
import { withLinear } from "./support/linear.ts";
import { testWith } from "./support/programs.ts";
import { withSlack } from "./support/slack.ts";
import { projectRoot, until, World } from "./support/world.ts";

const test = testWith("bwrap");
const BUG = { "app.txt": "bug\n" };
const NO_CONFIG = { "app.txt": "fine\n" };

async function sweep(world, ...flags) {
  const { code, json } = await world.drover(["sweep", "--json", ...flags]);
  return { code, ...json, byName: (field) => Object.fromEntries(json.pulls.map((pull) => [pull.name, pull[field]])) };
}

/** drover's own posts change a pull request, so it takes one more look to find it at rest. */
async function settle(world) {
  await sweep(world);
  await sweep(world);
}

eachForge((kind, test) => {
  test("a sweep repairs a pull request with no clone, goes quiet, and notices the base moving", async () => {
    using world = new World();
    using pull = await openedPull(kind, world, { change: BUG });
    const { owner, name } = pull.hosted.address;
    const only = ["--repo", `${owner}/${name}`];
    const planned = await sweep(world, "--dry-run", ...only);
    expect([planned.pulls, pull.roles()]).toMatchObject([
      [{ activity: "active", next: `would run the checks on ${pull.sha.slice(0, 7)}` }],
      [],
    ]);

    expect(await sweep(world, ...only)).toMatchObject({ code: 0, pulls: [{ state: "green" }] });
    await sweep(world, ...only);
    expect([(await sweep(world, ...only)).pulls[0].activity, await pull.show("app.txt"), pull.roles()]).toEqual([
      "quiet",
      "mended",
      ["fix"],
    ]);
    const repos = join(world.env.XDG_STATE_HOME, "drover/repos");
    const config = await Bun.file(join(repos, readdirSync(repos).sort()[0], "config")).text();
    expect([config.includes("blob:none"), config.includes(pull.hosted.token)]).toEqual([true, false]);

    await pull.pushTo("main", { "app.txt": null });
    expect((await sweep(world, ...only)).pulls).toMatchObject([{ reason: "its base moved", state: "needs-you" }]);
    expect((await world.drover(["status"])).stdout).toMatch(
      new RegExp(`${owner}/${name}#1 +Merge work +passed +- +yes +needs you +- +Conflicts with main in app.txt`),
    );
    await pull.hosted.close(pull.number);
    await sweep(world, ...only);
    expect(await pull.inbox()).toEqual([]);
  });
});

test("a quiet sweep takes one request and starts no git; a check that finishes wakes it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted, sha } = pull;
  await hosted.job(sha, { status: "in_progress" });
  expect((await sweep(world)).pulls[0].activity).toBe("reported");
  appendSettings(world, '[repos."acme/*"]');
  expect((await sweep(world)).pulls[0].state).toBe("waiting");

  world.program("git", `#!/bin/sh\ntouch ${world.path("git-ran")}\nPATH=${process.env.PATH} exec git "$@"\n`);
  hosted.server.requests.length = 0;
  expect((await sweep(world)).pulls[0].activity).toBe("quiet");
  expect([hosted.server.requests.length, await Bun.file(world.path("git-ran")).exists()]).toEqual([1, false]);
  await hosted.job(sha, { conclusion: "success" });
  expect((await sweep(world)).pulls).toMatchObject([{ activity: "active", state: "green" }]);
});

test("pull requests are worked on side by side, and one's failure or lack of a config stops no other", async () => {
  using world = new World();
  const script = repairing(`const met = process.env.HOME + "/met";
    fs.appendFileSync(met, "x");
    while (fs.statSync(met).size < 2) await Bun.sleep(10);
    fs.writeFileSync("app.txt", "mended")`);
  using first = await openedPull("github", world, { change: BUG, script, name: "first" });
  const beside = { beside: first.hosted, script: null, change: BUG };
  using _second = await openedPull("github", world, { ...beside, name: "second" });
  using _broken = await openedPull("github", world, {
    ...beside,
    name: "broken",
    base: { "app.txt": "fine\n", "drover.config.ts": "export default 1" },
  });
  using plain = await openedPull("github", world, { ...beside, name: "plain", base: NO_CONFIG });
  await plain.hosted.job(plain.sha, { conclusion: "failure" });

  const run = await sweep(world);

  expect([run.code, first.roles(), await plain.hosted.tip("work")]).toEqual([2, ["fix", "fix"], plain.sha]);
  expect(run.byName("next")).toEqual({
    "acme/first#1": "it is green",
    "acme/second#1": "it is green",
    "acme/broken#1": expect.stringContaining("config could not be loaded"),
    "acme/plain#1": undefined,
  });
  expect(Object.keys((await sweep(world, "--repo", "acme/plain")).byName("activity"))).toEqual(["acme/plain#1"]);
});

test("a spent quota pauses the forge, and a pull request that comes back null is not taken for closed", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { ...APP, ...BUG } });
  const { server } = pull.hosted;
  await settle(world);
  const pullRequests = { nodes: [null], pageInfo: { hasNextPage: false, endCursor: null } };
  server.fault({
    path: /graphql/,
    status: 200,
    body: { data: { viewer: { pullRequests } }, errors: [{ type: "FORBIDDEN", message: "SAML" }] },
  });
  expect([(await sweep(world)).pulls, (await pull.inbox()).length]).toEqual([[], 1]);

  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + 3600) };
  server.fault({
    path: /graphql/,
    status: 200,
    headers,
    body: { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] },
  });
  expect((await sweep(world)).code).toBe(2);
  server.requests.length = 0;
  expect([(await sweep(world)).problems, server.requests, (await pull.inbox()).length]).toEqual([
    [expect.stringContaining("paused")],
    [],
    1,
  ]);
});

function openStore(world) {
  return new Database(join(world.env.XDG_STATE_HOME, "drover/drover.db"));
}

test("Slack hears once of each eventful sweep, also after an outage, and Linear once of a flake", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  using slack = withSlack(world);
  using linear = withLinear(world);
  const { hosted, sha } = pull;
  appendSettings(world, '[repos."acme/*"]');
  await hosted.job(sha, { status: "in_progress" });
  await sweep(world);
  expect(slack.requests).toEqual([]);

  await hosted.job(sha, { conclusion: "failure", log: "npm error network read ECONNRESET\n" });
  await settle(world);
  expect(slack.texts).toEqual([expect.stringContaining("re-ran")]);

  slack.down = linear.down = true;
  await hosted.job(sha, { conclusion: "success" });
  expect(await sweep(world)).toMatchObject({ code: 0, pulls: [{ state: "green" }], problems: { length: 2 } });
  slack.down = linear.down = false;
  using db = openStore(world);
  db.run("UPDATE memos SET value = json_set(value, '$.until', 0) WHERE key LIKE 'outbox-pause %'");
  await settle(world);
  expect(slack.texts.slice(1)).toEqual([expect.stringContaining("a flake")]);
  expect([linear.issues.length, linear.comments]).toEqual([1, []]);
}, 30_000);

test("a pull request that keeps failing is tried less often, until it changes", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "drover.config.ts": "export default 1" } });
  const activity = async () => (await sweep(world)).pulls[0].activity;
  await settle(world);
  const mended = { ...APP, "drover.config.ts": null };
  await pull.pushTo("work", mended);
  expect([await activity(), await activity()]).toEqual(["active", "quiet"]);
  await pull.pushTo("main", mended);
  expect((await sweep(world)).pulls[0].state).toBe("green");
}, 30_000);

test("the pause after failures follows the service's interval", async () => {
  using world = new World();
  using _pull = await openedPull("github", world, { base: { "drover.config.ts": "export default 1" } });
  appendSettings(world, '[service]\ninterval = "1s"');
  await sweep(world);
  await sweep(world);
  await until(async () => (await sweep(world)).pulls[0].activity === "active", "the third try");
});

test("a dry run leaves the store as it was, and status --watch follows a real one", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const watcher = Bun.spawn([join(projectRoot, "bin/drover"), "status", "--watch"], { env: world.env });
  using _end = { [Symbol.dispose]: () => watcher.kill() };
  const chunks = [];
  watcher.stdout.pipeTo(new WritableStream({ write: (bytes) => void chunks.push(bytes) }));
  const shown = () => Buffer.concat(chunks).toString();
  await until(() => shown().includes("no pull request yet"));
  using db = openStore(world);
  const tables = db.query("SELECT name FROM sqlite_master WHERE type = 'table'").values().flat();
  const contents = () => tables.map((table) => [table, db.query(`SELECT * FROM ${table}`).all()]);
  const before = contents();
  expect([(await sweep(world, "--dry-run")).code, (await pull.babysit("--dry-run")).code]).toEqual([0, 0]);
  expect(contents()).toEqual(before);

  await sweep(world);
  await until(() => /acme\/app#1 .*green/.test(shown()));
  watcher.kill("SIGINT");
  expect([0, 130]).toContain(await watcher.exited);
}, 30_000);
