export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

/** The last midnight, on this machine's clock. */
export function startOfDay(time: number): number {
  return new Date(time).setHours(0, 0, 0, 0);
}

/** Pauses that grow from one try to the next. */
export interface Backoff {
  firstMs: number;
  longestMs: number;
  /** Two, unless it is set. */
  factor?: number;
}

/** The pause that follows this many earlier pauses. */
export function pauseAfter({ firstMs, longestMs, factor = 2 }: Backoff, pauses: number): number {
  return Math.min(firstMs * factor ** pauses, longestMs);
}
