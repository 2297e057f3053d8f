import type { RepoAddress } from "../forge/forge.ts";
import type { HostedCheck } from "../forge/progress.ts";
import { overall } from "../forge/summary.ts";
import type { Verdict } from "../review/findings.ts";
import type { Need, PullState } from "./decision.ts";
import type { Observation } from "./observation.ts";
import type { Choices } from "./policy.ts";

/** What drover last saw of a pull request and made of it. The inbox and every listing read this, not the forge. */
export interface PullView {
  repo: string;
  address: RepoAddress;
  number: number;
  url: string;
  title: string;
  draft: boolean;
  /** The head branch. A view made from a listing has none. */
  branch?: string;
  sha: string;
  /** The base branch, likewise. */
  base?: string;
  baseSha: string;
  headSince: number;
  lookedAt: number;
  state: PullState;
  reason: string;
  needs: Need[];
  checks: "none" | "pending" | "passed" | "failed";
  /** Up to 30, those that have not passed first. */
  hostedChecks?: Pick<HostedCheck, "name" | "state" | "url">[];
  review: Verdict | null;
  conflicting: boolean;
  /** The label that opts it out. */
  optedOut?: string;
  /** The reviewers who have approved this head. */
  approvedBy?: string[];
  /** The user has approved it, so it is seen to at all hours. */
  merging?: boolean;
  /** The approval has ended, and it may still be in the queue. That is seen to at all hours too. */
  withdrawing?: boolean;
  wakeAt?: number;
  /** The last event that the decision knew of. */
  lastEvent: number;
  /** The newest event of any subject when the look began. Unlike a time, it tells what came first. */
  asOf?: number;
  /** The listing's fingerprint when a sweep last brought it to rest. */
  sweptAt?: string;
  /** When drover last asked about it because the listing lacked it. */
  confirmedAt?: number;
  /** Why sweeps have been failing on it. */
  fault?: { message: string; count: number; retryAt: number };
  /** The user's clone and flags at the last command, so that the inbox can carry on in the same way. */
  clone?: string;
  choices?: Choices;
}

export function checksSummary(checks: HostedCheck[], validation: Observation["validation"]): PullView["checks"] {
  const local = { running: "pending", success: "passed", failure: "failed", error: "failed" } as const;
  return overall([...checks, ...(validation ? [{ state: local[validation.state] }] : [])]);
}

export function isOpen({ state }: Pick<PullView, "state">): boolean {
  return state !== "merged" && state !== "closed";
}

export function nameOf({ address, number }: Pick<PullView, "address" | "number">): string {
  return `${address.owner}/${address.name}#${number}`;
}

export function keyOf({ repo, number }: Pick<PullView, "repo" | "number">): string {
  return `${repo}#${number}`;
}
