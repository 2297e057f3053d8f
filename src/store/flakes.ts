import type { Store } from "./store.ts";

export interface Flake {
  repo: string;
  signature: string;
  /** Names the failed try, so that it is counted once. */
  occurrence: string;
  title: string;
  check: string;
}

export function recordFlake(store: Store, { repo, signature, occurrence, title, check }: Flake): void {
  store.db.run("INSERT OR IGNORE INTO flakes VALUES (?, ?, ?, ?, ?, ?)", [
    repo,
    signature,
    occurrence,
    title,
    check,
    Date.now(),
  ]);
}

export function isKnownFlake(store: Store, repo: string, signature: string): boolean {
  return store.db.query("SELECT 1 FROM flakes WHERE repo = ? AND signature = ?").get(repo, signature) !== null;
}
