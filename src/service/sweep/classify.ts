import type { Settings } from "../../config/settings.ts";
import { repoSettings } from "../../config/settings.ts";
import { identityOf } from "../../forge/forge.ts";
import type { ListedPull } from "../../forge/listing.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";

export interface Classified {
  /** `reported`: drover may not act in its repository. */
  activity: "quiet" | "active" | "reported";
  reason: string;
}

export interface Known {
  summary: StoredSummary | undefined;
  lastEvent: number;
  /** The summary's fingerprint, with the settings that bear on a decision. */
  fingerprint: string;
  now: number;
}

const REOPENED = "it was reopened";

function whatChanged(listed: ListedPull, summary: StoredSummary): string {
  if (summary.reason === REOPENED) return REOPENED;
  if (listed.headSha !== summary.sha) return "it has a new commit";
  if (listed.baseSha !== summary.baseSha) return "its base moved";
  if (summary.sweptAt === undefined) return "another command has looked at it since the last sweep";
  const isOwnAsBefore = summary.builtOn && summary.sweptAt.startsWith(listed.fingerprint);
  return isOwnAsBefore ? "a pull request below it changed" : "a check, a comment or a label changed";
}

/** Whether a pull request needs a closer look, from the listing and the store alone. */
export function classifyListed(
  listed: ListedPull,
  { summary, lastEvent, fingerprint, now }: Known,
  settings: Settings,
): Classified {
  const active = (reason: string): Classified => ({ activity: "active", reason });
  const quiet = (reason: string): Classified => ({ activity: "quiet", reason });
  if (!listed.hasConfig && !repoSettings(settings, identityOf(listed.address))) {
    return { activity: "reported", reason: "its repository has no drover config, and your settings do not name it" };
  }
  if (!summary) return active("drover has not seen it before");
  if (lastEvent > summary.lastEvent && !summary.fault) return active("you or another drover have acted on it");
  if (summary.fault)
    return now < summary.fault.retryAt && summary.sweptAt === fingerprint
      ? quiet(`the last try failed: ${summary.fault.message}`)
      : active("the last try failed");
  // The look may have been answered from before the push that the listing already showed.
  if (summary.sweptAt !== fingerprint || listed.headSha !== summary.sha) return active(whatChanged(listed, summary));
  if (summary.state === "working" || (summary.wakeAt !== undefined && summary.wakeAt <= now))
    return active(summary.reason);
  return quiet(summary.reason);
}

/** Whether the summary is still what a look would give, be there work due or not. */
export function isCurrent(listed: ListedPull, { summary, lastEvent, fingerprint, now }: Known): boolean {
  if (!summary || listed.headSha !== summary.sha) return false;
  const { refreshed, sweptAt, fault, wakeAt = Number.POSITIVE_INFINITY } = summary;
  const isAsListed =
    (refreshed?.fingerprint === fingerprint && !refreshed.failedAt) || (sweptAt === fingerprint && !fault);
  return isAsListed && (lastEvent <= summary.lastEvent || !isLookedInto(summary)) && now < wakeAt;
}

/** A summary from the listing alone, for a pull request that drover has not looked into. */
export function listedSummary(
  listed: Omit<ListedPull, "updatedAt" | "hasConfig" | "fingerprint">,
  reason: string,
): StoredSummary {
  const { address, number, url, title, draft, headSha: sha, baseSha, checks, conflicting } = listed;
  const now = Date.now();
  const facts = {
    repo: identityOf(address),
    address,
    number,
    url,
    title,
    draft,
    sha,
    baseSha,
    checks,
    conflicting: conflicting === true,
  };
  return {
    ...facts,
    headSince: now,
    lookedAt: now,
    state: "left-alone",
    reason,
    needs: [],
    review: null,
    lastEvent: 0,
  };
}

/** Whether drover has looked into it, as opposed to only listing it. */
export function isLookedInto({ state, branch }: StoredSummary): boolean {
  return state !== "left-alone" || branch !== undefined;
}

/** What a listing tells with no look: that it is open, and its title. */
export function asListed(summary: StoredSummary, listed: ListedPull): StoredSummary {
  const { state, clone, choices, hasUnsettledReply } = summary;
  return state === "closed"
    ? { ...listedSummary(listed, REOPENED), clone, choices, hasUnsettledReply }
    : { ...summary, title: listed.title, confirmedAt: undefined };
}
