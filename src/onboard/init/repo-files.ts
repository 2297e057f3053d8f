import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { Git } from "../../git/git.ts";
import { readText } from "../../system/files.ts";

/** The files of a worktree that are committed or could be. Paths are relative to its root. */
export class RepoFiles {
  readonly paths: string[];
  private readonly all: Set<string>;

  private constructor(
    private readonly root: string,
    private readonly tracked: Set<string>,
    untracked: string[],
  ) {
    this.all = new Set([...tracked, ...untracked.filter((path) => !/(^|\/)(node_modules|\.?venv)\//.test(path))]);
    this.paths = [...this.all].sort();
  }

  static async open(root: string): Promise<RepoFiles> {
    const git = new Git(root);
    const [tracked, untracked] = await Promise.all([
      git.list(["ls-files", "-z"]),
      git.list(["ls-files", "-z", "--others", "--exclude-standard"]),
    ]);
    return new RepoFiles(root, new Set(tracked), untracked);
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
    return this.paths.filter((path) => basename(path) === name);
  }

  /** The paths below a folder, relative to it. */
  below(folder: string): string[] {
    if (folder === ".") return this.paths;
    return this.paths.filter((path) => path.startsWith(`${folder}/`)).map((path) => path.slice(folder.length + 1));
  }

  /** Empty for anything but one of the repository's files. */
  text(path: string | undefined): string {
    if (path === undefined || !this.has(path)) return "";
    const file = join(this.root, path);
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? (readText(file) ?? "").replace(/^\uFEFF/, "") : "";
  }

  /** Nothing for a file that is missing or malformed. So too `yaml`. */
  jsonc(path: string | undefined): unknown {
    return this.parsed(path, Bun.JSONC.parse);
  }

  yaml(path: string): unknown {
    return this.parsed(path, Bun.YAML.parse);
  }

  private parsed(path: string | undefined, parse: (text: string) => unknown): unknown {
    try {
      return parse(this.text(path));
    } catch {
      return undefined;
    }
  }
}
