import { heldKey } from "../change/decide.ts";
import type { Stored } from "../store/events.ts";
import type { Candidate, PullEvent } from "./event-schema.ts";

export type History = Stored<PullEvent>[];
export type EventOf<Type extends PullEvent["type"]> = Stored<Extract<PullEvent, { type: Type }>>;

export function eventsOf<Type extends PullEvent["type"]>(history: History, type: Type): EventOf<Type>[] {
  return history.filter((event): event is EventOf<Type> & History[number] => event.type === type);
}

const HEEDED = [
  "change",
  "reply",
  "dead-base",
  "draft",
  "unjudged",
  "untested",
  "unreviewed",
  "unapproved",
  "unposted",
] as const;

/** Whether discarding that item changes what drover decides. Any other is only hidden, and still holds. */
export function isHeeded(key: string): boolean {
  return HEEDED.some((topic) => key.startsWith(`${topic}:`));
}

export function wasDiscarded(history: History, key: `${(typeof HEEDED)[number]}:${string}`): boolean {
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
  if (to === undefined) return undefined;
  const isPushed = eventsOf(history, "pushed").some((event) => event.to === to);
  return isPushed || wasDiscarded(history, heldKey(to)) ? undefined : to;
}

/** How a change that the user accepted failed its checks on this head, until something else has come of it. */
export function failedAcceptance(history: History, head: string): EventOf<"failed"> | undefined {
  const last = history.findLast(({ type }) => ["accepted", "held", "prepared", "halted", "retry"].includes(type));
  if (last?.type !== "accepted") return undefined;
  return eventsOf(history, "failed").find((event) => event.commit === last.to && event.head === head);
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

/** The start of the last review, or of the first on that commit if it went on from one that stopped. */
export function lastReview(history: History): EventOf<"started"> | undefined {
  const starts = eventsOf(history, "started").filter(({ what }) => what === "review");
  return starts[starts.findLastIndex(({ head }) => head !== starts.at(-1)?.head) + 1];
}

export function isStopped(history: History): boolean {
  return history.findLast(({ type }) => ["stopped", "resumed", "approved"].includes(type))?.type === "stopped";
}

/** Whether `head` is the commit `seen`, or that with nothing on top but drover's own clean merges of the base. */
export function covers(history: History, seen: string, head: string): boolean {
  return originOf(history, head, ({ cleanMerge, to }) => cleanMerge && to !== seen) === seen;
}
