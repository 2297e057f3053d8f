import { identityOf } from "../../forge/forge.ts";
import type { ListedPull } from "../../forge/listing.ts";
import { allSummaries, changeSummary, findSummary, isOpen, keyOf } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import { noteUnchanged } from "../../status/freshness.ts";
import { lastEventId } from "../../store/events.ts";
import type { Store } from "../../store/store.ts";
import { pullSubject } from "../../store/subject.ts";
import { digest } from "../../system/hash.ts";
import { DAY_MS, MINUTE_MS } from "../../system/time.ts";
import type { WorkQueue } from "../../system/work-queue.ts";
import {
  asListed,
  type Classified,
  classifyListed,
  isCurrent,
  isLookedInto,
  type Known,
  listedSummary,
} from "./classify.ts";
import { type Filter, type Listing, listEverywhere, memosFor, passes } from "./listing.ts";
import { readParents } from "./parents.ts";
import type { Tending } from "./tend.ts";

/** Raise it when the same facts would come to get another decision, so that sweeps look at everything once more. */
const DECISION_FORMAT = 3;
/** After a look that failed, and that no action was to follow. */
const LOOK_AGAIN_MS = 5 * MINUTE_MS;

type Change = (summary: StoredSummary) => StoredSummary;

export interface Swept extends Classified {
  /** As it was before the sweep acted. */
  summary: StoredSummary;
  /** What this sweep saw of it, and of the pull requests that a summary has below it. */
  fingerprintOf(summary: StoredSummary): string;
  /** Its summary is out of date, whether or not there is anything to do. */
  needsLook: boolean;
}

export interface SweepPlan extends Pick<Listing, "problems" | "hidden" | "retryAt"> {
  pulls: Swept[];
  /** Open at drover's last look, and missing from its forge's listing. */
  missing: StoredSummary[];
}

/** Stores what `change` makes of the summary, if that differs. */
function amend(store: Store, summary: StoredSummary, change: Change, dryRun: boolean): StoredSummary {
  const changed = change(summary);
  if (!dryRun && !Bun.deepEquals(changed, summary)) changeSummary(store, summary, (stored) => stored && change(stored));
  return changed;
}

function isDueForLook(listed: ListedPull, known: Known): boolean {
  const { fingerprint, failedAt = 0 } = known.summary?.refreshed ?? {};
  return !isCurrent(listed, known) && (fingerprint !== known.fingerprint || known.now - failedAt > LOOK_AGAIN_MS);
}

/** Lists and classifies. It starts no git and no model, and in a dry run it writes nothing. */
export async function planSweep({ store, settings }: Tending, filter: Filter, dryRun: boolean): Promise<SweepPlan> {
  const startedAt = Date.now();
  const { pulls, older, answered, ...troubles } = await listEverywhere(store, settings, filter, dryRun);
  const summaries = new Map(allSummaries(store).map((summary) => [keyOf(summary), summary]));
  const rules = digest(DECISION_FORMAT, settings.repos, settings.babysit).slice(0, 8);
  const lastEvents = (repo: string, number: number): number => lastEventId(store, pullSubject(repo, number));
  const parentsOf = await readParents(pulls, [...summaries.values()], lastEvents, memosFor(store, dryRun));
  const now = Date.now();

  const open = new Set([...summaries.values()].filter(isOpen).map(keyOf));
  const current: string[] = [];
  const swept = pulls.map((found: ListedPull): Swept => {
    const [repo, { number }] = [identityOf(found.address), found];
    const stored = summaries.get(keyOf({ repo, number }));
    summaries.delete(keyOf({ repo, number }));
    const summary = stored && amend(store, stored, (one) => asListed(one, found), dryRun);
    const own = `${found.fingerprint} ${rules}`;
    const fingerprintOf = (one: StoredSummary): string => own + parentsOf(one);
    const fingerprint = summary ? fingerprintOf(summary) : own;
    const known = { summary, lastEvent: lastEvents(repo, number), fingerprint, now };
    if (isCurrent(found, known)) current.push(keyOf({ repo, number }));
    const classified = { ...classifyListed(found, known, settings), fingerprintOf };
    if (classified.activity !== "reported" || (summary && isLookedInto(summary)))
      return {
        ...classified,
        summary: summary ?? listedSummary(found, classified.reason),
        needsLook: isDueForLook(found, known),
      };
    if (summary?.sweptAt === fingerprint) return { ...classified, summary, needsLook: false };
    const listed = { ...listedSummary(found, classified.reason), sweptAt: fingerprint };
    if (!dryRun)
      changeSummary(store, listed, (one) =>
        one && isLookedInto(one) ? undefined : { ...listed, hasUnsettledReply: one?.hasUnsettledReply },
      );
    return { ...classified, summary: listed, needsLook: false };
  });
  if (!dryRun) noteUnchanged(store, current, open, startedAt);

  const stillOpen = new Set(older);
  const unlisted = [...summaries.values()].filter(
    (summary) => isOpen(summary) && answered.includes(summary.address.host) && passes(filter, summary.address),
  );
  // So that it is asked for as soon as a listing lacks it.
  for (const summary of unlisted.filter(({ url }) => stillOpen.has(url)))
    amend(store, summary, (one) => ({ ...one, confirmedAt: undefined }), dryRun);
  const missing = unlisted.filter(({ url, confirmedAt = 0 }) => !stillOpen.has(url) && now - confirmedAt > DAY_MS);
  return { pulls: swept, missing, ...troubles };
}

/** Queues what is due, first what has waited longest. Where it may not act, it only brings the summary up to date. */
export async function startSweep(
  { pulls, missing }: SweepPlan,
  queue: WorkQueue,
  tending: Tending,
  mayAct: boolean = true,
): Promise<void> {
  const isTended = ({ activity }: Swept): boolean => mayAct && activity === "active";
  const isRefreshed = ({ activity, needsLook }: Swept): boolean => needsLook && (!mayAct || activity === "reported");
  const due = pulls.filter((one) => isTended(one) || isRefreshed(one));
  if (due.length + missing.length === 0) return;
  const { confirm, refresh, tend } = await import("./tend.ts");
  const headOf = (repo: string, number: number | undefined): string | undefined =>
    number === undefined ? undefined : findSummary(tending.store, repo, number)?.sha;
  // What drover pushes to one pull request goes on up its stack in the same sweep.
  const queueTending = ({ summary, fingerprintOf }: Swept): void =>
    queue.add(keyOf(summary), async () => {
      const { repo, number, stack } = summary;
      const [own, parents] = [headOf(repo, number), headOf(repo, stack?.below[0])];
      const again = await tend(summary, tending, fingerprintOf);
      const isChild = ({ activity, summary: other }: Swept): boolean =>
        activity !== "reported" && other.repo === repo && other.stack?.below[0] === number;
      if (headOf(repo, number) !== own) pulls.filter(isChild).forEach(queueTending);
      return again || headOf(repo, stack?.below[0]) !== parents;
    });
  for (const one of due.toSorted((a, b) => a.summary.lookedAt - b.summary.lookedAt)) {
    if (isTended(one)) queueTending(one);
    else queue.add(keyOf(one.summary), () => refresh(one.summary, tending, one.fingerprintOf));
  }
  for (const summary of missing) queue.add(keyOf(summary), () => confirm(tending.store, summary).then(() => false));
}
