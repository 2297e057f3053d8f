import type { MergeMethod, MergeOutcome } from "../forge/progress.ts";
import type { Stored } from "../store/events.ts";

export const ARMS = ["ci", "comments", "conflicts"] as const;
export type Arm = (typeof ARMS)[number];

/** Why a check failed. `suspect` is worth a re-run; only a pass then makes it a flake. */
export type Cause = "real" | "suspect" | "base" | "billing" | "runner";

export interface Triage {
  /** The failed try. */
  checkId: string;
  /** The check, whichever try. */
  key: string;
  name: string;
  url: string;
  cause: Cause;
  step?: string;
  excerpt: string;
  signature: { id: string; title: string };
}

/** The agent's answer to one remark. */
export interface Answer {
  /** The remark as it then stood. */
  key: string;
  decision: "fixed" | "disagree" | "noted";
  reply: string;
}

/** A commit of drover's, on top of the head `from`. */
export interface Candidate {
  from: string;
  to: string;
  arm: Arm;
  summary: string;
  /** The problems that it is meant to solve. */
  keys: string[];
  /** Replies that become true once it is pushed. */
  answers: Answer[];
  /** It is git's own merge of the base, with nothing else in it. */
  cleanMerge: boolean;
}

/** What a merge must pass, besides the rules of the base and the repository's config. */
export interface MergeGate {
  /** The local review takes the place of hosted CI that the base does not require. */
  local?: boolean;
  testCmd?: string;
}

/** The user's word to merge this commit into this branch, through this gate. */
export interface Approval {
  type: "approved";
  sha: string;
  base: string;
  gate?: MergeGate;
  method?: MergeMethod;
  /** It had the opt-out label already. */
  optedOut?: boolean;
  /** The queue's last removal, which this supersedes. */
  removal: string | null;
}

/** What drover did to a pull request, and what the user asked. An outside effect is recorded before it is sent. */
export type PullEvent =
  | { type: "started"; what: "validate" | "review"; head: string; testCmd?: string }
  /** With `baseUnfinished`, the cause is carried over from an earlier base, until this one has its result. */
  | { type: "triaged"; head: string; base: string; triage: Triage; baseUnfinished?: boolean }
  | { type: "rerun"; head: string; checkIds: string[] }
  | { type: "flaked"; checkId: string; title: string }
  /** `origin` is the last head that was not drover's. `problems` is all that was then wrong. */
  | { type: "attempted"; head: string; origin: string; arm: Arm; keys: string[]; problems: string[] }
  /** With `uncounted`, the agent could not be reached, which says nothing about the problem. */
  | { type: "ended"; attempt: number; uncounted?: boolean }
  | {
      type: "failed";
      head: string;
      keys: string[];
      reason: string;
      feedback: string;
      gaveUp?: boolean;
      byChecks?: boolean;
    }
  | { type: "answered"; answers: Answer[] }
  | { type: "held"; candidate: Candidate; objections: string[]; diff: string }
  | { type: "prepared"; candidate: Candidate; gated: boolean }
  | { type: "pushed"; to: string }
  | { type: "refused"; to: string; message: string }
  /** The branch moved first, or the commit failed its checks after the user had accepted it. */
  | { type: "dropped"; to: string }
  | { type: "replied"; key: string }
  | { type: "accepted"; to: string }
  | { type: "released"; key: string; text: string }
  /** `key` is that of an inbox item. With `head`, it is hidden only while that is the head. */
  | { type: "discarded"; key: string; head?: string }
  | Approval
  /** With a `reason`, drover ended the approval at the head `head`; without, the user did. */
  | { type: "unapproved"; reason?: string; head?: string }
  /** `runs` are those that it had as a draft. */
  | { type: "readying"; head: string; runs: string[] }
  | { type: "readied" }
  /** The result of the checks on the head merged with the base. */
  | { type: "tried"; head: string; base: string; failure?: string }
  | { type: "merging"; sha: string; queue: boolean; removal: string | null; untested?: boolean }
  /** `conditions` is what the forge's answer may have depended on. */
  | { type: "merge-answered"; sha: string; outcome: MergeOutcome["outcome"]; reason?: string; conditions: string }
  | { type: "requeue"; removal: string; why: string }
  | { type: "dequeued" }
  /** The user has dropped its task. It is left alone until they ask for it by name. */
  | { type: "stopped" }
  | { type: "resumed" }
  /** A repair was cut short. This commit holds what there was of it, and is never pushed. */
  | { type: "unfinished"; from: string; to: string }
  /** The user lifts the caps that have been reached. */
  | { type: "retry" };

export type History = Stored<PullEvent>[];
export type EventOf<Type extends PullEvent["type"]> = Stored<Extract<PullEvent, { type: Type }>>;

export function eventsOf<Type extends PullEvent["type"]>(history: History, type: Type): EventOf<Type>[] {
  return history.filter((event): event is EventOf<Type> & History[number] => event.type === type);
}

export function wasDiscarded(history: History, key: string): boolean {
  return eventsOf(history, "discarded").some((event) => event.key === key);
}

export function sinceRetry(history: History): History {
  return history.slice(history.findLastIndex(({ type }) => type === "retry") + 1);
}

/** The candidates that reached the branch, oldest first. */
export function pushedCandidates(history: History): Candidate[] {
  const pushed = new Set(eventsOf(history, "pushed").map(({ to }) => to));
  return eventsOf(history, "prepared").flatMap(({ candidate }) => (pushed.has(candidate.to) ? [candidate] : []));
}

/** Follows drover's own commits back from a head, through those that `over` accepts. */
export function originOf(history: History, head: string, over: (candidate: Candidate) => boolean = () => true): string {
  return pushedCandidates(history).reduceRight(
    (at, candidate) => (candidate.to === at && over(candidate) ? candidate.from : at),
    head,
  );
}

/** The newest commit that passed the gate and whose push has not been seen to succeed or be overtaken. */
export function outstanding(history: History): Candidate | undefined {
  const last = eventsOf(history, "prepared").at(-1);
  const isSettled = (event: History[number]): boolean =>
    (event.type === "pushed" || event.type === "dropped") && event.to === last?.candidate.to && event.id > last.id;
  return history.some(isSettled) ? undefined : last?.candidate;
}

/** The commit of the last repair, if that never reached the branch and the user has not discarded it. */
export function unpushedRepair(history: History): string | undefined {
  const last = history.findLast((event) => "candidate" in event || event.type === "unfinished");
  const to = last && ("candidate" in last ? last.candidate.to : "to" in last ? last.to : undefined);
  const isPushed = eventsOf(history, "pushed").some((event) => event.to === to);
  return isPushed || wasDiscarded(history, `change:${to}`) ? undefined : to;
}

/** The user's approval, unless it has ended. */
export function approvalIn(history: History): EventOf<"approved"> | undefined {
  const last = history.findLast(({ type }) => type === "approved" || type === "unapproved");
  return last?.type === "approved" ? last : undefined;
}

/** The test command that was last run on this head, or on the commit under drover's own. */
export function lastTestCommand(history: History, head: string): string | undefined {
  const origin = originOf(history, head);
  return eventsOf(history, "started").findLast((event) => event.testCmd && originOf(history, event.head) === origin)
    ?.testCmd;
}

export function isStopped(history: History): boolean {
  return history.findLast(({ type }) => ["stopped", "resumed", "approved"].includes(type))?.type === "stopped";
}

/** Whether `head` is the commit `seen`, or that with nothing on top but drover's own clean merges of the base. */
export function covers(history: History, seen: string, head: string): boolean {
  return originOf(history, head, ({ cleanMerge, to }) => cleanMerge && to !== seen) === seen;
}
