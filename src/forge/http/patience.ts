// When a request waits its turn, and when it is sent again. Octokit's plugins for this cost 10 ms on every request.
import type { Backoff } from "../../system/time.ts";
import { pauseAfter } from "../../system/time.ts";
import type { RepoAddress } from "../forge.ts";
import { isGitHubCloud } from "../traits.ts";
import type { HttpAnswer } from "./failures.ts";
import { announcedWait } from "./failures.ts";
import type { Body } from "./graphql.ts";
import { TIMEOUT_MS, WRITE_TIMEOUT_MS } from "./transport.ts";

export interface Patience {
  limitMs: number;
  /** How often it is repeated after a fault of the server's. */
  repeats: number;
  /** It waits out one short rate limit. */
  waits: boolean;
  /** It starts a second after the last write. */
  spaced: boolean;
}

export const AT_ONCE: Patience = { limitMs: TIMEOUT_MS, repeats: 0, waits: false, spaced: false };
export const UNQUEUED: Patience = { ...AT_ONCE, repeats: 2 };

const AFTER_FAULT: Backoff = { firstMs: 100, longestMs: 400, factor: 4 };
const LONGEST_WAIT_SECONDS = 3;
const BETWEEN_WRITES_MS = 1000;

/**
 * A POST or DELETE is not repeated, because it may have taken effect. Enterprise Server has its rate limits off by
 * default, so only GitHub's own hosts get spaced writes.
 */
export function patienceFor({ host }: Pick<RepoAddress, "host">, method: string): Patience {
  if (method === "GET") return { ...UNQUEUED, waits: true };
  const repeats = method === "POST" || method === "DELETE" ? 0 : UNQUEUED.repeats;
  return { limitMs: WRITE_TIMEOUT_MS, repeats, waits: true, spaced: isGitHubCloud(host) };
}

function errorsIn({ data }: HttpAnswer): NonNullable<Body<unknown>["errors"]> {
  const errors = (data as Body<unknown> | undefined)?.errors;
  return Array.isArray(errors) ? errors : [];
}

function isServersFault(answer: HttpAnswer): boolean {
  return answer.status >= 500 || /^Something went wrong while executing/.test(errorsIn(answer)[0]?.message ?? "");
}

function shortWaitMs(answer: HttpAnswer): number | undefined {
  const isLimited = [403, 429].includes(answer.status) || errorsIn(answer)[0]?.type === "RATE_LIMITED";
  const seconds = isLimited ? announcedWait(answer.headers) : undefined;
  return seconds !== undefined && seconds <= LONGEST_WAIT_SECONDS ? Math.ceil(seconds) * 1000 : undefined;
}

let lastWriteAt = Number.NEGATIVE_INFINITY;

function turnToWrite(): Promise<void> {
  lastWriteAt = Math.max(performance.now(), lastWriteAt + BETWEEN_WRITES_MS);
  return Bun.sleep(lastWriteAt - performance.now());
}

/** Returns the last answer, whatever it is. */
export async function sendPatiently(send: () => Promise<HttpAnswer>, patience: Patience): Promise<HttpAnswer> {
  let mayWait = patience.waits;
  for (let faults = 0; ; ) {
    if (patience.spaced) await turnToWrite();
    const answer = await send();
    const waitMs = mayWait ? shortWaitMs(answer) : undefined;
    if (waitMs !== undefined) mayWait = false;
    else if (!isServersFault(answer) || faults >= patience.repeats) return answer;
    await Bun.sleep(waitMs ?? pauseAfter(AFTER_FAULT, faults++));
  }
}
