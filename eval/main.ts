// Usage: npm run eval:review -- [folder] [--json]
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { loadCases } from "./case.ts";
import { review } from "./review.ts";
import { type Score, score, total } from "./score.ts";

function cellsOf({ precision, recall, correct, reported, found, defects, costUsd }: Score): Record<string, string> {
  const percent = (rate: number | null): string => (rate === null ? "-" : `${Math.round(rate * 100)}%`);
  return {
    precision: `${percent(precision)} (${correct}/${reported})`,
    recall: `${percent(recall)} (${found}/${defects})`,
    cost: costUsd === null ? "unknown" : `$${costUsd.toFixed(4)}`,
  };
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { json: { type: "boolean" } } });
  if (positionals.length > 1) throw new Error("Give one folder of cases.");
  // npm runs scripts in the project's root, and keeps the user's own folder in INIT_CWD.
  const folder = resolve(process.env.INIT_CWD ?? ".", positionals[0] ?? join(import.meta.dir, "cases"));
  const changes = await loadCases(folder);
  const cases = [];
  for (const change of changes) {
    console.error(`${cases.length + 1}/${changes.length} ${change.name}`);
    const result = await review(change);
    const { verdict, findings } = result;
    cases.push({ name: change.name, verdict, ...score(change.defects, result), labels: change.defects, findings });
  }

  if (values.json) console.log(JSON.stringify({ cases, total: total(cases) }, null, 2));
  else {
    const rows = [...cases, { name: "TOTAL", verdict: "", ...total(cases) }];
    console.table(Object.fromEntries(rows.map((row) => [row.name, { verdict: row.verdict, ...cellsOf(row) }])));
  }
  return cases.some(({ verdict }) => verdict === "error") ? 2 : 0;
}

process.exitCode = await main().catch((error: Error) => {
  console.error(error.message);
  return 2;
});
