import { setTimeout as pause } from "node:timers/promises";
import { defaultSchedule } from "../config/service-settings.ts";
import type { Settings } from "../config/settings.ts";
import { pauseAfter } from "../system/time.ts";

const LONGEST_BACKOFF_MS = 900_000;
/** Quotas reset within the hour, so a later time is a wrong clock's. */
const LONGEST_PAUSE_MS = 3_660_000;
const GLANCE_MS = 1000;

export interface Schedule {
  interval: number;
  /** Minutes of the local day. */
  hours: { from: number; to: number };
  /** As `Date.getDay` numbers them. */
  days: number[];
}

export function scheduleOf({ service }: Settings): Schedule {
  return { ...defaultSchedule(), ...service };
}

/** Reads the clock on the wall, so clock changes need no arithmetic. A night belongs to the day on which it began. */
export function isWorkingTime({ hours: { from, to }, days }: Schedule, now: Date): boolean {
  const minute = now.getHours() * 60 + now.getMinutes();
  if (minute >= from) return (minute < to || to < from) && days.includes(now.getDay());
  return to < from && minute < to && days.includes((now.getDay() + 6) % 7);
}

export function nextPassAt(interval: number, last: { startedAt: number; failures: number; retryAt?: number }): number {
  const backoff = pauseAfter({ firstMs: interval, longestMs: LONGEST_BACKOFF_MS }, last.failures - 1);
  const asked = Math.min(last.retryAt ?? 0, last.startedAt + LONGEST_PAUSE_MS);
  return Math.max(last.startedAt + Math.max(interval, backoff), asked);
}

/** Timers stand still while the machine sleeps, so this keeps glancing at the clock. One put back ends the wait. */
export async function waitUntil(time: number, since: number, signal: AbortSignal): Promise<void> {
  for (let now = Date.now(); now < time && now > since - GLANCE_MS && !signal.aborted; now = Date.now()) {
    await pause(Math.min(time - now, GLANCE_MS), undefined, { signal }).catch(() => {});
  }
}
