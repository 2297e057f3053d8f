// Whether a pull request lacks the report of its head, as one does that was opened after the status was posted.

import type { Discussion, PullRequest } from "../../forge/pulls.ts";
import { reportedStatus } from "../../store/reports.ts";
import { type StatusRow, statusesOf } from "../../store/statuses.ts";
import { MINUTE_MS } from "../../system/time.ts";
import type { Repo } from "../repo.ts";
import { marksOf, reportsIn } from "./marks.ts";

/** A comment that the forge will not take must not hold up the rest of the loop. */
const BETWEEN_TRIES_MS = 10 * MINUTE_MS;

function triedKey({ run }: StatusRow, number: number): string {
  return `report ${run} tried on #${number}`;
}

export function isReportOwed(repo: Repo, pull: PullRequest, discussion: Discussion, viewer: string): boolean {
  const status = reportedStatus(repo.store, statusesOf(repo, pull.head.sha));
  if (!status || status.state === "pending") return false;
  if (reportsIn(discussion, viewer, status).some(({ body }) => body.startsWith(marksOf(status)))) return false;
  return Date.now() - (repo.store.memos.get<number>(triedKey(status, pull.number)) ?? 0) > BETWEEN_TRIES_MS;
}

export function noteReportTried(repo: Repo, sha: string, number: number): void {
  const status = reportedStatus(repo.store, statusesOf(repo, sha));
  if (status) repo.store.memos.set(triedKey(status, number), Date.now());
}
