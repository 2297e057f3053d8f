import type { InboxEntry } from "../change/inbox-entry.ts";
import type { Arm } from "../config/names.ts";
import type { HostedCheck, MergeMethod, QueueRemoval } from "../forge/progress.ts";
import type { PullSubject } from "../store/subject.ts";
import type { Candidate, Triage } from "./event-schema.ts";
import type { Remark } from "./facts.ts";
import type { PullState } from "./summary-schema.ts";

/** What a repair is told, and what is recorded of it before it starts. */
export interface Attempt {
  origin: string;
  arm: Arm;
  keys: string[];
  problems: string[];
  /** Why the last try at these was not pushed. */
  feedback?: string;
  /** It was the checks that turned it down. */
  failedChecks?: boolean;
}

/** A failed check, hosted or on this machine. */
export interface Failure extends Pick<HostedCheck, "id" | "name" | "url"> {
  key: string;
  hosted?: HostedCheck;
  runId?: string;
}

export type Intent =
  /** `sha` is the head, or the merge queue's commit. */
  | { type: "validate"; sha: string }
  | { type: "review"; sha: string }
  | { type: "publish"; sha: string }
  | { type: "triage"; failures: Failure[] }
  | { type: "rerun"; runs: string[]; checkIds: string[] }
  | { type: "record-flake"; triage: Triage }
  | { type: "fix"; attempt: Attempt; failures: Triage[]; findings: object[] }
  | { type: "address"; attempt: Attempt; remarks: Remark[] }
  | { type: "merge-base"; attempt: Attempt }
  | { type: "gate"; candidate: Candidate }
  | { type: "push"; candidate: Candidate }
  | { type: "reply"; remark: Remark; text: string; commit?: string; byUser: boolean }
  | { type: "end-approval"; reason: string }
  | { type: "retarget"; parent: number; from: string; to: string }
  | { type: "mark-ready" }
  /** With no method, it joins the queue. */
  | { type: "merge"; into: string; method?: MergeMethod; conditions: string; untested: boolean }
  | { type: "read-removal"; removal: QueueRemoval }
  | { type: "dequeue" };

/** An intent, with the pull request and the commits that it was decided for. */
export type Action = Intent & { subject: PullSubject; head: string; base: string };

/** They run checks or an agent, and so may take long. */
export function isSlow({ type }: Intent): boolean {
  return ["validate", "review", "fix", "address", "merge-base", "gate"].includes(type);
}

/** What one concern makes of a pull request. With nothing in it, that concern is content. */
export interface Opinion {
  action?: Intent;
  needs?: InboxEntry[];
  /** For the inbox too, but they do not keep the pull request from being green. */
  asides?: InboxEntry[];
  waits?: string[];
  /** When this opinion will change even if nothing on the forge does. */
  wakeAt?: number;
}

export function isClear(state: PullState | "stopped" | undefined): boolean {
  return state === "green" || state === "untested";
}

export interface Decision {
  state: PullState;
  reason: string;
  action?: Action;
  needs: InboxEntry[];
  wakeAt?: number;
}
