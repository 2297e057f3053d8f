import { chmodSync, lstatSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { namesIn, remove } from "../../system/files.ts";
import { ancestorsOf, Tree } from "../tree.ts";
import type { PrivateRepo } from "./private-repo.ts";

/**
 * Each tracked folder's inode and change time when it was last seen to hold tracked names only, else "". Adding a
 * name to a folder moves that time, so only folders whose stamp differs need reading. The root is "".
 */
export type Stamps = Map<string, string>;

// A change within the file system's clock tick of the stamp would not move it.
const CLOCK_TICK_MS = 2000;
const MOST_PATH_ARGUMENTS = 200;
// What bytes that are not UTF-8 turn into. Such a name cannot be handed back to git or to the file system.
const UNREADABLE = "\uFFFD";

export function statsOf(worktree: string, path: string): Stats | undefined {
  try {
    return lstatSync(`${worktree}/${path}`);
  } catch {
    return undefined;
  }
}

export function stampFolders(worktree: string, folders: Iterable<string>): Stamps {
  const settled = Date.now() - CLOCK_TICK_MS;
  const stamps: Stamps = new Map();
  for (const folder of folders) {
    const stats = statsOf(worktree, folder);
    stamps.set(folder, stats && stats.ctimeMs < settled ? `${stats.ino} ${stats.ctimeMs}` : "");
  }
  return stamps;
}

export function touchedFolders(before: Stamps, now: Stamps): string[] {
  return [...now.keys()].filter((folder) => !now.get(folder) || now.get(folder) !== before.get(folder));
}

/**
 * Undoes what git overlooks in tracked folders: lost permissions, and a link in a folder's place, through which it
 * takes the files for intact. Returns whether a link went, and so files are missing.
 */
export function repairFolders(worktree: string, folders: string[]): boolean {
  const links = new Set<string>();
  for (const folder of folders.toSorted()) {
    if (links.size > 0 && ancestorsOf(folder).some((above) => links.has(above))) continue;
    const stats = statsOf(worktree, folder);
    if (stats?.isSymbolicLink()) links.add(folder);
    else if (stats && (stats.mode & 0o700) !== 0o700) chmodSync(join(worktree, folder), stats.mode | 0o700);
  }
  for (const link of links) remove(join(worktree, link));
  return links.size > 0;
}

/** The untracked paths in some folders of `sha`. It clears, in `now`, the stamp of each folder that holds one. */
export async function findStrays(repo: PrivateRepo, sha: string, touched: string[], now: Stamps): Promise<string[]> {
  const tree = new Tree(repo.git, sha);
  const entries = await (touched.length > MOST_PATH_ARGUMENTS
    ? tree.everything()
    : tree.at(touched.map((folder) => `${folder || "."}/`)));
  const tracked = new Set([".git", ...entries.map((entry) => entry.path)]);
  return touched.flatMap((folder) => {
    const names = namesIn(join(repo.worktree, folder)).map((name) => (folder ? `${folder}/${name}` : name));
    const untracked = names.filter((path) => !tracked.has(path) || path.includes(UNREADABLE));
    if (untracked.length > 0) now.set(folder, "");
    return untracked;
  });
}

/** Removes them, except what the gitignore patterns in `keep` match. */
export async function removeStrays(repo: PrivateRepo, strays: string[], keep: readonly string[]): Promise<void> {
  if (strays.length === 0) return;
  // In a tracked folder, git never cleans a name `.git`, a socket or a named pipe.
  for (const path of strays) {
    const stats = statsOf(repo.worktree, path);
    if (basename(path) === ".git" || stats?.isSocket() || stats?.isFIFO()) remove(join(repo.worktree, path));
  }
  const nameable = strays.length <= MOST_PATH_ARGUMENTS && !strays.some((path) => path.includes(UNREADABLE));
  const excludes = keep.map((pattern) => `--exclude=${pattern}`);
  const clean = ["--literal-pathspecs", "clean", "-ffdxq", ...excludes, "--", ...(nameable ? strays : [])];
  if ((await repo.git.attempt(clean)).exitCode === 0) return;
  Bun.spawnSync(["chmod", "-R", "u+rwX", repo.worktree]);
  await repo.git.run(clean);
}
