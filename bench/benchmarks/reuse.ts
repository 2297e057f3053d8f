import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { manyFiles, PACKAGES } from "../fixtures/many-files.ts";
import { taskRunnerFiles } from "../fixtures/task-runners.ts";
import type { Benchmark, Row, Stage } from "../harness/benchmark.ts";
import { initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave } from "../harness/measure.ts";
import { installRivals, npxTurbo, RIVALS, type Rival, turbo, wireit } from "../harness/rivals.ts";

type Configs = Record<string, Record<string, string | null>>;

const WRITTEN: Configs = { "`dir/**`": taskRunnerFiles("**"), "`dir/**/*.txt`": taskRunnerFiles("**/*.txt") };

// As for a workspace: each package's check ignores the packages that it does not depend on.
const AS_INIT_WRITES: Configs = {
  "init's config": {
    ...taskRunnerFiles("**"),
    ...initConfigFile(
      PACKAGES.map((name) => {
        const ignore = PACKAGES.filter((other) => other !== name).map((other) => `${other}/**`);
        return { name, cwd: name, run: ["true"], needs: [], ignore };
      }),
    ),
  },
};

/** Every round is a new commit that changes only the README, so four earlier passes still hold for each tool. */
async function* compare(
  { world, forge }: Stage,
  count: number,
  configs: Configs,
  rivals: Record<string, Rival>,
  target: Row["target"],
) {
  installRivals();
  const repo = await manyFiles(world, count);
  symlinkSync(RIVALS, join(repo.dir, "node_modules"));
  using drover = await underDrover(repo, forge);

  for (const [config, files] of Object.entries(configs)) {
    await drover.commit(files);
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
    const work = `${count.toLocaleString("en-US")} files, four reused, ${config}`;
    for (const name of Object.keys(rivals)) {
      yield { work, unit: "ms", drover: samples.drover, baseline: { name, samples: samples[name] }, target } as Row;
    }
  }
}

export const reuseLarge: Benchmark = {
  about: "four reused checks on 100,000 files, against turbo's native binary",
  run: (stage) => compare(stage, 100_000, { ...WRITTEN, ...AS_INIT_WRITES }, { turbo }, { atMost: 0.12 }),
};

export const reuseSmall: Benchmark = {
  about: "four reused checks on 200 and 10,000 files, against npx turbo and wireit",
  async *run(stage) {
    for (const count of [200, 10_000]) {
      yield* compare(stage, count, WRITTEN, { "npx turbo": npxTurbo, wireit }, { below: 1 });
    }
  },
};
