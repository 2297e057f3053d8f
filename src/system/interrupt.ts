/** `stop` asks for a tidy end. `hurry` fires on a second signal, and means: skip the tidying. */
export interface Interrupt {
  stop: AbortSignal;
  hurry: AbortSignal;
}

const never = new AbortController().signal;
export const UNINTERRUPTED: Interrupt = { stop: never, hurry: never };

export function watchSignals(): Interrupt {
  const stop = new AbortController();
  const hurry = new AbortController();
  let firstAt = 0;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // Under `npm run`, one Ctrl-C arrives twice: from the terminal and from npm.
      if (stop.signal.aborted && performance.now() - firstAt > 100) hurry.abort();
      firstAt ||= performance.now();
      stop.abort();
    });
  }
  return { stop: stop.signal, hurry: hurry.signal };
}

/** Calls `listener` when the signal fires, or now if it has. */
export function onAbort(signal: AbortSignal, listener: () => void): Disposable {
  if (signal.aborted) listener();
  signal.addEventListener("abort", listener);
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

export function after(delayMs: number, action: () => void): Disposable {
  const timer = setTimeout(action, delayMs);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}

/** Ends early, and quietly, when the signal fires. */
export async function pause(delayMs: number, signal: AbortSignal): Promise<undefined> {
  const { promise, resolve } = Promise.withResolvers<void>();
  using _timer = after(delayMs, resolve);
  using _early = onAbort(signal, () => resolve());
  await promise;
}
