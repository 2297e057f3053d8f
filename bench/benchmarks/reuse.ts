import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { manyFiles, PACKAGES } from "../fixtures/many-files.ts";
import { taskRunnerFiles } from "../fixtures/task-runners.ts";
import type { Benchmark, Row, Stage } from "../harness/benchmark.ts";
import { underDrover } from "../harness/drover.ts";
import { interleave } from "../harness/measure.ts";
import { installRivals, npxTurbo, RIVALS, type Rival, turbo, wireit } from "../harness/rivals.ts";

const GLOBS = ["**", "**/*.txt"];

/** Every round is a new commit that changes only the README, so four earlier passes still hold for each tool. */
async function* compare({ world, forge }: Stage, count: number, rivals: Record<string, Rival>, target: Row["target"]) {
  installRivals();
  const repo = await manyFiles(world, count);
  symlinkSync(RIVALS, join(repo.dir, "node_modules"));
  using drover = await underDrover(repo, forge);

  for (const glob of GLOBS) {
    await drover.commit(taskRunnerFiles(glob));
    await drover.check(PACKAGES.map(() => "passed"));
    const contenders = { drover: () => drover.check(PACKAGES.map(() => "reused")) };
    for (const [name, rival] of Object.entries(rivals)) {
      await rival(repo);
      contenders[name] = async () => {
        const { ms, reused } = await rival(repo);
        assert.equal(reused, PACKAGES.length, `${name} reused ${reused} tasks`);
        return ms;
      };
    }

    const before = (round: number) => drover.commit({ "README.md": `Round ${round}\n` });
    const samples = await interleave(contenders, { rounds: 7, before });
    const work = `${count.toLocaleString("en-US")} files, four reused, \`dir/${glob}\``;
    for (const name of Object.keys(rivals)) {
      yield { work, unit: "ms", drover: samples.drover, baseline: { name, samples: samples[name] }, target } as Row;
    }
  }
}

export const reuseLarge: Benchmark = {
  about: "four reused checks on 100,000 files, against turbo's native binary",
  run: (stage) => compare(stage, 100_000, { turbo }, { atMost: 0.33 }),
};

export const reuseSmall: Benchmark = {
  about: "four reused checks on 200 and 10,000 files, against npx turbo and wireit",
  async *run(stage) {
    for (const count of [200, 10_000]) yield* compare(stage, count, { "npx turbo": npxTurbo, wireit }, { below: 1 });
  },
};
