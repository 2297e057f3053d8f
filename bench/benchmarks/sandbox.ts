import assert from "node:assert/strict";
import { tomlOf } from "../../test/support/checks.ts";
import { openStore } from "../../test/support/dashboard.ts";
import { startReleases } from "../../test/support/registry.ts";
import { writeFiles } from "../../test/support/world.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

const PACKAGES = Array.from({ length: 300 }, (_, at) => `package-${at}`);
const WORKS = { "an instant check": 0, "a check of a second": 1000 };

function configWith(ms: number): Record<string, string> {
  const test = `require("package-0/package.json"); require("./source.js"); for (const end = Date.now() + ${ms}; Date.now() < end; );`;
  const checks = [
    { name: "Install", job: "test", run: ["npm", "ci"], inputs: "install" },
    { name: "Tests", job: "test", run: ["node", "-e", test], inputs: "auto" },
  ];
  return tomlOf(checks, { scratch: true, split: true, tools: { node: "*" }, jobs: { test: {} } });
}

export const sandbox: Benchmark = {
  about: "a run in the sandbox whose install matches the user's, against the user's own run",
  async *run({ world }) {
    using registry = startReleases();
    writeFiles(world.home, { ".npmrc": `registry=${registry.url}\naudit=false\nfund=false\nupdate-notifier=false\n` });
    const dependencies = Object.fromEntries(PACKAGES.map((name) => [name, "1.0.0"]));
    const files = { "package.json": JSON.stringify({ dependencies }), ".gitignore": "node_modules\n", "source.js": "" };
    const repo = await world.repo("app", { ...files, ...configWith(0) });
    await timed(repo, ["npm", "install", "--package-lock-only"]);
    await repo.commit();
    using drover = await underDrover(repo, true);
    await repo.git("checkout", "-qb", "work");
    await repo.commit({ "source.js": "// work\n" });
    await repo.git("push", "-qu", "origin", "work");
    await drover.hosted.openPull({ branch: "work" });
    using db = await openStore(world);

    /** The time of the run itself, from loading the config to the verdict: `babysit` also looks at the pull request. */
    const running = (command: string) => async () => {
      const sha = await repo.commit({ "source.js": `// ${crypto.randomUUID()}\n` });
      await repo.git("push", "-q");
      await timed(repo, [DROVER, command]);
      const { result } = db.query("SELECT result FROM runs WHERE sha = ? AND kind = 'check'").get(sha);
      const { checks, durationMs } = JSON.parse(result);
      if (command === "babysit")
        assert.deepEqual(
          checks.map(({ outcome }) => outcome),
          ["reused", "passed"],
        );
      return durationMs;
    };
    const compared = async (work: string, before?: (round: number) => unknown) => {
      const { own, confined } = await interleave(
        { own: running("check"), confined: running("babysit") },
        { rounds: 9, warmUps: 1, before },
      );
      return {
        work,
        unit: "ms",
        drover: confined,
        baseline: { name: "the user's own run", samples: own },
        target: { atMost: 1.15 },
      } as const;
    };

    for (const [work, ms] of Object.entries(WORKS)) {
      await repo.commit(configWith(ms));
      await running("check")();
      yield await compared(`In the sandbox, ${work}`);
    }
    yield await compared("The same, when the install has yet to be copied in", async (round) => {
      await repo.commit({ ".npmrc": `# ${round}\n` });
      await running("check")();
    });
  },
};
