import assert from "node:assert/strict";
import { appendSettings } from "../../test/support/agents.ts";
import { linesOf } from "../../test/support/running.ts";
import { writeFiles } from "../../test/support/world.ts";
import { manyPulls } from "../fixtures/many-pulls.ts";
import type { Benchmark, Row } from "../harness/benchmark.ts";
import { realGh } from "../harness/gh.ts";
import { interleave } from "../harness/measure.ts";

const HOURLY_QUOTA = 5000;
const SWEEPS_AN_HOUR = 60;

function count(work: string, unit: Row["unit"], value: number, atMost: number): Row {
  return { work, unit, drover: [value], target: { atMost } };
}

function shareOfQuota(work: string, perSweep: number): Row {
  return { work, unit: "%", drover: [(100 * perSweep * SWEEPS_AN_HOUR) / HOURLY_QUOTA], target: { below: 20 } };
}

export const sweepQuiet: Benchmark = {
  about: "a quiet sweep of 50 pull requests, against gh pr list and a gh pr view for each",
  async *run({ world }) {
    using pulls = await manyPulls(world);
    const [{ fullName }] = await pulls.add(1, 50);
    const noting = `#!/bin/sh\necho "$0" >> '${world.home}/started'\nexit 1\n`;
    writeFiles(world.path("noting"), { git: noting, agent: noting });
    appendSettings(world, `[agent]\nkind = "command"\ncommand = ["${world.path("noting/agent")}"]`);
    const { requests, points } = await pulls.sweep(0, { PATH: `${world.path("noting")}:${world.env.PATH}` });
    yield count("Quiet sweep, 50 PRs: git and agents", "processes", linesOf(world, "started").length, 0);
    yield count("Quiet sweep, 50 PRs: requests", "requests", requests, 2);
    yield count("Quiet sweep, 50 PRs: GraphQL points", "points", points, 5);

    const gh = realGh(world, pulls.hosted);
    async function withGh(): Promise<number> {
      const startedAt = performance.now();
      const listed = await gh("pr", "list", "-R", fullName, "--limit", "100", "--json", "number,updatedAt");
      assert.equal(listed.length, 50);
      for (const { number } of listed) {
        const view = await gh("pr", "view", `${number}`, "-R", fullName, "--json", "headRefOid,statusCheckRollup");
        assert.equal(view.statusCheckRollup[0].state, "SUCCESS");
      }
      return performance.now() - startedAt;
    }
    const samples = await interleave(
      { drover: async () => (await pulls.sweep(0)).ms, gh: withGh },
      { rounds: 3, warmUps: 0 },
    );
    yield {
      work: "Quiet sweep, 50 PRs",
      unit: "ms",
      drover: samples.drover,
      baseline: { name: "gh pr list + 50 gh pr view", samples: samples.gh },
      target: { atMost: 0.1 },
    };
  },
};

export const sweepScale: Benchmark = {
  about: "500 pull requests in 50 repositories, ten of them active, against a tenth of that",
  async *run({ world }) {
    using pulls = await manyPulls(world);
    async function sweeps(active: number) {
      const all = [];
      for (let round = 0; round < 3; round++) {
        pulls.report(active);
        all.push(await pulls.sweep(active));
      }
      return all;
    }
    await pulls.add(5, 10);
    const tenth = await sweeps(1);
    await pulls.add(45, 10);
    const whole = await sweeps(10);
    yield {
      work: "Sweep, 500 PRs, 10 active",
      unit: "ms",
      drover: whole.map(({ ms }) => ms),
      baseline: { name: "a tenth of it", samples: tenth.map(({ ms }) => ms) },
      target: { atMost: 10 },
    };
    const most = (field: string) => Math.max(...whole.map((sweep) => sweep[field]));
    yield shareOfQuota("500 PRs, 10 change every minute: GraphQL quota", most("points"));
    yield shareOfQuota("500 PRs, 10 change every minute: REST quota", most("rest"));
    yield shareOfQuota("500 PRs, none changes: GraphQL quota", (await pulls.sweep(0)).points);
  },
};
