import { NOTICE_TIMEOUT_MS, type NoticeTarget, RateLimited, Refused } from "./notifier.ts";

const API = "https://api.linear.app/graphql";

interface Answer<Data> {
  data?: Data;
  errors?: { message: string; extensions?: { code?: string; type?: string; userPresentableMessage?: string } }[];
}

/** Linear has two quotas, each with its reset in epoch milliseconds. */
function resetTime(headers: Headers): number {
  const spent = ["requests", "complexity"].filter((quota) => headers.get(`x-ratelimit-${quota}-remaining`) === "0");
  const resets = (spent.length > 0 ? spent : ["requests"]).map((quota) => headers.get(`x-ratelimit-${quota}-reset`));
  const retryAfter = Date.now() + (Number(headers.get("retry-after")) || 0) * 1000;
  return Math.max(retryAfter, ...resets.map((reset) => Number(reset) || 0));
}

/** One GraphQL request. Linear's SDK would add megabytes of generated code for these few. */
export async function askLinear<Data>({ api, token }: NoticeTarget, query: string, variables: object): Promise<Data> {
  const response = await fetch(api ?? API, {
    method: "POST",
    // A personal key goes without "Bearer".
    headers: { authorization: token, "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
    redirect: "error",
    signal: AbortSignal.timeout(NOTICE_TIMEOUT_MS),
  });
  const { data, errors = [] } = ((await response.json().catch(() => null)) ?? {}) as Answer<Data>;
  if (
    response.status === 429 ||
    errors.some(({ extensions: about }) => about?.code === "RATELIMITED" || about?.type === "ratelimited")
  ) {
    throw new RateLimited(resetTime(response.headers));
  }
  const [error] = errors;
  if (!error && response.ok && data) return data;
  if (!error) throw new Error(`HTTP ${response.status} with no GraphQL answer`);
  const message = error.extensions?.userPresentableMessage ?? error.message;
  throw error.extensions?.type === "invalid input" ? new Refused(message) : new Error(message);
}
