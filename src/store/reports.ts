import type { CheckResult, ToolResult } from "../config/api.ts";
import type { StatusRow } from "./statuses.ts";
import type { Store } from "./store.ts";

/** What a run's comment shows. Every text in it has been masked. */
export interface Evidence {
  checks: Pick<CheckResult, "name" | "outcome" | "durationMs" | "savedMs" | "worker">[];
  /** This machine's. */
  tools: ToolResult[];
  /** The first few. */
  failures: { title: string; excerpt: string }[];
}

/** A run has one if its config says `report = true`. */
export interface Report {
  /** None until the run has ended, or if it was killed. */
  evidence?: Evidence;
  /** Why a run that has ended has no evidence. */
  problem?: string;
  /** The comment that its status links to. */
  url?: string;
}

export function reportOf(store: Store, run: string): Report | undefined {
  return store.memos.get(`report ${run}`);
}

export function updateReport(store: Store, run: string, change: Report): void {
  store.memos.update<Report>(`report ${run}`, (before) => ({ ...before, ...change }));
}

/** The newest of a commit's statuses whose run has a report. */
export function reportedStatus(store: Store, statuses: StatusRow[]): StatusRow | undefined {
  return statuses.findLast(({ run }) => reportOf(store, run));
}

/** A config that does not load can't say whether it wants a report, so the repository's last one that did speaks for it. */
export function wantedReportLast(store: Store, repo: string): boolean {
  return store.memos.get(`reports of ${repo}`) === true;
}

export function noteWantsReport(store: Store, repo: string, wants: boolean): void {
  if (wants !== wantedReportLast(store, repo)) store.memos.keep(`reports of ${repo}`, wants);
}
