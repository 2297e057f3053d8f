import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";

const caseSchema = v.strictObject({
  title: v.string(),
  files: v.record(
    v.pipe(v.string(), v.regex(/^(?!\/|(.*\/)?\.(\.|git)(\/|$))./i, "expected a path inside the repository")),
    v.pipe(
      v.string(),
      v.check((text) => !/^[^ +\-\r\n]/m.test(text), 'expected every line to start with " ", "+" or "-"'),
    ),
  ),
  defects: v.array(v.strictObject({ path: v.string(), at: v.string(), about: v.string() })),
});

export interface Defect {
  path: string;
  line: number;
  about: string;
  /** Of a real change: the commit that mended it. */
  fix?: { sha: string; patch: string };
}

export interface Case {
  name: string;
  title: string;
  /** The files on each side, or two commits of a repository. */
  source:
    | { before: Record<string, string>; after: Record<string, string> }
    | { repository: string; before: string; after: string };
  defects: Defect[];
}

/** One side of the change. A file with no line on that side does not exist there. */
function sideOf(files: Record<string, string>, otherSide: "+" | "-"): Record<string, string> {
  const sides = Object.entries(files).map(([path, text]) => {
    const lines = text.trimEnd().split(/\r?\n/);
    return [path, lines.flatMap((line) => (line.startsWith(otherSide) ? [] : `${line.slice(1)}\n`)).join("")];
  });
  return Object.fromEntries(sides.filter(([, text]) => text));
}

function parseCase(name: string, text: string): Case {
  const parsed = v.safeParse(caseSchema, Bun.TOML.parse(text));
  if (!parsed.success) throw new Error(v.summarize(parsed.issues));
  const { title, files } = parsed.output;
  const after = sideOf(files, "-");
  const defects = parsed.output.defects.map(({ path, at, about }) => {
    const [above = "", ...rest] = (after[path] ?? "").split(at);
    if (rest.length !== 1) throw new Error(`"${at}" must occur once in the new ${path}, not ${rest.length} times`);
    return { path, line: above.split("\n").length, about };
  });
  return { name, title, source: { before: sideOf(files, "+"), after }, defects };
}

/** Reads them all first, so that a mistake in one shows before any money is spent. */
export async function loadCases(folder: string): Promise<Case[]> {
  const files = readdirSync(folder).filter((file) => file.endsWith(".toml"));
  if (files.length === 0) throw new Error(`${folder} holds no .toml case`);
  return Promise.all(
    files.sort().map(async (file) => {
      try {
        return parseCase(basename(file, ".toml"), await Bun.file(join(folder, file)).text());
      } catch (error) {
        throw new Error(`${file}: ${(error as Error).message}`);
      }
    }),
  );
}
