import { isHeeded } from "../pull/events.ts";
import { allSummaries, isOpen, nameOf, pullHistory } from "../pull/stored.ts";
import type { PullState, StoredSummary } from "../pull/summary-schema.ts";
import { type Spend, spendBySubject, spentSince } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import { pullSubject, type Subject } from "../store/subject.ts";
import { Presence } from "../system/presence.ts";
import { DAY_MS } from "../system/time.ts";
import { seenTimes } from "./freshness.ts";
import { type InboxItem, itemsOf } from "./items.ts";
import type { Staged } from "./stage.ts";
import { stageOfPull } from "./stage.ts";

export interface PullSummary extends Omit<StoredSummary, "needs" | "state">, Staged {
  state: PullState | "stopped";
  name: string;
  stackedOn?: string;
  costUsd: number;
  /** When all this was last known to be true. */
  seenAt: number;
  needs: InboxItem[];
}

/** Such as "on #2, #1 into main"; nothing outside a stack. */
function describeStack({ stack }: Pick<StoredSummary, "stack">): string | undefined {
  return stack && `on ${stack.below.map((number) => `#${number}`).join(", ")} into ${stack.root}`;
}

export function summarizePull(
  store: Store,
  summary: StoredSummary,
  presence: Presence = new Presence(),
  spend: (subject: Subject) => Spend = (subject) => spentSince(store, 0, subject),
  seenAt: (summary: StoredSummary) => number = seenTimes(store),
): PullSummary {
  const subject = pullSubject(summary.repo, summary.number);
  const needs = itemsOf(store, summary);
  const hasNews = (): boolean =>
    pullHistory(store, summary.repo, summary.number).some(
      (event) => event.id > summary.lastEvent && (event.type !== "discarded" || isHeeded(event.key)),
    );
  const staged = stageOfPull(summary, { items: needs.map(({ title }) => title), presence, hasNews });
  return {
    ...summary,
    ...staged,
    state: staged.stage === "stopped" ? "stopped" : summary.state,
    name: nameOf(summary),
    stackedOn: isOpen(summary) ? describeStack(summary) : undefined,
    costUsd: spend(subject).costUsd,
    seenAt: seenAt(summary),
    needs,
  };
}

/** What drover is doing about a pull request, in a few words. */
export function activityOf(pull: PullSummary): string {
  return `${pull.merging && isOpen(pull) ? "you approved the merge; " : ""}${doingOf(pull)}`;
}

function doingOf({ stage, state, reason, resume, fault }: PullSummary): string {
  if (fault) return `failed: ${fault.message}`;
  if (resume) return `${reason} (${resume})`;
  if (stage === "left-alone") return `left alone: ${reason}`;
  return stage === "done" || state === "needs-you" || (stage === "ready" && state === "green")
    ? state.replace("-", " ")
    : reason;
}

/** The open pull requests and those that ended in the last day, as drover last saw them. */
export function pullSummaries(store: Store, presence: Presence = new Presence()): PullSummary[] {
  const [spend, seenAt] = [spendBySubject(store), seenTimes(store)];
  return allSummaries(store)
    .filter((summary) => isOpen(summary) || Date.now() - (summary.confirmedAt ?? summary.lookedAt) < DAY_MS)
    .map((summary) => summarizePull(store, summary, presence, spend, seenAt));
}
