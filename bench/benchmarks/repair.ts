import assert from "node:assert/strict";
import { appendSettings } from "../../test/support/agents.ts";
import { Repo } from "../../test/support/world.ts";
import { manyFiles, pathOf, settle } from "../fixtures/many-files.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { configFile, DROVER, underDrover } from "../harness/drover.ts";
import { interleave, timed, timedInOrder } from "../harness/measure.ts";

const FILE = pathOf(4321);
const AGENT = ["sh", "-c", `cat >/dev/null; echo mended >${FILE}; echo '{"outcome":"done","summary":"Mended"}'`];

export const repair: Benchmark = {
  about: "one repair on 10,000 files with an instant agent and check, against the git commands that it needs",
  async *run({ world }) {
    const repo = await manyFiles(world, 10_000);
    using drover = await underDrover(repo, true);
    const { hosted } = drover;
    appendSettings(world, `[agent]\nkind = "command"\ncommand = ${JSON.stringify(AGENT)}`);
    await drover.commit(configFile([{ name: "Tests", run: ["sh", "-c", `! grep bug ${FILE}`] }]));
    for (const branch of ["by-drover", "by-git"]) {
      await repo.git("checkout", "-qb", branch, "main");
      await repo.commit({ "branch.txt": branch });
      await repo.git("push", "-qu", "origin", branch);
      await hosted.openPull({ branch });
    }
    const forAgent = await world.clone(hosted.url, "for-agent");
    const forCheck = new Repo(world, world.path("for-check"));
    await forAgent.git("worktree", "add", "-q", "--detach", forCheck.dir);
    await settle(forAgent, forCheck);

    /** Pushes a failing commit, times its repair, and proves that the forge has the repair on top of it. */
    const repairing = (branch: string, mend: (broken: string) => Promise<number>) => async () => {
      await repo.git("checkout", "-q", branch);
      const broken = await repo.commit({ [FILE]: `bug ${crypto.randomUUID()}\n` });
      await repo.git("push", "-q");
      assert.equal((await repo.drover(["check"])).code, 1);
      const ms = await mend(broken);
      await repo.git("pull", "-q", "--ff-only");
      assert.deepEqual([await repo.git("rev-parse", "HEAD^"), await repo.git("show", `:${FILE}`)], [broken, "mended"]);
      return ms;
    };
    const checkOut = (sha: string) => [
      ["git", "checkout", "-qf", "--detach", sha],
      ["git", "clean", "-ffdxq"],
    ];

    const samples = await interleave(
      {
        drover: repairing("by-drover", async () => {
          const { ms, json } = await timed(repo, [DROVER, "babysit", "--json"]);
          assert.equal((await hosted.statuses(json.sha)).at(-1).state, "success");
          return ms;
        }),
        git: repairing("by-git", async (broken) => {
          let ms = await timedInOrder(forAgent, [["git", "fetch", "-q", "origin", "by-git"], ...checkOut(broken)]);
          forAgent.write({ [FILE]: "mended\n" });
          ms += await timedInOrder(forAgent, [
            ["git", "add", "-A"],
            ["git", "diff", "--cached"],
            ["git", "commit", "-qm", "Mend it"],
          ]);
          ms += await timedInOrder(forCheck, [
            ...checkOut(await forAgent.git("rev-parse", "HEAD")),
            ["git", "diff", "--quiet"],
            ["git", "push", "-q", `--force-with-lease=by-git:${broken}`, "origin", "HEAD:by-git"],
          ]);
          return ms;
        }),
      },
      { rounds: 5, warmUps: 2 },
    );
    yield {
      work: "One repair, 10,000 files",
      unit: "ms",
      drover: samples.drover,
      baseline: { name: "its git commands", samples: samples.git },
      target: { atMost: 2 },
    };
  },
};
