import { ApiError, notFound } from "./http.ts";
import { actionRoutes } from "./routes/actions.ts";
import { commentRoutes } from "./routes/comments.ts";
import { issueRoutes } from "./routes/issues.ts";
import { labelRoutes } from "./routes/labels.ts";
import { mergeRoutes } from "./routes/merges.ts";
import { pullRoutes } from "./routes/pulls.ts";
import { createRepo, repoRoutes } from "./routes/repos.ts";
import { reviewRoutes } from "./routes/reviews.ts";
import { rulesetRoutes } from "./routes/rulesets.ts";
import { userJson } from "./routes/shapes.ts";
import { statusRoutes } from "./routes/statuses.ts";

// A route is [method, path below the repository, role needed, handler]. A handler returns a Response or a 200's JSON.
const ROUTES = [repoRoutes, statusRoutes, rulesetRoutes, pullRoutes, commentRoutes, reviewRoutes, labelRoutes]
  .concat([actionRoutes, mergeRoutes, issueRoutes])
  .flat()
  .map(([method, path, role, handle]) => ({
    method,
    pattern: new URLPattern({ pathname: `/repo${path}` }),
    role,
    handle,
  }));

function moved({ method, url, path }, repo, rest) {
  const location = `${url.origin}${url.pathname.slice(0, -path.length)}/repositories/${repo.id}${rest}${url.search}`;
  const status = method === "GET" ? 301 : 307;
  return Response.json({ message: "Moved Permanently", url: location }, { status, headers: { location } });
}

export async function serveRest(state, user, call) {
  if (call.method === "GET" && call.path === "/user") {
    if (user.type === "Bot") throw new ApiError(403, "Resource not accessible by integration");
    return Response.json(userJson(user));
  }
  if (call.method === "POST" && call.path === "/user/repos") return createRepo(state, user, call.body);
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
