import { basename, dirname, join } from "node:path";
import type { ReviewPolicy } from "../config/api.ts";
import { ancestorsOf, Mode, type Tree } from "../git/tree.ts";
import { matcher } from "../system/globs.ts";

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const MOST_CHARACTERS = 40_000;
const MOST_LOOKUPS = 200;

/** What the base branch asks of changes to these paths: its guideline files above them, and its config's instructions. */
export async function readGuidelines(base: Tree, paths: string[], policy: ReviewPolicy | undefined): Promise<string> {
  const folders = new Set([".", ...paths.flatMap(ancestorsOf)]);
  const candidates = [...folders].flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const entries = (await base.files(folders.size > MOST_LOOKUPS ? [] : candidates)).filter(
    ({ path, mode }) => NAMES.includes(basename(path)) && folders.has(dirname(path)) && mode !== Mode.submodule,
  );
  const sections: string[] = [];
  for (const entry of entries) {
    const target = entry.mode === Mode.symlink ? join(dirname(entry.path), await base.text(entry)) : undefined;
    if (target?.startsWith("..") || entries.some(({ path }) => path === target)) continue;
    const file = target ? await base.entry(target) : entry;
    if (file?.mode.startsWith("100"))
      sections.push(`### ${entry.path}\n\n${(await base.text(file)).slice(0, MOST_CHARACTERS)}`);
  }
  for (const { paths: globs, text } of policy?.instructions ?? []) {
    if (paths.some(matcher(globs))) sections.push(`### For ${globs.join(", ")}\n\n${text}`);
  }
  return sections.join("\n\n");
}
