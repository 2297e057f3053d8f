// Pull requests and the pool: the service's checks on workers, and leases.
import { expect } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { identityOf } from "../src/forge/forge.ts";
import { takeLease } from "../src/pool/lease.ts";
import { Link } from "../src/pool/link.ts";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { mcpIn } from "./support/mcp.ts";
import { Pool } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";
import { team } from "./support/team.ts";
import { until, World } from "./support/world.ts";

const poolTest = testWith("nats-server", "bwrap", "openssl");

/** Another machine with this one's settings and logins. */
function twinOf(world) {
  const twin = new World();
  twin.settings(readFileSync(`${world.env.XDG_CONFIG_HOME}/drover/config.toml`, "utf8"));
  twin.env = { ...world.env, ...twin.env };
  return twin;
}

poolTest(
  "the service sends commits to a worker, which confines a stranger's and shares only a teammate's",
  async () => {
    await using pool = await Pool.start({ keys: true });
    const trace = pool.owner.path("trace");
    const checks = [{ name: "Tests", run: sh(`cat app.txt >> ${trace}; true`), inputs: ["app.txt"] }];
    using at = await team("github", { base: { ...APP, ...tomlOf(checks, { report: true }) } });
    const repos = [identityOf(at.hosted.address)];
    await pool.machine("service", { world: at.world, repos });
    const alone = await at.propose("alone", { "app.txt": "no worker yet\n" });
    await at.sweep();
    expect(await at.states(alone.sha)).toEqual(["pending", "success"]);

    const worker = await pool.worker("builder", { repos, settings: `[repos."${at.name}"]\nsandbox = false\n` });
    const gift = await at.proposeAsStranger("gift", { "app.txt": "same\n" });
    await gift.allow();
    await at.sweep();
    expect([await at.latest(gift.sha), worker.jobs()]).toMatchObject([{ state: "success" }, 1]);
    expect(existsSync(trace)).toBe(false);

    const mates = await at.propose("work", { "app.txt": "same\n" });
    const comment = async () => (await at.hosted.api("GET", `/issues/${mates.number}/comments`))[0].body;
    await at.sweep();
    expect([readFileSync(trace, "utf8"), await comment()]).toEqual([
      "same\n",
      expect.stringMatching(/passed.*builder/),
    ]);
    await mates.update({ other: "" });
    await at.sweep();
    expect([worker.jobs(), await comment()]).toEqual([2, expect.stringMatching(/reused.*builder/)]);

    await gift.allow(await gift.update({ other: "" }, at.stranger));
    await at.sweep();
    expect(worker.jobs()).toBe(3);
  },
);

poolTest("two services validate a commit once", async () => {
  await using pool = await Pool.start();
  using at = await team("github", { base: { ...APP, ...tomlOf([{ name: "Tests", run: sh("sleep 1") }]) } });
  await pool.machine("one", { world: at.world });
  using twin = twinOf(at.world);
  const { sha } = await at.propose("work", { a: "a" });
  const sweeps = await Promise.all([at.sweep(), twin.drover(["sweep", "--json"])]);
  expect(sweeps.map(({ code }) => code)).toEqual([0, 0]);
  expect(await at.states(sha)).toEqual(["pending", "success"]);
});

poolTest("a second machine neither repairs nor reviews a pull request that one is working on", async () => {
  await using pool = await Pool.start();
  using world = new World();
  const [begun, end] = ["begun", "end"].map((name) => world.path(name));
  const script = `touch ${begun}; until test -e ${end}; do sleep 0.05; done`;
  using pull = await openedPull("github", world, { base: { ...APP, ...tomlOf([{ name: "T", run: sh(script) }]) } });
  const { owner, name } = pull.hosted.address;
  await pool.machine("one", { world, settings: `[repos."${owner}/${name}"]\nsandbox = false\n` });
  using twin = twinOf(world);
  const first = pull.babysit();
  await until(() => existsSync(begun));
  const review = () => twin.drover(["review"], { cwd: pull.repo.dir });
  expect(await review()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`#${pull.number} is being worked on by "drover babysit" on another machine.`),
  });
  writeFileSync(end, "");
  expect((await first).code).toBe(0);
  expect((await review()).code).toBe(0);
});

poolTest("with the pool out of reach, babysit says so once and goes on", async () => {
  await using pool = await Pool.start();
  await pool.stopServer();
  using world = new World();
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" } });
  appendSettings(world, `[pool]\nurl = "${pool.url}"`);
  const { code, stderr } = await pull.babysit();
  expect([code, await pull.show("app.txt")]).toEqual([0, "mended"]);
  expect(stderr.match(/goes on without a lease/g)).toHaveLength(1);
});

poolTest(
  "a lease has one holder, tells who was overtaken, and is lost to whoever takes it once it has run out",
  async () => {
    await using pool = await Pool.start();
    const wire = await pool.wire();
    const request = { repo: "app", subject: "#1", command: "babysit", hasDecided: true, say: () => {} };
    const take = (url = pool.url) => takeLease({ url, lost_after: 300 }, request);
    const all = await Promise.allSettled([take(), take(), take()]);
    const held = all.filter(({ status }) => status === "fulfilled");
    expect(held).toHaveLength(1);
    await held[0].value[Symbol.asyncDispose]();

    await using lease = await take(wire.url);
    expect(lease.isBehind).toBe(false);
    wire.cut();
    await using connection = await Link.open({ url: pool.url }, undefined);
    const bucket = await connection.bucket("leases");
    const [key] = await Array.fromAsync(await bucket.keys());
    await bucket.put(key, JSON.stringify({ id: "of another, which has since given it back" }));
    wire.isCut = false;
    await until(() => lease.lost.aborted);
    for (const isBehind of [true, false]) {
      await using again = await take();
      expect(again.isBehind).toBe(isBehind);
    }
  },
);

poolTest("a stranger's commit finds nothing of an agent's unpushed work on a worker", async () => {
  await using pool = await Pool.start();
  await pool.worker("w", { labels: ["far"] });
  const script = "! git cat-file --batch-all-objects --batch | grep -a 'an [i]dea'";
  using at = await team("github", { base: tomlOf([{ name: "Looks", run: sh(script), runs_on: ["far"] }]) });
  await pool.machine("service", { world: at.world });
  const gift = await at.proposeAsStranger("gift", { a: "a" });
  at.repo.write({ notes: "an idea" });
  await using agent = await mcpIn(at.repo);
  expect((await agent.call("check", { dirty: true })).state).toBe("failure");
  await gift.allow();
  await at.sweep();
  expect(await at.latest(gift.sha)).toMatchObject({ state: "success" });
});
