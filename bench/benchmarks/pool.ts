import assert from "node:assert/strict";
import { join } from "node:path";
import { identityOf } from "../../src/forge/forge.ts";
import { bunCommand } from "../../src/system/exec.ts";
import { tomlOf } from "../../test/support/checks.ts";
import { Pool, REPO } from "../../test/support/pool.ts";
import { findProgram } from "../../test/support/programs.ts";
import { World } from "../../test/support/world.ts";
import { contentOf, manyFiles, pathOf } from "../fixtures/many-files.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER, initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave, timed, timing } from "../harness/measure.ts";

const CHANGED = pathOf(123);
const CONFIG = initConfigFile([{ name: "no-op", run: ["cat", CHANGED] }]);
const ON_WORKER = { flags: ["--pool"], onWorker: true };

function withServer({ about, run }: Benchmark): Benchmark {
  return {
    about,
    async *run(stage) {
      if (findProgram("nats-server")) yield* run(stage);
      else console.error("Skipped: put nats-server on the PATH, or name it in DROVER_TEST_NATS_SERVER.");
    },
  };
}

function idOf(repo, { hosted }): string {
  return hosted ? identityOf(hosted.address) : repo.dir;
}

async function* compareOn(count: number, forge: boolean) {
  const files = `${count.toLocaleString("en-US")} files`;
  await using pool = await Pool.start({ keys: true });
  using world = new World();
  using apart = new World();
  const [repo, lonesRepo] = [await manyFiles(world, count), await manyFiles(apart, count)];
  using member = await underDrover(repo, forge);
  using lone = await underDrover(lonesRepo, forge);
  const repos = [idOf(repo, member)];
  await pool.machine("laptop", { world, repos });
  const worker = await pool.worker("w", { repos });
  for (const one of [member, lone]) await one.commit(CONFIG);

  let edits = 0;
  const edit = (one) => one.commit({ [CHANGED]: contentOf(`edit ${edits++}`) });
  const ran = await interleave(
    {
      pool: () => edit(member).then(() => member.check(["passed"], ON_WORKER)),
      local: () => edit(lone).then(() => lone.check(["passed"])),
    },
    { rounds: 15, warmUps: 3 },
  );
  yield {
    work: `A no-op check on a warm worker, ${files}`,
    unit: "ms",
    drover: ran.pool,
    baseline: { name: "the same with no pool", samples: ran.local },
    target: { atMost: 1.5 },
  };

  /** A pass from a worker leaves none on this machine, so it is as good as a teammate's. */
  const reusing = (one, flags: string[]) => async () => {
    await edit(one);
    await timed(one === member ? repo : lonesRepo, [DROVER, "check", ...flags]);
    await one.commit({ "README.md": `${edits}` });
    const before = worker.jobs();
    const ms = await one.check(["reused"], { onWorker: one === member });
    assert.equal(worker.jobs(), before);
    return ms;
  };
  const reused = await interleave({ pool: reusing(member, ["--pool"]), local: reusing(lone, []) }, { rounds: 15 });
  yield {
    work: `A teammate's pass, ${files}`,
    unit: "ms",
    drover: reused.pool,
    baseline: { name: "a local reuse, with no pool", samples: reused.local },
    target: { atMost: 1.3 },
  };
  if (count < 100_000) return;

  const wire = await pool.wire();
  const settings = join(world.env.XDG_CONFIG_HOME, "drover/config.toml");
  await Bun.write(settings, (await Bun.file(settings).text()).replace(pool.url, wire.url));
  const sent: number[] = [];
  for (let round = 0; round < 5; round++) {
    await member.commit({ [CHANGED]: `${contentOf("one line")}${round}\n` });
    wire.sent = 0;
    await member.check(["passed"], ON_WORKER);
    sent.push(wire.sent / 1000);
  }
  yield { work: `A one-line commit in ${files}: sent`, unit: "KB", drover: sent, target: { below: 10 } };
}

export const poolCheck: Benchmark = withServer({
  about: "a check on a worker and a teammate's pass, against a machine with no pool",
  async *run({ forge }) {
    for (const count of [200, 100_000]) yield* compareOn(count, forge);
  },
});

/** A pool with `keys` members' keys and `workers` workers, and a way to time each of its commands. */
async function commandsOf(pool: Pool, size: { keys: number; workers: number }) {
  const on = (world: World, line: string) => timed({ world, dir: world.root }, [DROVER, ...line.split(" "), "--json"]);
  const invite = (name: string) => on(pool.owner, `pool invite ${name} --repo ${REPO}`);
  for (let at = 1; at < size.keys; at++) await invite(`member${at}`);
  for (let at = 0; at < size.workers; at++) await pool.worker(`w${at}`);
  const [laptop, spare] = [await pool.machine("laptop"), await pool.machine("spare", { worker: true })];
  return {
    async "`pool status`"() {
      const { ms, json } = await on(laptop, "pool status");
      assert.equal(json.repos[0].workers.length, size.workers);
      return ms;
    },
    async "`worker`, until it serves"() {
      let worker: Awaited<ReturnType<Pool["worker"]>>;
      const ms = await timing(async () => (worker = await pool.worker("spare", { world: spare })))();
      worker.child.kill();
      await worker.child.exited;
      return ms;
    },
    async "`pool init`"() {
      using world = new World();
      return (await on(world, `pool init --url ${pool.url}`)).ms;
    },
    "`pool invite`": async () => (await invite("guest")).ms,
    async "`pool join`"() {
      using world = new World();
      return (await on(world, `pool join ${(await invite("guest")).json.file}`)).ms;
    },
    "`pool revoke`": () => invite("guest").then(async () => (await on(pool.owner, "pool revoke guest")).ms),
  };
}

export const poolCommands: Benchmark = withServer({
  about: "the pool's commands with 100 members and 8 workers, against one of each",
  async *run() {
    await using one = await Pool.start({ keys: true });
    await using many = await Pool.start({ keys: true });
    const small = await commandsOf(one, { keys: 1, workers: 1 });
    const large = await commandsOf(many, { keys: 100, workers: 8 });
    for (const work of Object.keys(small)) {
      const samples = await interleave({ small: small[work], large: large[work] }, { rounds: 5 });
      yield { work, unit: "ms", drover: samples.large, baseline: { name: "the small pool", samples: samples.small } };
    }
  },
});

/** Each worker has one slot, and gets two checks. */
async function spreadOver(count: number, forge: boolean) {
  await using pool = await Pool.start({ keys: true });
  using world = new World();
  const checks = Array.from({ length: 2 * count }, (_, at) => ({ name: `${at}`, run: ["sleep", "2"], needs: [] }));
  const repo = await world.repo("app", tomlOf(checks));
  using member = await underDrover(repo, forge);
  const repos = [idOf(repo, member)];
  await pool.machine("laptop", { world, repos });
  const workers = [];
  for (let at = 0; at < count; at++) workers.push(await pool.worker(`w${at}`, { repos }));
  async function spread() {
    await member.commit({ text: crypto.randomUUID() });
    return member.check(Array(checks.length).fill("passed"), ON_WORKER);
  }
  const { drover } = await interleave({ drover: spread }, { rounds: 7 });
  assert.deepEqual(new Set(workers.map((worker) => worker.jobs())), new Set([16]));
  return { unit: "ms", drover, baseline: { name: "the ideal", samples: drover.map(() => 4000) } } as const;
}

export const poolSpread: Benchmark = withServer({
  about: "16 checks that sleep, on 8 workers with one slot each",
  async *run({ forge }) {
    yield { work: "16 checks of 2 s on 8 workers", ...(await spreadOver(8, forge)), target: { atMost: 1.15 } };
    // The eight share this machine's cores, as real ones would not.
    yield { work: "2 checks of 2 s on one worker", ...(await spreadOver(1, forge)) };
  },
});

export const poolScale: Benchmark = withServer({
  about: "10,000 jobs over 100 simulated workers",
  async *run({ world }) {
    await using pool = await Pool.start();
    const script = join(import.meta.dir, "../harness/many-jobs.ts");
    const { json } = await timed({ world, dir: world.root }, bunCommand(script, pool.url, `${pool.server.child.pid}`));
    const [early, late] = [json.thousands.slice(0, 5), json.thousands.slice(5)];
    assert.deepEqual([json.carriedOut, json.workersUsed], [11_000, 100]);
    for (const [key, what, unit] of [
      ["ms", "time for 1,000", "ms"],
      ["ownMB", "drover's memory", "MB"],
      ["serverMB", "the server's memory", "MB"],
    ] as const)
      yield {
        work: `Jobs 5,001-10,000 on 100 workers: ${what}`,
        unit,
        drover: late.map((one) => one[key]),
        baseline: { name: "jobs 1-5,000", samples: early.map((one) => one[key]) },
        target: { atMost: 1.1 },
      };
  },
});
