import { readText } from "../../src/system/files.ts";
import { until } from "../../test/support/world.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER, initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

export const onCommit: Benchmark = {
  about: "the post-commit hook against an empty Bun start",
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
    const { hook, bun } = await interleave(
      {
        async hook() {
          repo.write({ "value.js": `${++commits}` });
          await repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Count");
          const sha = await repo.git("rev-parse", "HEAD");
          const { ms } = await timed(repo, [`${repo.dir}/.githooks/post-commit`]);
          await until(() => readText(log)?.includes(`${sha}: on commit: 3 passed`), "the hook's run to pass");
          return ms;
        },
        bun: async () => (await timed(repo, emptyBun)).ms,
      },
      { rounds: 31, warmUps: 3 },
    );

    const baseline = { name: "empty Bun start", samples: bun };
    yield { work: "The post-commit hook", unit: "ms", drover: hook, baseline, target: { atMost: 3 } };
  },
};
