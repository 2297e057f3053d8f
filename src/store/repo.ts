import type { Store } from "./store.ts";

/** Whose results these are. A clone sees what it made itself, and what any clone of one of its remotes made. */
export interface RepoInStore {
  store: Store;
  /** The identity that new results are filed under. */
  id: string;
  /** Every identity that the clone knows the repository by. */
  aliases: string[];
  clone: { commonDir: string };
}

export const OF_REPO = "(clone = $clone OR repo IN (SELECT value FROM json_each($aliases)))";

export function repoParameters({ clone, aliases }: RepoInStore): { clone: string; aliases: string } {
  return { clone: clone.commonDir, aliases: JSON.stringify(aliases) };
}
