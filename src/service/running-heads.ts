// Between sweeps, the service glances at the heads whose checks are running.

import { connect } from "../forge/connect.ts";
import { ForgeError } from "../forge/forge.ts";
import type { CheckWatch } from "../forge/progress.ts";
import { fewAtOnce } from "../forge/requests.ts";
import { FORGE_TRAITS } from "../forge/traits.ts";
import { keyOf } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import type { Store } from "../store/store.ts";
import { MINUTE_MS } from "../system/time.ts";
import { noteRateLimit, pausedUntil } from "./sweep/listing.ts";

/** A new head may be running checks that have yet to show. */
const NEW_HEAD_MS = 10 * MINUTE_MS;
const HEADS_AT_ONCE = 4;
/** Together they make 990 requests in an hour, which is under a fifth of GitHub's 5,000. */
const [SAVED_UP, EACH_MINUTE] = [150, 14];

/** The REST requests that glances may spend on one host. The sweeps' looks come out of it first. */
class Allowance {
  private left = SAVED_UP;
  private at = performance.now();

  /** Returns whether any is left. */
  spend(requests: number): boolean {
    const now = performance.now();
    const earned = ((now - this.at) / MINUTE_MS) * EACH_MINUTE;
    this.left = Math.max(-EACH_MINUTE, Math.min(SAVED_UP, this.left + earned) - requests);
    this.at = now;
    return this.left >= 1;
  }
}

function isRunning({ state, hostedChecks = [], headSince }: StoredSummary, now: number): boolean {
  if (state === "left-alone") return false;
  return (
    hostedChecks.some((check) => check.state === "pending") || (state === "waiting" && now - headSince < NEW_HEAD_MS)
  );
}

/** The newest on each host. Those that have been pending for longer are left to the sweeps. */
export function headsToWatch(summaries: StoredSummary[], now: number): StoredSummary[] {
  const running = summaries.filter((summary) => isRunning(summary, now)).sort((a, b) => b.headSince - a.headSince);
  return [...Map.groupBy(running, ({ address }) => address.host).values()].flatMap((onHost) =>
    onHost.filter(({ address }, index) => index < FORGE_TRAITS[address.kind].watchedHeads),
  );
}

interface Watched {
  watch?: CheckWatch;
  askedAt: number;
}

export class RunningHeads {
  private watched = new Map<string, Watched>();
  private readonly allowances = new Map<string, Allowance>();

  constructor(private readonly store: Store) {}

  /** A first sweep looks at everything, and that must not use up all that was saved. */
  countLooks(summaries: StoredSummary[]): void {
    for (const summary of summaries.slice(0, EACH_MINUTE)) this.spend(summary, 1);
  }

  /** Counts requests against the host's allowance, and returns whether any is left. */
  private spend({ address: { host, kind } }: StoredSummary, requests: number): boolean {
    if (!FORGE_TRAITS[kind].hasQuota) return true;
    const allowance = this.allowances.get(host) ?? new Allowance();
    this.allowances.set(host, allowance);
    return allowance.spend(requests);
  }

  /** `onRed` returns whether it has taken the pull request on. If not, it is told again after the next glance. */
  async glance(summaries: StoredSummary[], onRed: (summary: StoredSummary) => Promise<boolean>): Promise<void> {
    const heads = headsToWatch(summaries, Date.now()).map((summary) => {
      const key = `${keyOf(summary)} ${summary.sha}`;
      return { key, summary, known: this.watched.get(key) ?? { askedAt: 0 } };
    });
    this.watched = new Map(heads.map(({ key, known }) => [key, known]));
    // When the allowance is short, they take turns.
    heads.sort((a, b) => a.known.askedAt - b.known.askedAt);
    await fewAtOnce(
      heads,
      async ({ summary, known }) => {
        await this.ask(summary, known);
        if (known.watch?.turnedRed && (await onRed(summary))) known.watch.turnedRed = false;
      },
      HEADS_AT_ONCE,
    );
  }

  private async ask(summary: StoredSummary, known: Watched): Promise<void> {
    const { address, sha } = summary;
    if (pausedUntil(this.store, address.host) || !this.spend(summary, 0)) return;
    known.askedAt = performance.now();
    try {
      known.watch ??= (await connect(address)).watchChecks(sha);
      this.spend(summary, await known.watch.glance());
    } catch (error) {
      // The next sweep reports it, if it lasts.
      if (!(error instanceof ForgeError)) throw error;
      noteRateLimit(this.store, address.host, error);
      this.spend(summary, 1);
      // The token may have been renewed.
      if (error.failure === "refused") known.watch = undefined;
    }
  }
}
