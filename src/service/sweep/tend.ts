import type { Settings } from "../../config/settings.ts";
import { connect } from "../../forge/connect.ts";
import { isSlow } from "../../pull/decision.ts";
import { Session } from "../../pull/session.ts";
import { advancePull, look } from "../../pull/step.ts";
import { findSummary, nameOf, saveSummary } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import { isOutage } from "../../pull/watch.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { PullBusyError } from "../../repo/lock.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../system/errors.ts";
import type { Interrupt } from "../../system/interrupt.ts";
import type { Backoff } from "../../system/time.ts";
import { pauseAfter } from "../../system/time.ts";
import { memosFor, noteRateLimit, pausedUntil } from "./listing.ts";

const RETRY: Backoff = { firstMs: 30_000, longestMs: 3_600_000 };

export interface Tending {
  store: Store;
  settings: Settings;
  interrupt: Interrupt;
  say(line: string): void;
  /** Others are waiting for a turn. */
  contended(): boolean;
}

async function sessionFor(
  summary: StoredSummary,
  { store, settings, interrupt, say }: Tending,
  dryRun: boolean,
): Promise<Session> {
  const options = {
    store,
    command: "sweep",
    choices: {},
    interrupt,
    say: (line: string) => say(`${nameOf(summary)}: ${line}`),
  };
  const hosted = await HostedRepo.open(store, summary.address, settings, undefined, memosFor(store, dryRun));
  return new Session(hosted, summary.number, options);
}

export async function nextAction(summary: StoredSummary, tending: Tending): Promise<StoredSummary> {
  return (await look(await sessionFor(summary, tending, true), true)).summary;
}

/** Works on one pull request until it would have to wait, or has had its turn. Returns whether it wants another. */
export async function tend(
  known: StoredSummary,
  tending: Tending,
  fingerprintOf: (summary: StoredSummary) => string | undefined = () => known.sweptAt,
): Promise<boolean> {
  const { repo, number, address } = known;
  if (pausedUntil(tending.store, address.host)) return false;
  let [slowSteps, gaveWay] = [0, false];
  try {
    const { summary } = await advancePull(await sessionFor(known, tending, false), ({ decision: { action } }) => {
      gaveWay = action !== undefined && isSlow(action) && slowSteps++ > 0 && tending.contended();
      return !gaveWay;
    });
    saveSummary(tending.store, { ...summary, sweptAt: fingerprintOf(summary) });
    return gaveWay;
  } catch (error) {
    if (tending.interrupt.stop.aborted) return false;
    tending.say(`${nameOf(known)}: ${messageOf(error)}`);
    if (error instanceof PullBusyError) return false;
    noteRateLimit(tending.store, address.host, error);
    const count = (known.fault?.count ?? 0) + 1;
    // The first failure is tried again at the next sweep.
    const retryAt = count === 1 ? 0 : Date.now() + pauseAfter(RETRY, count);
    const fault = { message: messageOf(error), count, retryAt };
    const last = findSummary(tending.store, repo, number) ?? known;
    saveSummary(tending.store, { ...last, fault, sweptAt: fingerprintOf(last) });
    return false;
  }
}

/** Asks what became of a pull request that the listing no longer has. Missing is never taken for closed. */
export async function confirm(store: Store, summary: StoredSummary): Promise<void> {
  const pull = await connect(summary.address)
    .then(async (forge) => forge.pull(summary.number))
    .catch((error: unknown) => (isOutage(error) ? null : undefined));
  // The next sweep asks again, rather than tomorrow's.
  if (pull === null) return;
  const ended = pull &&
    pull.state !== "open" && { state: pull.state, reason: `it is ${pull.state}`, needs: [], fault: undefined };
  saveSummary(store, {
    ...(findSummary(store, summary.repo, summary.number) ?? summary),
    ...ended,
    confirmedAt: Date.now(),
  });
}
