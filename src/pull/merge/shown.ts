import { recall, remember } from "../../store/memos.ts";

interface PullName {
  repo: string;
  number: number;
}

/** What a command has put before the user. Work in the background, and the dashboard, never count. */
export interface Shown {
  sha?: string;
  base?: string;
}

export function lastShown({ repo, number }: PullName): Shown {
  return { sha: recall(`shown ${repo}#${number}`), base: recall(`shown base ${repo}#${number}`) };
}

/** For a command that has printed the whole difference. */
export function markShown({ repo, number }: PullName, { sha, base }: Shown): void {
  if (sha) remember(`shown ${repo}#${number}`, sha);
  if (base) remember(`shown base ${repo}#${number}`, base);
}

/** For a command that only names them. That introduces a pull request, but does not show what someone has changed since. */
export function markNamed(pull: PullName, { sha, base }: Shown, isOwnWork: (shown: string) => boolean): void {
  const known = lastShown(pull);
  markShown(pull, { sha: !known.sha || isOwnWork(known.sha) ? sha : undefined, base: known.base ?? base });
}
