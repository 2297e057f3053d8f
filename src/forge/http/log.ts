// A job's log is text of any size, often on a storage host, so it does not go through Octokit.
import { ForgeError, type RepoAddress } from "../forge.ts";
import type { Login } from "../login.ts";
import { answerError, unreachable } from "./failures.ts";

const TIME_LIMIT_MS = 120_000;
const MAX_REDIRECTS = 5;
const KEPT_AT_EACH_END = 16 * 2 ** 20;

async function follow(first: URL, token: string, signal: AbortSignal): Promise<Response> {
  for (let url = first, redirects = 0; ; redirects++) {
    const headers = { "user-agent": "drover", ...(url.origin === first.origin && { authorization: `token ${token}` }) };
    const response = await fetch(url, { headers, signal, redirect: "manual" });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    const target = location ? URL.parse(location, url.href) : null;
    // Bun's fetch would read a file: address too.
    if (!target || !["https:", first.protocol].includes(target.protocol) || redirects === MAX_REDIRECTS)
      return response;
    await response.body?.cancel();
    url = target;
  }
}

/** A log that is too big for the connection is so on every try, and its start is better than a failure each time. */
async function* untilTimeIsUp(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    if ((error as Error).name !== "TimeoutError") throw error;
    yield Buffer.from("\n[The rest of the log took too long to download.]\n");
  }
}

async function startAndEnd(body: AsyncIterable<Uint8Array>): Promise<string> {
  const start: Uint8Array[] = [];
  const end: Uint8Array[] = [];
  let [inStart, inEnd, dropped] = [0, 0, false];
  for await (const chunk of body) {
    const fitting = chunk.subarray(0, KEPT_AT_EACH_END - inStart);
    if (fitting.length > 0) start.push(fitting);
    inStart += fitting.length;
    end.push(chunk.subarray(fitting.length));
    inEnd += chunk.length - fitting.length;
    while (end[0] && inEnd - end[0].length > KEPT_AT_EACH_END) {
      inEnd -= end.shift()?.length ?? 0;
      dropped = true;
    }
  }
  const gap = Buffer.from(dropped || inEnd > KEPT_AT_EACH_END ? "\n[…]\n" : "");
  return Buffer.concat([...start, gap, Buffer.concat(end).subarray(-KEPT_AT_EACH_END)]).toString();
}

/** Follows redirects anywhere, but sends the token only to the API's own origin. */
export async function downloadLog(url: URL, address: RepoAddress, login: Login): Promise<string> {
  try {
    const response = await follow(url, login.token, AbortSignal.timeout(TIME_LIMIT_MS));
    if (response.ok) return response.body ? await startAndEnd(untilTimeIsUp(response.body)) : "";
    const { status, headers } = response;
    const data = await response.json().catch(() => undefined);
    if (status === 404 || status === 410) return "";
    throw answerError({ status, headers: headers.toJSON(), data }, address, login);
  } catch (error) {
    if (error instanceof ForgeError) throw error;
    if ((error as Error).name !== "TimeoutError") throw unreachable(error, address, TIME_LIMIT_MS);
    throw new ForgeError("unreachable", `${address.host} did not send a job's log in ${TIME_LIMIT_MS / 1000} s.`);
  }
}
