import assert from "node:assert/strict";
import { join } from "node:path";
import type { Benchmark } from "../harness/benchmark.ts";
import { configFile, DROVER, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

const PEAK_MEMORY = [process.execPath, join(import.meta.dir, "../harness/peak-memory.ts")];

export const memory: Benchmark = {
  about: "peak memory while a check prints 1 GB, against 1 MB",
  async *run({ world, forge }) {
    const repo = await world.repo("app", { "README.md": "" });
    using drover = await underDrover(repo, forge);

    const printing = (bytes: number) => async () => {
      const script = `yes ${"x".repeat(79)} | head -c ${bytes} && echo && echo "printed $((${bytes} / 1000)) KB"`;
      await drover.commit(configFile([{ name: "print", run: ["sh", "-c", script] }]));
      const { stdout } = await timed(repo, [...PEAK_MEMORY, DROVER, "check"]);
      const log = await timed(repo, [DROVER, "log"]);
      assert(log.stdout.includes(`printed ${bytes / 1000} KB`), "the log lacks the end of the output");
      return Number(stdout) / 1e6;
    };
    const samples = await interleave({ large: printing(1e9), small: printing(1e6) }, { rounds: 3, warmUps: 0 });
    yield {
      work: "Peak memory while a check prints 1 GB",
      unit: "MB",
      drover: samples.large,
      baseline: { name: "printing 1 MB", samples: samples.small },
      target: { atMost: 1.25 },
    };
  },
};
