import { CHECKS, manifest, monorepoFiles, source, test } from "../fixtures/monorepo.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { underDrover } from "../harness/drover.ts";
import { interleave, timedInOrder } from "../harness/measure.ts";

type Change = (n: number) => Record<string, string>;

function feature(...packages: string[]): Change {
  return (n) => Object.assign({}, ...packages.flatMap((name) => [source(name, n, n), test(name, n, n)]));
}

function testsOnly(name: string): Change {
  return (n) => test(name, n, n);
}

const docs: Change = (n) => ({ "README.md": `# shop\n\nRevision ${n}.\n` });

// Most commits stay within one package. Those to core, and the manifest, reach every package.
const HISTORY: Change[] = [
  feature("web"),
  feature("api"),
  feature("web"),
  docs,
  feature("core"),
  feature("cli"),
  testsOnly("api"),
  feature("web"),
  feature("api", "web"),
  feature("cli"),
  docs,
  manifest,
  feature("api"),
  feature("web"),
  testsOnly("core"),
  feature("core"),
  feature("cli"),
  feature("web"),
  docs,
  feature("api"),
];

/** Worked out without drover: a check runs if, and only if, the commit touched one of its inputs. */
function outcomesAfter(changed: string[]): string[] {
  const touched = (glob: string) => changed.some((path) => new Bun.Glob(glob).match(path));
  return CHECKS.map(({ inputs }) => (inputs.some(touched) ? "passed" : "reused"));
}

export const commits: Benchmark = {
  about: "20 commits to four packages with real lint, type and test commands, against running them all",
  async *run({ world, forge }) {
    const repo = await world.repo("shop", monorepoFiles());
    using drover = await underDrover(repo, forge);
    const commands = CHECKS.map(({ run }) => run);
    await timedInOrder(repo, commands);
    await drover.check(CHECKS.map(() => "passed"));

    let outcomes: string[] = [];
    const samples = await interleave(
      { drover: () => drover.check(outcomes), all: () => timedInOrder(repo, commands) },
      {
        rounds: HISTORY.length,
        warmUps: 0,
        before(round) {
          const files = HISTORY[round](round + 1);
          outcomes = outcomesAfter(Object.keys(files));
          return drover.commit(files);
        },
      },
    );
    yield {
      work: `${HISTORY.length} commits, four packages, in total`,
      unit: "ms",
      total: true,
      drover: samples.drover,
      baseline: { name: "every check in order", samples: samples.all },
      target: { atMost: 0.33 },
    };
  },
};
