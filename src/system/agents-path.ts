import { existsSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { physical, readText } from "./files.ts";
import { foldersAbove, isInside } from "./paths.ts";

/** The worktree that holds the folder, and the main one. They are found without git, which is itself on the PATH. */
function worktreesAround(folder: string): string[] {
  const top = [folder, ...foldersAbove(folder)].find((one) => existsSync(join(one, ".git")));
  if (!top) return [];
  const link = statSync(join(top, ".git")).isFile() ? readText(join(top, ".git")) : undefined;
  const main = link?.match(/^gitdir: (\/.*)\/\.git\/worktrees\//)?.[1];
  return main ? [top, physical(main)] : [top];
}

/** The PATH less the folders where an agent in `cwd` could put a program, such as an activated `.venv/bin`. */
export function pathBeyondAgent(path: string, cwd: string, home: string): string {
  // A repository of dotfiles has the whole home as its worktree, and with it every toolchain.
  const worktrees = worktreesAround(physical(cwd)).filter((top) => !isInside(physical(home), top));
  const isAgents = (folder: string): boolean =>
    !isAbsolute(folder) || worktrees.some((top) => isInside(folder, top) || isInside(physical(folder), top));
  const kept = path.split(":").filter((folder) => !isAgents(folder));
  // An empty PATH means the current folder.
  return kept.join(":") || "/usr/bin:/bin";
}
