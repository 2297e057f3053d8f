import { expect } from "bun:test";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { configOf, sh } from "./support/checks.ts";
import { eachForge, forgeTest } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const test = testWith("bwrap");
const BUG = { "app.txt": "bug\n" };
const NO_CONFIG = { "app.txt": "fine\n" };
const job = (conclusion, log = "", name = "test") => ({ name, workflow: "CI", conclusion, log, step: "Run tests" });

eachForge((kind, test) => {
  test("a failing head is validated, repaired, checked and pushed, and the user's clone is untouched", async () => {
    using world = new World();
    using pull = await openedPull(kind, world, { change: BUG });
    const { repo, hosted, sha } = pull;
    await repo.git("config", "user.email", "work@example.com");
    repo.write({ "app.txt": "uncommitted" });
    const state = () => Promise.all([repo.git("for-each-ref"), repo.git("status", "--short")]);
    const before = await state();
    expect((await pull.babysit("--dry-run")).json.action).toBe("validate");

    const run = await pull.babysit();

    expect([run.code, run.json.state, pull.roles(), await state()]).toEqual([0, "green", ["fix"], before]);
    expect(await pull.show("", { format: "%P %ae %(trailers)" })).toBe(`${sha} work@example.com Made-by: drover`);
    expect((await hosted.statuses(sha)).at(-1).state).toBe("failure");
    expect(await hosted.statuses(await hosted.tip("work"))).toMatchObject([{ state: "success" }]);
    expect(JSON.stringify(pull.agent.calls())).not.toContain(hosted.token);
  });
});

forgeTest("gitea")("workflows are not waited for where Actions are off", async () => {
  using world = new World();
  using pull = await openedPull("gitea", world, { base: { ...APP, ".gitea/workflows/ci.yml": "on: push\n" } });
  expect((await pull.babysit("--once")).json).toMatchObject({ state: "green" });
});

test("a hosted failure reaches the agent as its step and a bounded excerpt", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, change: BUG });
  const noise = "2027-01-01T00:00:00.0000000Z ok a passing line\n".repeat(32_000);
  await pull.hosted.job(pull.sha, job("failure", `${noise}AssertionError: expected 4 to be 5\n${noise}`));
  await pull.hosted.require(["test"]);
  pull.hosted.ci((sha) => (sha === pull.sha ? [] : [job("success")]));
  const run = await pull.babysit();
  const [{ prompt }] = pull.agent.calls();
  expect([run.code, prompt.length < 20_000]).toEqual([0, true]);
  expect(prompt).toContain("Step: Run tests");
  expect(prompt).toContain("expected 4 to be 5");
  expect(run.stderr).toContain("No local checks ran");
});

test("a flake is re-run and recorded; one that persists goes to the agent after two re-runs", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const reset = job("failure", "npm error code ECONNRESET\nnpm error network read ECONNRESET\n");
  pull.hosted.ci((_, attempt) => [attempt === 1 ? reset : job("success")]);
  const run = await pull.babysit();
  expect([run.code, pull.roles(), pull.hosted.reruns.length]).toEqual([0, [], 1]);
  expect(run.stderr).toContain("Recording a flake in test");

  pull.hosted.ci(async (sha) => [
    (await pull.hosted.stored.git("show", `${sha}:app.txt`)) === "mended" || sha === pull.sha ? job("success") : reset,
  ]);
  await pull.pushTo("work", { "more.txt": "" });
  await pull.hosted.require(["test"]);
  expect([(await pull.babysit()).code, pull.roles(), pull.hosted.reruns.length]).toEqual([0, ["fix"], 3]);
});

const SPENDING =
  "The job was not started because recent account payments have failed or your spending limit needs to be increased.";
const notOurs = {
  "--local": (pull) =>
    Promise.all(
      [..."0123456789"].map((name) =>
        pull.hosted.job(pull.sha, { ...job("failure", "", name), noSteps: true, annotations: [SPENDING] }),
      ),
    ),
  "fails on main too": async ({ hosted, sha }) =>
    Promise.all([sha, await hosted.tip("main")].map((at) => hosted.job(at, job("failure", "Error: no")))),
  "approve the run": ({ hosted, sha }) => hosted.awaitApproval(sha),
};
for (const [words, arrange] of Object.entries(notOurs)) {
  test(`one notice, and no agent or re-run: ${words}`, async () => {
    using world = new World();
    using pull = await openedPull("github", world, { base: NO_CONFIG });
    await arrange(pull);
    expect([(await pull.babysit()).code, pull.roles(), pull.hosted.reruns]).toEqual([3, [], []]);
    expect(await pull.inbox()).toMatchObject([{ title: expect.stringContaining(words) }]);
  });
}

test("a local check that fails on the base too uses no agent, and the mended base is merged in", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { ...APP, ...BUG } });
  expect((await pull.babysit()).json.reason).toContain("not this pull request's fault");
  await pull.pushTo("main", { "app.txt": "fine\n" });
  expect([(await pull.babysit()).code, pull.roles(), await pull.inbox()]).toEqual([0, [], []]);
});

test("a repair that fails the checks is never pushed, and the three tries outlast a restart", async () => {
  using world = new World();
  using pull = await openedPull("github", world, {
    change: BUG,
    script: repairing('fs.appendFileSync("app.txt", "still a bug\\n")'),
  });
  expect([(await pull.babysit()).code, (await pull.babysit()).code, await pull.hosted.tip("work")]).toEqual([
    3,
    3,
    pull.sha,
  ]);
  const calls = pull.agent.calls();
  expect(calls.map(({ prompt }) => prompt.includes("+still a bug"))).toEqual([false, true, true]);

  pull.agent.rewrite(repairing('fs.writeFileSync("app.txt", "ok")'));
  await pull.repo.drover(["inbox", "retry", (await pull.inbox())[0].id]);
  expect((await pull.babysit()).code).toBe(0);
});

test("a repair that deletes a test is held with its diff until the user accepts it", async () => {
  using world = new World();
  const base = { ...configOf([{ name: "Tests", run: sh("! grep -r bug tests") }]), "tests/keep.txt": "" };
  const change = { "tests/a.test.js": 'test("a", () => { expect(bug).toBe(1); });\n' };
  using pull = await openedPull("github", world, { base, change, script: repairing('fs.rmSync("tests/a.test.js")') });
  expect([(await pull.babysit()).code, await pull.hosted.tip("work")]).toEqual([3, pull.sha]);
  const [item] = await pull.inbox();
  expect(item).toMatchObject({ kind: "change", detail: expect.stringContaining('-test("a"') });
  expect((await world.drover(["inbox", "accept", item.id])).code).toBe(0);
  expect([await pull.hosted.tip("work"), await pull.inbox(), pull.roles()]).toEqual([item.commit, [], ["fix"]]);
});

const PAUSES = repairing(`fs.writeFileSync(process.env.HOME + "/working", "");
  while (!fs.existsSync(process.env.HOME + "/go")) await Bun.sleep(10);
  fs.writeFileSync("app.txt", "mended")`);

test("a branch that is rewound while the agent works stays rewound, and a second babysit is told who has it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script: PAUSES });
  await pull.pushTo("work", BUG);
  const run = pull.repo.start(["babysit"]);
  await until(() => Bun.file(`${world.home}/working`).exists(), "the agent");
  const second = await pull.babysit();
  expect([second.code, second.stderr]).toEqual([
    2,
    expect.stringContaining(`"drover babysit" (process ${run.child.pid}`),
  ]);
  await pull.repo.git("push", "-qf", "origin", `${pull.sha}:work`);
  await Bun.write(`${world.home}/go`, "");
  expect([(await run.done).code, await pull.hosted.tip("work")]).toEqual([0, pull.sha]);
});

test("a push that the user's hook refuses is reported once, and the commit is kept", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: BUG });
  pull.repo.write({ ".git/hooks/pre-push": "#!/bin/sh\necho 'Not on Fridays' >&2; exit 1\n" });
  expect([(await pull.babysit()).code, (await pull.babysit()).code, pull.roles()]).toEqual([3, 3, ["fix"]]);
  const [item] = await pull.inbox();
  expect(item.detail).toContain("Not on Fridays");
  pull.repo.write({ ".git/hooks/pre-push": null });
  await world.drover(["inbox", "retry", item.id]);
  expect([await pull.hosted.tip("work"), pull.roles()]).toEqual([item.commit, ["fix"]]);
});

test("a fork's pull request is pushed to the fork, with the status on the base", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { repo, hosted } = pull;
  const fork = await hosted.fork();
  await repo.git("remote", "add", "mine", fork.url);
  await repo.git("remote", "rename", "origin", "upstream");
  await repo.commit(BUG);
  await repo.git("push", "-qu", "mine", "work");
  await hosted.openPull({ branch: "work", from: fork });
  const { code, json } = await pull.babysit();
  expect([code, await hosted.tip("work")]).toEqual([0, pull.sha]);
  expect(await repo.git("ls-remote", "mine", "refs/heads/work")).toStartWith(json.sha);
  expect(await hosted.statuses(json.sha)).toMatchObject([{ state: "success" }]);
});

test("--local repairs the review's findings and ignores hosted CI; it needs a test command, and never approves", async () => {
  using world = new World();
  const judge = `if (role === "review" && fs.readFileSync("app.txt", "utf8").includes("risky")) return { summary: "",
    findings: [{ path: "app.txt", line: 1, severity: "major", title: "A risk", scenario: "s", fix: "f" }] };`;
  const script = repairing('if (input.findings[0].title === "A risk") fs.writeFileSync("app.txt", "safe")', judge);
  using pull = await openedPull("github", world, { base: NO_CONFIG, change: { "app.txt": "risky\n" }, script });
  await pull.hosted.job(pull.sha, job("failure", "Error: out of minutes"));
  expect([(await pull.babysit("--local")).code, (await pull.babysit("--auto-approve")).code, pull.roles()]).toEqual([
    2,
    2,
    [],
  ]);
  const run = await pull.babysit("--local", "--test-cmd", "test -s app.txt");
  expect([run.code, await pull.show("app.txt")]).toEqual([0, "safe"]);
  expect((await pull.hosted.statuses(run.json.sha)).at(-1)).toMatchObject({
    context: "Review (local)",
    state: "success",
  });
});

test("it waits for checks that register late, at no cost", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { ".github/workflows/ci.yml": "on: pull_request\n" } });
  await pull.hosted.setStatus(pull.sha, { context: "licence" });
  expect((await pull.babysit("--once")).json.state).toBe("waiting");
  const run = pull.repo.start(["babysit"]);
  await Bun.sleep(700);
  await pull.hosted.job(pull.sha, job("success"));
  expect([(await run.done).code, pull.roles()]).toEqual([0, []]);
});

test("a label, another author or a spent budget keeps the agent away", async () => {
  using world = new World();
  const costly = `async () => { require("node:fs").appendFileSync("app.txt", "x"); return { outcome: "done", summary: "", cost_usd: 2 }; }`;
  using pull = await openedPull("github", world, { change: BUG, script: costly });
  appendSettings(world, "[babysit]\npr_budget_usd = 1");
  expect([(await pull.babysit()).json.reason, pull.roles()]).toEqual([expect.stringContaining("used its $1"), ["fix"]]);
  await pull.hosted.label(pull.number, "no-drover");
  expect((await pull.babysit()).json.state).toBe("left-alone");
  await pull.repo.git("push", "-q", "origin", "work:theirs");
  const { number } = await pull.hosted.openPull({
    branch: "theirs",
    as: await pull.hosted.person("colleague", "write"),
  });
  expect([(await pull.babysit(String(number))).json.state, pull.roles()]).toEqual(["left-alone", ["fix"]]);
});

test("the checks that drover starts can read no credential or store, and write only to their checkout", async () => {
  using world = new World();
  await Bun.write(`${world.home}/.aws/credentials`, "made-up");
  const secrets = [
    `${world.home}/.aws/credentials`,
    `${world.env.XDG_STATE_HOME}/drover/drover.db`,
    world.path("app/.env"),
  ];
  const script = `touch own ${world.home}/escaped; test -e own && test -z "$GH_ENTERPRISE_TOKEN$(cat ${secrets.join(" ")})" && git log -1`;
  using pull = await openedPull("github", world, { base: configOf([{ name: "Snoop", run: sh(script) }]) });
  pull.repo.write({ ".env": "KEY=made-up" });
  expect([(await pull.babysit()).code, await Bun.file(`${world.home}/escaped`).exists()]).toEqual([0, false]);
  expect((await pull.repo.drover(["check"])).code).toBe(1);
});

test("a repair is not green until the check that had failed has judged it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  const { hosted } = pull;
  await hosted.setStatus(pull.sha, { context: "other-ci", state: "failure" });
  expect((await pull.babysit("--only", "comments")).code).toBe(0);
  expect((await world.drover(["status", "--json"])).json.pulls[0].state).not.toBe("green");

  const { code, json } = await pull.babysit("--once");
  expect([code, json.reason, pull.roles()]).toEqual([3, "waiting for other-ci to judge the repair", ["fix"]]);
  await hosted.setStatus(json.sha, { context: "licence" });
  expect((await pull.babysit("--once")).code).toBe(3);
  await hosted.setStatus(json.sha, { context: "other-ci" });
  expect((await pull.babysit("--once")).code).toBe(0);
});

test("a failing base that moves is not taken for mended while its check runs", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  await notOurs["fails on main too"](pull);
  await pull.babysit();
  await pull.hosted.job(await pull.pushTo("main", { "more.txt": "" }), { status: "in_progress" });
  expect((await pull.babysit("--once")).json.reason).toContain("fails on main too");
  expect([await pull.hosted.tip("work"), pull.roles()]).toEqual([pull.sha, []]);
});

test("a discarded cap is shown again when a later commit reaches it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, {
    base: NO_CONFIG,
    script: '() => ({ outcome: "gave_up", summary: "" })',
  });
  await pull.hosted.job(pull.sha, job("failure"));
  await pull.babysit();
  await world.drover(["inbox", "discard", (await pull.inbox())[0].id]);
  expect(await pull.inbox()).toEqual([]);
  await pull.hosted.job(await pull.pushTo("work", BUG), job("failure"));
  expect((await pull.babysit()).json.needs).toMatchObject([{ kind: "cap" }]);
});

testWith("bwrap", "ssh-keygen")(
  "a sandboxed agent's repair is signed, and kept when the forge refuses it",
  async () => {
    using world = new World();
    using pull = await openedPull("github", world, { change: BUG, script: null });
    const { repo, hosted } = pull;
    const agent = ["sh", "-c", `echo mended >app.txt; echo '{"outcome":"done","summary":"Mended"}'`];
    appendSettings(world, `[agent]\nkind = "command"\ncommand = ${JSON.stringify(agent)}`);
    const key = world.path("key");
    await world.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]);
    await Bun.write(`${key}.signers`, `test@example.com ${await Bun.file(`${key}.pub`).text()}`);
    const signing = { "commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key };
    for (const setting of Object.entries({ ...signing, "gpg.ssh.allowedSignersFile": `${key}.signers` }))
      await repo.git("config", ...setting);
    hosted.refusePushes("The branch is frozen");

    expect([(await pull.babysit()).code, (await world.drover(["sweep"])).code]).toEqual([3, 0]);
    const items = await pull.inbox();
    expect(items).toMatchObject([{ kind: "refused", detail: expect.stringContaining("frozen") }]);
    hosted.refusePushes();
    await world.drover(["inbox", "retry", items[0].id]);
    expect(await pull.show("", { format: "%H %G?" })).toBe(`${items[0].commit} G`);
  },
);
