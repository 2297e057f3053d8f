import type { Store } from "../../store/store.ts";

interface PullName {
  repo: string;
  number: number;
}

/** What a command has put before the user. Work in the background, and the dashboard, never count. */
export interface Shown {
  sha?: string;
  base?: string;
}

export function lastShown(store: Store, { repo, number }: PullName): Shown {
  return { sha: store.memos.get(`shown ${repo}#${number}`), base: store.memos.get(`shown base ${repo}#${number}`) };
}

/** For a command that has printed the whole difference. */
export function markShown(store: Store, { repo, number }: PullName, { sha, base }: Shown): void {
  if (sha) store.memos.set(`shown ${repo}#${number}`, sha);
  if (base) store.memos.set(`shown base ${repo}#${number}`, base);
}

/** For a command that only names them. That introduces a pull request, but does not show what someone has changed since. */
export function markNamed(
  store: Store,
  pull: PullName,
  { sha, base }: Shown,
  isOwnWork: (shown: string) => boolean,
): void {
  const known = lastShown(store, pull);
  markShown(store, pull, { sha: !known.sha || isOwnWork(known.sha) ? sha : undefined, base: known.base ?? base });
}
