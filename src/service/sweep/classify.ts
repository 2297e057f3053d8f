import { repoSettings } from "../../config/repo-settings.ts";
import type { Settings } from "../../config/settings.ts";
import { identityOf } from "../../forge/forge.ts";
import type { PullSummary } from "../../forge/summary.ts";
import type { PullView } from "../../pull/view-schema.ts";

export interface Classified {
  /** `reported`: drover may not act in its repository. */
  activity: "quiet" | "active" | "reported";
  reason: string;
}

export interface Known {
  view: PullView | undefined;
  lastEvent: number;
  /** The summary's fingerprint, with the settings that bear on a decision. */
  fingerprint: string;
  now: number;
}

function whatChanged(summary: PullSummary, view: PullView): string {
  if (summary.headSha !== view.sha) return "it has a new commit";
  if (summary.baseSha !== view.baseSha) return "its base moved";
  return view.sweptAt === undefined ? "drover has yet to see it at rest" : "a check, a comment or a label changed";
}

/** Whether a pull request needs a closer look, from the listing and the store alone. */
export function classify(
  summary: PullSummary,
  { view, lastEvent, fingerprint, now }: Known,
  settings: Settings,
): Classified {
  const active = (reason: string): Classified => ({ activity: "active", reason });
  const quiet = (reason: string): Classified => ({ activity: "quiet", reason });
  if (!summary.hasConfig && !repoSettings(settings, identityOf(summary.address))) {
    return { activity: "reported", reason: "its repository has no drover config, and your settings do not name it" };
  }
  if (!view) return active("drover has not seen it before");
  if (lastEvent > view.lastEvent && !view.fault) return active("you or another drover have acted on it");
  if (view.fault)
    return now < view.fault.retryAt && view.sweptAt === fingerprint
      ? quiet(`the last try failed: ${view.fault.message}`)
      : active("the last try failed");
  // The look may have been answered from before the push that the listing already showed.
  if (view.sweptAt !== fingerprint || summary.headSha !== view.sha) return active(whatChanged(summary, view));
  if (view.state === "working" || (view.wakeAt !== undefined && view.wakeAt <= now)) return active(view.reason);
  return quiet(view.reason);
}

/** A view from the listing alone, for a pull request that drover has not looked into. */
export function listedView(summary: PullSummary, reason: string): PullView {
  const { address, number, url, title, draft, headSha: sha, baseSha, checks, conflicting } = summary;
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
