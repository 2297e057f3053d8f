import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { namesIn, remove } from "../../system/files.ts";
import { Tree } from "../tree.ts";
import type { PrivateRepo } from "./private-repo.ts";

/**
 * Each tracked folder's change time when it was last seen to hold tracked names only, else 0. Adding a name to a
 * folder moves that time, so only folders whose stamp differs need reading. The root is "".
 */
export type Stamps = Map<string, number>;

// A change within the file system's clock tick of the stamp would not move it.
const CLOCK_TICK_MS = 2000;
const MOST_PATH_ARGUMENTS = 200;

export function stampFolders(worktree: string, folders: Iterable<string>): Stamps {
  const settled = Date.now() - CLOCK_TICK_MS;
  const stamps: Stamps = new Map();
  for (const folder of folders) {
    let changedAt = 0;
    try {
      changedAt = lstatSync(`${worktree}/${folder}`).ctimeMs;
    } catch {
      // It is yet to be checked out.
    }
    stamps.set(folder, changedAt < settled ? changedAt : 0);
  }
  return stamps;
}

/** The untracked paths in the checkout of `sha`. It clears, in `now`, the stamp of each folder that holds one. */
export async function findStrays(repo: PrivateRepo, sha: string, before: Stamps, now: Stamps): Promise<string[]> {
  const touched = [...now.keys()].filter((folder) => !now.get(folder) || now.get(folder) !== before.get(folder));
  const tree = new Tree(repo.git, sha);
  const entries = await (touched.length > MOST_PATH_ARGUMENTS
    ? tree.everything()
    : tree.at(touched.map((folder) => `${folder || "."}/`)));
  const tracked = new Set([".git", ...entries.map((entry) => entry.path)]);
  return touched.flatMap((folder) => {
    const names = namesIn(join(repo.worktree, folder)).map((name) => (folder ? `${folder}/${name}` : name));
    const untracked = names.filter((path) => !tracked.has(path));
    if (untracked.length > 0) now.set(folder, 0);
    return untracked;
  });
}

/** Removes them, except what the gitignore patterns in `keep` match. */
export async function removeStrays(repo: PrivateRepo, strays: string[], keep: readonly string[]): Promise<void> {
  if (strays.length === 0) return;
  // Git never cleans a name `.git` in a tracked folder.
  for (const path of strays.filter((stray) => basename(stray) === ".git")) remove(join(repo.worktree, path));
  // A name that is not UTF-8 cannot be handed back to git.
  const nameable = strays.length <= MOST_PATH_ARGUMENTS && !strays.some((path) => path.includes("\uFFFD"));
  const excludes = keep.map((pattern) => `--exclude=${pattern}`);
  const clean = ["--literal-pathspecs", "clean", "-ffdxq", ...excludes, "--", ...(nameable ? strays : [])];
  if ((await repo.git.attempt(clean)).exitCode === 0) return;
  Bun.spawnSync(["chmod", "-R", "u+rwX", repo.worktree]);
  await repo.git.run(clean);
}
