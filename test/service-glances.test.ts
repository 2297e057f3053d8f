// What drover does between two looks, and what a sweep costs.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { headsToWatch } from "../src/service/running-heads.ts";
import { appendSettings } from "./support/agents.ts";
import { openedPull } from "./support/babysit.ts";
import { eachForge } from "./support/forges.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

const DROVER = join(projectRoot, "bin/drover");
const NO_CONFIG = { "app.txt": "fine\n" };

async function named(kind, world) {
  const pull = await openedPull(kind, world, { base: NO_CONFIG });
  const { owner, name } = pull.hosted.address;
  appendSettings(world, `[repos."${owner}/${name}"]\n[sweep]\nrepos = ["${owner}/${name}"]`);
  return pull;
}

function start(world, args, options) {
  const started = world.start([DROVER, ...args], options);
  const stop = async () => {
    started.child.kill();
    await started.done;
  };
  return { [Symbol.asyncDispose]: stop };
}

async function activities(world) {
  const { pulls } = (await world.drover(["sweep", "--json"])).json;
  return Object.fromEntries(pulls.map(({ pr, activity }) => [pr, activity]));
}

eachForge((kind, test) => {
  test("the service starts a repair long before its next sweep", async () => {
    using world = new World();
    using pull = await named(kind, world);
    await pull.hosted.setStatus(pull.sha, { context: "ci", state: "pending" });
    appendSettings(world, '[service]\ninterval = "1h"');
    world.hurry();
    await using _service = start(world, ["service", "run", "--all-hours"]);
    await until(async () => (await world.drover(["status", "--json"])).stdout.includes("waiting for ci"), "a sweep");
    await pull.hosted.setStatus(pull.sha, { context: "ci", state: "failure", description: "1 test failed" });
    await until(() => pull.roles().length > 0, "the agent");
  }, 40_000);
});

test("glances at heads whose checks keep changing stop at their allowance", async () => {
  using world = new World();
  using pull = await named("github", world);
  const { hosted, sha } = pull;
  const pending = () => hosted.setStatus(sha, { context: "ci", state: "pending" });
  await pending();
  appendSettings(world, '[service]\ninterval = "1h"');
  const glances = () => hosted.server.requests.filter(({ path }) => path.endsWith("/status")).length;
  hosted.server.intercept = (_request, serve) => pending().then(() => serve());
  writeFiles(world.root, {
    "fast.ts": "const every = setInterval; setInterval = (work, ms) => every(work, ms / 4000);",
  });
  world.env.BUN_OPTIONS = `--preload=${world.path("fast.ts")}`;
  await using _service = start(world, ["service", "run", "--all-hours"]);
  await until(() => glances() >= 140, "many glances");
  await Bun.sleep(700);
  expect(glances()).toBeLessThan(155);
}, 40_000);

test("babysit, however long it has waited, glances within a pause and repairs at once", async () => {
  using world = new World();
  using pull = await named("github", world);
  const { hosted, sha } = pull;
  await hosted.setStatus(sha, { context: "ci", state: "pending" });
  // Short pauses pass at once, and one as long as a glance's takes a moment. Any longer one never ends.
  const pauses = `const timers = require("node:timers/promises"), sleep = timers.setTimeout;
    timers.setTimeout = (ms, ...rest) => sleep(ms > 8000 ? 1e6 : ms / 100, ...rest);`;
  writeFiles(world.root, { "pauses.ts": pauses });
  world.env.BUN_OPTIONS = `--preload=${world.path("pauses.ts")}`;
  await using _babysit = start(world, ["babysit"], { cwd: pull.repo.dir });
  await until(() => hosted.server.requests.some(({ path, status }) => /check-runs$/.test(path) && status === 304));
  await hosted.setStatus(sha, { context: "ci", state: "failure", description: "1 test failed" });
  await until(() => pull.roles().length > 0, "the agent", 6000);
}, 40_000);

test("only the newest running heads of each host are watched", () => {
  const now = 3_600_000;
  const head = (kind, fields) => ({ address: { kind, host: kind }, state: "waiting", headSince: 0, ...fields });
  const hostedChecks = [{ state: "pending" }];
  const many = (kind) => Array.from({ length: 300 }, (_, headSince) => head(kind, { hostedChecks, headSince }));
  const watched = Object.groupBy(headsToWatch([...many("github"), ...many("gitea")], now), (one) => one.address.host);
  expect(watched).toMatchObject({ github: { length: 40 }, gitea: { length: 10 } });
  expect(watched.github.at(-1).headSince).toBe(260);

  const justPushed = head("github", { headSince: now });
  const others = [{}, { state: "green", headSince: now }, { state: "left-alone", hostedChecks }];
  expect(headsToWatch([justPushed, ...others.map((fields) => head("github", fields))], now)).toEqual([justPushed]);
});

test("a look at a changed pull request costs a point and a request, and still sees a new rule", async () => {
  using world = new World();
  using pull = await named("github", world);
  const { hosted, sha } = pull;
  await hosted.job(sha, { status: "in_progress" });
  await activities(world);
  const { quota, graphqlQuota } = hosted.server.state.user("acme");
  await hosted.job(sha, {});
  quota.used = graphqlQuota.used = 0;
  expect(await activities(world)).toEqual({ 1: "active" });
  expect({ rest: quota.used, points: graphqlQuota.used }).toEqual({ rest: 1, points: 2 });

  await hosted.require(["classic"], { classic: true });
  await hosted.require(["ruleset"]);
  await hosted.label(pull.number, "any");
  const [{ next }] = (await world.drover(["sweep", "--json"])).json.pulls;
  expect(next).toMatch(/ruleset.*classic/);
}, 40_000);

for (const whose of ["the user's", "someone else's"]) {
  test(`a stack on ${whose} pull request is quiet until that closes or reopens`, async () => {
    using world = new World();
    using pull = await named("github", world);
    const { hosted, repo } = pull;
    await repo.git("checkout", "-qb", "upper");
    await repo.commit({ "upper.txt": "" });
    await repo.drover(["open"]);
    if (whose !== "the user's") {
      await hosted.person("alice", "write");
      hosted.stored.pulls[0].user = hosted.server.state.user("alice");
    }
    await activities(world);
    await activities(world);
    expect(await activities(world)).toMatchObject({ 2: "quiet" });
    await hosted.close(1);
    expect(await activities(world)).toEqual({ 2: "active" });
    expect(JSON.stringify(await pull.inbox())).toContain("closed unmerged");
    expect(await activities(world)).toEqual({ 2: "quiet" });
    await hosted.api("PATCH", "/pulls/1", { state: "open" });
    expect(await activities(world)).toMatchObject({ 2: "active" });
    expect(await pull.inbox()).toEqual([]);
  }, 40_000);
}
