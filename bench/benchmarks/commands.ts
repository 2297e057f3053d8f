import { openedPull } from "../../test/support/babysit.ts";
import { openStore, storeView } from "../../test/support/dashboard.ts";
import { standInManagers } from "../../test/support/service.ts";
import { tasking } from "../../test/support/tasks.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

const NODE = ["node", "-e", ""];
const TARGETED = ["--help", "status", "inbox"];
// Each can be repeated: it finds its work done, or only says what it would do.
const OTHERS = [
  ...[
    "",
    "log",
    "post HEAD",
    "check",
    "provider",
    "task list",
    "task show 1",
    "doctor",
    "service status",
    "install-hook",
  ],
  ...[
    "protect",
    "review --base main",
    "review",
    "babysit",
    "sweep",
    "open",
    "merge --dry-run",
    "task advance 1 --dry-run",
  ],
];
const RESPONSIVE_MS = 1000;

export const commands: Benchmark = {
  about: "each command and its --json form; --help, status and inbox also with 500 pull requests, against Node's start",
  async *run({ world }) {
    using pull = await openedPull("github", world, { script: tasking() });
    const { repo } = pull;
    standInManagers(world);
    for (const line of ["check", "review", "babysit", "task enable", "task new Something"])
      await timed(repo, [DROVER, ...line.split(" ")]);
    const running = (line: string) => async () => (await timed(repo, [DROVER, ...line.split(" ").filter(Boolean)])).ms;

    for (const line of OTHERS) {
      const { plain, json } = await interleave(
        { plain: running(line), json: running(`${line} --json`) },
        { rounds: 3, warmUps: 0 },
      );
      const name = `drover ${line}`.trim();
      yield { work: `\`${name}\``, unit: "ms", drover: plain, target: { below: RESPONSIVE_MS } };
      yield { work: `\`${name} --json\``, unit: "ms", drover: json, target: { below: RESPONSIVE_MS } };
    }

    using db = await openStore(world);
    for (const pulls of [1, 500]) {
      for (let number = 2; number <= pulls; number++) {
        storeView(db, {
          number,
          ...(number % 10 === 0 && { state: "needs-you", needs: [{ key: "k", kind: "notice", title: "A notice" }] }),
        });
      }
      const lines = [...TARGETED, "status --json", "inbox --json"].filter((line) => pulls === 1 || line !== "--help");
      const { node, ...samples } = await interleave(
        {
          ...Object.fromEntries(lines.map((line) => [line, running(line)])),
          node: async () => (await timed(repo, NODE)).ms,
        },
        { rounds: 15, warmUps: 1 },
      );
      for (const [line, drover] of Object.entries(samples)) {
        const work = `\`drover ${line}\`, ${pulls} pull request${pulls > 1 ? "s" : ""}`;
        yield {
          work,
          unit: "ms",
          drover,
          baseline: { name: "empty Node start", samples: node },
          target: { atMost: 2 },
        };
      }
    }
  },
};
