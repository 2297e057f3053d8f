import { expect, spyOn } from "bun:test";
import { join } from "node:path";
import { connected, failureOf, passed } from "./support/connected.ts";
import { forgeTest } from "./support/forges.ts";
import { sharedGitea } from "./support/gitea.ts";
import { GitHubServer } from "./support/github/server.ts";
import { until, writeFiles } from "./support/world.ts";

const test = forgeTest("github");

function serve(fetch) {
  return Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
}

test("each status is one request, and the second does not wait its turn", async () => {
  using at = await connected("github");
  await at.forge.postStatus(at.sha, { ...passed, state: "pending" });
  await at.forge.postStatus(at.sha, passed);
  const { requests } = at.hosted.server;
  expect(requests.map(({ method, status }) => `${method} ${status}`)).toEqual(["POST 201", "POST 201"]);
  expect(requests[1].at - requests[0].at).toBeLessThan(800);
});

test("a passing 5xx is retried, also when the post took effect", async () => {
  using at = await connected("github");
  at.hosted.server.fault({ status: 502, times: 2 });
  await at.forge.postStatus(at.sha, { ...passed, state: "pending" });
  at.hosted.server.fault({ status: 504, afterEffect: true });
  await at.forge.postStatus(at.sha, passed);
  expect((await at.hosted.statuses(at.sha)).map(({ state }) => state)).toEqual(["pending", "success", "success"]);
});

test("a lasting 5xx is unavailable after four tries, and its words lose the token", async () => {
  using at = await connected("github");
  at.hosted.server.fault({ status: 503, times: Infinity, message: `No backend for ${at.hosted.token}` });
  expect(await failureOf(at.forge.postStatus(at.sha, passed))).toEqual({
    failure: "unavailable",
    message: `${at.hosted.address.host} answered 503 (No backend for [redacted]). Try again later.`,
  });
  expect(at.hosted.server.requests).toHaveLength(4);
});

test("a refused connection fails at once, and the same forge works when the server is back", async () => {
  using at = await connected("github");
  await at.forge.statuses(at.sha);
  at.hosted.server.stop();
  for (const call of [() => at.forge.postStatus(at.sha, passed), () => at.forge.statuses(at.sha)]) {
    using tries = spyOn(globalThis, "fetch");
    expect(await failureOf(call())).toEqual({
      failure: "unreachable",
      message: expect.stringContaining(at.hosted.address.host),
    });
    expect(tries).toHaveBeenCalledTimes(1);
  }
  at.hosted.server.start();
  await at.forge.postStatus(at.sha, passed);
  expect(await at.hosted.statuses(at.sha)).toEqual([passed]);
});

test("silence is unreachable after the time limit, with no second try", async () => {
  using at = await connected("github");
  at.hosted.server.fault({ hang: true, times: 2 });
  const calls = [at.forge.postStatus(at.sha, passed), at.forge.statuses(at.sha)];
  for (const failure of await Promise.all(calls.map(failureOf))) {
    expect(failure).toEqual({ failure: "unreachable", message: expect.stringContaining("no answer in 8 s") });
  }
  expect(at.hosted.server.requests).toHaveLength(2);
});

test("a write is waited for past the time limit of a read", async () => {
  using at = await connected("github");
  await at.repo.git("checkout", "-qb", "work");
  const sha = await at.repo.commit({ "new.txt": "" });
  await at.repo.git("push", "-q", "origin", "work");
  const { number } = await at.hosted.openPull({ branch: "work", draft: true });
  const [pulls, progress] = [at.forge, at.forge];
  at.hosted.server.latency = ({ body }) => (body?.body || /^mutation/.test(body?.query) ? 9000 : 0);
  await Promise.all([pulls.addComment(number, "Slow"), progress.markReady(number)]);
  expect([await at.hosted.comments(number), await at.hosted.pull(number)]).toMatchObject([
    [{ body: "Slow" }],
    { sha, draft: false },
  ]);
});

forgeTest("gitea")("a merge that takes longer than a read may is seen to its end", async () => {
  using at = await connected("gitea");
  await at.repo.git("checkout", "-qb", "work");
  const sha = await at.repo.commit({ "new.txt": "" });
  await at.repo.git("push", "-q", "origin", "work");
  const { number } = await at.hosted.openPull({ branch: "work" });
  const { owner, name } = at.hosted.address;
  const hooks = join((await sharedGitea()).dir, "data/gitea-repositories", owner, `${name}.git`, "hooks");
  writeFiles(hooks, { "pre-receive.d/slow": "#!/bin/sh\nif grep -q refs/heads/main; then sleep 9; fi\n" });
  const progress = at.forge;
  const outcome = await until(async () => {
    const started = performance.now();
    const { outcome } = await progress.merge(number, sha, "merge");
    return outcome !== "try-again" && [outcome, performance.now() - started > 9000];
  });
  expect([outcome, (await at.hosted.pull(number)).state]).toEqual([["accepted", true], "merged"]);
});

test("a used-up quota says when it resets, and is not waited for", async () => {
  using at = await connected("github");
  at.hosted.server.state.user("acme").quota.used = 5000;
  const limited = { failure: "unavailable", message: expect.stringMatching(/resets in 60 min, at \d\d:\d\d/) };
  expect(await failureOf(at.forge.postStatus(at.sha, passed))).toEqual(limited);
  expect(await failureOf(at.forge.statuses(at.sha))).toEqual(limited);
  expect(at.hosted.server.requests).toHaveLength(2);
});

test("a read waits out a short secondary limit but not a long one", async () => {
  using at = await connected("github");
  const limit = { status: 403, message: "You have exceeded a secondary rate limit." };
  at.hosted.server.fault({ ...limit, headers: { "retry-after": "1" } });
  expect(await at.forge.statuses(at.sha)).toEqual([]);
  at.hosted.server.fault({ ...limit, headers: { "retry-after": "45" } });
  expect((await failureOf(at.forge.statuses(at.sha))).message).toContain("resets in 45 s");
});

test("the other 422s are refusals that say why", async () => {
  using at = await connected("github");
  const emoji = await failureOf(at.forge.postStatus(at.sha, { ...passed, context: "🚀" }));
  expect(emoji).toEqual({ failure: "refused", message: expect.stringContaining("context doesn't accept 4-byte") });
  at.hosted.stored.statuses.push(...Array(1000).fill({ ...passed, sha: at.sha }));
  const full = await failureOf(at.forge.postStatus(at.sha, passed));
  expect(full).toEqual({ failure: "refused", message: expect.stringContaining("Make a new commit") });
});

test("a 301 keeps a POST a POST", async () => {
  using at = await connected("github");
  const location = `/api/v3/repositories/${at.hosted.stored.id}/statuses/${at.sha}`;
  at.hosted.server.fault({ status: 301, headers: { location } });
  await at.forge.postStatus(at.sha, passed);
  expect(await at.hosted.statuses(at.sha)).toEqual([passed]);
});

test("a redirect to another origin, or in a circle, is refused", async () => {
  using at = await connected("github");
  using other = new GitHubServer();
  at.hosted.server.fault({ status: 307, headers: { location: `http://user:secret@${other.host}/api/v3` } });
  const { failure, message } = await failureOf(at.forge.postStatus(at.sha, passed));
  expect(failure).toBe("refused");
  expect(message).toContain(`redirect to http://${other.host}.`);
  expect(other.requests).toEqual([]);
  at.hosted.server.fault({ status: 307, headers: { location: "/again" }, times: Infinity });
  expect((await failureOf(at.forge.postStatus(at.sha, passed))).failure).toBe("refused");
});

test("a web page is not an answer", async () => {
  using at = await connected("github");
  using site = serve(() => new Response("<h1>Sign in</h1>", { headers: { "content-type": "text/html" } }));
  const forge = await at.connect({ api: site.url.origin });
  const refusal = { failure: "refused", message: expect.stringContaining("Check `api`") };
  expect(await failureOf(forge.postStatus(at.sha, passed))).toEqual(refusal);
  expect(await failureOf(forge.statuses(at.sha))).toEqual(refusal);
});

forgeTest("gitea")("a 500 for a commit that is there is a fault, and is retried", async () => {
  using at = await connected("gitea");
  let faults = 1;
  using proxy = serve(async (request) => {
    const { method, headers, url } = request;
    if (method === "POST" && faults-- > 0) return Response.json({ message: "" }, { status: 500 });
    const body = method === "POST" ? await request.text() : undefined;
    return fetch(url.replace(proxy.url.origin, at.hosted.address.api), { method, headers, body });
  });
  const forge = await at.connect({ api: proxy.url.origin });
  await forge.postStatus(at.sha, passed);
  expect(await at.hosted.statuses(at.sha)).toEqual([passed]);
  faults = Infinity;
  expect((await failureOf(forge.postStatus(at.sha, passed))).failure).toBe("unavailable");
});

forgeTest("gitea")("a state that drover does not know is never a pass", async () => {
  using at = await connected("gitea");
  await at.hosted.api("POST", `/statuses/${at.sha}`, { ...passed, state: "warning" });
  expect(await at.forge.statuses(at.sha)).toEqual([{ ...passed, state: "error" }]);
});
