import { setTimeout as sleep } from "node:timers/promises";
import { GLANCE_EVERY_MS } from "../forge/check-watch.ts";
import { ForgeError } from "../forge/forge.ts";
import type { CheckWatch } from "../forge/progress.ts";
import { GitError } from "../git/git.ts";
import { PullBusyError } from "../repo/lock.ts";
import { attend } from "../system/presence.ts";
import { sentence } from "../system/text.ts";
import type { Backoff } from "../system/time.ts";
import { pauseAfter } from "../system/time.ts";
import type { Session, SessionOptions } from "./session.ts";
import { advancePull, type Decided } from "./step.ts";
import { findSummary, keyOf } from "./stored.ts";
import type { PullState } from "./summary-schema.ts";

const POLL: Backoff = { firstMs: 500, longestMs: 30_000, factor: 1.5 };
const MOST_FAULTS = 8;

export interface WatchOptions<Seen> {
  /** Does all that can be done now. */
  step(): Promise<Seen>;
  reasonOf(seen: Seen): string;
  /** Whether to stop at this look. */
  isDone(seen: Seen): boolean;
  /** When to give up waiting, in epoch milliseconds. */
  deadline: number;
  /** Asked during a long pause, which it ends by saying yes. */
  hasNews(): Promise<boolean>;
}

export function isOutage(error: unknown): boolean {
  return error instanceof ForgeError && ["unreachable", "unavailable"].includes(error.failure);
}

function mayPass(error: unknown): boolean {
  return error instanceof GitError || isOutage(error);
}

/** Whether a check has turned red on the head that drover last saw, since it was last asked. */
export function redChecks(sessionOf: () => Session | undefined): () => Promise<boolean> {
  let watch: CheckWatch | undefined;
  return async () => {
    const session = sessionOf();
    const sha = session && findSummary(session.store, session.subject.repo, session.number)?.sha;
    if (!session || !sha) return false;
    if (watch?.sha !== sha) watch = session.forge.watchChecks(sha);
    try {
      await watch.glance();
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      // The look that follows waits a rate limit out. Any other trouble is for the next one to report.
      if (error.retryAt) return true;
    }
    const { turnedRed } = watch;
    watch.turnedRed = false;
    return turnedRed;
  };
}

async function pause(ms: number, signal: AbortSignal, hasNews?: () => Promise<boolean>): Promise<void> {
  const end = performance.now() + ms;
  while (hasNews && end - performance.now() > GLANCE_EVERY_MS) {
    await sleep(GLANCE_EVERY_MS, undefined, { signal });
    if (await hasNews()) return;
  }
  await sleep(Math.max(0, end - performance.now()), undefined, { signal });
}

/** Acts and waits in turn. Waiting costs no tokens, holds no lock, and rides out a short outage. */
export async function keepAt<Seen>(
  { say, interrupt }: Pick<SessionOptions, "say" | "interrupt">,
  { step, reasonOf, isDone, deadline, hasNews }: WatchOptions<Seen>,
): Promise<Seen> {
  let last: Seen | undefined;
  let said = "";
  for (let pauses = 0, faults = 0; ; pauses++) {
    let reason: string;
    let until = 0;
    try {
      last = await step();
      if (isDone(last) || Date.now() >= deadline) return last;
      reason = sentence(reasonOf(last));
      faults = 0;
    } catch (error) {
      const busy = error instanceof PullBusyError;
      // At the start, the user is still there to be told.
      if (!last || Date.now() >= deadline || !(busy || (mayPass(error) && ++faults < MOST_FAULTS))) throw error;
      reason = (error as Error).message;
      until = (error instanceof ForgeError && error.retryAt) || 0;
    }
    if (reason !== said) {
      say(reason);
      pauses = 0;
    }
    said = reason;
    const ms = Math.min(Math.max(pauseAfter(POLL, pauses), until - Date.now()), deadline - Date.now());
    await pause(ms, interrupt.stop, faults === 0 ? hasNews : undefined);
  }
}

function isUnsettled({ state }: { state: PullState }): boolean {
  return state === "working" || state === "waiting";
}

/** Stays with a pull request until nothing more will happen without the user, or until `until` holds. */
export async function watch(
  session: Session,
  deadline: number,
  until: (look: Decided) => boolean = () => false,
): Promise<Decided> {
  using _present = attend(keyOf(session.subject));
  return await keepAt(session.options, {
    step: () => advancePull(session, (look) => !until(look)),
    reasonOf: ({ decision }) => decision.reason,
    isDone: (look) => until(look) || !isUnsettled(look.decision),
    deadline,
    hasNews: redChecks(() => session),
  });
}
