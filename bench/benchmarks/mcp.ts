import assert from "node:assert/strict";
import { tomlOf } from "../../test/support/checks.ts";
import { mcpIn } from "../../test/support/mcp.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

const CHECKS = ["a", "b", "c", "d"].map((name) => ({ name, run: ["true"], inputs: [`${name}/**`] }));
const ALL_REUSED = CHECKS.map(() => "reused");
const ROUNDS = { rounds: 21, warmUps: 3 };

export const mcp: Benchmark = {
  about: "a reused check and status through drover mcp, against the CLI; the server's start, against Bun's",
  async *run({ world, forge }) {
    const files = Object.fromEntries(CHECKS.map(({ name }) => [`${name}/file.txt`, name]));
    const repo = await world.repo("app", { ...tomlOf(CHECKS), ...files, "empty.js": "" });
    using drover = await underDrover(repo, forge);
    await using server = await mcpIn(repo);
    await drover.check(CHECKS.map(() => "passed"));
    await server.call("check");

    async function call(tool: string) {
      const startedAt = performance.now();
      const result = await server.call(tool);
      assert.equal(result.isError, false, result.words);
      return { ...result, ms: performance.now() - startedAt };
    }

    const checks = await interleave(
      {
        async served() {
          const sha = await drover.commit();
          const { ms, ...result } = await call("check");
          assert.deepEqual(
            [result.sha, result.posted, result.checks.map((check) => check.outcome)],
            [sha, forge, ALL_REUSED],
          );
          return ms;
        },
        async cli() {
          await drover.commit();
          return drover.check(ALL_REUSED);
        },
      },
      ROUNDS,
    );
    const ofCli = { name: "`drover check`", samples: checks.cli };
    yield { work: "MCP `check`, four reused", unit: "ms", drover: checks.served, baseline: ofCli };

    const statuses = await interleave(
      {
        served: async () => (await call("status")).ms,
        cli: async () => (await timed(repo, [DROVER, "status", "--json"])).ms,
      },
      ROUNDS,
    );
    const ofStatus = { name: "`drover status`", samples: statuses.cli };
    yield { work: "MCP `status`", unit: "ms", drover: statuses.served, baseline: ofStatus };

    const emptyBun = [process.execPath, "--no-env-file", "--no-install", "--config=/dev/null", "empty.js"];
    const starts = await interleave(
      {
        async served() {
          const startedAt = performance.now();
          await using started = await mcpIn(repo);
          assert.equal((await started.client.listTools()).tools.length, 5);
          return performance.now() - startedAt;
        },
        bun: async () => (await timed(repo, emptyBun)).ms,
      },
      ROUNDS,
    );
    const ofBun = { name: "empty Bun start", samples: starts.bun };
    yield { work: "`drover mcp`, until its tools are listed", unit: "ms", drover: starts.served, baseline: ofBun };
  },
};
