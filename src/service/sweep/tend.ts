import type { Settings } from "../../config/settings.ts";
import { connect } from "../../forge/connect.ts";
import { isSlow } from "../../pull/decision.ts";
import { refreshSummary, withFailedLook } from "../../pull/refresh.ts";
import { Session, type SessionOptions } from "../../pull/session.ts";
import { advancePull, look, noteEnded } from "../../pull/step.ts";
import { changeSummary, findSummary, keyOf, nameOf, saveSummary } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import { isOutage } from "../../pull/watch.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { PullBusyError } from "../../repo/lock.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../system/errors.ts";
import type { Interrupt } from "../../system/interrupt.ts";
import { Presence } from "../../system/presence.ts";
import { sentence } from "../../system/text.ts";
import { pauseAfter } from "../../system/time.ts";
import { providerForPull } from "../../task/provider.ts";
import { scheduleOf } from "../schedule.ts";
import { memosFor, noteRateLimit, pausedUntil } from "./listing.ts";

const LONGEST_PAUSE_MS = 3_600_000;

export interface Tending {
  store: Store;
  settings: Settings;
  interrupt: Interrupt;
  say(line: string): void;
  /** Others are waiting for a turn. */
  contended(): boolean;
}

function hostedFor({ address }: StoredSummary, { store, settings }: Tending, dryRun: boolean): Promise<HostedRepo> {
  return HostedRepo.open(store, address, settings, undefined, memosFor(store, dryRun));
}

function optionsFor(summary: StoredSummary, { store, interrupt, say }: Tending): SessionOptions {
  const choices = { provider: providerForPull(store, summary) };
  return { store, command: "sweep", choices, interrupt, say: (line) => say(`${nameOf(summary)}: ${line}`) };
}

async function sessionFor(summary: StoredSummary, tending: Tending, dryRun: boolean): Promise<Session> {
  return new Session(await hostedFor(summary, tending, dryRun), summary.number, optionsFor(summary, tending));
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
    if (summary.state === "merged") tending.say(`${nameOf(summary)}: ${sentence(summary.reason)}`);
    return gaveWay;
  } catch (error) {
    if (tending.interrupt.stop.aborted) return false;
    tending.say(`${nameOf(known)}: ${messageOf(error)}`);
    if (error instanceof PullBusyError) return false;
    noteRateLimit(tending.store, address.host, error);
    const count = (known.fault?.count ?? 0) + 1;
    const backoff = { firstMs: scheduleOf(tending.settings).interval, longestMs: LONGEST_PAUSE_MS };
    // The first failure is tried again at the next sweep.
    const retryAt = count === 1 ? 0 : Date.now() + pauseAfter(backoff, count - 1);
    const fault = { message: messageOf(error), count, retryAt };
    const last = findSummary(tending.store, repo, number) ?? known;
    saveSummary(tending.store, { ...last, fault, sweptAt: fingerprintOf(last) });
    return false;
  }
}

/** Looks at one pull request, and does nothing about it. One that a process is at work on is kept up to date by that. */
export async function refresh(
  known: StoredSummary,
  tending: Tending,
  fingerprintOf: (summary: StoredSummary) => string,
): Promise<false> {
  const { store } = tending;
  const { host } = known.address;
  if (pausedUntil(store, host) || new Presence().has(keyOf(known))) return false;
  await refreshSummary(known, () => hostedFor(known, tending, false), optionsFor(known, tending), fingerprintOf).catch(
    (error: unknown) => noteRateLimit(store, host, error),
  );
  return false;
}

/** Asks what became of a pull request that the listing no longer has. Missing is never taken for closed. */
export async function confirm(store: Store, summary: StoredSummary): Promise<void> {
  const { address, number, baseSha } = summary;
  if (pausedUntil(store, address.host)) return;
  const keepOpen = (change: (stored: StoredSummary) => StoredSummary): void =>
    changeSummary(store, summary, (stored) => stored && { ...change(stored), confirmedAt: Date.now() });
  try {
    const forge = await connect(address);
    const pull = await forge.pull(number);
    if (pull.state === "open")
      return keepOpen((stored) => ({
        ...stored,
        title: pull.title,
        fault: stored.fault?.count ? stored.fault : undefined,
      }));
    // A token that may not read its checks still shows that it has ended.
    const outline = await forge
      .snapshot(number)
      .catch((error: unknown) => (isOutage(error) ? Promise.reject(error) : { pull, baseSha, checks: [] }));
    if (outline.pull.state !== "open") noteEnded(store, address, outline);
  } catch (error) {
    noteRateLimit(store, address.host, error);
    // After an outage the next sweep asks again, rather than tomorrow's.
    if (!isOutage(error)) keepOpen((stored) => withFailedLook(stored, error));
  }
}
