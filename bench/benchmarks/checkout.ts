import assert from "node:assert/strict";
import { join } from "node:path";
import { Repo } from "../../test/support/world.ts";
import { contentOf, manyFiles, pathOf, settle } from "../fixtures/many-files.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { configFile, initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave, timedInOrder } from "../harness/measure.ts";

const CHANGED = pathOf(54_321);
const CONFIGS = {
  "100,000 files, one changed, one no-op check": configFile,
  "100,000 files, one changed, one no-op check, init's config": initConfigFile,
};

export const checkout: Benchmark = {
  about: "one no-op check on 100,000 files, against git's own checkout and clean",
  async *run({ world, forge }) {
    const repo = await manyFiles(world, 100_000);
    using drover = await underDrover(repo, forge);
    // As cheap as `true`, and it shows what drover's checkout held.
    const seen = world.path("seen.txt");
    const worktree = new Repo(world, world.path("worktree"));
    await repo.git("worktree", "add", "-q", "--detach", worktree.dir);

    for (const [work, config] of Object.entries(CONFIGS)) {
      let sha = await drover.commit(config([{ name: "no-op", run: ["cp", CHANGED, seen] }]));
      await drover.check(["passed"]);
      await settle(worktree);

      let content = "";
      const samples = await interleave(
        {
          async drover() {
            const ms = await drover.check(["passed"]);
            assert.equal(await Bun.file(seen).text(), content);
            return ms;
          },
          async git() {
            const ms = await timedInOrder(worktree, [
              ["git", "checkout", "-qf", "--detach", sha],
              ["git", "clean", "-ffdxq"],
            ]);
            assert.equal(await Bun.file(join(worktree.dir, CHANGED)).text(), content);
            return ms;
          },
        },
        {
          rounds: 11,
          warmUps: 2,
          async before(round) {
            content = contentOf(`${work}, round ${round}`);
            sha = await drover.commit({ [CHANGED]: content });
          },
        },
      );
      yield {
        work,
        unit: "ms",
        drover: samples.drover,
        baseline: { name: "git checkout + clean", samples: samples.git },
        target: { atMost: 1 },
      };
    }
  },
};
