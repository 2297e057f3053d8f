import assert from "node:assert/strict";
import type { Benchmark } from "../harness/benchmark.ts";
import { configFile, DROVER, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

export const hook: Benchmark = {
  about: "hook pre-push with nothing to post, against an empty Bun start",
  async *run({ world }) {
    const repo = await world.repo("app", { ...configFile([{ name: "no-op", run: ["true"] }]), "empty.js": "" });
    using drover = await underDrover(repo, true);
    await drover.check(["passed"]);
    const postedTip = await repo.git("rev-parse", "HEAD");
    const unvalidatedTip = await repo.commit();
    const { url, server } = drover.hosted;
    const requestsBefore = server.requests.length;

    const pushOf = (sha: string, expected: RegExp) => async () => {
      const stdin = `refs/heads/main ${sha} refs/heads/topic ${"0".repeat(40)}\n`;
      const { ms, output } = await timed(repo, [DROVER, "hook", "pre-push", "origin", url], { stdin });
      assert.match(output, expected);
      return ms;
    };
    const emptyBun = [process.execPath, "--no-env-file", "--no-install", "--config=/dev/null", "empty.js"];
    const { bun, ...tips } = await interleave(
      {
        "tip not validated": pushOf(unvalidatedTip, /has not been validated/),
        "status already posted": pushOf(postedTip, /^$/),
        bun: async () => (await timed(repo, emptyBun)).ms,
      },
      { rounds: 51, warmUps: 3 },
    );
    assert.equal(server.requests.length, requestsBefore, "the hook called the forge");

    for (const [tip, samples] of Object.entries(tips)) {
      yield {
        work: `\`hook pre-push\`, ${tip}`,
        unit: "ms",
        drover: samples,
        baseline: { name: "empty Bun start", samples: bun },
        target: { atMost: 4 },
      };
    }
  },
};
