import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Git } from "../../git/git.ts";
import { isExecutable, physical } from "../../system/files.ts";
import { LOCATION_KEY, ON_COMMIT_KEY } from "./scripts.ts";

/** How one worktree's hooks are set up. Every path is absolute, with its links resolved. */
export interface HookSetup {
  top: string;
  commonDir: string;
  isLinkedWorktree: boolean;
  /** Where git looks for hooks now. */
  hooksDir: string;
  /** Where it would look without the clone's own core.hooksPath. */
  inheritedHooksDir: string;
  /** Which config sets core.hooksPath: local, global, system, worktree or command. Empty when none does. */
  repo: string;
  /** Where an earlier install found drover. */
  recordedBin: string;
  checksOnCommit: boolean;
}

export function sortedNamesIn(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];
}

/** The files that git might run. No hook has a dot in its name, and git's samples do. */
export function hooksIn(folder: string): string[] {
  return sortedNamesIn(folder).filter((name) => !name.includes(".") && isExecutable(join(folder, name)));
}

/** Returns git's reason instead where there is no worktree. */
export async function surveyHooks(git: Git): Promise<HookSetup | string> {
  const folders = ["--show-toplevel", "--git-dir", "--git-common-dir"];
  const found = await git.attempt(["rev-parse", "--path-format=absolute", ...folders]);
  const [top, gitDir, commonDir] = found.stdout.split("\n");
  if (found.exitCode !== 0 || !top || !commonDir) return found.stderr.trim().replace(/^fatal: /, "");
  const [listed, recordedBin, onCommit] = await Promise.all([
    git.attempt(["config", "--null", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]),
    git.attempt(["config", "--local", LOCATION_KEY]),
    git.attempt(["config", "--local", "--bool", ON_COMMIT_KEY]),
  ]);
  const settings = [...listed.stdout.matchAll(/([^\0]+)\0([^\0]*)\0/g)].map(([, repo, path]) => ({ repo, path }));
  const inherited = settings.findLast(({ repo }) => repo === "global" || repo === "system");
  const folderOf = (path: string = join(commonDir, "hooks")): string => physical(resolve(top, path));
  return {
    top: physical(top),
    commonDir: physical(commonDir),
    isLinkedWorktree: gitDir !== commonDir,
    hooksDir: folderOf(settings.at(-1)?.path),
    inheritedHooksDir: folderOf(inherited?.path),
    repo: settings.at(-1)?.repo ?? "",
    recordedBin: recordedBin.stdout.trim(),
    checksOnCommit: onCommit.stdout.trim() === "true",
  };
}
