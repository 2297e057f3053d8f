import { OF_REPO, type RepoInStore, repoParameters } from "./repo.ts";
import type { Store } from "./store.ts";

/** A `check` is of a commit by its own config. A `trial` runs other checks on it, and never stands in for one. */
export type RunKind = "check" | "trial" | "install" | "review" | "agent";

export interface RunRow {
  id: string;
  kind: RunKind;
  repo: string;
  clone: string;
  sha: string;
  started_at: number;
  /** JSON; null while the run is under way. */
  result: string | null;
}

export function insertRun(id: string, kind: RunKind, repo: RepoInStore, sha: string): void {
  repo.store.db.run("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, NULL)", [
    id,
    kind,
    repo.id,
    repo.clone.commonDir,
    sha,
    Date.now(),
  ]);
}

export function saveResult(store: Store, id: string, result: unknown): void {
  store.db.run("UPDATE runs SET result = ? WHERE id = ?", [JSON.stringify(result), id]);
}

export function findRun(store: Store, id: string): RunRow | null {
  return store.db.query<RunRow, [string]>("SELECT * FROM runs WHERE id = ?").get(id);
}

/** Newest first: of one commit or, with none, of all. Rows are in the order of starting, whatever the clock said. */
export function latestRuns(repo: RepoInStore, kind: RunKind, sha: string | null, most: number): RunRow[] {
  return repo.store.db
    .query<RunRow, Record<string, string | number | null>>(
      `SELECT * FROM runs WHERE ${sha ? "sha = $sha AND" : ""} kind = $kind AND ${OF_REPO}
       ORDER BY rowid DESC LIMIT $most`,
    )
    .all({ sha, kind, most, ...repoParameters(repo) });
}

export function unfinishedRuns(store: Store): RunRow[] {
  return store.db.query<RunRow, []>("SELECT * FROM runs WHERE result IS NULL").all();
}

/** Those of any kind on these commits, and those with these ids; newest first. */
export function runsOn(store: Store, repo: string, shas: string[], ids: string[], most: number): RunRow[] {
  return store.db
    .query<RunRow, [string, string, string, number]>(
      `SELECT * FROM runs WHERE (sha IN (SELECT value FROM json_each(?)) AND repo = ?)
         OR id IN (SELECT value FROM json_each(?)) ORDER BY rowid DESC LIMIT ?`,
    )
    .all(JSON.stringify(shas), repo, JSON.stringify(ids), most);
}

/** The git folders in which something has run for these repositories, the most recent first. */
export function clonesOf(store: Store, repos: string[]): string[] {
  return store.db
    .query<{ clone: string }, [string]>(
      "SELECT clone FROM runs WHERE repo IN (SELECT value FROM json_each(?)) GROUP BY clone ORDER BY max(id) DESC",
    )
    .all(JSON.stringify(repos))
    .map(({ clone }) => clone);
}
