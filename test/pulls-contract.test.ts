// What pull requests must do on every forge, then what is particular to GitHub.
import { expect } from "bun:test";
import { patienceFor } from "../src/forge/http/patience.ts";
import { connected, failureOf } from "./support/connected.ts";
import { eachForge, forgeTest, loggedInAs } from "./support/forges.ts";
import { until } from "./support/world.ts";

const LINES = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`).join("");
const bodies = (comments) => comments.map(({ body }) => body);
const numbered = (count) => Array.from({ length: count }, (_, index) => `remark ${index}`);
const note = (line, body) => ({ path: "app.txt", line, body });

/** A pull request by `alice` from the branch `topic`, which changes line 20 of app.txt. */
async function proposed(kind, options = {}) {
  const at = await connected(kind, { push: false });
  await at.repo.commit({ "app.txt": LINES });
  await at.repo.git("switch", "-qc", "topic");
  const sha = await at.repo.commit({ "app.txt": LINES.replace("line 20", "changed") });
  await at.repo.git("push", "-q", "origin", "main", "topic");
  const alice = await at.hosted.person("alice", "write");
  const opened = await at.hosted.openPull({ branch: "topic", title: "Change it", as: alice, ...options });
  const review = (fields) => ({ sha, event: "comment", body: "Summary", comments: [], ...fields });
  return { ...at, ...opened, sha, alice, review, pulls: at.forge };
}

eachForge((kind, test) => {
  test("the open pull requests at a commit are found at once after a push, from a fork too", async () => {
    using at = await proposed(kind);
    const { hosted, pulls, repo, number, sha } = at;
    const numbersAt = async (commit) => (await pulls.openPullsAt(commit)).map((pull) => pull.number);
    const fork = await hosted.fork();
    await repo.git("push", "-q", fork.url, "topic");
    const forked = await hosted.openPull({ branch: "topic", from: fork });
    expect(await numbersAt(sha)).toEqual([number, forked.number]);
    expect(await numbersAt(await repo.git("rev-parse", "main"))).toEqual([]);

    const later = await repo.commit({ "later.txt": "later" });
    expect(await numbersAt(later)).toEqual([]);
    await repo.git("push", "-q", "origin", "topic");
    expect(await Promise.all([numbersAt(later), numbersAt(sha)])).toEqual([[number], [forked.number]]);
    await repo.git("push", "-q", fork.url, "topic");
    expect(await Promise.all([numbersAt(later), numbersAt(sha)])).toEqual([[number, forked.number], []]);
    await hosted.api("PATCH", `/pulls/${number}`, { state: "closed" });
    expect(await numbersAt(later)).toEqual([forked.number]);
  });

  test("everyone's open pull requests are listed, drafts too, and a comment updates one", async () => {
    using at = await proposed(kind, { draft: true });
    const { hosted, pulls, repo, number, sha } = at;
    const branches = Array.from({ length: kind === "github" ? 101 : 2 }, (_, index) => `more-${index}`);
    await repo.git("push", "-q", "origin", ...branches.map((branch) => `topic:refs/heads/${branch}`));
    for (const branch of branches) await hosted.openPull({ branch });
    await hosted.close(number + 1);
    const listed = await pulls.openPulls();
    expect(listed).toHaveLength(branches.length);
    const own = (all) => all.find((pull) => pull.number === number);
    expect(own(listed)).toMatchObject({ draft: true, author: "alice", head: { sha }, base: { branch: "main" } });
    await Bun.sleep(1100);
    await hosted.comment(number, "Hello");
    expect(own(await pulls.openPulls()).updatedAt).not.toBe(own(listed).updatedAt);
  });

  test("a comment that was edited says so", async () => {
    using at = await proposed(kind);
    const { id } = await at.hosted.comment(at.number, "First");
    await at.hosted.comment(at.number, "Second");
    await Bun.sleep(1100);
    await at.hosted.editComment(id, "Changed");
    expect((await at.pulls.discussion(at.number)).comments.map(({ edited }) => edited)).toEqual([true, undefined]);
  });

  test("a branch's tip is found by its whole name, and only a merge queue's branches are queued commits", async () => {
    using at = await proposed(kind);
    const { pulls, repo, sha } = at;
    const queued = `gh-readonly-queue/release/1.0/pr-7-${sha}`;
    await repo.git("push", "-q", "origin", `topic:refs/heads/${queued}`, "topic:refs/heads/gh-readonly-queue/other");
    const tips = await Promise.all(["topic", queued, "top", "none"].map((branch) => pulls.branchTip(branch)));
    expect(tips).toEqual([sha, sha, undefined, undefined]);
    expect(await pulls.queuedCommits()).toEqual(kind === "github" ? [{ number: 7, base: "release/1.0", sha }] : []);
  });

  test("the newest status of one context comes with its time", async () => {
    using at = await proposed(kind);
    for (const state of ["error", "pending"]) await at.hosted.setStatus(at.sha, { context: "Ours", state });
    await at.hosted.setStatus(at.sha, { context: "Other" });
    expect(await at.pulls.status(at.sha, "Ours")).toMatchObject({
      state: "pending",
      at: expect.closeTo(Date.now(), -5),
    });
    expect(await at.pulls.status(at.sha, "None")).toBeUndefined();
  });

  test("a push is credited to the account that made it, not to the commit's author or to whoever opened or retargeted it", async () => {
    using at = await proposed(kind);
    const { hosted, pulls, repo, number, sha } = at;
    const bob = await hosted.person("bob", "write");
    const pushes = async () => pulls.pushes(await pulls.pull(number));
    async function pushAsBob(files, ...flags) {
      const pushed = await repo.commit(files);
      await repo.git(...loggedInAs(hosted, bob), "push", "-q", ...flags, "origin", "topic");
      await until(async () => (await pushes()).some((push) => push.sha === pushed));
      return pushed;
    }
    await repo.commit({ "first.txt": "first" });
    const later = await pushAsBob({ "later.txt": "later" });
    expect((await pushes()).filter((push) => push.sha !== sha)).toMatchObject([
      { sha: later, login: "bob", forced: false },
    ]);
    expect((await pushes()).map(({ login }) => login)).not.toContain("alice");

    await repo.git("reset", "-q", "--hard", sha);
    const forced = await pushAsBob({ "other.txt": "other" }, "--force");
    const ofHead = async () => (await pushes()).filter((push) => push.sha === forced);
    await until(async () => (await ofHead())[0].forced);
    expect(await ofHead()).toMatchObject([{ login: "bob", at: expect.closeTo(Date.now(), -6) }]);

    await repo.git("push", "-q", "origin", "main:release");
    await until(() =>
      pulls.editPull(number, { base: "release" }).then(
        () => true,
        () => false,
      ),
    );
    expect((await ofHead()).map(({ login }) => login)).toEqual(kind === "gitea" ? [] : ["bob"]);
  });

  test("a pull request reads the same, follows a push, and a missing one is named", async () => {
    using at = await proposed(kind, { body: "Why", draft: true });
    const { hosted, pulls, number, url, sha } = at;
    const { owner, name, host } = hosted.address;
    await hosted.label(number, "hands off");
    expect(await pulls.viewer()).toBe(at.hosted.address.owner);
    expect(await pulls.pull(number)).toEqual({
      ...{ number, url, title: "Change it", body: "Why", state: "open", draft: true, author: "alice" },
      labels: ["hands off"],
      head: { sha, branch: "topic", repo: { owner, name } },
      base: { branch: "main" },
    });
    await expect(hosted.openPull({ branch: "topic" })).rejects.toThrow("already exists");

    const later = await at.repo.commit({ "later.txt": "later" });
    await at.repo.git("push", "-q", "origin", "topic");
    expect((await pulls.pull(number)).head.sha).toBe(later);
    expect(await hosted.pull(number)).toMatchObject({ sha: later, draft: true, state: "open", author: "alice" });
    expect([await hosted.tip("topic"), await hosted.tip("top")]).toEqual([later, undefined]);

    const missing = { failure: "refused", message: `${owner}/${name} on ${host} has no pull request #99.` };
    const calls = [pulls.pull(99), pulls.discussion(99), pulls.addComment(99, "Hi"), pulls.addReview(99, at.review())];
    expect(await Promise.all(calls.map(failureOf))).toEqual(Array(4).fill(missing));
    const elsewhere = await at.connect({ name: "no-such-repository" });
    expect((await failureOf(elsewhere.pull(1))).message).toContain("no-such-repository exists");
  });

  test("a branch's open pull request is not a fork's or an earlier one, and outlives a rename", async () => {
    using at = await proposed(kind);
    const { hosted, pulls, repo } = at;
    const fork = await hosted.fork();
    const forkSha = await repo.commit({ "fork.txt": "fork" });
    await repo.git("push", "-q", fork.url, "topic");
    expect(await pulls.findOpen(fork, "topic")).toBeUndefined();
    const forked = await hosted.openPull({ branch: "topic", from: fork });
    expect(await pulls.findOpen(fork, "topic")).toMatchObject({
      ...forked,
      head: { sha: forkSha, branch: "topic", repo: { owner: fork.owner, name: fork.name } },
    });
    expect((await pulls.findOpen(hosted.address, "topic")).number).toBe(at.number);
    expect(await repo.git("ls-remote", "origin", `refs/pull/${forked.number}/head`)).toStartWith(forkSha);

    if (kind === "github") hosted.stored.pulls[0].state = "merged";
    else await hosted.api("POST", `/pulls/${at.number}/merge`, { Do: "squash" });
    expect((await pulls.pull(at.number)).state).toBe("merged");
    expect(await pulls.findOpen(hosted.address, "topic")).toBeUndefined();
    await repo.git("push", "-q", "origin", "topic");
    const again = await hosted.openPull({ branch: "topic" });
    await hosted.api("PATCH", "", { name: `${hosted.address.name}-renamed` });
    expect((await pulls.findOpen(hosted.address, "topic")).number).toBe(again.number);
  });

  test("comments, reviews and threads are written and read back, without pending ones", async () => {
    using at = await proposed(kind);
    const { hosted, pulls, number, sha } = at;
    const bob = await hosted.person("bob", "read");
    await pulls.addComment(number, "First");
    await hosted.comment(number, "Second", { as: bob });
    await pulls.editComment((await pulls.discussion(number)).comments[0], "Edited 🚀");
    await pulls.addReview(number, at.review({ comments: [note(20, "Here")] }));
    await hosted.review(number, { event: "request_changes", body: "No", comments: [note(21, "There")], as: bob });
    await pulls.addReview(number, at.review({ event: "approve", body: "" }));
    await hosted.review(number, { event: "pending", body: "Unsent", comments: [note(19, "Unsent")] });
    expect((await failureOf(pulls.addReview(number, at.review()))).message).toContain("pending review");
    const own = await at.connect({ token: at.alice.token });
    expect((await failureOf(own.addReview(number, at.review({ event: "approve" })))).message).toContain("your own");

    const { comments, reviews, threads } = await pulls.discussion(number);
    expect(comments).toMatchObject([
      {
        body: "Edited 🚀",
        author: { login: at.hosted.address.owner, bot: false },
        url: expect.stringContaining(at.url),
      },
      { body: "Second", author: { login: "bob", bot: false } },
    ]);
    const said = [
      { state: "commented", body: "Summary", sha },
      { state: "changes_requested", body: "No", sha },
      { state: "approved", body: "", sha },
    ];
    expect(reviews).toMatchObject(said);
    expect(threads).toMatchObject([
      { path: "app.txt", line: 20, resolved: false, comments: [{ body: "Here" }] },
      { path: "app.txt", line: 21, resolved: false, comments: [{ body: "There", author: { login: "bob" } }] },
    ]);
    const all = [...comments, ...reviews, ...threads.flatMap((thread) => thread.comments)];
    expect(new Set(all.map(({ id }) => id)).size).toBe(7);
    expect((await failureOf(pulls.editComment(reviews[0], "Other"))).failure).toBe("refused");

    expect(bodies(await hosted.comments(number))).toEqual(["Edited 🚀", "Second"]);
    expect(await hosted.reviews(number)).toMatchObject(said);
    expect(await hosted.inlineComments(number)).toEqual([
      { ...note(20, "Here"), author: at.hosted.address.owner },
      { ...note(21, "There"), author: "bob" },
    ]);

    // Gitea has no replies: a later comment at the same line joins the thread.
    await hosted.inlineComment(number, { ...note(20, "Again"), as: bob });
    const atLine = (await pulls.discussion(number)).threads.filter(({ line }) => line === 20);
    const expected = kind === "gitea" ? [["Here", "Again"]] : [["Here"], ["Again"]];
    expect(atLine.map((thread) => bodies(thread.comments))).toEqual(expected);
  });

  test("a discussion is read past the first page", async () => {
    using at = await proposed(kind);
    const texts = numbered(kind === "github" ? 105 : 51);
    for (const body of texts) {
      await Promise.all([at.hosted.comment(at.number, body), at.hosted.review(at.number, { body })]);
    }
    const { comments, reviews } = await at.pulls.discussion(at.number);
    expect([bodies(comments), bodies(reviews)]).toEqual([texts, texts]);
  });
});

const github = forgeTest("github");

github("a bot is told from a user of its name, and a short discussion costs one point", async () => {
  using at = await proposed("github");
  await at.hosted.comment(at.number, "Beep", { as: at.hosted.bot("alice") });
  await at.hosted.comment(at.number, "Hello", { as: at.alice });
  expect((await at.pulls.discussion(at.number)).comments.map(({ author }) => author)).toEqual([
    { login: "alice", bot: true },
    { login: "alice", bot: false },
  ]);
  expect(at.hosted.server.requests.map(({ url, points }) => [url.pathname, points])).toEqual([["/api/graphql", 1]]);
  const roleOf = async (login) => (await at.hosted.api("GET", `/collaborators/${login}/permission`)).permission;
  expect([await roleOf("alice"), await roleOf("alice[bot]")]).toEqual(["write", "none"]);
});

github("threads, and the comments in one, are read past the first page", async () => {
  using at = await proposed("github");
  await at.hosted.inlineComment(at.number, note(20, "Why?"));
  const { threads } = at.hosted.stored.pulls[0];
  const [comment] = threads[0].comments;
  for (let id = 1; id < 105; id++) threads.push({ ...threads[0], id });
  Object.assign(threads[104], { resolved: true, comments: numbered(205).map((body) => ({ ...comment, body })) });
  const read = (await at.pulls.discussion(at.number)).threads;
  expect(read.map(({ resolved }) => resolved)).toEqual([...Array(104).fill(false), true]);
  expect(bodies(read[104].comments)).toEqual(numbered(205));
});

github("a push moves the pull request's ref and its threads, and a partial clone can fetch it", async () => {
  using at = await proposed("github");
  await at.pulls.addReview(at.number, at.review({ comments: [note(20, "Rewritten"), note(22, "Moved")] }));
  const sha = await at.repo.commit({ "app.txt": `top\n${LINES.replace("line 20", "again")}` });
  await at.repo.git("push", "-q", "origin", "topic");
  expect((await at.pulls.discussion(at.number)).threads.map(({ line }) => line)).toEqual([null, 23]);
  expect(await at.repo.git("ls-remote", "origin", "refs/pull/1/head")).toStartWith(sha);
  await expect(at.repo.git("push", "origin", "+main:refs/pull/1/head")).rejects.toThrow("hidden ref");
  const clone = await at.world.clone(at.hosted.url, "partial", "--bare", "--single-branch", "--filter=blob:none");
  await clone.git("fetch", "-q", "origin", at.sha);
  expect(await clone.git("rev-list", "--objects", "--missing=print", at.sha)).toMatch(/^\?/m);
});

github("one line outside the diff, or a body that is too long, is refused whole", async () => {
  using at = await proposed("github");
  const outside = at.review({ comments: [note(23, "Context"), note(24, "Outside")] });
  expect((await failureOf(at.pulls.addReview(at.number, outside))).message).toContain("Line could not be resolved");
  expect((await failureOf(at.pulls.addComment(at.number, "x".repeat(65_537)))).message).toContain("too long");
  expect(await at.pulls.discussion(at.number)).toEqual({ comments: [], reviews: [], threads: [] });
});

github("partial data, a null node and a rate limit are errors, though they come with HTTP 200", async () => {
  using at = await proposed("github");
  const { server } = at.hosted;
  const page = (...nodes) => ({ nodes, pageInfo: { hasNextPage: false, endCursor: null } });
  const dataWith = (fields) => ({
    repository: { pullRequest: { id: "PR_1", comments: page(), reviews: page(), reviewThreads: page(), ...fields } },
  });
  for (const [failure, body] of [
    ["refused", { data: dataWith(), errors: [{ type: "FORBIDDEN", message: "Protected by SAML" }] }],
    ["unavailable", { data: dataWith(), errors: [{ message: "Timed out" }] }],
    ["unavailable", { data: dataWith({ comments: page(null) }) }],
    ["unavailable", { data: dataWith({ reviews: null }) }],
    ["unavailable", { data: { repository: null } }],
  ]) {
    server.fault({ status: 200, body });
    expect((await failureOf(at.pulls.discussion(at.number))).failure).toBe(failure);
  }
  const { quota, graphqlQuota } = server.state.user("acme");
  quota.used = graphqlQuota.used = 5000;
  for (const call of [() => at.pulls.discussion(at.number), () => at.pulls.pull(at.number)]) {
    const error = await call().catch((thrown) => thrown);
    expect(error.failure).toBe("unavailable");
    expect(error.retryAt / 1000).toBeCloseTo(quota.reset, 0);
  }
});

github("a 5xx repeats a query but not a comment, and only github.com spaces writes", async () => {
  using at = await proposed("github");
  const { server } = at.hosted;
  server.fault({ status: 502, afterEffect: true, times: 2 });
  expect((await failureOf(at.pulls.addComment(at.number, "Once"))).failure).toBe("unavailable");
  expect(bodies((await at.pulls.discussion(at.number)).comments)).toEqual(["Once"]);

  const gapBetweenWrites = async (pulls) => {
    for (const body of ["One", "Two"]) await pulls.addComment(at.number, body);
    return server.requests.at(-1).at - server.requests.at(-2).at;
  };
  expect(patienceFor(at.hosted.address, "POST").spaced, "on an Enterprise Server").toBe(false);
  at.world.env.GH_TOKEN = at.hosted.token;
  const cloud = await at.connect({ host: "github.com", api: `http://${server.host}` });
  expect(await gapBetweenWrites(cloud)).toBeGreaterThan(700);
  expect((await cloud.discussion(at.number)).comments).toHaveLength(3);
  expect(server.requests.at(-1).url.pathname).toBe("/graphql");
});

github("an answer that lacks a field is an error that names it, and never reads as no rule or no check", async () => {
  using at = await proposed("github");
  const cases = [
    [/\/pulls\/\d+$/, { number: at.number }, () => at.pulls.pull(at.number), '"html_url"'],
    [/\/rules\/branches/, [{ parameters: {} }], () => at.pulls.rules("main"), '"0.type"'],
    [/\/actions\/runs$/, { total_count: 1 }, () => at.pulls.checksOn(at.sha), '"workflow_runs"'],
    [/\/status$/, { statuses: [{ state: "failure" }] }, () => at.pulls.statuses(at.sha), '"statuses.0.context"'],
    [/graphql/, { data: { repository: { pullRequest: {} } } }, () => at.pulls.discussion(at.number), 'pullRequest.id"'],
  ];
  for (const [path, body, ask, field] of cases) {
    at.hosted.server.fault({ path, status: 200, body });
    expect(await failureOf(ask())).toMatchObject({ failure: "unavailable", message: expect.stringContaining(field) });
  }
});

github("the stand-in prices a query as GitHub does, and enforces its limits", async () => {
  using at = await proposed("github");
  const { server, token } = at.hosted;
  const ask = async (fields) => {
    const query = `{ repository(owner: "acme", name: "app") { ${fields} } }`;
    const request = { method: "POST", headers: { authorization: `bearer ${token}` }, body: JSON.stringify({ query }) };
    return (await (await fetch(`http://${server.host}/api/graphql`, request)).json()).errors?.[0].type;
  };
  const nested = (size) =>
    `pullRequests(first: ${size}) { nodes { reviewThreads(first: ${size}) { nodes { comments(first: ${size}) { nodes { id } } } } } }`;
  await ask(nested(50));
  expect(server.requests.at(-1).points).toBe(26);
  expect(await ask(nested(100))).toBe("MAX_NODE_LIMIT_EXCEEDED");
  expect(await ask(nested(101))).toBe("EXCESSIVE_PAGINATION");
  expect(await ask("pullRequest(number: 1) { comments { nodes { id } } }")).toBe("MISSING_PAGINATION_BOUNDARIES");
});

github("an approval is dismissed, and a ruleset takes a second status", async () => {
  using at = await proposed("github");
  const { pulls, number } = at;
  const reviews = async () => (await pulls.discussion(number)).reviews;
  await pulls.addReview(number, at.review({ event: "approve" }));
  expect(await pulls.withdrawApprovals(number, await reviews(), "No longer")).toBe("dismissed");
  expect(await reviews()).toMatchObject([{ state: "dismissed" }]);
  for (const context of ["one", "two"]) await pulls.protect({ context, remove: false, dryRun: false });
  expect((await pulls.rules("main")).requiredChecks).toEqual(["one", "two"]);
});

forgeTest("gitea")("a pending review is deleted only if all of it is drover's", async () => {
  using at = await proposed("gitea");
  const { hosted, pulls, number } = at;
  const own = (line) => note(line, "<!-- drover:finding -->\nCut off");
  const leave = (...comments) =>
    hosted.review(number, { event: "pending", body: "<!-- drover:findings -->", comments });
  const pending = async () =>
    (await hosted.api("GET", `/pulls/${number}/reviews`)).filter(({ state }) => state === "PENDING");

  await leave(own(19), own(21));
  expect(await pending()).toMatchObject([{ comments_count: 2 }]);
  await pulls.addReview(number, at.review({ comments: [note(20, "Here")] }));
  await leave(own(19));
  await pulls.reply(number, (await pulls.discussion(number)).threads[0], "Because");
  const { threads } = await pulls.discussion(number);
  expect([threads.map(({ comments }) => bodies(comments)), await pending()]).toEqual([[["Here", "Because"]], []]);

  await leave(own(19), note(21, "By hand"));
  expect((await failureOf(pulls.reply(number, threads[0], "More"))).message).toContain("pending review");
  expect(await pending()).toMatchObject([{ comments_count: 2 }]);
});

forgeTest("github")(
  "a pull request is found by its commit behind a hundred newer ones, while its record trails",
  async () => {
    using at = await proposed("github");
    const { stored } = at.hosted;
    const [pull] = stored.pulls;
    for (let number = 100; number < 200; number++)
      stored.pulls.push(Object.assign(Object.create(pull), { number, branch: `other-${number}` }));
    pull.sha = await at.repo.git("rev-parse", "main");
    expect((await at.pulls.openPullsAt(at.sha)).map(({ number }) => number)).toEqual([at.number]);
    expect(await at.pulls.openPullsAt(pull.sha)).toEqual([]);
  },
);
