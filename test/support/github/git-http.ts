import { join } from "node:path";
import { now } from "./clock.ts";
import { SERVER_ENV } from "./repository.ts";

export const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

function userOf(state, request) {
  const encoded = request.headers.get("authorization")?.match(/^basic (.+)/i)?.[1];
  return encoded && state.userWithToken(atob(encoded).split(":")[1]);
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

/** A push begins with a line for each ref that it asks to move. Those that moved are kept. */
async function recordActivity(repo, user, request) {
  const asked = request.toString("latin1").split("0000PACK")[0];
  const isNone = (sha) => /^0+$/.test(sha);
  const lines = /([\da-f]{64}|[\da-f]{40}) ([\da-f]+) refs\/heads\/([^\0\n]+)/g;
  for (const [, old, after, branch] of asked.matchAll(lines)) {
    if ((await repo.tip(branch)) !== (isNone(after) ? undefined : after)) continue;
    const before = old.slice(-after.length);
    const type = isNone(after) ? "branch_deletion" : isNone(before) ? "branch_creation" : undefined;
    repo.activity.push({
      id: repo.activity.length + 1,
      ref: `refs/heads/${branch}`,
      before,
      after,
      type,
      user,
      at: now(),
    });
  }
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
  const run = () => runService({ state, repo, request, url, action, stdin });
  if (action !== "git-receive-pack") return run();
  return repo.changed(async () => {
    const response = await run();
    await recordActivity(repo, user, stdin);
    for (const pull of state.pulls) if (pull.headRepo === repo) await pull.followBranch();
    return response;
  });
}

async function runService({ state, repo, request, url, action, stdin }) {
  const isListing = action === "info/refs";
  const service = isListing ? url.searchParams.get("service") : action;
  if (!["git-upload-pack", "git-receive-pack"].includes(service)) return new Response(null, { status: 403 });
  const protocol = request.headers.get("git-protocol") ?? "";
  const child = Bun.spawn(
    ["git", service.slice(4), "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), repo.dir],
    {
      stdin: request.headers.get("content-encoding") === "gzip" ? Bun.gunzipSync(stdin) : stdin,
      stderr: "ignore",
      env: { ...SERVER_ENV, ...refusals(state, repo), GIT_PROTOCOL: protocol },
    },
  );
  const line = `# service=${service}\n`;
  const isVersion2 = service === "git-upload-pack" && protocol.includes("version=2");
  const opening = isListing && !isVersion2 ? `${(line.length + 4).toString(16).padStart(4, "0")}${line}0000` : "";
  return new Response(new Blob([opening, await new Response(child.stdout).arrayBuffer()]), {
    headers: { "content-type": `application/x-${service}-${isListing ? "advertisement" : "result"}` },
  });
}
