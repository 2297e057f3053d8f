import { join } from "node:path";
import { SERVER_ENV } from "./repository.ts";

export const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

function userOf(state, request) {
  const encoded = request.headers.get("authorization")?.match(/^basic (.+)/i)?.[1];
  return encoded && state.userWithToken(atob(encoded).split(":")[1]);
}

function fromCgi(output) {
  const end = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, end).toString().split("\r\n");
  const headers = new Headers(lines.map((line) => line.match(/^(.*?): (.*)/).slice(1)));
  return new Response(output.subarray(end + 4), {
    status: Number.parseInt(headers.get("status") ?? "200", 10),
    headers,
  });
}

/** Turns the hook on only when it may have something to refuse. */
function refusals(state, repo) {
  const queued = state.repositories.flatMap(({ queue }) => queue).filter(({ pull }) => pull.headRepo === repo);
  if (!repo.pushRefusal && queued.length === 0) return {};
  return {
    REFUSAL: repo.pushRefusal ?? "",
    QUEUED_REFS: queued.map(({ pull }) => `refs/heads/${pull.branch}`).join(" "),
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.hooksPath",
    GIT_CONFIG_VALUE_0: join(import.meta.dir, "hooks"),
  };
}

/** Git's smart HTTP protocol, served by git itself. The password is a token. */
export async function serveGit(state, request, url) {
  const [, fullName, action] = url.pathname.match(GIT_PATH);
  const repo = state.repository(fullName);
  const user = userOf(state, request);
  const role = url.href.includes("git-receive-pack") ? "write" : "read";
  if (!repo?.allows(user, role)) {
    if (!user) return new Response(null, { status: 401, headers: { "www-authenticate": 'Basic realm="GitHub"' } });
    if (!repo?.allows(user, "read")) return new Response("Repository not found.", { status: 404 });
    return new Response(`Permission to ${fullName}.git denied to ${user.login}.`, { status: 403 });
  }
  const stdin = Buffer.from(await request.arrayBuffer());
  const run = () => runBackend({ state, repo, user, request, url, action, stdin });
  if (action !== "git-receive-pack") return run();
  return repo.changed(async () => {
    const response = await run();
    for (const pull of state.pulls) if (pull.headRepo === repo) await pull.followBranch();
    return response;
  });
}

async function runBackend({ state, repo, user, request, url, action, stdin }) {
  const backend = Bun.spawn(["git", "http-backend"], {
    stdin,
    stderr: "ignore",
    env: {
      ...SERVER_ENV,
      ...refusals(state, repo),
      GIT_PROJECT_ROOT: repo.dir,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers.get("git-protocol") ?? "",
      PATH_INFO: `/${action}`,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      REMOTE_USER: user?.login ?? "",
      CONTENT_TYPE: request.headers.get("content-type") ?? "",
      HTTP_CONTENT_ENCODING: request.headers.get("content-encoding") ?? "",
    },
  });
  return fromCgi(Buffer.from(await new Response(backend.stdout).arrayBuffer()));
}
