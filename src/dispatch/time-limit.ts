import type { Emit } from "../check/schedule.ts";

/** A limit on a run's time, whose clock stands still while all that the run does is wait for its turn on the machine. */
export function timeLimit(limitMs: number): { signal: AbortSignal; emit: Emit } {
  const limit = new AbortController();
  const checks = new Map<number, "waiting" | "started">();
  let leftMs = limitMs;
  let clock: { since: number; timer: Timer } | undefined;

  function update(): void {
    if (clock) {
      clearTimeout(clock.timer);
      leftMs -= performance.now() - clock.since;
    }
    const onlyWaits = checks.size > 0 && checks.values().every((state) => state === "waiting");
    clock = onlyWaits
      ? undefined
      : { since: performance.now(), timer: setTimeout(() => limit.abort(), Math.max(0, leftMs)).unref() };
  }

  update();
  return {
    signal: limit.signal,
    emit(event) {
      if (event.type === "waiting" || event.type === "started") checks.set(event.index, event.type);
      if (event.type === "finished") checks.delete(event.index);
      update();
    },
  };
}
