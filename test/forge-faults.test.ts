import { expect, spyOn } from "bun:test";
import { join } from "node:path";
import { connected, failureOf, passed } from "./support/connected.ts";
import { forgeTest } from "./support/forges.ts";
import { giteaAccount } from "./support/gitea.ts";
import { GitHubServer } from "./support/github/server.ts";
import { until, writeFiles } from "./support/world.ts";

const test = forgeTest("github");

function serve(fetch) {
  return Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
}

/** Stops the clock of requests' time limits. `pass(ms)` ends those that are no longer than that. Use with `using`. */
function stoppedLimits() {
  const limits = [];
  const spy = spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    limits.push({ ms, controller: new AbortController() });
    return limits.at(-1).controller.signal;
  });
  return {
    pass(elapsed) {
      for (const { ms, controller } of limits)
        if (ms <= elapsed) controller.abort(new DOMException("The operation timed out.", "TimeoutError"));
    },
    [Symbol.dispose]: () => spy.mockRestore(),
  };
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
  using limits = stoppedLimits();
  const failures = [at.forge.postStatus(at.sha, passed), at.forge.statuses(at.sha)].map(failureOf);
  await until(() => at.hosted.server.requests.length === 2, "both calls");
  limits.pass(8000);
  for (const failure of await Promise.all(failures)) {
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
  using limits = stoppedLimits();
  const writes = at.hosted.server.hold(({ body }) => body?.body || /^mutation/.test(body?.query));
  const done = Promise.all([at.forge.addComment(number, "Slow"), at.forge.markReady(number)]);
  await until(() => writes.calls.length === 2, "both writes");
  limits.pass(9000);
  writes.release();
  await done;
  expect(await at.hosted.comments(number)).toMatchObject([{ body: "Slow" }]);
  expect(await at.hosted.pull(number)).toMatchObject({ sha, draft: false });
});

forgeTest("gitea")("a merge that takes longer than a read may is seen to its end", async () => {
  using at = await connected("gitea");
  await at.repo.git("checkout", "-qb", "work");
  const sha = await at.repo.commit({ "new.txt": "" });
  await at.repo.git("push", "-q", "origin", "work");
  const { number } = await at.hosted.openPull({ branch: "work" });
  const { owner, name } = at.hosted.address;
  const stored = join((await giteaAccount(owner)).dir, "data/gitea-repositories", owner, `${name}.git`);
  const wait = `touch ${stored}/held; until test -e ${stored}/released; do sleep 0.02; done`;
  writeFiles(stored, { "hooks/pre-receive.d/slow": `#!/bin/sh\nif grep -q refs/heads/main; then ${wait}; fi\n` });
  using limits = stoppedLimits();
  const outcome = until(async () => {
    const { outcome } = await at.forge.merge(number, sha, "merge");
    return outcome !== "try-again" && outcome;
  });
  await until(() => Bun.file(`${stored}/held`).exists(), "the merge's push");
  limits.pass(9000);
  writeFiles(stored, { released: "" });
  expect(await outcome).toBe("accepted");
  expect((await at.hosted.pull(number)).state).toBe("merged");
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
