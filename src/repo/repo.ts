import { loadSettings, type Settings } from "../config/settings.ts";
import { type Remotes, readRemotes } from "../forge/remotes.ts";
import { type Clone, openClone } from "../git/clone.ts";
import type { RepoInStore } from "../store/repo.ts";
import type { Store } from "../store/store.ts";

/** What a job may know of a repository: one clone of it, and the user's settings. */
export interface JobRepo {
  id: string;
  clone: Clone;
  settings: Settings;
  remotes: Remotes;
  /** The user's own folders, which a sandbox hides: they may hold a `.env` or a token in a remote's URL. */
  privatePaths: string[];
}

/** A repository as drover knows it: that, and the store that its results are filed in. */
export type Repo = JobRepo & RepoInStore;

export async function openRepo(store: Store, cwd: string): Promise<Repo> {
  const [clone, settings] = await Promise.all([openClone(cwd), loadSettings()]);
  const remotes = await readRemotes(clone, settings);
  const aliases = [clone.commonDir, ...remotes.all.map((remote) => remote.identity)];
  const mainWorktree = clone.commonDir.replace(/\/\.git$/, "");
  const privatePaths = [...new Set([clone.commonDir, mainWorktree, clone.worktree ?? mainWorktree])];
  return { id: remotes.base?.identity ?? clone.commonDir, aliases, store, clone, settings, remotes, privatePaths };
}
