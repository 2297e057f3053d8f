import { basename } from "node:path";
import { World } from "../../test/support/world.ts";
import type { Benchmark, Row } from "../harness/benchmark.ts";
import { judge, renderRows } from "../harness/report.ts";
import { equip } from "../history/machine.ts";
import { type Round, replay } from "../history/replay.ts";
import {
  apartRows,
  describeRound,
  describeVerdicts,
  disagreement,
  historyRows,
  problemsIn,
  proseRows,
} from "../history/results.ts";

/** Goes on after a disagreement, so that one run shows them all. */
async function measure(source: string, commits: number): Promise<Round[]> {
  using world = new World();
  await equip(world);
  const rounds: Round[] = [];
  for await (const round of replay(world, source, commits)) {
    rounds.push(round);
    console.error(`  ${describeRound(round)}`);
    if (disagreement(round)) console.error(`DISAGREEMENT: ${disagreement(round)}`);
  }
  return rounds;
}

function show(rows: Row[], rounds: Round[]): void {
  console.error(`${renderRows(rows.map(judge))}\n${describeVerdicts(rounds)}.`);
}

function totalRows(replays: Round[][]): Row[] {
  const name = `${replays.length} ${replays.length === 1 ? "repository" : "repositories"} in total`;
  return [...historyRows(name, replays.flat()), ...apartRows(name, replays.flat())];
}

export const history: Benchmark = {
  about: "the last commits of real repositories with init's config, against CI's commands",
  async *run({ repositories, commits }) {
    if (repositories.length === 0) {
      console.error("Skipped: it needs local clones, as in `npm run bench -- history --repo PATH --repo PATH`.");
      return;
    }
    const agreed: Round[][] = [];
    const problems: string[] = [];
    let hasProseRow = false;
    for (const [index, source] of repositories.entries()) {
      const name = basename(source);
      console.error(`\n${name} (${index + 1} of ${repositories.length})`);
      try {
        const rounds = await measure(source, commits);
        const prose = proseRows(name, rounds);
        const rows = [...historyRows(name, rounds), ...prose];
        show([...rows, ...apartRows(name, rounds)], rounds);
        const wrong = problemsIn(rounds);
        problems.push(...wrong.map((text) => `${name}: ${text}`));
        if (wrong.length > 0) {
          console.error(`These are no figures: ${wrong[0].split("\n")[0]}`);
          continue;
        }
        agreed.push(rounds);
        hasProseRow ||= prose.length > 0;
        yield* rows;
        if (agreed.length > 1) show(totalRows(agreed), agreed.flat());
      } catch (error) {
        problems.push(`${name}: ${(error as Error).message}`);
        console.error(problems.at(-1));
      }
    }
    if (agreed.length > 0) yield* totalRows(agreed);
    if (!hasProseRow) console.error("No prose-only commit had a CI that reads no prose and takes over 5 s.");
    if (problems.length > 0) throw new Error(problems.join("\n\n"));
  },
};
