export const TIMEOUT_MS = 8000;
/** Gitea abandons a merge when its caller hangs up, even with the commit on the base already. */
export const WRITE_TIMEOUT_MS = 600_000;

const MAX_REDIRECTS = 5;
const REPEATABLE_REDIRECTS: readonly number[] = [301, 302, 307, 308];

function redirectWithinOrigin(response: Response, from: URL): URL | undefined {
  const location = response.headers.get("location");
  const target = location && REPEATABLE_REDIRECTS.includes(response.status) ? URL.parse(location, from.href) : null;
  // A blob: address has the origin of the one inside it.
  return target?.origin === from.origin && target.protocol === from.protocol ? target : undefined;
}

/**
 * `fetch` with a time limit. It follows redirects itself: left alone, fetch turns a POST to a renamed repository
 * into a GET, whose 200 would pass for success. A redirect to another origin is returned, so no token goes there.
 */
export async function transport(address: string, init: RequestInit, limitMs: number): Promise<Response> {
  // Bun has a limit of its own, of five minutes.
  const options = { ...init, signal: AbortSignal.timeout(limitMs), timeout: false, redirect: "manual" } as const;
  let url = new URL(address);
  for (let redirects = 0; ; redirects++) {
    const response = await fetch(url, options);
    // Read here, because Octokit takes a body that breaks off for an empty one.
    const body = await response.bytes();
    const target = redirects < MAX_REDIRECTS ? redirectWithinOrigin(response, url) : undefined;
    if (!target) return new Response(body.length > 0 ? body : null, response);
    url = target;
  }
}
