// Usage: npm run eval:review -- [folder of cases | --repo PATH ... [--count N] [--depth N] [--dry-run]] [--json]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/system/errors.ts";
import { printable, shortSha } from "../src/system/text.ts";
import { type Case, loadCases } from "./case.ts";
import { label } from "./label.ts";
import { type Labelled, measure, type Share, shownIn, wasFound, wasShown } from "./measures.ts";
import { mine } from "./mine.ts";
import { type Review, review } from "./review.ts";
import { type Score, score, total } from "./score.ts";

function percent({ count, of }: Share): string {
  return `${of === 0 ? "-" : `${Math.round((100 * count) / of)}%`} (${count}/${of})`;
}

const dollars = (usd: number | null): string => (usd === null ? "unknown" : `$${usd.toFixed(4)}`);
const firstLine = (text: string): string => printable(text.split("\n")[0] ?? "").slice(0, 60);

/** Reviews each in a scratch folder, which `then` may still read. */
async function reviewEach<Row>(
  changes: Case[],
  then: (change: Case, result: Review, scratch: string) => Promise<Row>,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (const change of changes) {
    console.error(`${rows.length + 1}/${changes.length} ${change.name}`);
    const scratch = mkdtempSync(join(tmpdir(), "drover-"));
    try {
      rows.push(await then(change, await review(change, scratch), scratch));
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  return rows;
}

function cellsOf({ correct, reported, found, defects, costUsd }: Score): Record<string, string> {
  return {
    precision: percent({ count: correct, of: reported }),
    recall: percent({ count: found, of: defects }),
    cost: dollars(costUsd),
  };
}

async function evaluateCases(folder: string, json: boolean): Promise<number> {
  const cases = await reviewEach(await loadCases(folder), async ({ name, defects }, result) => {
    const { verdict, findings } = result;
    return { name, verdict, ...score(defects, result), labels: defects, findings };
  });
  if (json) console.log(JSON.stringify({ cases, total: total(cases) }, null, 2));
  else {
    const rows = [...cases, { name: "TOTAL", verdict: "", ...total(cases) }];
    console.table(Object.fromEntries(rows.map((row) => [row.name, { verdict: row.verdict, ...cellsOf(row) }])));
  }
  return cases.some(({ verdict }) => verdict === "error") ? 2 : 0;
}

function described({ name, title, defects: [defect] }: Case): { name: string; change: string; fixedBy: string } {
  return {
    name,
    change: firstLine(title),
    fixedBy: defect?.fix ? `${shortSha(defect.fix.sha)} ${firstLine(defect.about)}` : "",
  };
}

function fateOfDefect(one: Labelled): string {
  if (!one.isBlamed) return "";
  if (!one.labels.isDefect) return "not this change's";
  return wasShown(one) ? "shown" : wasFound(one) ? "found, not shown" : "missed";
}

async function evaluateHistory(changes: Case[], json: boolean): Promise<number> {
  const cases = await reviewEach(changes, async (change, result, scratch) => {
    const unlabelled = (error: unknown): undefined => void console.error(messageOf(error));
    const isWhole = result.verdict !== "error" && !result.verifyProblem;
    const labels = !isWhole ? undefined : await label(change, result, scratch).catch(unlabelled);
    return { ...described(change), isBlamed: change.defects.length > 0, review: result, labels };
  });
  const labelled = cases.flatMap(({ labels, ...rest }) => (labels ? [{ ...rest, labels }] : []));
  const measures = measure(labelled);
  const costUsd = cases.reduce((sum, one) => sum + (one.review.usage?.costUsd ?? 0) + (one.labels?.costUsd ?? 0), 0);
  if (json) console.log(JSON.stringify({ cases, measures, costUsd }, null, 2));
  else {
    const rowOf = (one: (typeof labelled)[number]): object => ({
      ...{ verdict: one.review.verdict, shown: shownIn(one).length },
      ...{ "its defect": fateOfDefect(one), "fixed by": one.fixedBy },
    });
    console.table(Object.fromEntries(labelled.map((one) => [one.name, rowOf(one)])));
    console.log(`Duplicates among what is shown: ${percent(measures.duplicatesShown)}
Findings shown for a change: median ${measures.medianShown ?? "-"}, of ${measures.medianReported ?? "-"} reported
Known defects that the judges found: ${percent(measures.defectsFound)}; of those, shown: ${percent(measures.foundAndShown)}
Changes with no known defect that are blocked: ${percent(measures.cleanBlocked)}; by severity alone: ${percent(measures.cleanBlockedUnscored)}
Changes with a known defect that severity alone would block, and that are blocked: ${percent(measures.faultyStillBlocked)}
Cost: ${dollars(costUsd)}`);
  }
  if (labelled.length < cases.length)
    console.error(
      `${cases.length - labelled.length} lack an answer from a judge, the editor or the labeller, and count nowhere.`,
    );
  return labelled.length < cases.length ? 2 : 0;
}

function wholeNumber(name: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a whole number, 1 or more.`);
  return Number(text);
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      json: { type: "boolean", default: false },
      repo: { type: "string", multiple: true, default: [] },
      count: { type: "string", default: "5" },
      depth: { type: "string", default: "1000" },
      "dry-run": { type: "boolean" },
    },
  });
  if (positionals.length + Math.sign(values.repo.length) > 1) throw new Error("Give one folder of cases, or --repo.");
  // npm runs scripts in the project's root, and keeps the user's own folder in INIT_CWD.
  const fromUser = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);
  if (values.repo.length === 0) {
    if (values["dry-run"]) throw new Error("--dry-run goes with --repo.");
    return evaluateCases(fromUser(positionals[0] ?? join(import.meta.dir, "cases")), values.json);
  }
  const [count, depth] = [wholeNumber("count", values.count), wholeNumber("depth", values.depth)];
  const changes = (await Array.fromAsync(values.repo, (folder) => mine(fromUser(folder), count, depth))).flat();
  if (!values["dry-run"]) return evaluateHistory(changes, values.json);
  if (values.json) console.log(JSON.stringify({ cases: changes.map(described) }, null, 2));
  else console.table(changes.map(described));
  return 0;
}

process.exitCode = await main().catch((error: Error) => {
  console.error(error.message);
  return 2;
});
