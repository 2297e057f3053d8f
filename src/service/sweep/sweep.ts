import { identityOf } from "../../forge/forge.ts";
import type { ListedPull } from "../../forge/listing.ts";
import { allSummaries, isOpen, keyOf, saveSummary } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import { lastEventId } from "../../store/events.ts";
import { pullSubject } from "../../store/subject.ts";
import { digest } from "../../system/hash.ts";
import { DAY_MS } from "../../system/time.ts";
import type { WorkQueue } from "../../system/work-queue.ts";
import { type Classified, classifyListed, listedSummary } from "./classify.ts";
import { type Filter, type Listing, listEverywhere, memosFor, passes } from "./listing.ts";
import { readParents } from "./parents.ts";
import type { Tending } from "./tend.ts";

/** Raise it when the same facts would come to get another decision, so that sweeps look at everything once more. */
const DECISION_FORMAT = 3;

export interface Swept extends Classified {
  /** As it was before the sweep acted. */
  summary: StoredSummary;
  /** What this sweep saw of it, and of the pull requests that a summary has below it. */
  fingerprintOf(summary: StoredSummary): string;
}

export interface SweepPlan extends Pick<Listing, "problems" | "hidden" | "retryAt"> {
  pulls: Swept[];
  /** Open at drover's last look, and missing from a listing that was complete. */
  missing: StoredSummary[];
}

/** Lists and classifies. It starts no git and no model, and in a dry run it writes nothing. */
export async function planSweep({ store, settings }: Tending, filter: Filter, dryRun: boolean): Promise<SweepPlan> {
  const { pulls, completeHosts, ...troubles } = await listEverywhere(store, settings, filter, dryRun);
  const summaries = new Map(allSummaries(store).map((summary) => [keyOf(summary), summary]));
  const rules = digest(DECISION_FORMAT, settings.repos, settings.babysit).slice(0, 8);
  const lastEvents = (repo: string, number: number): number => lastEventId(store, pullSubject(repo, number));
  const parentsOf = await readParents(pulls, [...summaries.values()], lastEvents, memosFor(store, dryRun));
  const now = Date.now();

  const swept = pulls.map((found: ListedPull): Swept => {
    const [repo, { number }] = [identityOf(found.address), found];
    const summary = summaries.get(keyOf({ repo, number }));
    summaries.delete(keyOf({ repo, number }));
    const own = `${found.fingerprint} ${rules}`;
    const fingerprintOf = (one: StoredSummary): string => own + parentsOf(one);
    const fingerprint = summary ? fingerprintOf(summary) : own;
    const known = { summary, lastEvent: lastEvents(repo, number), fingerprint, now };
    const classified = classifyListed(found, known, settings);
    const outdated = classified.activity === "reported" && summary?.sweptAt !== fingerprint;
    if (summary && !outdated) return { ...classified, summary, fingerprintOf };
    // What babysit held there, at the user's own request, stays while the commit does.
    const listed = listedSummary(found, classified.reason);
    const kept =
      summary?.sha === listed.sha && isOpen(summary)
        ? { ...summary, checks: listed.checks, title: listed.title }
        : listed;
    const fresh = outdated ? { ...kept, sweptAt: fingerprint } : kept;
    if (outdated && !dryRun) saveSummary(store, fresh);
    return { ...classified, summary: fresh, fingerprintOf };
  });
  const missing = [...summaries.values()].filter(
    (summary) =>
      isOpen(summary) &&
      completeHosts.includes(summary.address.host) &&
      passes(filter, summary.address) &&
      now - (summary.confirmedAt ?? 0) > DAY_MS,
  );
  return { pulls: swept, missing, ...troubles };
}

/** Queues the active pull requests, those that have waited longest first. */
export async function startSweep(plan: SweepPlan, queue: WorkQueue, tending: Tending): Promise<void> {
  const active = plan.pulls.filter(({ activity }) => activity === "active");
  if (active.length + plan.missing.length === 0) return;
  const { confirm, tend } = await import("./tend.ts");
  for (const { summary, fingerprintOf } of active.toSorted((a, b) => a.summary.lookedAt - b.summary.lookedAt)) {
    queue.add(keyOf(summary), () => tend(summary, tending, fingerprintOf));
  }
  for (const summary of plan.missing)
    queue.add(keyOf(summary), () => confirm(tending.store, summary).then(() => false));
}
