import { identityOf } from "../../forge/forge.ts";
import type { PullSummary } from "../../forge/summary.ts";
import { allViews, isOpen, keyOf, saveView } from "../../pull/view.ts";
import type { PullView } from "../../pull/view-schema.ts";
import { lastEventId } from "../../store/events.ts";
import { DAY_MS } from "../../store/store.ts";
import { pullSubject } from "../../store/subject.ts";
import { digest } from "../../system/hash.ts";
import type { WorkQueue } from "../../system/work-queue.ts";
import { type Classified, classify, listedView } from "./classify.ts";
import { type Filter, type Listing, listEverywhere, passes } from "./listing.ts";
import type { Tending } from "./tend.ts";

/** Raise it when the same facts would come to get another decision, so that sweeps look at everything once more. */
const DECISION_FORMAT = 2;

export interface Swept extends Classified {
  /** As it was before the sweep acted. */
  view: PullView;
  fingerprint: string;
}

export interface SweepPlan extends Pick<Listing, "problems" | "retryAt"> {
  pulls: Swept[];
  /** Open at drover's last look, and missing from a listing that was complete. */
  missing: PullView[];
}

/** Lists and classifies. It starts no git and no model, and writes nothing but a rate limit. */
export async function planSweep({ store, settings }: Tending, filter: Filter, dryRun: boolean): Promise<SweepPlan> {
  const { pulls, completeHosts, problems, retryAt } = await listEverywhere(store, settings, filter, dryRun);
  const views = new Map(allViews(store).map((view) => [keyOf(view), view]));
  const rules = digest(DECISION_FORMAT, settings.repos, settings.babysit).slice(0, 8);
  const now = Date.now();

  const swept = pulls.map((summary: PullSummary): Swept => {
    const [repo, { number }] = [identityOf(summary.address), summary];
    const view = views.get(keyOf({ repo, number }));
    views.delete(keyOf({ repo, number }));
    const fingerprint = `${summary.fingerprint} ${rules}`;
    const known = { view, lastEvent: lastEventId(store, pullSubject(repo, number)), fingerprint, now };
    const classified = classify(summary, known, settings);
    const outdated = classified.activity === "reported" && view?.sweptAt !== fingerprint;
    if (view && !outdated) return { ...classified, view, fingerprint };
    // What babysit held there, at the user's own request, stays while the commit does.
    const listed = listedView(summary, classified.reason);
    const kept =
      view?.sha === listed.sha && isOpen(view) ? { ...view, checks: listed.checks, title: listed.title } : listed;
    const fresh = outdated ? { ...kept, sweptAt: fingerprint } : kept;
    if (outdated && !dryRun) saveView(store, fresh);
    return { ...classified, view: fresh, fingerprint };
  });
  const missing = [...views.values()].filter(
    (view) =>
      isOpen(view) &&
      completeHosts.includes(view.address.host) &&
      passes(filter, view.address) &&
      now - (view.confirmedAt ?? 0) > DAY_MS,
  );
  return { pulls: swept, missing, problems, retryAt };
}

/** Queues the active pull requests, those that have waited longest first. */
export async function startSweep(plan: SweepPlan, queue: WorkQueue, tending: Tending): Promise<void> {
  const active = plan.pulls.filter(({ activity }) => activity === "active");
  if (active.length + plan.missing.length === 0) return;
  const { confirm, tend } = await import("./tend.ts");
  for (const { view, fingerprint } of active.toSorted((a, b) => a.view.lookedAt - b.view.lookedAt)) {
    queue.add(keyOf(view), () => tend(view, fingerprint, tending));
  }
  for (const view of plan.missing) queue.add(keyOf(view), () => confirm(tending.store, view).then(() => false));
}
