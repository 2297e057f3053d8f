import { recall, remember } from "../../store/memos.ts";

interface PullName {
  repo: string;
  number: number;
}

/** Notes the head that a command has put before the user. Work in the background never does. */
export function markShown({ repo, number }: PullName, sha: string): void {
  remember(`shown ${repo}#${number}`, sha);
}

export function lastShown({ repo, number }: PullName): string | undefined {
  return recall(`shown ${repo}#${number}`);
}
