import type { Memos } from "../store/memos.ts";
import { digest } from "../system/hash.ts";
import { shortSha } from "../system/text.ts";

/** A changed file that no judge is shown. */
export interface Unread {
  path: string;
  reason: string;
  /** Identifies this very change to a text file. A binary file has none. */
  textId?: string;
  /** Why the user lets that text go unread. */
  accepted?: string;
}

function keyOf(repo: string, textId: string): string {
  return digest("accepted-unread", repo, textId);
}

/** Whether it keeps the review from passing. */
export function needsUser({ textId, accepted }: Unread): boolean {
  return textId !== undefined && accepted === undefined;
}

export function withAcceptance(memos: Memos, repo: string, file: Unread): Unread {
  return file.textId ? { ...file, accepted: memos.get<string>(keyOf(repo, file.textId)) } : file;
}

export function saveAcceptance(memos: Memos, repo: string, textId: string, reason: string): void {
  memos.set(keyOf(repo, textId), reason);
}

export function whyUnread({ reason, accepted }: Unread): string {
  return accepted === undefined ? reason : `${reason}; accepted: ${accepted}`;
}

export function acceptHint(sha: string): string {
  return `drover review accept ${shortSha(sha)} --reason "..."`;
}
