import assert from "node:assert/strict";
import { readText } from "../../src/system/files.ts";
import { until } from "../../test/support/world.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER, initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

export const onCommit: Benchmark = {
  about: "the post-commit hook against an empty Bun start, and check after its run against an empty Node start",
  async *run({ world }) {
    const checks = ["Lint", "Types", "Tests"].map((name) => ({ name, run: ["node", "--check", "value.js"] }));
    const files = { ...initConfigFile(checks), "value.js": "0", "empty.js": "", ".gitignore": ".githooks\n" };
    const repo = await world.repo("app", files);
    using _drover = await underDrover(repo, true);
    await timed(repo, [DROVER, "install-hook", "--on-commit"]);
    await timed(repo, [DROVER, "check"]);
    const log = `${world.env.XDG_STATE_HOME}/drover/logs/background.log`;

    let commits = 0;
    const emptyBun = [process.execPath, "--no-env-file", "--no-install", "--config=/dev/null", "empty.js"];
    const { hook, check, bun, node } = await interleave(
      {
        async hook() {
          repo.write({ "value.js": `${++commits}` });
          await repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Count");
          const sha = await repo.git("rev-parse", "HEAD");
          const { ms } = await timed(repo, [`${repo.dir}/.githooks/post-commit`]);
          await until(() => readText(log)?.includes(`${sha}: on commit: 3 passed`), "the hook's run to pass");
          return ms;
        },
        async check() {
          const { ms, json } = await timed(repo, [DROVER, "check", "--json"]);
          assert.ok(json.checks.every(({ outcome }) => outcome === "reused"));
          return ms;
        },
        bun: async () => (await timed(repo, emptyBun)).ms,
        node: async () => (await timed(repo, ["node", "empty.js"])).ms,
      },
      { rounds: 31, warmUps: 3 },
    );

    const row = { unit: "ms", target: { atMost: 3 } } as const;
    yield { ...row, work: "The post-commit hook", drover: hook, baseline: { name: "empty Bun start", samples: bun } };
    yield {
      ...row,
      work: "`check` after the hook's run",
      drover: check,
      baseline: { name: "empty Node start", samples: node },
    };
  },
};
