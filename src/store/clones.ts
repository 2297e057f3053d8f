import type { Store } from "./store.ts";

/** The git folders in which something has run for these repositories, the most recent first. */
export function clonesOf(store: Store, repos: string[]): string[] {
  return store.db
    .query<{ clone: string }, [string]>(
      "SELECT clone FROM runs WHERE repo IN (SELECT value FROM json_each(?)) GROUP BY clone ORDER BY max(id) DESC",
    )
    .all(JSON.stringify(repos))
    .map(({ clone }) => clone);
}
