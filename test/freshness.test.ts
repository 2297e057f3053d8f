// What drover shows says how old it is, and the dashboard keeps it fresh without acting.
import { expect } from "bun:test";
import { join } from "node:path";
import { appendSettings } from "./support/agents.ts";
import { openedPull } from "./support/babysit.ts";
import { startDashboard, untilRefreshed } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, until, World } from "./support/world.ts";

const test = testWith("bwrap");
const NO_CONFIG = { "app.txt": "fine\n" };
const HOUR_MS = 3_600_000;
const OFTEN = '[service]\ninterval = "1s"';
const saying = (words) => expect.stringContaining(words);
const status = async (world) => (await world.drover(["status", "--json"])).json;
const later = (ms) => ({
  env: { BUN_OPTIONS: `--preload=${join(import.meta.dir, "support/later.ts")}`, DROVER_TEST_AHEAD_MS: String(ms) },
});
const writesTo = ({ requests }) =>
  requests.filter(({ method, path, body }) =>
    path === "/graphql" ? /^\s*mutation/.test(body.query) : method !== "GET",
  );

const ask = (dashboard) => dashboard.api("refresh", { method: "POST" });
const boardOf = async (dashboard) => (await dashboard.api("board")).json();

test("status says when it last looked at a forge, what is wrong, and which row is older", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: null });
  const { server } = pull.hosted;
  appendSettings(world, '[repos."acme/*"]');
  server.fault({ status: 401 });
  await world.drover(["sweep"]);
  expect((await world.drover(["status"])).stdout).toMatch(/^drover has yet to list .* failed: .*401/);
  await world.drover(["sweep"]);
  await world.drover(["sweep"]);
  const good = await status(world);
  const [{ lookedAt }] = good.forges;
  expect(good.forges).toEqual([{ host: server.host, lookedAt, triedAt: lookedAt, problem: null, hidden: [] }]);
  expect(good.pulls[0].seenAt, "a quiet sweep confirms it").toBeGreaterThan(good.pulls[0].lookedAt);

  for (const code of [401, 503]) {
    server.fault({ status: code, times: 99 });
    await world.drover(["sweep"], later(2 * HOUR_MS));
    server.faults.length = 0;
    expect(await status(world)).toMatchObject({
      forges: [{ lookedAt, problem: saying(String(code)) }],
      pulls: [{ seenAt: good.pulls[0].seenAt }],
    });
    expect((await world.drover(["status"], later(2 * HOUR_MS))).stdout).toMatch(
      new RegExp(`Looked at ${server.host} 2 hours ago. The last try, just now, failed: .*${code}`),
    );
  }

  await world.drover(["sweep", "--since", "1m"], later(3 * HOUR_MS));
  const { stdout } = await world.drover(["status"], later(3 * HOUR_MS));
  expect(stdout).toMatch(/acme\/app#1 .*\(seen 3 hours ago\)/);
  expect(stdout).toContain(`Looked at ${server.host} just now.\n`);

  world.settings("");
  await world.drover(["sweep"]);
  expect((await status(world)).forges, "once it is out of the settings").toEqual([]);
});

test("a refresh shows the work that is due, does none of it, and leaves it to the next sweep", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" } });
  const { server } = pull.hosted;
  appendSettings(world, OFTEN);
  await using dashboard = await startDashboard(world);
  server.requests.length = 0;
  expect((await boardOf(dashboard)).cards, "before a page asks").toEqual([]);
  const { cards } = await untilRefreshed(dashboard);
  expect(cards).toMatchObject([{ column: "Needs you", stopped: true, status: saying("next is to run the checks") }]);
  const detail = await (await dashboard.api(`detail?key=${encodeURIComponent(cards[0].key)}`)).json();
  expect({ runs: detail.runs, writes: writesTo(server), agents: pull.roles() }).toEqual({
    runs: [],
    writes: [],
    agents: [],
  });

  server.requests.length = 0;
  expect((await untilRefreshed(dashboard)).cards[0].seenAt).toBeGreaterThan(cards[0].seenAt);
  expect(server.requests, "while nothing changes").toHaveLength(1);
  expect((await world.drover(["sweep", "--json"])).json.pulls).toMatchObject([{ activity: "active", state: "green" }]);
  expect(pull.roles()).toEqual(["fix"]);
});

test("a refresh neither merges nor ends an approval, unless the pull request has closed", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: null });
  const { hosted, sha, number } = pull;
  appendSettings(world, OFTEN);
  await hosted.job(sha, { status: "in_progress" });
  await pull.repo.drover(["merge", "--detach"]);
  await using dashboard = await startDashboard(world);
  await hosted.job(sha);
  hosted.server.requests.length = 0;
  expect((await untilRefreshed(dashboard)).cards).toMatchObject([
    { approved: true, status: saying("next is to merge it") },
  ]);
  await pull.pushTo("work", { "more.txt": "more\n" });
  expect((await untilRefreshed(dashboard)).cards).toMatchObject([
    { approved: true, status: saying("next is to end the approval") },
  ]);
  await pull.repo.git("push", "-qf", "origin", "work");
  await hosted.close(number);
  expect((await untilRefreshed(dashboard)).cards).toMatchObject([{ column: "Done" }]);
  expect(writesTo(hosted.server)).toEqual([]);

  await hosted.api("PATCH", `/pulls/${number}`, { state: "open" });
  await pull.babysit("--once");
  expect([(await status(world)).pulls[0], hosted.merges]).toMatchObject([{ stage: "ready", merging: false }, []]);
});

test("a refresh reports an outage and bad settings, and honours the interval and a spent quota", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: null });
  const { server, settings } = pull.hosted;
  await using dashboard = await startDashboard(world);
  server.requests.length = 0;
  await Promise.all([ask(dashboard), ask(dashboard)]);
  await ask(dashboard);
  expect(server.requests).toHaveLength(1);

  world.settings("not toml");
  expect((await (await ask(dashboard)).json()).message).toContain("config.toml");
  world.settings(`${settings}\n${OFTEN}`);
  server.fault({ status: 401 });
  expect((await untilRefreshed(dashboard)).forges).toMatchObject([{ problem: saying("401") }]);
  expect((await untilRefreshed(dashboard)).forges).toMatchObject([{ problem: null }]);

  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + 3600) };
  server.fault({ status: 403, headers, message: "API rate limit exceeded" });
  await untilRefreshed(dashboard);
  server.requests.length = 0;
  expect((await untilRefreshed(dashboard)).forges).toMatchObject([{ problem: saying("paused") }]);
  expect(server.requests).toEqual([]);
});

test("a refresh is skipped while the service sweeps, and goes on once that has stopped", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: null });
  const { server, settings } = pull.hosted;
  const service = world.start([join(projectRoot, "bin/drover"), "service", "run", "--all-hours"]);
  using _end = { [Symbol.dispose]: () => service.child.kill() };
  await using dashboard = await startDashboard(world);
  const [{ triedAt }] = await until(async () => [(await boardOf(dashboard)).forges].find(([one]) => one), "a sweep");
  // The service has begun its pause of a minute, and the dashboard finds its own of a second over.
  world.settings(`${settings}\n${OFTEN}`);
  await until(() => Date.now() > triedAt + 1000);
  server.requests.length = 0;
  await ask(dashboard);
  expect(server.requests).toEqual([]);
  service.child.kill();
  await service.done;
  await ask(dashboard);
  expect(server.requests).toHaveLength(1);
});

test("a slow refresh does not hide an approval that came while it looked", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: null });
  const { hosted } = pull;
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  let approved;
  hosted.server.intercept = async (request, serve) => {
    const isSnapshot = (await request.clone().text()).includes("mergeStateStatus");
    if (isSnapshot && !approved) {
      approved = pull.repo.drover(["merge", "--detach"]);
      await approved;
    }
    return serve();
  };
  expect((await untilRefreshed(dashboard)).cards).toMatchObject([{ approved: true }]);
  await world.drover(["sweep"]);
  expect(hosted.merges).toMatchObject([{ head: pull.sha }]);
});
