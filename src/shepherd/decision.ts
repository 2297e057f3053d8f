import type { HostedCheck } from "../forge/progress.ts";
import type { Arm, Candidate, Triage } from "./events.ts";
import type { Remark } from "./observation.ts";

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
  budgetUsd: number;
}

/** A failed check, hosted or on this machine. */
export interface Failure extends Pick<HostedCheck, "id" | "name" | "url"> {
  key: string;
  hosted?: HostedCheck;
  runId?: string;
}

export type Action =
  | { type: "validate" }
  | { type: "review"; budgetUsd: number }
  | { type: "publish" }
  | { type: "triage"; failures: Failure[] }
  | { type: "rerun"; runs: string[]; checkIds: string[] }
  | { type: "record-flake"; triage: Triage }
  | { type: "fix"; attempt: Attempt; failures: Triage[]; findings: object[] }
  | { type: "address"; attempt: Attempt; remarks: Remark[] }
  | { type: "merge-base"; attempt: Attempt }
  | { type: "gate"; candidate: Candidate }
  | { type: "push"; candidate: Candidate }
  | { type: "reply"; remark: Remark; text: string; commit?: string; byUser: boolean };

/** Something that only the user can settle. It is in the inbox for as long as a decision lists it. */
export interface Need {
  key: string;
  kind: "reply" | "change" | "refused" | "conflict" | "cap" | "notice";
  title: string;
  detail?: string;
  url?: string;
  /** Of a `reply`: the text that would be sent. */
  draft?: string;
  /** Of a `change` or a `refused` push: the commit that is kept. */
  commit?: string;
}

/** What one concern makes of a pull request. With nothing in it, that concern is content. */
export interface Opinion {
  action?: Action;
  needs?: Need[];
  waits?: string[];
}

export type PullState = "working" | "waiting" | "green" | "needs-you" | "left-alone" | "merged" | "closed";

export interface Decision {
  state: PullState;
  reason: string;
  action?: Action;
  needs: Need[];
}
