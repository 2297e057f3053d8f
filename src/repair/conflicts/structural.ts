import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import type { Clone } from "../../git/clone.ts";
import type { Conflict } from "../../git/history.ts";
import type { TreeEntry } from "../../git/tree.ts";
import { capture } from "../../system/exec.ts";
import { remove } from "../../system/files.ts";

const LIMIT_MS = 30_000;

export function hasMarkers(text: string): boolean {
  return /^(<{7}|>{7}|\|{7})( |\r?$)/m.test(text);
}

/** The file as mergiraf merges it, when that is installed and leaves no conflict. */
export async function mergeStructurally(
  { git }: Clone,
  { path, base, ours, theirs }: Conflict,
): Promise<TreeEntry | undefined> {
  if (!base || !ours || !theirs || !Bun.which("mergiraf")) return undefined;
  const folder = mkdtempSync(join(tmpdir(), "drover-merge-"));
  const named = (side: string): string => join(folder, side + extname(path));
  const files = { base: named("base"), ours: named("ours"), theirs: named("theirs"), output: named("merged") };
  try {
    for (const [side, { oid }] of Object.entries({ base, ours, theirs })) {
      await Bun.write(named(side), await git.bytes(["cat-file", "blob", oid], ""));
    }
    const env = { PATH: process.env.PATH, HOME: folder };
    const { exitCode } = await capture(mergirafCommand(files, path), { cwd: folder, env, timeout: LIMIT_MS });
    const merged = Bun.file(files.output);
    if (exitCode !== 0 || merged.size === 0 || hasMarkers(await merged.text())) return undefined;
    return { ...ours, oid: await git.run(["hash-object", "-w", "--no-filters", files.output]) };
  } finally {
    remove(folder);
  }
}

/** Exits 0 when `output` holds no conflict. `path` is the file's name in the repository, which picks the language. */
export function mergirafCommand(
  files: { base: string; ours: string; theirs: string; output: string },
  path: string,
): string[] {
  // Joined with "=", so that a name that starts with a dash is not read as a flag.
  return ["mergiraf", "merge", files.base, files.ours, files.theirs, `--output=${files.output}`, `--path-name=${path}`];
}
