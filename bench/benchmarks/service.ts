import assert from "node:assert/strict";
import { join } from "node:path";
import { bunCommand } from "../../src/system/exec.ts";
import { appendSettings } from "../../test/support/agents.ts";
import { until } from "../../test/support/world.ts";
import { manyPulls } from "../fixtures/many-pulls.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER } from "../harness/drover.ts";
import { timed } from "../harness/measure.ts";

const SWEEPS = 2000;
const isListing = ({ body }) => body?.query?.includes("pullRequests(");

export const serviceReaction: Benchmark = {
  about: "from a red check among 50 pull requests, ten of them running, to the start of the agent",
  async *run({ world }) {
    using pulls = await manyPulls(world);
    await pulls.add(5, 10);
    pulls.report(10, "pending");
    const { requests } = pulls.hosted.server;
    const started = world.path("started");
    const agent = ["sh", "-c", `touch '${started}'; echo '{"outcome":"gave_up","summary":""}'`];
    appendSettings(world, `[agent]\nkind = "command"\nsandbox = false\ncommand = ${JSON.stringify(agent)}`);
    requests.length = 0;
    const service = world.start([DROVER, "service", "run", "--all-hours"]);
    let redAt: number;
    try {
      // The worst moment: the last glance has only just found every check running, and the next sweep is far off.
      const glances = () => requests.filter(({ path, status }) => status && path.endsWith("/check-runs"));
      await until(() => glances().length >= 10, "the first glance", 40_000);
      requests.length = 0;
      redAt = performance.now();
      pulls.report(1, "failure");
      await until(() => Bun.file(started).exists(), "the agent", 90_000);
    } finally {
      service.child.kill();
    }
    const now = performance.now();
    await service.done;
    yield { work: "Red check to its repair", unit: "ms", drover: [now - redAt], target: { atMost: 15_000 } };
  },
};

export const serviceEndurance: Benchmark = {
  about: "memory and disk over 2,000 sweeps in one process",
  async *run({ world }) {
    using pulls = await manyPulls(world);
    await pulls.add(1, 10);
    let [listings, looks] = [0, 0];
    pulls.hosted.server.latency = (call) => {
      if (call.body?.query?.includes("isMergeQueueEnabled")) looks++;
      if (isListing(call) && ++listings % 20 === 0) pulls.report(1);
      // These sweeps stand for 33 hours, in which the quota would have been renewed.
      pulls.hosted.server.state.user("acme").graphqlQuota.used = 0;
      return 0;
    };
    const script = bunCommand(join(import.meta.dir, "../harness/many-sweeps.ts"));
    const { stdout } = await timed({ world, dir: world.root }, [...script, `${SWEEPS}`]);
    assert.deepEqual([listings, looks], [SWEEPS, SWEEPS / 20]);
    const samples = JSON.parse(stdout.trim().split("\n").at(-1));
    const peak = (column: number, from: number, to: number) => [
      Math.max(...samples.slice(from, to).map((sample) => sample[column])) / 1e6,
    ];
    yield { work: "2,000 sweeps: peak memory", unit: "MB", drover: peak(0, 0, SWEEPS), target: { below: 150 } };
    for (const [column, what] of ["memory", "database and log"].entries()) {
      yield {
        work: `Sweeps 1,501-2,000: ${what}`,
        unit: "MB",
        drover: peak(column, 1500, SWEEPS),
        baseline: { name: "sweeps 501-1,000", samples: peak(column, 500, 1000) },
        target: { atMost: 1.1 },
      };
    }
  },
};
