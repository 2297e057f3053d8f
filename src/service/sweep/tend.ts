import type { Settings } from "../../config/settings.ts";
import { connect } from "../../forge/connect.ts";
import { isSlow } from "../../pull/decision.ts";
import { Session } from "../../pull/session.ts";
import { advance, look } from "../../pull/step.ts";
import { findView, nameOf, saveView } from "../../pull/view.ts";
import type { PullView } from "../../pull/view-schema.ts";
import { isOutage } from "../../pull/watch.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { PullBusyError } from "../../repo/lock.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../system/errors.ts";
import type { Interrupt } from "../../system/interrupt.ts";
import { noteRateLimit, pausedUntil } from "./listing.ts";

const FIRST_RETRY_MS = 30_000;
const LONGEST_RETRY_MS = 3_600_000;

export interface Tending {
  store: Store;
  settings: Settings;
  interrupt: Interrupt;
  say(line: string): void;
  /** Others are waiting for a turn. */
  contended(): boolean;
}

async function sessionFor(view: PullView, { store, settings, interrupt, say }: Tending): Promise<Session> {
  const options = {
    store,
    command: "sweep",
    choices: {},
    interrupt,
    say: (line: string) => say(`${nameOf(view)}: ${line}`),
  };
  return new Session(await HostedRepo.open(store, view.address, settings), view.number, options);
}

export async function nextAction(view: PullView, tending: Tending): Promise<PullView> {
  return (await look(await sessionFor(view, tending), true)).view;
}

/** Works on one pull request until it would have to wait, or has had its turn. Returns whether it wants another. */
export async function tend(known: PullView, fingerprint: string | undefined, tending: Tending): Promise<boolean> {
  const { repo, number, address } = known;
  if (pausedUntil(tending.store, address.host)) return false;
  let [slowSteps, gaveWay] = [0, false];
  try {
    const { view } = await advance(await sessionFor(known, tending), ({ decision: { action } }) => {
      gaveWay = action !== undefined && isSlow(action) && slowSteps++ > 0 && tending.contended();
      return !gaveWay;
    });
    saveView(tending.store, { ...view, sweptAt: fingerprint });
    return gaveWay;
  } catch (error) {
    if (tending.interrupt.stop.aborted) return false;
    tending.say(`${nameOf(known)}: ${messageOf(error)}`);
    if (error instanceof PullBusyError) return false;
    noteRateLimit(tending.store, address.host, error);
    const count = (known.fault?.count ?? 0) + 1;
    // The first failure is tried again at the next sweep.
    const retryAt = count === 1 ? 0 : Date.now() + Math.min(FIRST_RETRY_MS * 2 ** count, LONGEST_RETRY_MS);
    const fault = { message: messageOf(error), count, retryAt };
    saveView(tending.store, { ...(findView(tending.store, repo, number) ?? known), fault, sweptAt: fingerprint });
    return false;
  }
}

/** Asks what became of a pull request that the listing no longer has. Missing is never taken for closed. */
export async function confirm(store: Store, view: PullView): Promise<void> {
  const pull = await connect(view.address)
    .then(async (forge) => forge.pull(view.number))
    .catch((error: unknown) => (isOutage(error) ? null : undefined));
  // The next sweep asks again, rather than tomorrow's.
  if (pull === null) return;
  const ended = pull &&
    pull.state !== "open" && { state: pull.state, reason: `it is ${pull.state}`, needs: [], fault: undefined };
  saveView(store, { ...(findView(store, view.repo, view.number) ?? view), ...ended, confirmedAt: Date.now() });
}
