import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { Git } from "../git/git.ts";
import type { TreeEntry } from "../git/tree.ts";
import { readText } from "../system/files.ts";

/** A repository's files. Paths are relative to its root. */
export class RepoFiles {
  readonly paths: string[];
  /** The symbolic links and submodules among them. */
  readonly links: string[];
  private readonly all: Set<string>;
  private readonly tracked: Set<string>;
  private byName: Map<string, string[]> | undefined;

  constructor(
    entries: Pick<TreeEntry, "path" | "mode">[],
    private readonly read: (path: string) => string,
    untracked: string[] = [],
  ) {
    const tracked = entries.map(({ path }) => path);
    this.links = entries.filter(({ mode }) => !mode.startsWith("100")).map(({ path }) => path);
    this.tracked = new Set(tracked);
    this.all = new Set([...tracked, ...untracked.filter((path) => !/(^|\/)(node_modules|\.?venv)\//.test(path))]);
    this.paths = [...this.all].sort();
  }

  /** Those of a worktree that are committed or could be. */
  static async open(root: string): Promise<RepoFiles> {
    const git = new Git(root);
    const [tracked, untracked] = await Promise.all([
      git.list(["ls-files", "-z", "--stage"]),
      git.list(["ls-files", "-z", "--others", "--exclude-standard"]),
    ]);
    const read = (file: string): string =>
      statSync(file, { throwIfNoEntry: false })?.isFile() ? (readText(file) ?? "") : "";
    const entries = tracked.map((line) => ({ mode: line.slice(0, 6), path: line.slice(line.indexOf("\t") + 1) }));
    return new RepoFiles(entries, (path) => read(join(root, path)), untracked);
  }

  has(path: string): boolean {
    return this.all.has(path);
  }

  isTracked(path: string): boolean {
    return this.tracked.has(path);
  }

  /** The first of these names that the folder has, as a path. */
  first(folder: string, ...names: string[]): string | undefined {
    return names.map((name) => join(folder, name)).find((path) => this.has(path));
  }

  named(name: string): string[] {
    this.byName ??= Map.groupBy(this.paths, (path) => basename(path));
    return this.byName.get(name) ?? [];
  }

  /** The paths below a folder, relative to it. */
  below(folder: string): string[] {
    if (folder === ".") return this.paths;
    // "0" follows "/".
    return this.paths
      .slice(this.placeOf(`${folder}/`), this.placeOf(`${folder}0`))
      .map((path) => path.slice(folder.length + 1));
  }

  /** Empty for anything but one of the repository's files. */
  text(path: string | undefined): string {
    return path !== undefined && this.has(path) ? this.read(path).replace(/^\uFEFF/, "") : "";
  }

  /** Nothing for a file that is missing or malformed. So too `yaml`. */
  jsonc(path: string | undefined): unknown {
    return this.parsed(path, Bun.JSONC.parse);
  }

  yaml(path: string): unknown {
    return this.parsed(path, Bun.YAML.parse);
  }

  /** Where a path would stand among the others. */
  private placeOf(path: string): number {
    let [low, high] = [0, this.paths.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.paths[middle] as string) < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private parsed(path: string | undefined, parse: (text: string) => unknown): unknown {
    try {
      return parse(this.text(path));
    } catch {
      return undefined;
    }
  }
}
