import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Clone } from "../git/clone.ts";
import { readText } from "../system/files.ts";
import { expandHome } from "../system/paths.ts";

/** Git takes a relative remote from the top of the worktree, wherever it is run. */
function topOf(clone: Clone): string {
  for (let folder = clone.git.cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (folder === clone.gitDir || existsSync(join(folder, ".git"))) return folder;
  }
  return clone.git.cwd;
}

/** In a linked worktree or a submodule, `.git` is a file that points at the git folder. */
function followGitFile(path: string): string {
  if (!existsSync(path) || !statSync(path).isFile()) return path;
  const target = readText(path)?.match(/^gitdir: (.*)/)?.[1];
  return target ? resolve(dirname(path), target) : path;
}

/** The git common folder of the repository at `path`, found as git finds it but without starting a process. */
export function commonDirAt(path: string, clone: Clone): string {
  const absolute = resolve(topOf(clone), expandHome(path));
  const gitDir = ["/.git", "", ".git/.git", ".git"]
    .map((suffix) => followGitFile(absolute + suffix))
    .find((folder) => existsSync(join(folder, "HEAD")));
  if (!gitDir) return absolute;
  const commonDir = resolve(realpathSync(gitDir), readText(join(gitDir, "commondir"))?.trim() ?? ".");
  return existsSync(commonDir) ? realpathSync(commonDir) : commonDir;
}
