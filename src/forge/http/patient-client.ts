import { Octokit, type OctokitOptions } from "@octokit/core";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";

const CLIENT_ERRORS: number[] = Array.from({ length: 100 }, (_, index) => 400 + index);
const LONGEST_WAIT_SECONDS = 3;

/** Takes the place of one of the throttling plugin's queues, which it has no option to turn off. */
const NO_QUEUE = { key: () => ({ schedule: async (): Promise<void> => {} }) } as never;

export interface Pace {
  /** Waits out a short rate limit. */
  throttled: boolean;
  /** Starts a second after the last write. */
  spaced: boolean;
}

/** Octokit reports a failed connection as a 500, which the retry plugin would repeat. */
function failAtOnceWhenOffline(octokit: Octokit): void {
  octokit.hook.error("request", (error) => {
    throw "response" in error && error.response ? error : Object.assign(error, { status: 0 });
  });
}

function waitOnceIfShort(seconds: number, _request: unknown, _octokit: unknown, retries: number): boolean {
  return retries === 0 && seconds <= LONGEST_WAIT_SECONDS;
}

/** Repeats a 5xx after 0.1 s and 0.4 s. */
export function patientClient(options: OctokitOptions, { throttled, spaced }: Pace): Octokit {
  const Patient = Octokit.plugin(failAtOnceWhenOffline, retry, throttling);
  return new Patient({
    ...options,
    retry: { retries: 2, retryAfterBaseValue: 100, doNotRetry: CLIENT_ERRORS },
    throttle: {
      enabled: throttled,
      onRateLimit: waitOnceIfShort,
      onSecondaryRateLimit: waitOnceIfShort,
      notifications: NO_QUEUE,
      ...(!spaced && { write: NO_QUEUE }),
    },
  });
}
