// Usage: npm run bench -- [name...] [--json] [--no-forge] [--list] [--repo PATH]... [--commits N]
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { World } from "../test/support/world.ts";
import type { Row } from "./harness/benchmark.ts";
import { describeMachine } from "./harness/machine.ts";
import { judge, renderTable } from "./harness/report.ts";
import { benchmarks } from "./registry.ts";

function readArguments() {
  const flag = { type: "boolean" } as const;
  try {
    const parsed = parseArgs({
      allowPositionals: true,
      options: {
        json: flag,
        list: flag,
        "no-forge": flag,
        repo: { type: "string", multiple: true, default: [] },
        commits: { type: "string", default: "20" },
      },
    });
    const unknown = parsed.positionals.find((name) => !Object.hasOwn(benchmarks, name));
    if (unknown)
      throw new Error(`No benchmark is named "${unknown}". Choose from: ${Object.keys(benchmarks).join(", ")}`);
    const { repo, commits } = parsed.values;
    if (!/^[1-9]\d*$/.test(commits)) throw new Error(`--commits takes a whole number above 0, not "${commits}".`);
    // npm starts a script in the package's folder, and names the caller's in INIT_CWD.
    const repositories = repo.map((path) => resolve(process.env.INIT_CWD ?? ".", path));
    const stray = repositories.find((path) => !existsSync(join(path, ".git")));
    if (stray) throw new Error(`--repo takes the top folder of a git clone, and ${stray} is not one.`);
    return { ...parsed, replays: { repositories, commits: Number(commits) } };
  } catch (error) {
    console.error((error as Error).message);
    process.exit(2);
  }
}

const { values: flags, positionals, replays } = readArguments();
const names = positionals.length > 0 ? positionals : Object.keys(benchmarks);
if (flags.list) {
  for (const name of names) console.log(`${name.padEnd(14)}${benchmarks[name].about}`);
  process.exit(0);
}

const machine = describeMachine();
const forge = !flags["no-forge"];
const rows: (Row & { benchmark: string })[] = [];
const errors: { benchmark: string; message: string }[] = [];
for (const benchmark of names) {
  console.error(`${benchmark}: ${benchmarks[benchmark].about}`);
  using world = new World();
  // A repack in the background would be timed with whatever ran next.
  await world.run(["git", "config", "--global", "gc.auto", "0"]);
  try {
    for await (const row of benchmarks[benchmark].run({ world, forge, ...replays })) rows.push({ benchmark, ...row });
  } catch (error) {
    errors.push({ benchmark, message: (error as Error).message });
    console.error(`${benchmark} could not be measured:`, error);
  }
}

const results = rows.map(judge);
if (flags.json) console.log(JSON.stringify({ machine, forge, results, errors }, null, 2));
else console.log(renderTable(results, machine, forge));
process.exitCode = errors.length > 0 ? 2 : results.some((result) => result.met === false) ? 1 : 0;
