import type { Kit, WaitOptions } from "../../config/api.ts";

type Truthy<T> = NonNullable<Exclude<T, false>>;

/** Calls `condition` until it returns something truthy. The timeout and the signal also end a call that hangs. */
export const waitFor: Kit["waitFor"] = <T>(
  condition: () => T | Promise<T>,
  { timeout = 60_000, interval = 500, signal, description = "condition" }: WaitOptions = {},
): Promise<Truthy<T>> => {
  if (signal?.aborted) return Promise.reject(signal.reason);
  const { promise, resolve, reject } = Promise.withResolvers<Truthy<T>>();
  const abort = (): void => reject(signal?.reason);
  const expire = (): void => reject(new Error(`Timed out after ${timeout}ms waiting for ${description}`));
  // A longer delay, such as Infinity, would overflow the timer and fire at once.
  const deadline = setTimeout(expire, Math.min(timeout, 2 ** 31 - 1));
  let nextTry: Timer | undefined;
  let settled = false;

  async function attempt(): Promise<void> {
    const value = await condition();
    if (value) resolve(value as Truthy<T>);
    else if (!settled) nextTry = setTimeout(() => attempt().catch(reject), interval);
  }

  signal?.addEventListener("abort", abort);
  attempt().catch(reject);
  return promise.finally(() => {
    settled = true;
    clearTimeout(deadline);
    clearTimeout(nextTry);
    signal?.removeEventListener("abort", abort);
  });
};
