// After a sweep or an `open`, what drover shows of a pull request is what the forge has.
import { expect, test } from "bun:test";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { startDashboard } from "./support/dashboard.ts";
import { eachForge, hostRepo } from "./support/forges.ts";
import { until, World } from "./support/world.ts";

const NO_CONFIG = { "app.txt": "fine\n" };
const shown = async (world) => (await world.drover(["status", "--json"])).json.pulls[0];

async function afterSweep(world, ...flags) {
  await world.drover(["sweep", ...flags]);
  return shown(world);
}

eachForge((kind, test) => {
  for (const [isTended, atRest] of [
    [true, "ready"],
    [false, "left-alone"],
  ]) {
    test(`a ${isTended ? "tended" : "listed"} pull request is followed through closing, reopening and a merge by hand`, async () => {
      using world = new World();
      using pull = await openedPull(kind, world, { base: NO_CONFIG, script: null });
      const { hosted, number } = pull;
      if (isTended) appendSettings(world, `[repos."${hosted.address.owner}/*"]`);
      await hosted.setStatus(pull.sha, { context: "ci" });
      expect(await afterSweep(world)).toMatchObject({ stage: atRest, checks: "passed" });
      for (let round = 0; round < 2; round++) {
        await hosted.close(number);
        expect(await afterSweep(world)).toMatchObject({ stage: "done", state: "closed" });
        await hosted.api("PATCH", `/pulls/${number}`, { state: "open" });
        expect(await afterSweep(world)).toMatchObject({ stage: atRest });
      }
      await hosted.api("PATCH", `/pulls/${number}`, { title: "A better title" });
      expect(await afterSweep(world)).toMatchObject({ stage: atRest, title: "A better title" });

      await hosted.label(number, "no-drover");
      await hosted.setStatus(pull.sha, { context: "ci", state: "failure" });
      expect(await afterSweep(world)).toMatchObject({ checks: "failed" });
      const sha = await pull.pushTo("work", { "fix.txt": "fixed\n" });
      await hosted.setStatus(sha, { context: "ci", state: isTended ? "success" : "pending" });
      await hosted.mergeByHand(number);
      const merged = await afterSweep(world);
      expect(merged).toMatchObject({ state: "merged", sha, checks: isTended ? "passed" : "none", needs: [] });
      await using dashboard = await startDashboard(world);
      const diff = await dashboard.api(`diff?${new URLSearchParams({ key: `${merged.repo}#${number}`, sha })}`);
      expect((await diff.json()).files.map(({ path }) => path)).toEqual(["fix.txt", "new.txt"]);
    });
  }

  test("one that has left the window costs no request, and is done at the first sweep after it closes", async () => {
    using world = new World();
    using pull = await openedPull(kind, world, { base: NO_CONFIG, script: null });
    const { hosted } = pull;
    await pull.babysit();
    const isOutside = async () => (await world.drover(["sweep", "--json", "--since", "1ms"])).json.pulls.length === 0;
    await until(isOutside, "it to leave the window");
    hosted.server?.requests.splice(0);
    expect(await afterSweep(world, "--since", "1ms")).toMatchObject({ stage: "ready" });
    if (hosted.server) expect(hosted.server.requests).toHaveLength(1);
    await hosted.close(pull.number);
    expect(await afterSweep(world, "--since", "1ms")).toMatchObject({ stage: "done", state: "closed" });
  });
});

test("where drover only lists, one that was babysat is looked at when it changes, and nothing is done", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted, sha } = pull;
  await pull.babysit();
  expect(await afterSweep(world)).toMatchObject({ stage: "ready" });
  await hosted.job(sha, { conclusion: "failure", log: "AssertionError" });
  expect(await afterSweep(world)).toMatchObject({ stage: "stopped", checks: "failed", resume: "drover babysit 1" });
  hosted.server.requests.length = 0;
  await world.drover(["sweep"]);
  expect({ requests: hosted.server.requests.length, agents: pull.roles() }).toEqual({ requests: 1, agents: [] });
});

test("one whose look fails is not ready", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: null });
  appendSettings(world, '[repos."acme/*"]');
  expect(await afterSweep(world)).toMatchObject({ stage: "ready" });
  await pull.pushTo("main", { "drover.toml": "not toml" });
  expect(await afterSweep(world)).toMatchObject({
    stage: "stopped",
    fault: { message: expect.stringContaining("config") },
  });
});

async function unopened(world, base) {
  const repo = await world.repo("app", base);
  const hosted = await hostRepo("github", world, repo);
  await repo.git("push", "-q", "origin", "main", "main:refs/heads/release");
  await repo.git("checkout", "-qb", "work");
  return { repo, hosted, [Symbol.dispose]: hosted[Symbol.dispose] };
}

test("open leaves the summary true, with a new head, title and base", async () => {
  using world = new World();
  using app = await unopened(world, APP);
  const { repo, hosted } = app;
  const first = await repo.commit({ "app.txt": "mine\n" });
  await repo.drover(["open"]);
  expect(await shown(world)).toMatchObject({
    sha: first,
    base: "main",
    draft: true,
    checks: "passed",
    stage: "waiting",
  });

  const other = await world.clone(hosted.url, "other");
  await other.commit({ "app.txt": null });
  await other.git("push", "-q");
  await repo.drover(["babysit"]);
  expect((await shown(world)).needs).toMatchObject([{ kind: "conflict" }]);
  const sha = await repo.commit({ "more.txt": "more\n" });
  await repo.drover(["open", "--base", "release", "--title", "For the release"]);
  expect(await shown(world)).toMatchObject({
    sha,
    base: "release",
    title: "For the release",
    conflicting: false,
    needs: [],
  });
});

test("open succeeds though the look after it fails, and status says why", async () => {
  using world = new World();
  using app = await unopened(world, NO_CONFIG);
  await app.repo.commit({ "new.txt": "new\n" });
  app.hosted.server.fault({ when: ({ body }) => body?.query?.includes("mergeStateStatus"), status: 503, times: 99 });
  expect((await app.repo.drover(["open"])).code).toBe(0);
  expect((await world.drover(["status"])).stdout).toMatch(/acme\/app#1 .*failed: .*503/);
  expect((await app.repo.drover([])).stdout).toContain("#1");
});
