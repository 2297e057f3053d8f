import { loadSettings, type Settings } from "../config/settings.ts";
import { type Remotes, readRemotes } from "../forge/remotes.ts";
import { type Clone, openClone } from "../git/clone.ts";
import type { Scope } from "../store/scope.ts";

/** A clone, the repository that it is a clone of, and the user's settings. */
export interface Project {
  clone: Clone;
  settings: Settings;
  remotes: Remotes;
  scope: Scope;
  /** The user's own folders, which a sandbox hides: they may hold a `.env` or a token in a remote's URL. */
  privatePaths: string[];
}

export async function openProject(cwd?: string): Promise<Project> {
  const [clone, settings] = await Promise.all([openClone(cwd), loadSettings()]);
  const remotes = await readRemotes(clone, settings);
  const aliases = [clone.commonDir, ...remotes.all.map((remote) => remote.identity)];
  const scope = { repo: remotes.base?.identity ?? clone.commonDir, clone: clone.commonDir, aliases };
  const mainWorktree = clone.commonDir.replace(/\/\.git$/, "");
  const privatePaths = [...new Set([clone.commonDir, mainWorktree, clone.worktree ?? mainWorktree])];
  return { clone, settings, remotes, scope, privatePaths };
}
