// Checks that travel: where they go, what goes with them, and what comes back.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { launchd } from "../src/service/units/launchd.ts";
import { systemd } from "../src/service/units/systemd.ts";
import { bunCommand } from "../src/system/exec.ts";
import { configOf, outcomes, sh, tomlOf } from "./support/checks.ts";
import { Pool, places, UNCONFINED } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";
import { standInManagers, unitPath } from "./support/service.ts";
import { projectRoot, until, World } from "./support/world.ts";

const poolTest = testWith("nats-server", "bwrap");
const check = (repo, ...flags) => repo.drover(["check", "--json", ...flags]);

test("with no pool, a check for another machine is an error and never a pass, and the others run", async () => {
  using world = new World();
  const checks = [
    { name: "Lint", run: sh("true") },
    { name: "Xcode", run: sh("true"), runs_on: ["plan9"] },
    { name: "Docs", run: sh("true"), runs_on: [process.platform.toUpperCase()] },
    { name: "Ship", run: sh("true"), needs: ["Xcode"] },
  ];
  const repo = await world.repo("app", tomlOf(checks));
  const result = await check(repo);
  expect(result.code).toBe(2);
  expect(outcomes(result)).toEqual({ Lint: "passed", Xcode: "cancelled", Docs: "passed", Ship: "cancelled" });
  expect(result.json).toMatchObject({
    state: "error",
    description: "Ship could not run: it needs a machine with plan9",
  });
  expect((await check(repo, "--only", "Docs")).code).toBe(0);
  expect((await check(repo, "--pool")).stderr).toContain("Your settings name no pool");
});

poolTest("a check goes to a worker with its labels, with what it needs, and its log comes back", async () => {
  await using pool = await Pool.start();
  await Promise.all([pool.worker("plain"), pool.worker("mac", { labels: ["xcode", "big"] })]);
  const repo = await pool.member(
    tomlOf([
      { name: "Build", run: sh("echo built > out"), needs: [] },
      { name: "Lint", run: sh("true"), needs: [] },
      { name: "Xcode", run: sh("cat out"), needs: ["Build"], runs_on: ["xcode"] },
    ]),
  );
  const result = await check(repo);
  expect(result.code, result.stderr).toBe(0);
  expect(places(result)).toMatchObject({ Lint: "passed@here", Xcode: "passed@mac" });
  expect(result.stderr).toMatch(/Xcode passed in \S+ on mac/);
  expect((await repo.drover(["log", "--check", "Xcode"])).stdout).toContain("built");
});

poolTest("a failure on a worker is the commit's, and stops the rest", async () => {
  await using pool = await Pool.start();
  await pool.worker("mac", { labels: ["xcode"] });
  const checks = [
    { name: "Slow", run: sh("sleep 60"), needs: [] },
    { name: "Xcode", run: sh("echo no such scheme; exit 3"), needs: [], runs_on: ["xcode"] },
  ];
  const result = await check(await pool.member(tomlOf(checks)));
  expect(result.code).toBe(1);
  expect(places(result)).toEqual({ Slow: "cancelled@here", Xcode: "failed@mac" });
  expect(result.stderr).toMatch(/Last lines of Xcode:.*no such scheme/s);
});

poolTest("with no matching worker it says so, and --pool does not fall back", async () => {
  await using pool = await Pool.start();
  const repo = await pool.member(tomlOf([{ name: "Tests", run: sh("true") }]));
  expect((await check(repo, "--pool")).json.description).toBe("Tests could not run: the pool has no worker");
  await pool.worker("plain");
  await repo.commit(
    tomlOf([{ name: "Xcode", run: sh("true"), job: "mac" }], { jobs: { mac: { runs_on: ["xcode"] } } }),
  );
  const { code, json } = await check(repo);
  expect([code, json.state, json.description]).toEqual([2, "error", "Xcode could not run: no worker has xcode"]);
});

poolTest("--pool spreads checks over the workers, and a worker with the outputs goes first", async () => {
  await using pool = await Pool.start();
  const workers = await Promise.all(["one", "two"].map((name) => pool.worker(name)));
  const install = { name: "Install", run: sh("mkdir deps; touch deps/x"), inputs: ["lock"], outputs: ["deps"] };
  const tests = { name: "Tests", run: sh("test -e deps/x"), needs: ["Install"] };
  const repo = await pool.member({ ...tomlOf([install, tests]), lock: "1" });
  const [, warm] = places(await check(repo, "--pool")).Tests.split("@");
  for (const text of ["a", "b", "c"]) {
    await repo.commit({ text });
    expect(places(await check(repo, "--pool"))).toEqual({ Install: `reused@${warm}`, Tests: `passed@${warm}` });
  }
  await repo.commit(tomlOf(["A", "B"].map((name) => ({ name, run: sh("sleep 2"), needs: [] }))));
  expect(Object.values(places(await check(repo, "--pool"))).sort()).toEqual(
    workers.map(({ name }) => `passed@${name}`),
  );
});

poolTest("a check on a worker is confined, and has nothing of the member's or the worker's environment", async () => {
  await using pool = await Pool.start();
  const env = { GH_TOKEN: "ghp_ofTheWorker0123456789", SECRET_GRANT: "granted-value-0123456789" };
  const settings = '[repos."acme/app"]\ngrant_env = ["SECRET_GRANT"]\n';
  const worker = await pool.worker("w", { env, settings });
  const script = `env; cat ${worker.world.env.XDG_CONFIG_HOME}/drover/config.toml; true`;
  const repo = await pool.member(tomlOf([{ name: "Env", run: sh(script) }]));
  expect((await repo.drover(["check", "--pool"], { env: { MINE: "of-the-member" } })).code).toBe(0);
  const { stdout } = await repo.drover(["log"]);
  expect(stdout).toContain("SECRET_GRANT=[redacted]");
  expect(stdout).not.toMatch(/MINE|GH_TOKEN|\[pool\]/);
  expect(stdout).not.toContain(worker.world.home);
});

poolTest("a worker's settings turn its sandbox off, and logs stream until Ctrl-C cancels", async () => {
  await using pool = await Pool.start();
  const worker = await pool.worker("w", { settings: UNCONFINED });
  const pidFile = worker.world.path("pid");
  const repo = await pool.member(
    tomlOf([{ name: "Slow", run: sh(`echo $$ > ${pidFile}; echo halfway; exec sleep 60`) }]),
  );
  const { child, done } = repo.start(["check", "--pool"]);
  await until(async () => (await repo.drover(["log"])).stdout.includes("\nhalfway"), "the log");
  const pid = Number(await Bun.file(pidFile).text());
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  await until(() => !existsSync(`/proc/${pid}`), "the check to end", 5000);
  await worker.says("Dropped a job");
});

poolTest("a setup that fails on a worker fails the commit, and a config that differs there is an error", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const repo = await pool.member({
    "drover.config.ts": `export default { setup: [() => { throw new Error("no database") }], checks: [{ name: "A", run: ["true"] }] };`,
  });
  expect((await check(repo, "--pool")).json).toMatchObject({ state: "failure", description: "Setup failed" });
  await repo.commit({
    "drover.config.ts": `export default { checks: [{ name: "A", run: [process.env.PROGRAM ?? "true"] }] };`,
  });
  const { json } = await repo.drover(["check", "--pool", "--json"], { env: { PROGRAM: "false" } });
  expect(json).toMatchObject({ state: "error", problem: expect.stringContaining("w: The config gives other checks") });
  await repo.commit(configOf([{ name: "A", run: ["true"] }]));
  expect(places(await check(repo, "--pool"))).toEqual({ A: "passed@w" });
});

poolTest("a worker that lacks a tool leaves the job to one that has it", async () => {
  await using pool = await Pool.start();
  const bare = await pool.worker("bare", { settings: UNCONFINED });
  const repo = await pool.member(tomlOf([{ name: "Tests", run: sh("zigzag") }], { tools: { zigzag: "*" } }));
  expect((await check(repo, "--pool")).json).toMatchObject({
    state: "error",
    problem: expect.stringContaining("bare: This machine lacks zigzag"),
  });
  const world = await pool.machine("able", { settings: UNCONFINED });
  world.program("zigzag", "#!/bin/sh\necho 1.2.3\n");
  await pool.worker("able", { world });
  const { json } = await check(repo, "--pool");
  expect(json.checks[0].worker).toEqual({
    name: "able",
    tools: [{ name: "zigzag", wanted: "*", version: "1.2.3", matches: true }],
  });
  expect(bare.output).toContain("Handed back");
});

test("a dry run says which checks would travel, and a check waits for no earlier one that asks more of its machine", async () => {
  using world = new World();
  const checks = [
    { name: "Xcode", run: sh("true"), runs_on: ["plan9"] },
    { name: "Lint", run: sh("true") },
    { name: "Ship", run: sh("true"), needs: ["Xcode"], runs_on: ["big"] },
  ];
  const repo = await world.repo("app", tomlOf(checks));
  const { json, stderr } = await check(repo, "--dry-run");
  expect(json.checks.map(({ onWorker }) => onWorker)).toEqual([["plan9"], undefined, ["big", "plan9"]]);
  expect(stderr).toContain("Xcode, on a worker with plan9");
  expect(outcomes(await check(repo)).Lint).toBe("passed");
});

test("with no pool, a check loads neither its code nor the NATS client", async () => {
  using world = new World();
  const repo = await world.repo("app", tomlOf([{ name: "Tests", run: sh("true") }]));
  const script = `await (await import("${projectRoot}/src/cli/run-command.ts")).runCommand(["check"]);
    await Bun.write("../loaded.json", JSON.stringify(Object.keys(require.cache)));`;
  await Bun.write(world.path("loaded.ts"), script);
  expect((await world.run(bunCommand(world.path("loaded.ts")), { cwd: repo.dir })).code).toBe(0);
  const json = await Bun.file(world.path("loaded.json")).json();
  expect(json).toContain(`${projectRoot}/src/dispatch/placing.ts`);
  expect(json.filter((path) => /src\/pool\/|@nats-io/.test(path))).toEqual([]);
});

poolTest("a worker trims its copies and checkouts to its limit, and then gets the commit again", async () => {
  await using pool = await Pool.start();
  const { world, child } = await pool.worker("w", { settings: "[check]\ncache_gb = 0.001\n" });
  const megabytes = async () => Number.parseInt(await Bun.$`du -sm ${world.env.XDG_CACHE_HOME}/drover`.text(), 10);
  const repo = await pool.member({ ...tomlOf([{ name: "A", run: sh("true") }]), big: randomBytes(3e6).toHex() });
  await check(repo, "--pool");
  expect(await megabytes()).toBeGreaterThan(8);
  child.kill();
  await child.exited;
  await pool.worker("w", { world });
  await until(async () => (await megabytes().catch(() => 9)) <= 1);
  expect(places(await check(repo, "--pool"))).toEqual({ A: "passed@w" });
});

poolTest(
  "service install --worker writes a unit of its own, which starts a worker with the settings' labels",
  async () => {
    await using pool = await Pool.start({ keys: true });
    const world = await pool.machine("mac", { worker: true, settings: 'labels = ["xcode"]\n' });
    const calls = standInManagers(world);
    const { path, unit } = (await world.drover(["service", "install", "--worker", "--json"])).json;
    expect([calls().at(-1), existsSync(unitPath(world))]).toEqual([expect.stringMatching(/drover.worker/), false]);
    const { argv, env } = (process.platform === "darwin" ? launchd() : systemd()).parse(unit);
    await pool.spawn(argv, { env, cwd: "/" }).says("mac serves");
    expect((await world.drover(["service", "logs", "--worker"])).stdout).toMatch(/mac serves.*xcode/);
    expect((await world.drover(["service", "status", "--json"])).json).toMatchObject({
      installed: false,
      workerUnit: path,
    });
    expect([(await world.drover(["service", "uninstall", "--worker"])).code, existsSync(path)]).toEqual([0, false]);

    const laptop = await pool.machine("laptop");
    standInManagers(laptop);
    expect((await laptop.drover(["service", "install", "--worker"])).stderr).toContain("key is a member's");
  },
);
