// Brings a summary up to date, and acts on nothing.

import type { HostedRepo } from "../repo/hosted.ts";
import { lastEventId } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { pullSubject } from "../store/subject.ts";
import { messageOf } from "../system/errors.ts";
import { Session, type SessionOptions } from "./session.ts";
import { look } from "./step.ts";
import { changeSummary, findSummary, isOpen } from "./stored.ts";
import type { StoredSummary } from "./summary-schema.ts";

/** Shows why a look failed. It uses up none of a sweep's tries, and puts none off. */
export function withFailedLook(summary: StoredSummary, error: unknown): StoredSummary {
  return {
    ...summary,
    fault: { count: 0, retryAt: 0, ...summary.fault, message: messageOf(error) },
    sweptAt: undefined,
  };
}

/**
 * Looks with the flags of the user's last command. `known` is stored if the look fails and there is no summary yet.
 * `fingerprintOf` gives what the listing that prompted it has shown. A failure is stored, and then thrown.
 */
export async function refreshSummary(
  known: StoredSummary,
  open: () => Promise<HostedRepo>,
  options: Omit<SessionOptions, "choices">,
  fingerprintOf?: (summary: StoredSummary) => string,
): Promise<void> {
  const { store } = options;
  const { repo, number } = known;
  const before = findSummary(store, repo, number);
  const { clone, choices, fault } = before ?? {};
  const marked = (summary: StoredSummary, failedAt?: number): StoredSummary => ({
    ...summary,
    refreshed: { fingerprint: fingerprintOf?.(summary), failedAt },
  });
  // Whoever has looked or acted meanwhile knows better.
  const keep = (summary: StoredSummary): void =>
    changeSummary(store, known, (stored) => (Bun.deepEquals(stored, before) ? summary : undefined));
  const save = (_: Store, summary: StoredSummary): void => {
    if (isOpen(summary) && lastEventId(store, pullSubject(repo, number)) > summary.lastEvent) return;
    // That a look works does not show that the action will, on which sweeps have been failing.
    const stands = summary.state === "working" && Boolean(fault?.count);
    keep(marked({ ...summary, clone, choices, fault: stands ? fault : undefined }));
  };
  try {
    await look(new Session(await open(), number, { ...options, choices: choices ?? {} }), false, save);
  } catch (error) {
    if (!options.interrupt.stop.aborted) keep(marked(withFailedLook(before ?? known, error), Date.now()));
    throw error;
  }
}
