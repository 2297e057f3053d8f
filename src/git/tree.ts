import type { Git } from "./git.ts";

export const Mode = { folder: "040000", symlink: "120000", submodule: "160000" } as const;

export interface TreeEntry {
  mode: string;
  oid: string;
  path: string;
}

/** "a/b/c" gives "a" and "a/b". */
export function ancestorsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Reads a commit's files from git's objects, with no checkout. Paths are literal, and relative to the root. */
export class Tree {
  constructor(
    private readonly git: Git,
    private readonly treeish: string,
  ) {}

  /** The entries at these paths, and the folders that lead to them. "dir/" gives that folder's children. */
  at(paths: readonly string[]): Promise<TreeEntry[]> {
    return paths.length > 0 ? this.entries(["-t"], paths) : Promise.resolve([]);
  }

  async entry(path: string): Promise<TreeEntry | undefined> {
    return (await this.at([path])).find((entry) => entry.path === path);
  }

  /** Every file at or below these paths; with none, every file. */
  files(paths: readonly string[] = []): Promise<TreeEntry[]> {
    return this.entries(["-r"], paths);
  }

  /** Every file and folder. */
  everything(): Promise<TreeEntry[]> {
    return this.entries(["-r", "-t"], []);
  }

  text(entry: TreeEntry): Promise<string> {
    return this.git.run(["cat-file", "blob", entry.oid]);
  }

  private async entries(flags: string[], paths: readonly string[]): Promise<TreeEntry[]> {
    const args = ["--literal-pathspecs", "ls-tree", "-z", "--full-tree", ...flags, this.treeish, "--", ...paths];
    return (await this.git.list(args)).map((line) => {
      const tab = line.indexOf("\t");
      return { mode: line.slice(0, 6), oid: line.slice(line.indexOf(" ", 7) + 1, tab), path: line.slice(tab + 1) };
    });
  }
}
