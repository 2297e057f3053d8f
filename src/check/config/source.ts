import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { CONFIG_FILE, CONFIG_FILES, PACKAGE_NAMES, TOML_CONFIG_FILE } from "../../config/names.ts";
import type { Clone } from "../../git/clone.ts";
import { ancestorsOf, Mode, type Tree, type TreeEntry } from "../../git/tree.ts";
import { digest } from "../../system/hash.ts";
import { ConfigError } from "./plan.ts";

/** A commit's config and the tracked files that it imports by name. */
export interface ConfigSource {
  file: string;
  files: Map<string, { entry: TreeEntry; text: string }>;
  /** It cannot look at the disk, so it loads the same from these files alone as from a whole checkout. */
  selfContained: boolean;
}

const SCRIPT = /\.[cm]?[jt]s$/;
const EXTENSIONS = [".tsx", ".jsx", ".mts", ".ts", ".mjs", ".js", ".cts", ".cjs", ".json"];

/** Every file that the specifier could mean; Bun picks among those that exist. */
function candidatesFor(specifier: string, importer: string): string[] {
  const path = join(dirname(importer), specifier).replace(/\/$/, "");
  if (!/^\.\.?(\/|$)/.test(specifier) || /^\.\.(\/|$)/.test(path)) return [];
  const stems = [path, join(path, "index"), path.replace(/\.[cm]?jsx?$/, "")];
  return [path, join(path, "package.json"), ...stems.flatMap((stem) => EXTENSIONS.map((ending) => stem + ending))];
}

async function configsIn(tree: Tree): Promise<TreeEntry[]> {
  const entries = await tree.at(CONFIG_FILES);
  return CONFIG_FILES.flatMap((name) => entries.filter(({ path }) => path === name));
}

export async function findConfig(tree: Tree): Promise<TreeEntry | undefined> {
  return (await configsIn(tree))[0];
}

/** `clone` is where the user may have a config that the commit lacks. */
export async function readConfigSource(tree: Tree, clone?: Clone): Promise<ConfigSource> {
  const [root, second] = await configsIn(tree);
  if (!root) {
    const file = clone && uncommittedConfig(clone);
    const remedy = file
      ? `Your worktree has ${file}, but drover reads it from the commit. Check a commit that has it: "git add :/${file} && git commit" makes one.`
      : 'Run "drover init", and commit it.';
    throw new ConfigError(`This commit has no ${CONFIG_FILE} or ${TOML_CONFIG_FILE}. ${remedy}`);
  }
  if (root.path === TOML_CONFIG_FILE && second?.path === CONFIG_FILE) {
    throw new ConfigError(`This commit has both ${TOML_CONFIG_FILE} and ${CONFIG_FILE}. Delete one of them.`);
  }
  if (root.path === TOML_CONFIG_FILE) return tomlSource(await tree.text(root));
  const { readScript } = await import("./script.ts");
  const source: ConfigSource = { file: root.path, files: new Map(), selfContained: true };

  async function visit(entry: TreeEntry): Promise<void> {
    if (source.files.has(entry.path)) return;
    const text = await tree.text(entry);
    source.files.set(entry.path, { entry, text });
    if (entry.mode === Mode.symlink || entry.path.endsWith("/package.json")) source.selfContained = false;
    if (entry.path.endsWith(".json")) return;
    const script = SCRIPT.test(entry.path) ? readScript(text) : undefined;
    if (!script || script.reachesOut) source.selfContained = false;
    for (const specifier of script?.imports.filter((name) => !PACKAGE_NAMES.includes(name)) ?? []) {
      const candidates = candidatesFor(specifier, entry.path);
      const found = (await tree.at(candidates)).filter(
        ({ path, mode }) => candidates.includes(path) && mode !== Mode.folder && mode !== Mode.submodule,
      );
      if (found.length === 0) source.selfContained = false;
      for (const imported of found) await visit(imported);
    }
  }

  await visit(root);
  return source;
}

export function tomlSource(written: string): ConfigSource {
  const text = written.trimEnd();
  const entry = { mode: "100644", oid: digest(text), path: TOML_CONFIG_FILE };
  return { file: entry.path, files: new Map([[entry.path, { entry, text }]]), selfContained: true };
}

/** The text of a config that is only data. */
export function tomlOf(source: ConfigSource): string | undefined {
  return source.file === TOML_CONFIG_FILE ? source.files.get(source.file)?.text : undefined;
}

/** Identifies the config and all that it imports. An import that is not part of the commit is an error. */
export async function configDigest(tree: Tree, source: ConfigSource, loadedFiles: string[]): Promise<string> {
  const others = loadedFiles.filter((path) => !source.files.has(path));
  const inside = others.filter((path) => !path.startsWith("../"));
  const entries = await tree.at(inside.flatMap((path) => [...ancestorsOf(path), path]));
  const loaded = others.map((path) => {
    const entry = entries.find(
      (at) => at.path === path || (at.mode === Mode.submodule && path.startsWith(`${at.path}/`)),
    );
    if (!entry) throw new ConfigError(`${source.file}: expected imports from the commit only, got ${path}`);
    return entry;
  });
  const all = [...[...source.files.values()].map(({ entry }) => entry), ...loaded];
  return digest(all.map(({ path, oid }) => `${path} ${oid}`).sort());
}

/** The config in the worktree, for a HEAD that has none. */
export function uncommittedConfig({ worktree }: Clone): string | undefined {
  return CONFIG_FILES.find((file) => worktree && existsSync(join(worktree, file)));
}
