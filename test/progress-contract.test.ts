// What checks, rules, listing and merging must do on every forge, then what is particular to each.
import { expect, spyOn, test } from "bun:test";
import { readFileSync } from "node:fs";
import { connect, listMyPulls } from "../src/forge/connect.ts";
import { newestChecks } from "../src/forge/github/rollup.ts";
import { knownHosts } from "../src/forge/hosts.ts";
import { downloadLog } from "../src/forge/http/log.ts";
import { findLogin } from "../src/forge/login.ts";
import { connected, failureOf, passed, withEnv } from "./support/connected.ts";
import { eachForge, forgeTest } from "./support/forges.ts";
import { giteaAccount } from "./support/gitea.ts";
import { until } from "./support/world.ts";

const ACCEPTED = { outcome: "accepted" };
const states = (checks) => checks.map(({ name, state }) => `${name} ${state}`).sort();

/** A ready pull request by the user from the branch `my/topic`, which adds topic.txt. */
async function proposed(kind) {
  const at = await connected(kind);
  const { repo, hosted, world, forge } = at;
  async function push(branch, files) {
    await repo.git("switch", "-q", branch).catch(() => repo.git("switch", "-qc", branch, "main"));
    const sha = await repo.commit(files);
    await repo.git("push", "-q", "origin", branch);
    return sha;
  }
  async function propose(branch, files) {
    const sha = await push(branch, files);
    return { sha, ...(await hosted.openPull({ branch })) };
  }
  const list = (since = 0) => withEnv(world.env, () => listMyPulls(hosted.address, since));
  return {
    ...at,
    ...(await propose("my/topic", { "topic.txt": "one\ntwo\n" })),
    ...{ base: at.sha, push, propose, list, progress: forge },
    summary: async () => (await list()).pulls.find(({ address }) => address.name === hosted.address.name),
    progressOf: ({ token }) => at.connect({ token }),
  };
}

/** Gitea checks a pull request again after each push. */
function settled(merge) {
  return until(async () => {
    const result = await merge();
    return result.outcome !== "try-again" && result;
  }, "the forge to decide");
}

eachForge((kind, test) => {
  test("a snapshot and a summary follow checks, rules, replies and pushes", async () => {
    using at = await proposed(kind);
    const { hosted, progress, number, sha } = at;
    const pulls = at.forge;
    const rules = { requiredChecks: [], upToDate: false, approvals: 0, resolvedThreads: false, mergeQueue: false };
    expect(await progress.snapshot(number)).toEqual({
      ...{ pull: await pulls.pull(number), baseSha: at.base, checks: [], queue: null, removal: null, mergedAs: null },
      // The tests' Gitea has no Actions.
      actionsOff: kind === "gitea" || undefined,
      discussion: { comments: [], reviews: [], threads: [] },
      rules: { ...rules, methods: ["merge", "squash", "rebase"] },
    });
    const first = await at.summary();
    expect(first).toMatchObject({ address: hosted.address, number, headSha: sha, checks: "none", hasConfig: false });

    await hosted.require(["ci"], { upToDate: true, approvals: 1 });
    await hosted.allowMethods(["squash"]);
    await hosted.setStatus(sha, { context: "ci", state: "pending" });
    await hosted.setStatus(sha, { context: "ci", state: "failure", description: "It broke" });
    const [alice] = await Promise.all([hosted.person("alice", "write"), hosted.person("bob", "read")]);
    await hosted.inlineComment(number, { path: "topic.txt", line: 2, body: "Why?", as: alice });
    const seen = await progress.snapshot(number);
    expect(seen.rules).toEqual({ ...rules, requiredChecks: ["ci"], upToDate: true, approvals: 1, methods: ["squash"] });
    expect(seen.checks).toMatchObject([{ name: "ci", state: "failed", description: "It broke" }]);
    expect(await progress.jobFailure(seen.checks[0])).toEqual({ started: true, notes: ["It broke"], log: "" });
    const asAlice = await at.progressOf(alice);
    expect(await asAlice.rules("main")).toMatchObject({ requiredChecks: ["ci"], approvals: 1 });
    for (const asker of [progress, asAlice]) {
      const writers = await Promise.all(
        [hosted.address.owner, "alice", "bob", "nobody"].map((login) => asker.canWrite(login)),
      );
      expect(writers).toEqual([true, true, false, false]);
    }

    const second = await at.summary();
    const [thread] = seen.discussion.threads;
    await progress.reply(number, thread, "Because");
    if (progress.can.resolveThreads) await progress.resolve(thread);
    else expect((await failureOf(progress.resolve(thread))).failure).toBe("refused");
    const comments = [
      { author: "alice", body: "Why?" },
      { author: hosted.address.owner, body: "Because" },
    ];
    expect(await hosted.threads(number)).toEqual([
      { path: "topic.txt", line: 2, resolved: kind === "github", comments },
    ]);
    const third = await at.summary();
    expect(new Set([first, second, third].map(({ fingerprint }) => fingerprint)).size).toBe(3);
    expect(await at.summary()).toMatchObject({ fingerprint: third.fingerprint, checks: "failed" });

    const baseSha = await at.push("main", { "drover.config.ts": "" });
    const headSha = await at.push("my/topic", { "more.txt": "more" });
    expect(await progress.snapshot(number)).toMatchObject({ pull: { head: { sha: headSha } }, baseSha, checks: [] });
    expect(await at.summary()).toMatchObject({ headSha, baseSha, hasConfig: true });
    expect(await at.list(Date.now() + 60_000)).toEqual({
      pulls: [],
      complete: true,
      older: [(await at.summary()).url],
    });
    expect((await failureOf(progress.rules("gone"))).message).toContain("has no branch gone");
    expect((await failureOf(progress.snapshot(99))).message).toContain("no pull request #99");
    expect((await failureOf(progress.checksOn("1".repeat(40)))).failure).toBe("unknown-commit");
  });

  test("a draft is opened once, marked ready, and merged only at the pinned commit and by the rules", async () => {
    using at = await proposed(kind);
    const { hosted, progress } = at;
    const issue = await hosted.openIssue({ title: "Do it", body: "Please" });
    expect(await progress.issue(issue.number)).toEqual({
      title: "Do it",
      body: "Please",
      url: issue.url,
      author: hosted.address.owner,
    });
    expect((await failureOf(progress.issue(at.number))).message).toContain("has no issue");
    await hosted.require(["ci"]);

    const old = await at.push("work", { "work.txt": "1" });
    const base = await progress.defaultBranch();
    const wanted = { head: { repo: hosted.address, branch: "work" }, base, title: "Work", body: "Why" };
    const { number, ...opened } = await progress.openPull(wanted);
    expect(opened).toMatchObject({ title: "Work", body: "Why", draft: true, base: { branch: "main" } });
    expect((await progress.openPull(wanted)).number).toBe(number);
    const sha = await at.push("work", { "work.txt": "2" });
    const merge = (pinned) => settled(() => progress.merge(number, pinned, "squash"));
    await progress.markReady(number);
    expect(await hosted.pull(number)).toMatchObject({ draft: false, title: "Work" });
    const outcome = kind === "github" ? "blocked" : "refused";
    expect(await merge(sha)).toEqual({ outcome, reason: expect.stringContaining("status check") });
    for (const commit of [old, sha]) await hosted.setStatus(commit, { context: "ci" });
    expect((await progress.enqueue(number, sha)).outcome).toBe("refused");
    expect(await merge(old)).toEqual({ outcome: "head-moved" });
    expect([await merge(sha), await merge(sha)]).toEqual([ACCEPTED, ACCEPTED]);

    await at.push("work", { "work.txt": "3" });
    const mergedAs = await hosted.tip("main");
    expect(await hosted.tip("work")).not.toBe(sha);
    expect(await progress.snapshot(number)).toMatchObject({ pull: { state: "merged", head: { sha } }, mergedAs });
    await at.repo.git("fetch", "-q", "origin");
    expect(await at.repo.git("show", `${mergedAs}:work.txt`)).toBe("2");

    await hosted.close(at.number);
    expect(await progress.snapshot(at.number)).toMatchObject({ pull: { state: "closed" }, mergedAs: null });
    await hosted.api("PATCH", `/pulls/${at.number}`, { state: "open" });
    const byHand = await hosted.mergeByHand(at.number);
    expect((await progress.snapshot(at.number)).mergedAs).toBe(byHand);
  });
});

const github = forgeTest("github");

github("only the newest try of a check counts, on any page, and runs without jobs are listed", async () => {
  using at = await proposed("github");
  const { hosted, progress, sha } = at;
  await hosted.job(sha, { name: "last", conclusion: "timed_out" });
  await hosted.job(sha, { name: "lint", conclusion: "cancelled" });
  await hosted.job(sha, { name: "lint" });
  await hosted.job(sha, { name: "lint", workflow: "Docs", conclusion: "failure" });
  hosted.awaitApproval(sha, "Deploy");
  const few = ["Deploy awaiting-approval", "last failed", "lint failed", "lint passed"];
  expect(states((await progress.snapshot(at.number)).checks)).toEqual(few);
  expect(hosted.server.requests).toHaveLength(4);
  for (let n = 0; n < 130; n++)
    await hosted.job(sha, { name: `shard ${n}`, conclusion: n % 2 ? "skipped" : "neutral" });
  const all = states(await progress.checksOn(sha));
  expect([all.slice(0, 4), all.filter((text) => /^shard.*passed/.test(text)).length]).toEqual([few, 130]);

  const asksForChecks = ({ body }) => body?.query?.includes("statusCheckRollup");
  hosted.server.fault({ when: asksForChecks, status: 200, body: { data: { repository: null } } });
  expect((await failureOf(progress.snapshot(at.number))).failure).toBe("unavailable");
  hosted.server.fault({ path: /app\/branches\/main$/, status: 403, headers: { "retry-after": "60" }, times: 2 });
  expect((await failureOf(progress.snapshot(at.number))).failure).toBe("unavailable");
});

github("a failed job gives its step, notes and log, and the token stays on the API's origin", async () => {
  using at = await proposed("github");
  const { hosted, progress, sha } = at;
  const failure = async (name, fields) => {
    await hosted.job(sha, { name, conclusion: "failure", ...fields });
    return progress.jobFailure((await progress.checksOn(sha)).find((check) => check.name === name));
  };
  const unit = await failure("unit", { step: "npm test", log: "boom", annotations: ["Exit code 1"] });
  expect(unit).toEqual({ step: "npm test", started: true, notes: ["Exit code 1"], log: "boom" });
  expect(hosted.server.state.storage.downloads.map(({ authorization }) => authorization)).toEqual([undefined]);
  const unpaid = await failure("unpaid", { noSteps: true, annotations: ["Spending limit"] });
  expect(unpaid).toEqual({ started: false, notes: ["Spending limit"], log: "" });
  expect((await failure("expired", { log: null })).log).toBe("");
  const { log } = await failure("huge", { log: `start${"x".repeat(40e6)}end` });
  expect([log.slice(0, 5), log.slice(-3), log.length]).toEqual(["start", "end", 32 * 2 ** 20 + 5]);
});

eachForge((kind, test) => {
  test("a watch tells of each red check once, and on GitHub an unchanged answer costs no quota", async () => {
    using at = await proposed(kind);
    const { hosted, forge, sha } = at;
    const watch = forge.watchChecks(sha);
    async function turnsRed(change) {
      await change();
      watch.turnedRed = false;
      await watch.glance();
      return watch.turnedRed;
    }
    const status = (context, state) => () => hosted.setStatus(sha, { context, state });
    expect(await turnsRed(() => {})).toBe(false);
    expect(await turnsRed(status("ci", "pending"))).toBe(false);
    expect(await turnsRed(status("ci", "failure"))).toBe(true);
    expect(await turnsRed(status("lint", "success"))).toBe(false);
    expect(await turnsRed(status("ci", "error"))).toBe(true);
    if (kind !== "github") return;

    const { quota } = hosted.server.state.user("acme");
    const { used } = quota;
    expect(await turnsRed(() => hosted.job(sha, { name: "slow", status: "in_progress" }))).toBe(false);
    expect(quota.used).toBe(used);
    for (let n = 0; n < 110; n++) await hosted.job(sha, { name: `shard ${n}` });
    expect(await turnsRed(() => {})).toBe(false);
    expect(await turnsRed(() => hosted.job(sha, { name: "slow", conclusion: "cancelled" }))).toBe(true);
    hosted.server.fault({ path: /check-runs$/, status: 403, message: "Resource not accessible", times: 9 });
    expect(await turnsRed(status("ci", "failure"))).toBe(true);
    expect(await watch.glance()).toBe(0);
  });
});

github("CI is pending until it answers, a re-run replaces a failure, and a push can be refused", async () => {
  using at = await proposed("github");
  const { hosted, progress, sha } = at;
  const gate = Promise.withResolvers();
  hosted.ci((_, attempt) =>
    gate.promise.then(() => [{ name: "lint" }, { name: "unit", conclusion: attempt > 1 ? "success" : "failure" }]),
  );
  expect(states(await progress.checksOn(sha))).toEqual(["CI pending"]);
  gate.resolve();
  const { job } = (await progress.checksOn(sha)).find(({ state }) => state === "failed");
  expect(job.runFinished).toBe(true);
  await progress.rerunFailedJobs(job.run);
  expect(states(await progress.checksOn(sha))).toEqual(["lint passed", "unit passed"]);
  expect(hosted.reruns).toEqual([{ sha, workflow: "CI", attempt: 2, jobs: ["unit"] }]);
  expect(states(await progress.checksOn(await at.push("my/topic", {})))).toEqual(["lint passed", "unit failed"]);
  hosted.refusePushes("refusing to allow an OAuth App");
  await expect(at.push("my/topic", {})).rejects.toThrow("refusing to allow an OAuth App");
});

github("classic protection, the free plan and a deleted base are all read", async () => {
  using at = await proposed("github");
  const { hosted, progress, number } = at;
  await hosted.require(["ci"], { classic: true, upToDate: true, approvals: 2, resolvedThreads: true });
  await at.push("main", {});
  const classic = { requiredChecks: ["ci"], upToDate: true, approvals: 2, resolvedThreads: true };
  expect(await progress.rules("main")).toMatchObject(classic);
  const writer = await at.progressOf(await hosted.person("alice", "write"));
  expect((await writer.snapshot(number)).rules).toMatchObject(classic);

  hosted.stored.plan = "free";
  hosted.stored.protections.clear();
  expect((await progress.snapshot(number)).rules.requiredChecks).toEqual([]);
  await at.push("free", {});
  const head = { repo: hosted.address, branch: "free" };
  expect((await progress.openPull({ head, base: "main", title: "Free", body: "" })).draft).toBe(false);

  await hosted.stored.git("update-ref", "-d", "refs/heads/main");
  expect((await failureOf(progress.snapshot(number))).message).toContain("has no branch main");
  await hosted.close(number);
  expect((await progress.snapshot(number)).baseSha).toBe(at.base);
});

github("a merge is tried again while GitHub is unsure, and a lost answer is not a failure", async () => {
  using at = await proposed("github");
  const { hosted, progress, number } = at;
  const sha = await at.push("my/topic", { "second.txt": "2" });
  const base = await at.push("main", { "base.txt": "base" });
  const merge = () => progress.merge(number, sha, "rebase");
  await hosted.require([], { upToDate: true });
  expect((await merge()).reason).toContain("not up to date");
  await hosted.require([], { approvals: 1 });
  expect((await merge()).reason).toContain("approving review");
  await hosted.review(number, { event: "approve", as: await hosted.person("alice", "write") });
  await hosted.allowMethods(["rebase"]);
  expect((await progress.merge(number, sha, "merge")).reason).toContain("not allowed");
  hosted.unknownMergeability(number, 1);
  expect(await merge()).toEqual({ outcome: "try-again" });
  hosted.server.fault({ method: "PUT", status: 405, message: "Base branch was modified. Review and try again." });
  expect(await merge()).toEqual({ outcome: "try-again" });
  hosted.server.fault({ method: "PUT", status: 405, message: "Merge already in progress" });
  expect(await merge()).toEqual({ outcome: "try-again" });
  hosted.server.fault({ method: "PUT", status: 502, times: 3 });
  expect((await failureOf(merge())).failure).toBe("unavailable");
  hosted.server.fault({ method: "PUT", status: 502, afterEffect: true });
  expect(await merge()).toEqual(ACCEPTED);
  expect(hosted.merges).toMatchObject([{ number, head: sha, method: "rebase" }]);
  const added = await hosted.stored.git("log", "--format=", "--name-only", `${base}..main`);
  expect(added.split(/\s+/)).toEqual(["second.txt", "topic.txt"]);
});

github("an admin does not merge past a rule that only GitHub can judge", async () => {
  using at = await proposed("github");
  const { hosted, progress, number, sha } = at;
  await at.forge.protect({ context: "ci", remove: false, dryRun: false });
  const [required] = hosted.stored.rulesets[0].rules[0].parameters.required_status_checks;
  required.integration_id = 15368;
  await hosted.setStatus(sha, { context: "ci" });
  const writer = await at.progressOf(await hosted.person("alice", "write"));
  expect((await writer.merge(number, sha, "merge")).reason).toContain("Required status check");
  expect((await progress.merge(number, sha, "merge")).reason).toContain("bypass");
  expect(hosted.merges).toEqual([]);
  await hosted.job(sha, { name: "ci" });
  expect(await progress.merge(number, sha, "merge")).toEqual(ACCEPTED);
  const unchecked = await at.propose("other", { "other.txt": "other" });
  expect((await hosted.api("PUT", `/pulls/${unchecked.number}/merge`, {})).merged).toBe(true);
});

github("a passing check does not hide a failed one of its name, nor an old head a new one", async () => {
  using at = await proposed("github");
  const { hosted, progress, number, sha } = at;
  await hosted.job(sha, { name: "unit" });
  hosted.stored.runs[0].conclusion = "failure";
  expect(states(await progress.checksOn(sha))).toEqual(["CI failed", "unit passed"]);
  const ofApps = ["FAILURE", "SUCCESS"].map((conclusion, databaseId) => ({
    ...{ __typename: "CheckRun", databaseId, name: "scan", status: "COMPLETED", conclusion },
    checkSuite: { id: `suite of app ${databaseId}`, workflowRun: null },
  }));
  expect(states(newestChecks(ofApps))).toEqual(["scan failed", "scan passed"]);

  hosted.stored.pulls[0].lags = true;
  const pushed = await at.push("my/topic", {});
  expect((await hosted.pull(number)).sha).toBe(sha);
  expect(await progress.snapshot(number)).toMatchObject({ pull: { head: { sha: pushed } }, checks: [] });
  expect(await progress.merge(number, pushed, "merge")).toEqual({ outcome: "head-moved" });
});

github("a fork in the same organization is named, and GitHub's rarer refusals are understood", async () => {
  using at = await proposed("github");
  const { hosted, progress } = at;
  const { server } = hosted;
  const fork = await server.state.fork(hosted.stored, server.state.user("acme"));
  fork.name = "app-fork";
  const head = { repo: { owner: "acme", name: "app-fork" }, branch: "my/topic" };
  const open = () => progress.openPull({ head, base: "main", title: "Forked", body: "" });
  const hasty = { message: "Validation Failed", errors: [{ message: "was submitted too quickly" }] };
  server.fault({ status: 422, body: hasty });
  expect(await failureOf(open())).toEqual({ failure: "unavailable", message: expect.stringContaining("rate limit") });
  expect((await open()).head).toMatchObject(head);

  const errors = [{ type: "FORBIDDEN", message: "Resource not accessible by personal access token" }];
  server.fault({ status: 200, body: { errors } });
  expect((await failureOf(progress.snapshot(at.number))).message).toContain("classic token");
  server.fault({ path: /status/, status: 409, message: "Git Repository is empty.", times: 2 });
  expect(await at.forge.statuses(at.sha)).toEqual([]);
  expect((await failureOf(at.forge.postStatus(at.sha, passed))).failure).toBe("unknown-commit");
});

test("a log that outlasts the time limit gives its start", async () => {
  const endless = () => new Response(new ReadableStream({ start: (stream) => stream.enqueue("start") }));
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: endless });
  const soon = AbortSignal.timeout(1000);
  const limit = spyOn(AbortSignal, "timeout").mockReturnValueOnce(soon);
  try {
    expect(await downloadLog(server.url, { host: server.url.host }, { token: "made-up" })).toMatch(
      /^start\n.*too long/,
    );
  } finally {
    limit.mockRestore();
    server.stop(true);
  }
});

github("the queue builds, rebuilds, ejects and merges, and a snapshot tells which", async () => {
  using at = await proposed("github");
  const { hosted, progress, number, sha } = at;
  const other = await at.propose("other", { "other.txt": "other" });
  hosted.requireQueue(["ci"]);
  expect((await progress.enqueue(number, sha)).outcome).toBe("blocked");
  for (const head of [sha, other.sha]) await hosted.setStatus(head, { context: "ci" });
  expect((await progress.merge(number, sha, "merge")).reason).toContain("merge queue");
  expect(await progress.enqueue(number, at.base)).toEqual({ outcome: "head-moved" });
  for (const pull of [at, at, other]) expect(await progress.enqueue(pull.number, pull.sha)).toEqual(ACCEPTED);
  await expect(at.push("my/topic", {})).rejects.toThrow("merge queue");
  const filesIn = async (entry) => (await hosted.stored.namesAt(entry.sha)).join(" ");
  expect(await filesIn(hosted.queue()[1])).toBe("README.md other.txt topic.txt");

  const base = await at.push("main", { "base.txt": "base" });
  const [front] = hosted.queue();
  expect(front.ref).toBe(`refs/heads/gh-readonly-queue/main/pr-${number}-${base}`);
  expect(await progress.snapshot(number)).toMatchObject({ queue: { sha: front.sha }, rules: { mergeQueue: true } });
  await hosted.job(front.sha, { name: "ci", conclusion: "failure" });
  const removal = { reason: "failed-checks", sha: front.sha };
  expect(await progress.snapshot(number)).toMatchObject({ queue: null, removal });
  expect(await filesIn(hosted.queue()[0])).toBe("README.md base.txt other.txt");

  await hosted.setStatus(hosted.queue()[0].sha, { context: "ci" });
  const mergedAs = await hosted.tip("main");
  expect(await progress.snapshot(other.number)).toMatchObject({ queue: null, removal: null, mergedAs });
  for (const [leave, reason] of [
    [() => progress.dequeue(number).then(() => progress.dequeue(number)), "manual"],
    [() => hosted.eject(number, "checks_timed_out"), "timed-out"],
    [() => hosted.eject(number, "unheard_of"), "other"],
  ]) {
    await progress.enqueue(number, sha);
    await leave();
    expect((await progress.snapshot(number)).removal.reason).toBe(reason);
  }
  hosted.ci(() => [{ name: "ci" }]);
  await progress.enqueue(number, sha);
  await until(() => hosted.merges.length === 2, "the queue to merge");
  expect(hosted.merges.map(({ head, by }) => [head, by])).toEqual([
    [other.sha, "queue"],
    [sha, "queue"],
  ]);
});

github("a fingerprint changes with each thing that matters, and not by itself", async () => {
  using at = await proposed("github");
  const { hosted, progress, number, sha } = at;
  const { id } = await hosted.comment(number, "Hello");
  const { commentId } = await hosted.inlineComment(number, { path: "topic.txt", line: 1, body: "Why?" });
  await hosted.job(sha, { name: "red", conclusion: "failure" });
  hosted.requireQueue(["ci"]);
  let last = (await at.summary()).fingerprint;
  for (const change of [
    () => hosted.job(sha, { name: "unit", status: "in_progress" }),
    () => hosted.job(sha, { name: "unit" }),
    () => hosted.setStatus(sha, { context: "ci" }),
    () => hosted.editComment(id, "Edited"),
    () => hosted.editComment(commentId, "Edited"),
    () => hosted.replyInThread(number, 0, "Because"),
    async () => progress.resolve((await progress.snapshot(number)).discussion.threads[0]),
    () => hosted.label(number, "hands off"),
    () => progress.enqueue(number, sha),
    () => at.push("main", { "topic.txt": "clash" }),
  ]) {
    await change();
    const { fingerprint } = await at.summary();
    expect(fingerprint, String(change)).not.toBe(last);
    last = fingerprint;
  }
  expect((await progress.snapshot(number)).removal.reason).toBe("conflict");
  hosted.unknownMergeability(number, 1);
  expect(await at.summary()).toMatchObject({ fingerprint: last, conflicting: null });
  expect(await at.summary()).toMatchObject({ fingerprint: last, conflicting: true });
});

github("a listing costs a point for 100, and says when it is incomplete or rate limited", async () => {
  using at = await proposed("github");
  const { server } = at.hosted;
  const listed = async () => {
    server.requests.length = 0;
    const { pulls, complete } = await at.list();
    return [pulls.length, complete, server.requests.map(({ points }) => points)];
  };
  const [first] = await at.hosted.seed({ pulls: 49 });
  expect(await listed()).toEqual([50, true, [1]]);
  const errors = [{ type: "RESOURCE_LIMITS_EXCEEDED", message: "Resource limits for this query exceeded." }];
  const data = { viewer: { pullRequests: { nodes: [null], pageInfo: { hasNextPage: false, endCursor: null } } } };
  server.fault({ status: 200, body: { data, errors }, times: 2 });
  expect((await listed()).slice(0, 2)).toEqual([50, true]);
  await at.hosted.seed({ prefix: "more", repos: 9, pulls: 50 });
  expect(await listed()).toEqual([500, true, [1, 1, 1, 1, 1]]);
  first.saml = true;
  server.fault({ status: 502, when: ({ body }) => body.variables.size === 100, times: 3 });
  expect((await listed()).slice(0, 2)).toEqual([451, false]);
  const { graphqlQuota: quota } = server.state.user("acme");
  quota.used = quota.limit;
  const error = await at.list().catch((thrown) => thrown);
  expect(error.failure).toBe("unavailable");
  expect(error.retryAt / 1000).toBeCloseTo(quota.reset, 0);
});

github("gh, the viewer and a writer are each asked about once, and gh again after a 401", async () => {
  using at = await connected("github");
  const { world, hosted } = at;
  world.program("gh", `#!/bin/sh\necho >>${world.path("asked")}\necho ${hosted.token}\n`);
  const timesAsked = () => readFileSync(world.path("asked")).length;
  await withEnv({ ...world.env, GH_ENTERPRISE_TOKEN: "" }, async () => {
    const [forge] = await Promise.all([connect(hosted.address), findLogin(hosted.address)]);
    const ask = async () => [await forge.viewer(), await forge.canWrite("acme")];
    expect(await Promise.all([ask(), ask()])).toEqual(Array(2).fill(["acme", true]));
    expect([timesAsked(), hosted.server.requests.length]).toEqual([1, 2]);
    hosted.server.fault({ status: 401 });
    await failureOf(forge.statuses(at.sha));
    await findLogin(hosted.address);
    expect(timesAsked()).toBe(2);
  });
});

forgeTest("gitea")("in an organization, owners and teams that may push are writers, whoever asks", async () => {
  using at = await connected("gitea", { push: false });
  const { api, owner } = at.hosted.address;
  const tokenOf = async (login) => (await giteaAccount(login)).token;
  const headers = { authorization: `token ${at.hosted.token}`, "content-type": "application/json" };
  const post = async (path, body) =>
    (await fetch(api + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  await post("/orgs", { username: "crew" });
  await post("/orgs/crew/repos", { name: "app", private: true });
  for (const [login, permission] of Object.entries({ alice: "write", bob: "read" })) {
    const team = { name: permission, permission, includes_all_repositories: true, units: ["repo.code", "repo.pulls"] };
    const [{ id }] = await Promise.all([post("/orgs/crew/teams", team), tokenOf(login)]);
    await fetch(`${api}/teams/${id}/members/${login}`, { method: "PUT", headers });
  }
  for (const asker of [owner, "alice"]) {
    const progress = await at.connect({ owner: "crew", name: "app", token: await tokenOf(asker) });
    expect(await Promise.all([owner, "alice", "bob"].map((login) => progress.canWrite(login)))).toEqual([
      true,
      true,
      false,
    ]);
  }
});

test("the known hosts are the configured ones, github.com and GH_HOST", async () => {
  const forges = { "Example.com/git": { kind: "gitea" } };
  expect(await withEnv({ GH_HOST: "code.example.com" }, () => knownHosts({ forges }))).toEqual([
    { kind: "gitea", host: "example.com/git", api: "https://example.com/git/api/v1" },
    { kind: "github", host: "github.com", api: "https://api.github.com" },
    { kind: "github", host: "code.example.com", api: "https://code.example.com/api/v3" },
  ]);
});

// The real Gitea has no runner here, so these answers follow its API description.
test("a Gitea status that links to an Actions job leads to that job's step and log", async () => {
  const page = "/acme/app/actions/runs/3";
  const job = { id: 71, html_url: `${page}/jobs/1`, steps: [{ name: "make", conclusion: "failure" }] };
  const status = { id: 1, context: "CI / unit (push)", status: "failure", description: "", target_url: job.html_url };
  const firstPage = (key, items) => (request) => Response.json({ [key]: /page=1\b/.test(request.url) ? items : [] });
  const routes = {
    "/repos/acme/app/commits/:sha/status": firstPage("statuses", [status]),
    "/repos/acme/app/actions/runs": firstPage("workflow_runs", [
      { id: 90, html_url: `${page}0` },
      { id: 40, html_url: page },
    ]),
    "/repos/acme/app/actions/runs/40/jobs": firstPage("jobs", [{ id: 70, html_url: `${page}/jobs/0` }, job]),
    "/repos/acme/app/actions/jobs/71/logs": new Response("boom"),
  };
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, routes });
  const address = { kind: "gitea", host: server.url.host, api: server.url.origin, owner: "acme", name: "app" };
  const progress = await withEnv({ GITEA_TOKEN: "made-up" }, () => connect(address));
  const [check] = await progress.checksOn("1".repeat(40));
  expect(check).toMatchObject({ workflow: "CI", state: "failed", job: { runFinished: true } });
  expect(await progress.jobFailure(check)).toEqual({ step: "make", started: true, notes: [], log: "boom" });
});
