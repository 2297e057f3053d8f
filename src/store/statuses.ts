import { OF_REPO, type RepoInStore, repoParameters } from "./repo.ts";
import type { Store } from "./store.ts";

export interface Status {
  sha: string;
  context: string;
  state: "pending" | "success" | "failure" | "error";
  description: string;
  /** The run that it reports on. */
  run: string;
}

/** The status that a commit should show, recorded before it is sent. */
export interface StatusRow extends Status {
  /** Grows with every change, so that a slow post cannot mark a newer status as sent. */
  version: number;
  repo: string;
  clone: string;
  posted_to: string | null;
  /** Why the last try to post it failed. */
  failure: string | null;
}

/** The run that began last has the say, whichever ends last. */
export function setStatus(store: Store, owner: Pick<StatusRow, "repo" | "clone">, status: Status): void {
  store.db.run(
    `INSERT OR REPLACE INTO statuses (sha, context, repo, clone, run, state, description, updated_at)
     SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 WHERE NOT EXISTS (
       SELECT 1 FROM statuses WHERE sha = ?1 AND context = ?2 AND (repo = ?3 OR clone = ?4)
         AND (SELECT rowid FROM runs WHERE id = run) > (SELECT rowid FROM runs WHERE id = ?5))`,
    [status.sha, status.context, owner.repo, owner.clone, status.run, status.state, status.description, Date.now()],
  );
}

/** Where each of the commit's statuses has been posted, in any repository; null for one that is owed. */
export function destinationsOf(store: Store, sha: string): (string | null)[] {
  return store.db.query("SELECT posted_to FROM statuses WHERE sha = ?").values(sha).flat() as (string | null)[];
}

/** The newest status of each context. */
export function statusesOf(repo: RepoInStore, sha: string): StatusRow[] {
  return repo.store.db
    .query<StatusRow, Record<string, string>>(
      `SELECT *, max(version) FROM statuses WHERE sha = $sha AND ${OF_REPO} GROUP BY context ORDER BY version`,
    )
    .all({ sha, ...repoParameters(repo) });
}

export function pendingStatusesOf(store: Store, run: string): StatusRow[] {
  return store.db.query<StatusRow, [string]>("SELECT * FROM statuses WHERE run = ? AND state = 'pending'").all(run);
}

/** Results that were never posted, newest first. */
export function owedStatuses(repo: RepoInStore, most: number): StatusRow[] {
  return repo.store.db
    .query<StatusRow, Record<string, string | number>>(
      `SELECT * FROM statuses WHERE posted_to IS NULL AND state != 'pending' AND ${OF_REPO}
       ORDER BY version DESC LIMIT $most`,
    )
    .all({ most, ...repoParameters(repo) });
}

export function markPosted(store: Store, status: StatusRow, repo: string): void {
  // An older copy, filed under another name of the repository, is no longer owed either.
  store.db.run(
    `UPDATE statuses SET posted_to = ?, failure = NULL
     WHERE sha = ? AND context = ? AND version <= ? AND (repo = ? OR clone = ?)`,
    [repo, status.sha, status.context, status.version, status.repo, status.clone],
  );
}

/** For a run that was called off. */
export function forgetUnposted(store: Store, run: string): void {
  store.db.run("DELETE FROM statuses WHERE run = ? AND posted_to IS NULL", [run]);
}

export function markFailed(store: Store, status: StatusRow, failure: string): void {
  store.db.run("UPDATE statuses SET failure = ? WHERE version = ?", [failure, status.version]);
}
