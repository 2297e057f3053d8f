import { setTimeout as sleep } from "node:timers/promises";
import { PullBusyError } from "../check/pull-lock.ts";
import { ForgeError } from "../forge/forge.ts";
import { GitError } from "../git/git.ts";
import type { Session } from "./session.ts";
import { advance, type Look } from "./step.ts";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const MOST_FAULTS = 8;

export interface WatchOptions {
  /** Whether to stop at this look. */
  isDone(look: Look): boolean;
  /** When to give up waiting, in epoch milliseconds. */
  deadline: number;
}

function mayPass(error: unknown): error is Error {
  return (
    error instanceof GitError || (error instanceof ForgeError && ["unreachable", "unavailable"].includes(error.failure))
  );
}

/** Acts and waits in turn. Waiting costs no tokens, holds no lock, and rides out a short outage. */
export async function watch(session: Session, { isDone, deadline }: WatchOptions): Promise<Look> {
  const { say, interrupt } = session.options;
  let last: Look | undefined;
  let said = "";
  for (let pause = FIRST_PAUSE_MS, faults = 0; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    let reason: string;
    let until = 0;
    try {
      last = await advance(session);
      if (isDone(last) || Date.now() >= deadline) return last;
      reason = last.decision.reason.replace(/^./, (letter) => letter.toUpperCase());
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
      pause = FIRST_PAUSE_MS;
    }
    said = reason;
    await sleep(Math.max(0, Math.min(Math.max(pause, until - Date.now()), deadline - Date.now())), undefined, {
      signal: interrupt.stop,
    });
  }
}
