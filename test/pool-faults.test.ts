// What becomes of a check when a worker, the server or the link fails under it.
import { expect } from "bun:test";
import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sh, tomlOf } from "./support/checks.ts";
import { Pool, places, UNCONFINED } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, until } from "./support/world.ts";

const poolTest = testWith("nats-server", "bwrap");
const check = (repo, ...flags) => repo.drover(["check", "--json", ...flags]);
const start = () => Pool.start({ lostAfter: "2s" });
/** Each worker's own variable says what the check does there. */
const STEERED = { ...tomlOf([{ name: "Tests", run: sh('eval "$DO"'), inputs: ["src"] }]), "src/a": "1" };
const steered = (pool, name, script, more) => pool.worker(name, { settings: UNCONFINED, env: { DO: script }, ...more });
const logged = (repo, text) => until(async () => (await repo.drover(["log"])).stdout.includes(`\n${text}`), text);
const waitFor = (path) => `until test -e ${path}; do sleep 0.05; done`;

poolTest("a killed worker's job is done again by another, whose log alone remains", async () => {
  await using pool = await start();
  const first = await steered(pool, "first", "echo first try; sleep 20");
  const repo = await pool.member(STEERED);
  const running = check(repo, "--pool");
  await logged(repo, "first try");
  await steered(pool, "second", "echo second try");
  first.child.kill("SIGKILL");
  const result = await running;
  expect(places(result)).toEqual({ Tests: "passed@second" });
  expect(result.stderr).toContain("Tests starts again on second, after first.");
  expect((await repo.drover(["log"])).stdout.match(/\w+ try/g)).toEqual(["second try"]);
});

poolTest("with its only worker killed, a check is an error", async () => {
  await using pool = await start();
  const worker = await steered(pool, "only", "echo begun; sleep 20");
  const repo = await pool.member(STEERED);
  const running = check(repo, "--pool");
  await logged(repo, "begun");
  worker.child.kill("SIGKILL");
  expect((await running).json).toMatchObject({ state: "error", description: expect.stringContaining("was lost") });
});

poolTest("a frozen worker that wakes with a pass after its job was redone is not heard", async () => {
  await using pool = await start();
  const [wake, end] = ["wake", "end"].map((name) => pool.owner.path(name));
  const frozen = await steered(pool, "frozen", `echo first try; ${waitFor(wake)}`);
  const repo = await pool.member(STEERED);
  const running = check(repo, "--pool");
  await logged(repo, "first try");
  frozen.child.kill("SIGSTOP");
  writeFileSync(wake, "");
  await steered(pool, "second", `echo second try; ${waitFor(end)}; false`);
  await logged(repo, "second try");
  frozen.child.kill("SIGCONT");
  await frozen.says("Dropped a job");
  const mate = await pool.member(repo, { name: "mate" });
  expect(places(await check(mate))).toEqual({ Tests: "passed@here" });
  writeFileSync(end, "");
  const result = await running;
  expect([result.code, places(result)]).toEqual([1, { Tests: "failed@second" }]);
});

poolTest("a job that kills every worker stops after three", async () => {
  await using pool = await start();
  const workers = await Promise.all(
    ["a", "b", "c", "d"].map(async (name) => {
      const worker = await steered(pool, name, `kill -9 $(cat ${pool.owner.path(name)})`);
      writeFileSync(pool.owner.path(name), `${worker.child.pid}`);
      return worker;
    }),
  );
  const { json } = await check(await pool.member(STEERED), "--pool");
  expect(json).toMatchObject({ state: "error", description: expect.stringContaining("3 workers were lost") });
  await Bun.sleep(3000);
  expect(workers.filter(({ child }) => child.signalCode === null)).toHaveLength(1);
});

poolTest("a worker that is stopped hands its job back, and that is no loss", async () => {
  await using pool = await Pool.start();
  const first = await steered(pool, "first", "echo begun; sleep 20");
  const repo = await pool.member(STEERED);
  const running = check(repo, "--pool");
  await logged(repo, "begun");
  await steered(pool, "second", "true");
  first.child.kill();
  expect(places(await running)).toEqual({ Tests: "passed@second" });
  expect([await first.child.exited, first.output]).toEqual([0, expect.stringContaining("Handed back")]);
});

poolTest(
  "over a restart of the server, a running job goes on, a queued one is queued again, and passes stay",
  async () => {
    await using pool = await Pool.start();
    const [end, count] = ["end", "count"].map((name) => pool.owner.path(name));
    await steered(pool, "w", `echo ran >> ${count}; ${waitFor(end)}`);
    const checks = ["A", "B"].map((name) => ({ name, run: sh('eval "$DO"'), inputs: ["src"], needs: [] }));
    const repo = await pool.member({ ...STEERED, ...tomlOf(checks) });
    const running = check(repo, "--pool");
    await until(() => Bun.file(count).exists());
    await pool.stopServer();
    writeFileSync(end, "");
    await pool.startServer();
    expect(places(await running)).toEqual({ A: "passed@w", B: "passed@w" });
    expect(readFileSync(count, "utf8")).toBe("ran\nran\n");

    expect(places(await check(repo, "--pool", "--force"))).toEqual({ A: "passed@w", B: "passed@w" });
    pool.server.child.kill();
    await pool.server.child.exited;
    await pool.startServer();
    expect(places(await check(await pool.member(repo, { name: "mate" })))).toEqual({ A: "reused@w", B: "reused@w" });
  },
);

poolTest("a server that has lost all that it held is set up again", async () => {
  await using pool = await start();
  await pool.worker("w");
  const repo = await pool.member(STEERED);
  await check(repo, "--pool");
  await pool.stopServer();
  await Bun.$`rm -r ${pool.owner.path("nats")}`;
  await pool.startServer();
  await until(async () => (await repo.drover(["pool", "status"])).output.includes("0 of 1"));
  await repo.commit({ "src/a": "2" });
  expect(places(await check(repo, "--pool"))).toEqual({ Tests: "passed@w" });
});

poolTest(
  "when the member's link is cut, what can run here does, the rest is an error, and the worker stops",
  async () => {
    await using pool = await start();
    const worker = await steered(pool, "w", "echo begun; sleep 20", { labels: ["far"], jobs: 2 });
    const wire = await pool.wire();
    const checks = [
      { name: "Near", run: sh('eval "$DO"'), needs: [] },
      { name: "Far", run: sh('eval "$DO"'), needs: [], runs_on: ["far"] },
    ];
    const repo = await pool.member(tomlOf(checks), { url: wire.url });
    const running = check(repo, "--pool");
    await until(() => worker.jobs() === 2);
    wire.cut();
    for (const result of [await running, await check(repo, "--pool")]) {
      expect([result.code, places(result)]).toEqual([2, { Near: "passed@here", Far: "cancelled@here" }]);
      expect(result.stderr).toMatch(/can't be reached.*What can run here does\./);
    }
    await until(() => worker.output.split("Dropped a job").length === 3);
  },
);

poolTest("when a worker's link is cut, another does its job, and it comes back with the link", async () => {
  await using pool = await start();
  const wire = await pool.wire();
  const far = await steered(pool, "far", "echo begun; sleep 20", { url: wire.url });
  const repo = await pool.member(STEERED);
  const running = check(repo, "--pool");
  await logged(repo, "begun");
  wire.cut();
  await steered(pool, "near", "true");
  expect(places(await running)).toEqual({ Tests: "passed@near" });
  await far.says("Dropped a job");
  wire.isCut = false;
  await until(async () => /far .* 0 of 1/.test((await repo.drover(["pool", "status"])).output));
});

poolTest("a worker's full disk is no failure of the commit's", async () => {
  await using pool = await start();
  const world = await pool.machine("small", { settings: UNCONFINED });
  const cache = world.env.XDG_CACHE_HOME;
  mkdirSync(cache, { recursive: true });
  const wrap = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--size", `${48 << 20}`, "--tmpfs", cache];
  await steered(pool, "small", "cat /dev/zero > big", { world, wrap });
  const repo = await pool.member(STEERED);
  const { json } = await check(repo, "--pool");
  expect(json).toMatchObject({ state: "error", problem: expect.stringContaining("small: Its disk is full.") });
  await steered(pool, "large", "true");
  expect(places(await check(repo, "--pool"))).toEqual({ Tests: "passed@large" });
});

poolTest("a worker whose drover speaks another protocol gets no job, and status says why", async () => {
  await using pool = await start();
  const root = pool.owner.path("newer");
  for (const name of ["bin", "src", "package.json", "tsconfig.json"])
    cpSync(join(projectRoot, name), join(root, name), { recursive: true });
  symlinkSync(join(projectRoot, "node_modules"), join(root, "node_modules"));
  const file = join(root, "src/pool/protocol.ts");
  writeFileSync(file, readFileSync(file, "utf8").replace(/PROTOCOL = \d+/, "PROTOCOL = 99"));
  const newer = await pool.worker("newer", { root });
  const repo = await pool.member(STEERED);
  expect((await check(repo, "--pool")).json.description).toContain("the pool has no worker");
  expect((await repo.drover(["pool", "status"])).output).toMatch(/newer .*takes no jobs from this one/);
  await pool.worker("same");
  expect(places(await check(repo, "--pool"))).toEqual({ Tests: "passed@same" });
  expect(newer.jobs()).toBe(0);
});

poolTest("a commit that is on its way when the link drops is sent again", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const wire = await pool.wire();
  const repo = await pool.member({ ...STEERED, big: randomBytes(4e6).toHex() }, { url: wire.url });
  wire.dropsAt = 1e6;
  expect(places(await check(repo, "--pool"))).toEqual({ Tests: "passed@w" });
  expect(wire.dropsAt).toBeUndefined();
});

poolTest(
  "a check that has waited counts as started once a worker has it, so that an unattended run's hour goes on",
  async () => {
    await using pool = await start();
    const worker = await pool.worker("w", { settings: UNCONFINED });
    const config = `export default { setup: [() => Bun.sleep(60_000)], checks: [{ name: "A", run: ["true"] }] };`;
    const repo = await pool.member({ "drover.config.ts": config });
    const checking = () =>
      pool.spawn([join(projectRoot, "bin/drover"), "check", "--pool"], { cwd: repo.dir, env: repo.world.env });
    const first = checking();
    await worker.says("Started a job");
    await repo.commit({ other: "" });
    const second = checking();
    await second.says("A waits for a free worker");
    first.child.kill("SIGINT");
    await second.says("A started on w");
    // The member hears of it just before the worker logs it.
    await until(() => worker.jobs() > 1);
    expect(worker.jobs()).toBe(2);
  },
);

poolTest("a server that is frozen holds up no command, before or during a run", async () => {
  await using pool = await start();
  await steered(pool, "w", "echo begun; sleep 20");
  const repo = await pool.member(STEERED);
  const running = check(repo, "--pool");
  await logged(repo, "begun");
  pool.server.child.kill("SIGSTOP");
  const [before, status] = await Promise.all([check(repo, "--dirty"), repo.drover(["pool", "status"])]);
  for (const result of [before, await running])
    expect([result.code, result.stderr]).toEqual([0, expect.stringContaining("can't be reached")]);
  expect(status.code).toBe(2);
});

poolTest("a program that a worker lacks is no failure of the commit's, and its job leaves the queue", async () => {
  await using pool = await start();
  await steered(pool, "bare", "zigzag");
  const repo = await pool.member(STEERED);
  const { json } = await check(repo, "--pool");
  expect(json).toMatchObject({ state: "error", problem: expect.stringMatching(/bare: Tests: .* exited with 127/) });
  await until(async () => (await repo.drover(["pool", "status"])).output.includes("No job is queued"));
  await steered(pool, "able", "true");
  expect(places(await check(repo, "--pool"))).toEqual({ Tests: "passed@able" });
});
