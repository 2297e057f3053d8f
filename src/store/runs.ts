import { IN_SCOPE, type Scope, scopeParameters } from "./scope.ts";
import { store } from "./store.ts";

/** A `check` is of a commit by its own config. A `trial` runs other checks on it, and never stands in for one. */
export type RunKind = "check" | "trial" | "review" | "agent";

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

export function insertRun(id: string, kind: RunKind, scope: Scope, sha: string): void {
  store().run("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, NULL)", [id, kind, scope.repo, scope.clone, sha, Date.now()]);
}

export function saveResult(id: string, result: unknown): void {
  store().run("UPDATE runs SET result = ? WHERE id = ?", [JSON.stringify(result), id]);
}

export function findRun(id: string): RunRow | null {
  return store().query<RunRow, [string]>("SELECT * FROM runs WHERE id = ?").get(id);
}

/** Newest first: of one commit or, with none, of all. Rows are in the order of starting, whatever the clock said. */
export function latestRuns(scope: Scope, kind: RunKind, sha: string | null, most: number): RunRow[] {
  return store()
    .query<RunRow, Record<string, string | number | null>>(
      `SELECT * FROM runs WHERE ${sha ? "sha = $sha AND" : ""} kind = $kind AND ${IN_SCOPE}
       ORDER BY rowid DESC LIMIT $most`,
    )
    .all({ sha, kind, most, ...scopeParameters(scope) });
}

export function unfinishedRuns(): RunRow[] {
  return store().query<RunRow, []>("SELECT * FROM runs WHERE result IS NULL").all();
}

/** Those of any kind on these commits, and those with these ids; newest first. */
export function runsOn(repo: string, shas: string[], ids: string[], most: number): RunRow[] {
  return store()
    .query<RunRow, [string, string, string, number]>(
      `SELECT * FROM runs WHERE (sha IN (SELECT value FROM json_each(?)) AND repo = ?)
         OR id IN (SELECT value FROM json_each(?)) ORDER BY rowid DESC LIMIT ?`,
    )
    .all(JSON.stringify(shas), repo, JSON.stringify(ids), most);
}
