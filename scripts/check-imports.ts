// Fails when an import in src/ points up a layer, closes a cycle, takes a front end past the operations, or gives
// a job the store. Type-only and dynamic imports count, but a front end may name any type.
import { dirname, join } from "node:path";

/** From the top down. Folders of one layer may use each other, in one direction. */
const LAYERS: string[][] = [
  ["cli", "web", "mcp"],
  ["ops"],
  ["service", "setup"],
  ["status"],
  ["task"],
  ["pull"],
  ["change"],
  ["dispatch"],
  ["pool"],
  ["check", "review", "repair"],
  ["run"],
  ["repo"],
  ["forge", "agent", "notify", "scripts"],
  ["store"],
  ["git", "config", "system"],
];

// Bun's own scanner leaves out type-only imports.
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'`](\.\.?\/[^"'`]+)["'`]/g;

type Graph = Map<string, string[]>;

/** The package's exports are the kit that configs get. */
const ENTRY_POINTS: string[] = ["index.ts", "public.d.ts"];

const folderOf = (file: string): string => (ENTRY_POINTS.includes(file) ? "check" : (file.split("/")[0] ?? file));
const layerOf = (file: string): number => LAYERS.findIndex((folders) => folders.includes(folderOf(file)));

async function readImports(root: string): Promise<Graph> {
  const graph: Graph = new Map();
  for (const file of [...new Bun.Glob("**/*.{ts,tsx}").scanSync(root)].sort()) {
    if (file.endsWith(".test.ts")) continue;
    const matches = (await Bun.file(join(root, file)).text()).matchAll(RELATIVE_IMPORT);
    const targets = [...matches].map(([, specifier = ""]) => join(dirname(file), specifier));
    graph.set(
      file,
      targets.filter((target) => !target.startsWith("../")),
    );
  }
  return graph;
}

function betweenFolders(files: Graph): Graph {
  const folders: Graph = new Map();
  for (const [file, targets] of files) {
    const folder = folderOf(file);
    const used = targets.map(folderOf).filter((other) => other !== folder);
    folders.set(folder, [...(folders.get(folder) ?? []), ...used]);
  }
  return folders;
}

function cycles(graph: Graph): string[] {
  const found: string[] = [];
  const finished = new Set<string>();
  function visit(node: string, path: string[]): void {
    if (path.includes(node)) found.push(`cycle: ${[...path.slice(path.indexOf(node)), node].join(" -> ")}`);
    else if (!finished.has(node)) {
      for (const next of new Set(graph.get(node))) visit(next, [...path, node]);
      finished.add(node);
    }
  }
  for (const node of graph.keys()) visit(node, []);
  return found;
}

function layerProblems(graph: Graph): string[] {
  return [...graph].flatMap(([file, targets]) => {
    if (layerOf(file) < 0) return [`${file} is in no layer; add its folder to scripts/check-imports.ts`];
    const above = targets.filter((target) => layerOf(target) >= 0 && layerOf(target) < layerOf(file));
    return above.map((target) => `${file} imports ${target}, which is in a higher layer`);
  });
}

const FRONT_ENDS = ["cli", "web", "mcp"];
const OPEN_TO_FRONT_ENDS = /^(cli|web|mcp|ops|system)\/|^config\/(names|defaults)\.ts$|^\.\.\//;
/** What only a front end may do. */
const OF_THE_PROCESS = /\b(console\.\w+\(|process\.(on|cwd|stdout|stderr|stdin|exit)\b|watchSignals)/;

async function boundaryProblems(root: string, files: string[]): Promise<string[]> {
  const problems = files.map(async (file) => {
    const text = await Bun.file(join(root, file)).text();
    const used = folderOf(file) === "ops" && OF_THE_PROCESS.exec(text)?.[0];
    if (used) return [`${file} uses ${used}, which is for front ends`];
    if (!FRONT_ENDS.includes(folderOf(file))) return [];
    // This scanner leaves out type-only imports.
    const values = new Bun.Transpiler({ loader: "tsx" }).scanImports(text).filter(({ path }) => path.startsWith("."));
    const past = values.map(({ path }) => join(dirname(file), path)).filter((path) => !OPEN_TO_FRONT_ENDS.test(path));
    return past.map((target) => `${file} imports ${target}; a front end calls only ops/`);
  });
  return (await Promise.all(problems)).flat();
}

const JOBS = ["check", "review", "repair"];
/** A job gets memos and passes as interfaces. These would give it the store itself, or a forge. */
const CLOSED_TO_JOBS = /^store\/(?!memos|passes)|^run\/(run|agent-workspace)\.ts$|^repo\/(hosted|publish)\.ts$/;

function jobProblems(graph: Graph): string[] {
  return [...graph].flatMap(([file, targets]) =>
    targets
      .filter((target) => JOBS.includes(folderOf(file)) && CLOSED_TO_JOBS.test(target))
      .map((target) => `${file} imports ${target}; a job takes data and returns data`),
  );
}

const root = process.argv[2] ?? "src";
const graph = await readImports(root);
const problems = [
  ...layerProblems(graph),
  ...jobProblems(graph),
  ...(await boundaryProblems(root, [...graph.keys()])),
  ...cycles(graph),
  ...cycles(betweenFolders(graph)),
];
console.log(
  problems.length > 0 ? problems.join("\n") : `The imports of ${graph.size} files point down, with no cycle.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
