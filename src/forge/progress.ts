// What stands between a pull request and its merge.
import type { Discussion, PullRequest, RepoName } from "./pulls.ts";

/** A commit status or a check run. Of several with one name, workflow and event, only the newest is listed. */
export interface HostedCheck {
  /** Differs for each try of the same check. */
  id: string;
  /** What a required check is matched against. */
  name: string;
  workflow?: string;
  /** Skipped and neutral count as passed; timed out, stale, a failed start and an app's call for action as failed. */
  state: "pending" | "passed" | "failed" | "cancelled" | "awaiting-approval";
  /** It passed without running. */
  skipped?: true;
  /** A pending job that no runner has taken. */
  queued?: true;
  /** Its run began while the pull request was last a draft. Set only in a snapshot, where the forge can tell. */
  fromDraft?: true;
  description: string;
  url: string;
  /** Set for an Actions job. */
  job?: { id: string; run: string; runFinished: boolean };
}

export interface JobFailure {
  /** The first step that failed. */
  step?: string;
  /** False when the job never began, as with a spending limit. */
  started: boolean;
  /** The forge's notes on the job: annotations and summary. */
  notes: string[];
  /** Empty when it has expired or there is none. Of a log over 32 MB, the start and the end. */
  log: string;
  /** Set where the log does not show the steps' scripts. */
  definition?: JobDefinition;
}

/** A job as its workflow has it, with no expression filled in. */
export interface JobDefinition {
  needs?: string | string[];
  if?: unknown;
  env?: unknown;
  steps: { if?: unknown; run?: string; uses?: string; with?: unknown; env?: unknown }[];
}

/** Whether a note on a job says that the forge stopped it for taking too long. */
export function tellsOfTimeLimit(note: string): boolean {
  return /\bhas exceeded the maximum execution time\b/.test(note);
}

export type MergeMethod = "merge" | "squash" | "rebase";

/** What a branch demands, from rulesets and classic protection together. */
export interface Rules {
  /** Exact names, or on Gitea glob patterns. */
  requiredChecks: string[];
  upToDate: boolean;
  approvals: number;
  resolvedThreads: boolean;
  mergeQueue: boolean;
  methods: MergeMethod[];
  /** It waits for code scanning, a workflow or a deployment, of which only the forge can say whether it will do. */
  slow?: true;
}

export interface QueueRemoval {
  id: string;
  reason: "failed-checks" | "timed-out" | "conflict" | "manual" | "other";
  /** The queue's own commit, whose checks say what failed. */
  sha: string | null;
  /** Epoch milliseconds. */
  at: number;
}

/** One look at a pull request. Its checks are those of `pull.head.sha`. */
export interface Snapshot {
  pull: PullRequest;
  /** The base branch's tip now, not when the pull request was last updated. */
  baseSha: string;
  /** The base is another branch than the default one. */
  offDefault?: true;
  /** The user may only read the base repository, so they cannot post a status, re-run a job or merge. */
  readOnly?: true;
  /** The repository has Actions turned off, so no workflow will start. */
  actionsOff?: true;
  checks: HostedCheck[];
  discussion: Discussion;
  rules: Rules;
  /** The forge says that its rules on reviews are not met, which takes in those that `rules` cannot express. */
  reviewOwed?: boolean;
  /** How many apps approve it. Set only when the forge says that its rules on reviews are met. */
  appApprovals?: number;
  /** Set while it is in the merge queue; `sha` is the queue's commit for it, once there is one. */
  queue: { sha: string | null } | null;
  /** The latest time that it left the queue without merging. */
  removal: QueueRemoval | null;
  /** The commit that merged it. */
  mergedAs: string | null;
}

export interface NewPull {
  head: { repo: RepoName; branch: string };
  base: string;
  title: string;
  body: string;
}

export type PullEdit = Partial<Omit<NewPull, "head">>;

export type MergeOutcome =
  | { outcome: "accepted" }
  /** The head is no longer the pinned commit. */
  | { outcome: "head-moved" }
  /** The base moved, or the forge is still working out whether it can merge. */
  | { outcome: "try-again" }
  /** One of the base's rules is not met, or the forge has yet to see that it is. That may change with no other sign. */
  | { outcome: "blocked"; reason: string }
  | { outcome: "refused"; reason: string };

/** Asks, again and again, about one commit's checks. */
export interface CheckWatch {
  readonly sha: string;
  /** Set when a glance finds a red result that no earlier one did. Whoever acts on it clears it. */
  turnedRed: boolean;
  /** Returns how many of its requests got more than a 304. */
  glance(): Promise<number>;
}
