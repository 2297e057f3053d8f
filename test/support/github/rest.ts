import { ApiError, notFound } from "./http.ts";
import { repoRoutes } from "./routes/repos.ts";
import { rulesetRoutes } from "./routes/rulesets.ts";
import { statusRoutes } from "./routes/statuses.ts";

// A route is [method, path below the repository, role needed, handler]. A handler returns a Response or a 200's JSON.
const ROUTES = [...repoRoutes, ...statusRoutes, ...rulesetRoutes].map(([method, path, role, handle]) => ({
  method,
  pattern: new URLPattern({ pathname: `/repo${path}` }),
  role,
  handle,
}));

function quotaHeaders({ limit, used, reset }) {
  const values = { limit, used, remaining: limit - used, reset, resource: "core" };
  return Object.entries(values).map(([name, value]) => [`x-ratelimit-${name}`, String(value)]);
}

function spendQuota({ id, quota }) {
  const now = Math.floor(Date.now() / 1000);
  if (now >= quota.reset) Object.assign(quota, { used: 0, reset: now + 3600 });
  if (quota.used >= quota.limit) throw new ApiError(403, `API rate limit exceeded for user ID ${id}.`);
  quota.used++;
}

function moved({ method, url, path }, repo, rest) {
  const location = `${url.origin}${url.pathname.slice(0, -path.length)}/repositories/${repo.id}${rest}${url.search}`;
  const status = method === "GET" ? 301 : 307;
  return Response.json({ message: "Moved Permanently", url: location }, { status, headers: { location } });
}

async function dispatch(state, user, call) {
  const [, fullName, id, rest] = call.path.match(/^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))(.*)/) ?? [];
  const repo = fullName ? state.repository(fullName) : state.repositories.find((known) => known.id === Number(id));
  if (!repo?.allows(user, "read")) throw notFound();
  if (fullName && fullName.toLowerCase() !== repo.fullName.toLowerCase()) return moved(call, repo, rest);

  for (const { method, pattern, role, handle } of ROUTES) {
    const match = method === call.method && pattern.exec({ pathname: `/repo${rest}` });
    if (!match) continue;
    // GitHub hides what a user may not change, rather than forbidding it.
    if (!repo.allows(user, role)) throw notFound();
    const groups = Object.entries(match.pathname.groups).map(([name, value]) => [name, decodeURIComponent(value)]);
    const answer = await handle({
      state,
      user,
      repo,
      url: call.url,
      body: call.body ?? {},
      ...Object.fromEntries(groups),
    });
    return answer instanceof Response ? answer : Response.json(answer);
  }
  throw notFound();
}

export async function serveRest(state, call) {
  const user = state.userWithToken(call.token);
  let response;
  try {
    if (!call.headers["user-agent"]) throw new ApiError(403, "Request forbidden by administrative rules.");
    if (!user) throw new ApiError(401, call.token ? "Bad credentials" : "Requires authentication");
    spendQuota(user);
    if (typeof call.body === "string") throw new ApiError(400, "Problems parsing JSON");
    response = await dispatch(state, user, call);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    response = error.response;
  }
  for (const [name, value] of user ? quotaHeaders(user.quota) : []) response.headers.set(name, value);
  return response;
}
