import { overall } from "../forge/listing.ts";
import type { HostedCheck } from "../forge/progress.ts";
import { appendEvent, readEvents } from "../store/events.ts";
import { selectSummaries, selectSummary, upsertSummary } from "../store/pulls.ts";
import type { Store } from "../store/store.ts";
import { pullSubject } from "../store/subject.ts";
import { type PullEvent, pullEventSchema } from "./event-schema.ts";
import type { History } from "./events.ts";
import type { Seen } from "./facts.ts";
import type { PullState } from "./summary-schema.ts";
import { type StoredSummary, summarySchema } from "./summary-schema.ts";

export function saveSummary(store: Store, summary: StoredSummary): void {
  upsertSummary(store, summary);
}

export function findSummary(store: Store, repo: string, number: number): StoredSummary | undefined {
  return selectSummary(store, repo, number, summarySchema);
}

/** Nothing else writes between the reading and the writing. A `change` that gives nothing leaves it as it is. */
export function changeSummary(
  store: Store,
  { repo, number }: Pick<StoredSummary, "repo" | "number">,
  change: (stored: StoredSummary | undefined) => StoredSummary | undefined,
): void {
  store.transaction(() => {
    const changed = change(findSummary(store, repo, number));
    if (changed) saveSummary(store, changed);
  });
}

export function allSummaries(store: Store): StoredSummary[] {
  return selectSummaries(store, summarySchema);
}

/** A result that came without a look at the pull request, so that its head is not called ready until the next. */
export function noteSetback(
  store: Store,
  repo: string,
  sha: string,
  result: Partial<Pick<StoredSummary, "checks" | "review">>,
): void {
  const obstacle = { reason: result.review ? "its review has not passed" : "its checks have failed", isUsers: true };
  for (const summary of allSummaries(store).filter((one) => one.repo === repo && one.sha === sha && isOpen(one)))
    saveSummary(store, { ...summary, ...result, obstacle, sweptAt: undefined, refreshed: undefined });
}

/** With `hasMoreToCome`, it is too early to say that they have passed. */
export function checksSummary(
  checks: HostedCheck[],
  validation: Seen["validation"],
  hasMoreToCome: boolean,
): StoredSummary["checks"] {
  const local = { running: "pending", success: "passed", failure: "failed", error: "failed" } as const;
  const soFar = overall([...checks, ...(validation ? [{ state: local[validation.state] }] : [])]);
  return soFar === "passed" && hasMoreToCome ? "pending" : soFar;
}

export function isOpen({ state }: { state: PullState | "stopped" }): boolean {
  return state !== "merged" && state !== "closed";
}

export function nameOf({ address, number }: Pick<StoredSummary, "address" | "number">): string {
  return `${address.owner}/${address.name}#${number}`;
}

export function keyOf({ repo, number }: Pick<StoredSummary, "repo" | "number">): string {
  return `${repo}#${number}`;
}

export function pullHistory(store: Store, repo: string, number: number): History {
  return readEvents(store, pullSubject(repo, number), pullEventSchema);
}

/** Returns the event's id. */
export function recordOnPull(store: Store, repo: string, number: number, event: PullEvent): number {
  return appendEvent(store, pullSubject(repo, number), event);
}
