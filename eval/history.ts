// A repository's first-parent history: what each change touched, and whose lines it replaced.
import { extname } from "node:path";
import type { Git } from "../src/git/git.ts";

const SOURCE =
  /^\.([cm]?[jt]sx?|vue|svelte|py|rb|go|rs|java|kt|scala|swift|m|cs|php|exs?|c|h|cc|cpp|hpp|sh|lua|dart|zig)$/;
const NOT_PRODUCT =
  /(^|\/)(tests?|specs?|__tests__|testdata|fixtures?|examples?|docs?|website|benchmarks?|vendor|dist|scripts?)\/|[._-](test|spec)\.\w+$|(^|\/)test_|\.(d\.ts|min\.js)$/;
const PROSE = /\.(mdx?|rst|txt)$/;

export interface Change {
  sha: string;
  parent: string;
  /** In epoch milliseconds. */
  at: number;
  message: string;
  /** The product's source files that it changed, and how many lines of them. */
  sources: string[];
  sourceLines: number;
  /** Those, and the other files that a defect can be in, such as templates, settings and workflows. */
  working: string[];
  workingLines: number;
  allLines: number;
}

/** Newest first. A merge counts as one change, as its reviewer saw it. */
export async function readHistory(git: Git, depth: number): Promise<Change[]> {
  const flags = ["--first-parent", "-m", "--numstat", "--no-renames", "--no-show-signature", `--max-count=${depth}`];
  const log = await git.run([
    "-c",
    "core.quotePath=false",
    "log",
    ...flags,
    "--format=%x00%H %ct %P%n%B%x00",
    "HEAD",
    "--",
  ]);
  return [...log.matchAll(/\0(\w+) (\d+) (\w+).*\n([^\0]*)\0([^\0]*)/g)].map((found) => {
    const [, sha = "", seconds, parent = "", message = "", stats = ""] = found;
    const files = [...stats.matchAll(/^(\d+)\t(\d+)\t(.*)$/gm)].map(([, added, removed, path = ""]) => ({
      path,
      lines: Number(added) + Number(removed),
    }));
    const working = files.filter(({ path }) => !NOT_PRODUCT.test(path) && !PROSE.test(path));
    const sources = working.filter(({ path }) => SOURCE.test(extname(path)));
    const linesOf = (some: typeof files): number => some.reduce((sum, { lines }) => sum + lines, 0);
    return {
      ...{ sha, parent, at: Number(seconds) * 1000, message: message.trim() },
      ...{ sources: sources.map(({ path }) => path), sourceLines: linesOf(sources), allLines: linesOf(files) },
      ...{ working: working.map(({ path }) => path), workingLines: linesOf(working) },
    };
  });
}

/** A line, as the change that wrote it had it. */
export interface Origin {
  sha: string;
  path: string;
  line: number;
}

/** Where the lines come from that a change replaced in a file, with `margin` lines around each edit. Comments aside. */
export async function originsOf(
  git: Git,
  { sha, parent }: Change,
  path: string,
  margin: number,
  since: string,
): Promise<Origin[]> {
  const diff = await git.run(["--literal-pathspecs", "diff-tree", "-p", "-w", `-U${margin}`, parent, sha, "--", path]);
  const ranges = [...diff.matchAll(/^@@ -(\d+)(?:,(\d+))?/gm)].flatMap(([, first, count = "1"]) =>
    count === "0" ? [] : ["-L", `${first},+${count}`],
  );
  if (ranges.length === 0) return [];
  const flags = ["--first-parent", "-w", "--line-porcelain", "--ignore-revs-file="];
  const blame = await git.run(["blame", ...flags, ...ranges, `${since}..${parent}`, "--", path]);
  return [...blame.matchAll(/^([\da-f]{40,}) (\d+) [\s\S]*?^filename (.*)\n\t(.*)$/gm)].flatMap(
    ([, by = "", line, file = "", text = ""]) =>
      /^\s*($|\/\/|#\s|\/?\*|[})\]]+[;,]?$|end$)/.test(text) ? [] : [{ sha: by, path: file, line: Number(line) }],
  );
}
