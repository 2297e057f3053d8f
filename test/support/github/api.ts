import { ApiError } from "./http.ts";
import { quotaHeaders, spend } from "./quota.ts";
import { serveRest } from "./rest.ts";

const isGraphql = ({ method, path }) => method === "POST" && path === "/graphql";

async function dispatch(state, user, call) {
  if (!call.headers["user-agent"]) throw new ApiError(403, "Request forbidden by administrative rules.");
  if (!user) throw new ApiError(401, call.token ? "Bad credentials" : "Requires authentication");
  if (typeof call.body === "string") throw new ApiError(400, "Problems parsing JSON");
  // Loaded on first use, because building the schema is slow.
  if (isGraphql(call)) return (await import("./graphql/endpoint.ts")).serveGraphql(state, user, call);
  if (!spend(user.quota, 1)) throw new ApiError(403, `API rate limit exceeded for user ID ${user.id}.`);
  const response = await serveRest(state, user, call);
  if (call.method !== "GET" || response.status !== 200) return response;
  // An ETag belongs to one token, and a 304 costs no quota.
  const etag = `W/"${Bun.SHA256.hash(call.token + (await response.clone().text()), "hex")}"`;
  response.headers.set("etag", etag);
  if (call.headers["if-none-match"] !== etag) return response;
  user.quota.used--;
  return new Response(null, { status: 304, headers: { etag } });
}

function responseOf(error) {
  if (error instanceof ApiError) return error.response;
  throw error;
}

export async function serveApi(state, call) {
  const user = state.userWithToken(call.token);
  const response = await dispatch(state, user, call).catch(responseOf);
  if (!user) return response;
  const headers = isGraphql(call) ? quotaHeaders(user.graphqlQuota, "graphql") : quotaHeaders(user.quota, "core");
  for (const [name, value] of headers) response.headers.set(name, value);
  // Only a classic or an OAuth token has scopes.
  if (user.scopes !== undefined) response.headers.set("x-oauth-scopes", user.scopes);
  const withheld = state.repositories.find((repo) => repo.saml === "silent");
  if (withheld && isGraphql(call))
    response.headers.set("x-github-sso", `partial-results; organizations=${withheld.id}`);
  return response;
}

/** A REST call for fixtures: it is not logged, meets no fault, costs no quota and works while the server is stopped. */
export async function callDirectly(state, token, method, path, body) {
  const url = new URL(path, state.origin);
  const call = { method, url, path: url.pathname, body };
  const response = await serveRest(state, state.userWithToken(token), call).catch(responseOf);
  const text = await response.text();
  if (response.ok) return text ? JSON.parse(text) : undefined;
  throw Object.assign(new Error(`${method} ${path}: ${response.status} ${text}`), { status: response.status });
}
