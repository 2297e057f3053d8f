import type { GateKind } from "../change/gate.ts";
import type { RunResult } from "../config/api.ts";
import type { Snapshot } from "../forge/progress.ts";
import type { PullRequest, Thread } from "../forge/pulls.ts";
import type { Verdict } from "../review/findings.ts";
import type { Balance } from "../run/budget.ts";
import type { PullSubject } from "../store/subject.ts";
import type { History } from "./events.ts";
import type { PullPolicy } from "./policy.ts";

/** A thread, a review's summary or a comment that may ask for a change. It holds only trusted people's words. */
export interface Remark {
  id: string;
  /** Changes when one of them edits it or replies. */
  key: string;
  /** No person has spoken in it. */
  fromBot: boolean;
  /** Who spoke last, drover aside. */
  author: string;
  url: string;
  messages: { author: string; body: string }[];
  thread?: Thread;
  /** drover's reply to it, as it now stands, is on the forge. */
  hasReply: boolean;
}

export interface LocalValidation {
  runId: string;
  state: "running" | "success" | "failure" | "error";
  context: string;
  description: string;
  failed: string[];
  control?: RunResult["control"];
  /** What the sandbox is given has changed since, which may mend it. */
  hasNewGrants?: boolean;
}

export interface LocalReview {
  verdict: Verdict;
  blockers: object[];
}

export interface HostedWorkflow {
  name: string;
  /** It asks whether a pull request is a draft, or starts when one is marked ready. */
  heedsDrafts: boolean;
}

/** A pull request that another is built on, or was. */
export interface Lower {
  number: number;
  state: PullRequest["state"];
  branch: string;
  head: string;
  /** The commit under drover's clean merges. */
  origin: string;
  /** Its own base. */
  into: string;
  approved: boolean;
  /** The approved pull requests that were on its branch when drover asked for it to be merged. */
  mergedUnder: number[];
}

export interface Former extends Lower {
  /** It has merged into the base, or into a pull request that has. */
  isInBase: boolean;
  /** A hosted check reported on it. */
  hadCi: boolean;
}

export interface Stack {
  /** The branch that it ends up in, whose config is the policy. */
  root: string;
  /** Nearest first: the base is the branch of the first. */
  below: Lower[];
  /** Those that were below it before its base changed. */
  former: Former[];
  /** The heads with which parents have landed in the base, where the base has yet to be merged in since. */
  landedHeads: string[];
  /** The commits that it was built on, where a parent has since been rewritten and has yet to be merged in. */
  rewrittenHeads: string[];
}

/** All that is known of a pull request at one moment, as plain data. */
export interface Seen extends Omit<Snapshot, "discussion"> {
  now: number;
  /** When drover first saw this head, or saw it stop being a draft. */
  headSince: number;
  own: boolean;
  canRerun: boolean;
  /** The base has commits that the head lacks. */
  behind: boolean;
  /** The paths that conflict with the base, by a merge on this machine. */
  conflicts: string[];
  hasWorkflows: boolean;
  /** Read only once the head has been a draft. */
  workflows: HostedWorkflow[];
  stack?: Stack;
  /** Since it was approved, it has taken in a commit of a parent's which that has dropped. */
  hasStrays?: boolean;
  gate: GateKind;
  validation: LocalValidation | null;
  review: LocalReview | null;
  /** The head's last review here ended with no verdict on the change. */
  reviewUnfinished: boolean;
  /** The head has a stored status that the forge lacks. */
  statusOwed: boolean;
  remarks: Remark[];
  /** The standing verdict of each reviewer with write access. */
  verdicts: { login: string; approves: boolean; sha: string }[];
  openThreads: number;
  /** What is stored for the merge queue's own commit. */
  queueCommit: {
    sha: string;
    validation: LocalValidation | null;
    review: LocalReview | null;
    statusOwed: boolean;
  } | null;
  /** The name of the status that the base's config posts. */
  baseContext: string | undefined;
  /** drover's outstanding commit is in the branch: its push went through after all. */
  outstandingLanded: boolean;
  /** The limit of a review is that of the commit which was last reviewed. */
  money: Balance[];
}

/** All that a decision may depend on. */
export interface Facts {
  subject: PullSubject;
  seen: Seen;
  history: History;
  policy: PullPolicy;
}
