import { digest } from "../system/hash.ts";
import { type Git, WITHOUT_INDEX } from "./git.ts";

export const Mode = { folder: "040000", symlink: "120000", submodule: "160000" } as const;

export interface TreeEntry {
  mode: string;
  oid: string;
  path: string;
}

/** An edited file is in both lists. */
export interface TreeChanges {
  removed: TreeEntry[];
  added: TreeEntry[];
}

/** "a/b/c" gives "a" and "a/b". */
export function ancestorsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Where a tree that is named by its id may keep its short listings, which never change. */
export interface Listings {
  get(key: string): TreeEntry[] | undefined;
  set(key: string, entries: TreeEntry[]): void;
}

const MOST_KEPT = 32;

/** Reads a commit's files from git's objects, with no checkout. Paths are literal, and relative to the root. */
export class Tree {
  constructor(
    private readonly git: Git,
    readonly treeish: string,
    private readonly listings?: Listings,
  ) {}

  /** The entries at these paths, and the folders that lead to them. "dir/" gives that folder's children. */
  async at(paths: readonly string[]): Promise<TreeEntry[]> {
    if (paths.length === 0) return [];
    const key = `at ${digest(this.treeish, paths)}`;
    const kept = this.listings?.get(key);
    const entries = kept ?? (await this.entries(["-t"], paths));
    if (!kept && entries.length <= MOST_KEPT) this.listings?.set(key, entries);
    return entries;
  }

  async entry(path: string): Promise<TreeEntry | undefined> {
    return (await this.at([path])).find((entry) => entry.path === path);
  }

  /** Every file at or below these paths; with none, every file. */
  files(paths: readonly string[] = []): Promise<TreeEntry[]> {
    return this.entries(["-r"], paths);
  }

  /** The files of this name, in whatever folder. */
  async named(name: string): Promise<TreeEntry[]> {
    return (await this.files()).filter(({ path }) => path === name || path.endsWith(`/${name}`));
  }

  /** Every file and folder. */
  everything(): Promise<TreeEntry[]> {
    return this.entries(["-r", "-t"], []);
  }

  text({ oid }: Pick<TreeEntry, "oid">): Promise<string> {
    return this.read(oid, ["cat-file", "blob", oid]);
  }

  /** The content of those files that are here and no larger than `mostBytes`, by object id. */
  async smallBlobs(entries: readonly TreeEntry[], mostBytes: number): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    if (entries.length === 0) return blobs;
    const stdin = [...new Set(entries.map(({ oid }) => `${oid}\n`))].join("");
    const listed = (await this.git.run(["cat-file", "--batch-check"], { stdin })).matchAll(/^(\w+) blob (\d+)$/gm);
    const small = [...listed].filter(([, , size]) => Number(size) <= mostBytes);
    const output = await this.git.bytes(["cat-file", "--batch"], small.map(([, oid]) => `${oid}\n`).join(""));
    let at = 0;
    for (const [header, oid = "", size] of small) {
      const start = at + header.length + 1;
      blobs.set(oid, output.subarray(start, start + Number(size)));
      at = start + Number(size) + 1;
    }
    return blobs;
  }

  /** Nothing when the repository no longer has the other tree. */
  async changesSince(other: string): Promise<TreeChanges | undefined> {
    const changes: TreeChanges = { removed: [], added: [] };
    if (other === this.treeish) return changes;
    const flags = ["-r", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none"];
    const { exitCode, stdout } = await this.git.attempt(
      ["diff-tree", ...flags, other, this.treeish, "--", ":/"],
      WITHOUT_INDEX,
    );
    if (exitCode !== 0) return undefined;
    for (const found of stdout.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]*)\0/g)) {
      const [, oldMode = "", mode = "", oldOid = "", oid = "", status, path = ""] = found;
      if (status !== "A") changes.removed.push({ mode: oldMode, oid: oldOid, path });
      if (status !== "D") changes.added.push({ mode, oid, path });
    }
    return changes;
  }

  private async read(object: string, args: string[]): Promise<string> {
    return this.git.outputOf(args, await this.git.about([object], args));
  }

  private async entries(flags: string[], paths: readonly string[]): Promise<TreeEntry[]> {
    const args = ["--literal-pathspecs", "ls-tree", "-z", "--full-tree", ...flags, this.treeish, "--", ...paths];
    return (await this.read(this.treeish, args))
      .split("\0")
      .filter(Boolean)
      .map((line) => {
        const tab = line.indexOf("\t");
        return { mode: line.slice(0, 6), oid: line.slice(line.indexOf(" ", 7) + 1, tab), path: line.slice(tab + 1) };
      });
  }
}
