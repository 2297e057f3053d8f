import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Clone } from "../../git/clone.ts";
import type { Env } from "../../system/exec.ts";
import { physical, readText } from "../../system/files.ts";
import { isInside } from "../../system/paths.ts";
import { listed } from "../../system/user-paths.ts";

export interface ScratchFolders {
  home: string;
  /** Where global installs go. */
  prefix: string;
  temp: string;
  /** Small programs that stand before the machine's own. */
  wrappers: string;
}

export function scratchFolders(scratchDir: string): ScratchFolders {
  const below = (name: string): string => join(scratchDir, name);
  return { home: below("home"), prefix: below("prefix"), temp: below("temp"), wrappers: below("wrappers") };
}

export function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** Makes every path into one of `folders` lead to the same place in `target`, also within a list or among flags. */
export function moveVariables(env: Env, folders: string[], target: string): Env {
  const choices = folders.toSorted((a, b) => b.length - a.length).map((folder) => RegExp.escape(folder));
  const paths = new RegExp(`(?<=^|[\\s:;,="']|-[IL]|file://)(?:${choices.join("|")})(?=$|[/:;,"']|\\s+[-/])`, "g");
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.replace(paths, () => target)]));
}

/** The clone's worktrees, innermost first. One that holds the whole home, as a dotfiles repository does, is left out. */
export function workingFolders({ commonDir, worktree }: Clone): string[] {
  const linked = listed(join(commonDir, "worktrees")).flatMap((name) => {
    const own = join(commonDir, "worktrees", name);
    const gitFile = readText(join(own, "gitdir"))?.trim();
    return gitFile ? [dirname(resolve(own, gitFile))] : [];
  });
  const main = basename(commonDir) === ".git" ? [dirname(commonDir)] : [];
  const folders = new Set([...(worktree ? [worktree] : []), ...main, ...linked].filter(existsSync).map(physical));
  return [...folders].filter((folder) => !isInside(physical(homedir()), folder)).sort((a, b) => b.length - a.length);
}

/** The same place in the checkout, for a path that leads into a working folder, through links or not. */
export function inCheckout(path: string, folders: string[], checkout: string): string | undefined {
  const real = path.startsWith("/") ? physical(path) : "";
  const folder = folders.find((one) => isInside(real, one));
  return folder && checkout + real.slice(folder.length);
}
