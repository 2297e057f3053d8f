import { expect } from "bun:test";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { configOf, sh } from "./support/checks.ts";
import { eachForge, hostRepo, untilMainIsKnown } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, until, World } from "./support/world.ts";

const test = testWith("bwrap");
const NO_CONFIG = { "app.txt": "fine\n" };
const merge = (pull, ...flags) => pull.repo.drover(["merge", "--json", ...flags]);
const stateOf = async ({ hosted, number }) => (await hosted.pull(number)).state;

eachForge((kind, test) => {
  test("open validates, pushes and opens one draft from the template; merge sees it merged", async () => {
    using world = new World();
    const repo = await world.repo("app", { ...APP, ".github/pull_request_template.md": "## Checklist\n" });
    using hosted = await hostRepo(kind, world, repo);
    await repo.git("push", "-qu", "origin", "main");
    await untilMainIsKnown(hosted);
    await hosted.require(["Validate (local)"]);
    await repo.git("checkout", "-qb", "work");
    await repo.commit({ "app.txt": "bug\n" }, "Add a thing");
    expect([(await repo.drover(["open"])).code, await hosted.tip("work")]).toEqual([1, undefined]);

    const sha = await repo.commit({ "app.txt": "a thing\n" }, "Mend it");
    const { json } = await repo.drover(["open", "--json"]);
    expect(await hosted.pull(json.pr)).toMatchObject({
      draft: true,
      sha,
      body: "- Add a thing\n- Mend it\n\n## Checklist",
    });
    expect((await repo.drover(["open", "--json"])).json).toMatchObject({ pr: json.pr, created: false });
    expect([(await repo.drover(["merge"])).code, (await hosted.pull(json.pr)).state]).toEqual([0, "merged"]);
  });

  test("two green pull requests cannot break the base together", async () => {
    using world = new World();
    const base = configOf([{ name: "Tests", run: sh("! test -e one -a -e two") }]);
    using pull = await openedPull(kind, world, { base, change: { one: "" } });
    const { repo, hosted } = pull;
    const others = [];
    for (const name of ["two", "three"]) {
      await repo.git("checkout", "-qb", name, "main");
      await repo.commit({ [name]: name });
      await repo.git("push", "-qu", "origin", name);
      others.push((await hosted.openPull({ branch: name })).number);
    }
    const runs = await Promise.all([pull.number, ...others].map((number) => merge(pull, String(number))));
    expect([
      runs
        .slice(0, 2)
        .map(({ code }) => code)
        .sort(),
      runs[2].code,
    ]).toEqual([[0, 3], 0]);
    expect(runs.find(({ code }) => code === 3).stderr).toContain("merged with main as it is now, Tests failed");
  });
});

test("a head that the user has not seen is shown, not merged", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const head = await pull.pushTo("work", { "sneaky.txt": "sneaky\n" });
  const refused = await merge(pull);
  expect([refused.code, refused.stderr, (await merge(pull)).code]).toEqual([3, expect.stringContaining("+sneaky"), 3]);
  expect([
    (await merge(pull, "--sha", pull.sha)).code,
    (await merge(pull, "--sha", "work")).code,
    await stateOf(pull),
  ]).toEqual([3, 2, "open"]);
  await pull.hosted.allowMethods(["squash"]);
  expect([(await merge(pull, "--sha", head.slice(0, 7))).code, pull.hosted.merges]).toMatchObject([
    0,
    [{ head, method: "squash" }],
  ]);
});

test("a commit pushed just before the merge call is not merged", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const call = pull.hosted.server.hold(({ method }) => method === "PUT");
  const run = merge(pull);
  await until(() => call.calls.length > 0, "the merge call");
  await pull.pushTo("work", { "late.txt": "" });
  call.release();
  expect({ code: (await run).code, merges: pull.hosted.merges }).toEqual({ code: 3, merges: [] });
});

test("the approval survives drover's clean merge of the base, and not a repair", async () => {
  using world = new World();
  using clean = await openedPull("github", world);
  await clean.hosted.require(["Validate (local)"], { upToDate: true, classic: true });
  await clean.pushTo("main", { "other.txt": "" });
  expect([(await merge(clean)).code, await clean.show("", { format: "%P" })]).toEqual([
    0,
    expect.stringContaining(clean.sha),
  ]);

  using broken = await openedPull("github", world, {
    change: { "app.txt": "bug\n" },
    name: "broken",
    beside: clean.hosted,
    script: null,
  });
  expect([(await merge(broken)).code, await stateOf(broken), await broken.show("app.txt")]).toEqual([
    3,
    "open",
    "mended",
  ]);
  await world.drover(["sweep"]);
  expect(await stateOf(broken)).toBe("open");
});

test("unknown mergeability is asked about again, and the required check among 130 decides", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted, sha } = pull;
  await hosted.require(["needed"], { approvals: 1 });
  for (let at = 0; at < 129; at++)
    await hosted.job(sha, { name: `job ${at}`, conclusion: ["success", "skipped", "neutral", "failure"][at % 4] });
  await hosted.job(sha, { name: "needed", status: "in_progress" });
  expect((await merge(pull, "--timeout", "1ms")).json.reason).toBe("waiting for needed");
  await hosted.job(sha, { name: "needed" });
  expect((await merge(pull, "--timeout", "1ms")).json.reason).toContain("1 more approval");
  await hosted.review(pull.number, { event: "approve", as: await hosted.person("colleague", "write") });
  hosted.unknownMergeability(pull.number, 3);
  expect([(await merge(pull)).code, hosted.merges.length, pull.roles()]).toEqual([0, 1, []]);
});

test("a detached approval is merged by a sweep and never by babysit; a cancelled one by nobody", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  await merge(pull, "--detach");
  await pull.babysit();
  await merge(pull, "--cancel");
  await world.drover(["sweep"]);
  expect(await stateOf(pull)).toBe("open");
  await merge(pull, "--detach");
  expect((await world.drover(["sweep"])).output).toContain("acme/app#1: It is merged into main");
  expect(await stateOf(pull)).toBe("merged");
});

test("required local statuses reach the queue's commit, with no second review", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { hosted } = pull;
  await pull.pushTo("main", { "other.txt": "" });
  hosted.requireQueue(["Validate (local)", "Review (local)"]);
  expect((await merge(pull)).json.state).toBe("merged");
  const passed = (await hosted.statuses(hosted.merges[0].sha)).filter(({ state }) => state === "success");
  expect([passed.map(({ context }) => context), hosted.merges[0].by, pull.roles().length]).toEqual([
    ["Validate (local)", "Review (local)"],
    "queue",
    3,
  ]);
});

const RESET = "npm error network read ECONNRESET";
for (const [what, log, failures, expected] of [
  ["a flake is queued again", RESET, 1, { code: 0, tries: 2 }],
  ["a flake that persists stops at the cap", RESET, 99, { code: 3, tries: 4 }],
  ["a real failure is handed back", "AssertionError: expected 1 to be 2", 1, { code: 3, tries: 1 }],
]) {
  test(`thrown out of the queue: ${what}`, async () => {
    using world = new World();
    using pull = await openedPull("github", world, { base: NO_CONFIG });
    let tries = 0;
    pull.hosted.requireQueue(["test"]);
    pull.hosted.ci((sha) => [sha !== pull.sha && ++tries <= failures ? { conclusion: "failure", log } : {}]);
    expect({ code: (await merge(pull)).code, tries }).toEqual(expected);
    if (log !== RESET) expect(await pull.inbox()).toMatchObject([{ detail: `test:\n${log}` }]);
  });
}

test("while queued nothing is pushed for a bot's comment, and a person's removal is not undone", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted, number } = pull;
  hosted.requireQueue(["test"]);
  await hosted.job(pull.sha);
  const run = merge(pull);
  await until(() => hosted.queue().length > 0, "the queue");
  await hosted.inlineComment(number, { path: "new.txt", line: 1, body: "Change this", as: hosted.bot("coderabbitai") });
  expect((await pull.babysit("--once")).json.state).toBe("waiting");
  await hosted.eject(number, "manual");
  expect([(await run).code, hosted.queue(), pull.roles()]).toEqual([3, [], []]);
  expect(await pull.inbox()).toMatchObject([{ title: "Not merged: someone took it out of the merge queue" }]);
});

test("a queue commit that changes is validated again, and the failure of the entry ahead is not held against it", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { repo, hosted } = pull;
  hosted.requireQueue(["Validate (local)", "test"]);
  await repo.git("checkout", "-qb", "behind", "main");
  await hosted.job(await repo.commit({ "behind.txt": "" }));
  await repo.git("push", "-qu", "origin", "behind");
  const { number } = await hosted.openPull({ branch: "behind" });
  await hosted.job(pull.sha);
  for (const one of [pull.number, number]) await merge(pull, String(one), "--timeout", "1ms");

  const failure = { conclusion: "failure", log: "AssertionError: expected 1 to be 2" };
  const [ahead, behind] = hosted.queue();
  await hosted.job(behind.sha, failure);
  await hosted.eject(number, "failed_checks");
  await hosted.job(ahead.sha, failure);
  await world.drover(["sweep"]);
  const [requeued] = hosted.queue();
  expect(hosted.queue()).toMatchObject([{ number }]);

  await pull.pushTo("main", { "other.txt": "" });
  const [rebuilt] = hosted.queue();
  await hosted.job(rebuilt.sha);
  await world.drover(["sweep"]);
  expect([rebuilt.sha === requeued.sha, hosted.merges]).toMatchObject([false, [{ number, sha: rebuilt.sha }]]);
});

test("Ctrl-C while merge is still starting withdraws the approval that stood", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  await pull.hosted.job(pull.sha);
  expect((await merge(pull, "--detach")).code).toBe(0);
  const [held, released] = [world.path("held"), world.path("released")];
  const wait = `touch ${held}; until test -e ${released}; do sleep 0.02; done`;
  world.program("git", `#!/bin/sh\n${wait}\nexec ${Bun.which("git")} "$@"\n`);
  const stopped = pull.repo.start(["merge", String(pull.number)]);
  await until(() => Bun.file(held).exists(), "its first git command");
  stopped.child.kill("SIGINT");
  await Bun.write(released, "");
  expect((await stopped.done).code).toBe(130);
  await world.drover(["sweep"]);
  expect(pull.hosted.merges).toEqual([]);
});

test("Ctrl-C during a detached merge's last look says that it stopped, not that it will merge", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  let looks = 0;
  pull.hosted.server.latency = ({ body }) => {
    if (!body?.query?.includes("mergeStateStatus reviewDecision") || ++looks !== 2) return 0;
    stopped.child.kill("SIGINT");
    return 200;
  };
  const stopped = pull.repo.start(["merge", "--detach"]);
  const { code, output } = await stopped.done;
  expect(output).toContain("The approval is withdrawn");
  expect(output).not.toContain("will merge it");
  expect(code).toBe(130);
});

test("Ctrl-C takes it out of the queue, and so does a cancel while the call to enqueue is on its way", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted } = pull;
  hosted.requireQueue(["test"]);
  await hosted.job(pull.sha);
  const stopped = pull.repo.start(["merge"]);
  await until(() => hosted.queue().length > 0, "the queue");
  stopped.child.kill("SIGINT");
  expect([(await stopped.done).code, hosted.queue()]).toEqual([130, []]);

  let call;
  hosted.server.latency = (arrived) => {
    if (!arrived.body?.query?.includes("enqueuePullRequest")) return 0;
    call = arrived;
    return 1500;
  };
  const run = merge(pull);
  await until(() => call, "the call to enqueue");
  expect([(await merge(pull, "--cancel")).code, call.status, hosted.queue(), (await run).code]).toEqual([
    0,
    200,
    [],
    3,
  ]);
});

test("an approval ends when the pull request is closed, and with a cancel that cannot reach the forge", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted, number } = pull;
  await merge(pull, "--detach");
  await hosted.close(number);
  expect((await merge(pull, "1")).code).toBe(3);
  hosted.stored.pulls[0].state = "open";
  await world.drover(["sweep"]);
  expect(await stateOf(pull)).toBe("open");

  await merge(pull, "--detach");
  hosted.server.fault({ status: 401, times: 99 });
  expect((await merge(pull, "1", "--cancel")).code).toBe(2);
  hosted.server.faults.length = 0;
  await world.drover(["sweep"]);
  expect(await stateOf(pull)).toBe("open");
});

test("a required check that turns red while the merged result is checked stops the call to merge", async () => {
  using world = new World();
  const base = configOf([
    { name: "Tests", run: sh(`until test ! -e other.txt -o -e ${world.path("bin/red")}; do sleep 0.02; done`) },
  ]);
  using pull = await openedPull("github", world, { base, script: repairing("") });
  const { hosted, sha } = pull;
  await hosted.require(["test"]);
  await hosted.job(sha);
  await pull.pushTo("main", { "other.txt": "" });
  const mergeCalls = () => hosted.server.requests.filter(({ method }) => method === "PUT");
  const run = Bun.spawn([`${projectRoot}/bin/drover`, "merge", "--json"], {
    cwd: pull.repo.dir,
    env: world.env,
    stderr: "pipe",
  });
  for await (const chunk of run.stderr.pipeThrough(new TextDecoderStream()))
    if (chunk.includes("checked first")) {
      await hosted.job(sha, { conclusion: "failure", log: "AssertionError" });
      await Bun.write(world.path("bin/red"), "");
    }
  expect({ code: await run.exited, mergeCalls: mergeCalls() }).toEqual({ code: 3, mergeCalls: [] });
});
