import { loadSettings, type Settings } from "../config/settings.ts";
import { type Remotes, readRemotes } from "../forge/remotes.ts";
import { type Clone, openClone } from "../git/clone.ts";
import type { RepoInStore } from "../store/repo.ts";
import type { Store } from "../store/store.ts";

/** A repository as drover knows it: one clone of it, with the user's settings and drover's store. */
export interface Repo extends RepoInStore {
  clone: Clone;
  settings: Settings;
  remotes: Remotes;
  /** The user's own folders, which a sandbox hides: they may hold a `.env` or a token in a remote's URL. */
  privatePaths: string[];
}

export async function openRepo(store: Store, cwd: string): Promise<Repo> {
  const [clone, settings] = await Promise.all([openClone(cwd), loadSettings()]);
  const remotes = await readRemotes(clone, settings);
  const aliases = [clone.commonDir, ...remotes.all.map((remote) => remote.identity)];
  const mainWorktree = clone.commonDir.replace(/\/\.git$/, "");
  const privatePaths = [...new Set([clone.commonDir, mainWorktree, clone.worktree ?? mainWorktree])];
  return { id: remotes.base?.identity ?? clone.commonDir, aliases, store, clone, settings, remotes, privatePaths };
}
