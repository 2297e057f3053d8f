import { expect } from "bun:test";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { configOf, sh } from "./support/checks.ts";
import { openStore, startDashboard } from "./support/dashboard.ts";
import { eachForge } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { until, World } from "./support/world.ts";

const test = testWith("bwrap");
const NO_CONFIG = { "app.txt": "fine\n" };
const NOW = ["--timeout", "1ms"];
const FINDING = {
  path: "new.txt",
  line: 1,
  severity: "critical",
  title: "Bad",
  scenario: "It breaks.",
  fix: "Do not.",
};
const BLOCKS = repairing(
  'return { outcome: "gave_up", summary: "No" }',
  `if (role === "security") return ${JSON.stringify({ summary: "Bad", findings: [FINDING] })};`,
);
const merge = (pull, ...flags) => pull.repo.drover(["merge", "--json", ...flags]);
const stateOf = async ({ hosted, number }) => (await hosted.pull(number)).state;
const workflow = (condition) => ({
  ".github/workflows/ci.yml": `name: CI\non: pull_request\njobs:\n  test:\n    if: ${condition}\n`,
});

async function addBranch({ repo }, name, from = "main") {
  await repo.git("push", "-q", "origin", `${from}:refs/heads/${name}`);
}

/** Gitea learns of a branch a moment after the push. */
function retarget({ hosted }, number, base) {
  return until(
    () =>
      hosted.retarget(number, base).then(
        () => true,
        () => false,
      ),
    `the branch ${base}`,
  );
}

test("a sweep applies the gate that the merge was asked with, and so does merge when run again", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: BLOCKS });
  await merge(pull, "--test-cmd", "test ! -e new.txt", "--detach");
  await world.drover(["sweep"]);
  const again = await merge(pull);
  expect(again.stderr).toContain('for a merge into main, with --test-cmd "test ! -e new.txt"');
  expect({ code: again.code, state: await stateOf(pull) }).toEqual({ code: 3, state: "open" });

  await merge(pull, "--local", "--test-cmd", "true", "--detach");
  await world.drover(["sweep"]);
  expect(pull.roles()).toContain("security");
  expect(await stateOf(pull)).toBe("open");
});

test("a test command stays with the commit that failed it, and with the hint for another commit", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, script: BLOCKS });
  const command = ["--test-cmd", "test ! -e new.txt"];
  expect((await pull.babysit(...command)).code).toBe(3);
  expect((await merge(pull)).json.reason).toContain("Tests");

  await pull.pushTo("work", { "more.txt": "" });
  const refused = await merge(pull, ...command, "--local");
  expect(refused.json.reason).toMatch(/--sha \w+ --test-cmd 'test ! -e new.txt' --local$/);
  expect(refused.stderr).toContain(`Your approval of ${pull.sha.slice(0, 7)} stands`);
  expect(pull.hosted.merges).toEqual([]);
});

test("a test command that is asked for in the queue is run, and its failure takes the pull request out", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  pull.hosted.requireQueue(["test"]);
  await pull.hosted.job(pull.sha);
  await merge(pull, ...NOW);
  expect(pull.hosted.queue()).toHaveLength(1);
  await merge(pull, "--test-cmd", "false", ...NOW);
  expect(pull.hosted.queue()).toEqual([]);
});

test("a review that did not finish holds the merge until the user discards it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script: '() => "no answer"' });
  expect((await pull.repo.drover(["review"])).code).toBe(2);
  const { needs } = (await merge(pull)).json;
  expect(needs).toMatchObject([{ title: expect.stringContaining("Its review did not finish") }]);
  await pull.repo.drover(["inbox", "discard", needs[0].id]);
  expect((await merge(pull)).json.state).toBe("merged");
});

test("a required job that is skipped because an optional one failed is no pass", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script: BLOCKS });
  await pull.hosted.require(["test"]);
  await pull.hosted.job(pull.sha, { name: "build", conclusion: "failure", log: "AssertionError" });
  await pull.hosted.job(pull.sha, { conclusion: "skipped" });
  expect(await merge(pull)).toMatchObject({ code: 3, json: { reason: expect.stringContaining("build") } });
});

test("a red review that the base does not require stops babysit and merge, even past drover's own merge", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script: BLOCKS });
  await pull.hosted.require(["Validate (local)"], { upToDate: true });
  expect((await pull.repo.drover(["review"])).code).toBe(1);
  expect((await pull.babysit()).json).toMatchObject({
    state: "needs-you",
    reason: expect.stringContaining("Its review has not passed"),
  });
  expect((await merge(pull)).code).toBe(3);

  await pull.pushTo("main", { "other.txt": "" });
  expect((await merge(pull)).json).toMatchObject({
    state: "needs-you",
    reason: expect.stringContaining("drover's commit has had none"),
  });
  expect(pull.hosted.merges).toEqual([]);
  expect(pull.roles()).not.toContain("fix");
  await pull.babysit("--local");
  expect(pull.roles()).toContain("fix");
});

eachForge((kind, test) => {
  for (const when of ["after", "before"]) {
    test(`a base that changed ${when} drover first showed the pull request is shown, not merged into`, async () => {
      using world = new World();
      using pull = await openedPull(kind, world, { base: NO_CONFIG });
      await addBranch(pull, "release");
      if (when === "after") expect((await pull.babysit()).json.base).toBe("main");
      await retarget(pull, pull.number, "release");
      if (when === "after") await pull.babysit();

      const refused = await merge(pull, "--sha", pull.sha);
      expect(refused.json.reason).toContain("its base is release, not main");
      expect(refused.stderr).toContain("+new");
      expect({ code: refused.code, state: await stateOf(pull) }).toEqual({ code: 3, state: "open" });
      expect((await merge(pull, "--base", "main")).code).toBe(3);
      expect((await merge(pull, "--base", "release")).json).toMatchObject({ state: "merged", base: "release" });
    });
  }

  test("nothing is merged into the branch of a pull request that has merged", async () => {
    using world = new World();
    using lower = await openedPull(kind, world, { base: NO_CONFIG });
    const { repo, hosted } = lower;
    await repo.git("checkout", "-qb", "upper");
    await repo.commit({ "upper.txt": "upper\n" });
    await repo.git("push", "-qu", "origin", "upper");
    const upper = { repo, hosted, ...(await hosted.openPull({ branch: "upper", base: "work" })) };
    await hosted.label(upper.number, "no-drover");
    await hosted.mergeByHand(lower.number, "squash");

    await world.drover(["sweep"]);
    const { code, json } = await merge(upper);
    expect(json.reason).toContain(`its base, work, has merged already as #${lower.number}`);
    expect({ code, tip: await hosted.tip("work") }).toEqual({ code: 3, tip: lower.sha });

    // A branch that goes on after its merge is in use, though not by what was built on its pull request.
    await repo.git("checkout", "-q", "work");
    await repo.commit({ "more.txt": "" });
    await repo.git("push", "-q");
    await repo.git("checkout", "-qb", "later");
    await repo.commit({ "later.txt": "" });
    await repo.git("push", "-qu", "origin", "later");
    const later = { repo, hosted, ...(await hosted.openPull({ branch: "later", base: "work" })) };
    expect((await merge(upper, String(upper.number))).json.reason).toContain("has merged already");
    const isMerged = async () => (await merge(later)).json.state === "merged";
    await until(isMerged, "the merge");
  });
});

test("a refused click, or a diff that was cut, shows nothing", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  await app.task("new", "Add a feature");
  const { sha, branch, pr } = await app.task("advance");
  await using dashboard = await startDashboard(world);
  const click = async (fields) => {
    const body = JSON.stringify({ do: "advance", task: 1, from: "ITERATING", sha, base: "main", ...fields });
    return (await dashboard.api("do", { method: "POST", body })).text();
  };
  await addBranch(app, "release");
  await retarget(app, pr, "release");
  expect(await click()).toContain("its base is release, not main");
  await retarget(app, pr, "main");

  const other = await world.clone(app.hosted.url, "other", "-b", branch);
  await other.commit({ "sneaky.txt": "sneaky\n".repeat(10_000) });
  await other.git("push", "-q");
  expect(await click()).toContain("Nothing was approved");
  for (const _ of ["first", "second"])
    expect(await app.task("advance")).toMatchObject({ code: 3, stderr: expect.stringContaining("+sneaky") });
  expect(app.hosted.merges).toEqual([]);
});

test("babysit naming someone else's new commit does not show it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  await pull.repo.git("checkout", "-q", "main");
  await pull.repo.git("branch", "-qD", "work");
  await pull.babysit("1");
  await pull.pushTo("work", { "sneaky.txt": "sneaky\n" });
  await pull.babysit("1");
  expect(await merge(pull, "1")).toMatchObject({ code: 3, stderr: expect.stringContaining("+sneaky") });
  expect((await merge(pull, "1")).json.state).toBe("merged");
});

for (const by of ["drover", "hand"]) {
  test(`a job that was skipped on the draft has to really run, when it is marked ready by ${by}`, async () => {
    using world = new World();
    using pull = await openedPull("github", world, {
      base: { ...APP, ...workflow("'!github.event.pull_request.draft'") },
    });
    const { hosted, sha, number } = pull;
    hosted.stored.pulls[0].draft = true;
    await hosted.require(["all"]);
    await hosted.job(sha, { conclusion: "skipped" });
    await hosted.job(sha, { name: "all" });
    if (by === "hand") await Bun.sleep(5).then(() => hosted.markReady(number));
    expect((await merge(pull, ...NOW)).json.reason).toBe("waiting for test to run, now that it is not a draft");
    await hosted.job(sha, { status: "in_progress" });
    expect((await merge(pull, ...NOW)).json.reason).toBe("waiting for test");
    await hosted.job(sha);
    expect((await merge(pull)).json.state).toBe("merged");
  });
}

test("a job that a workflow skips for another reason does not hold a draft up", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { ...APP, ...workflow("github.ref_name == 'main'") } });
  pull.hosted.stored.pulls[0].draft = true;
  await pull.hosted.job(pull.sha, { conclusion: "skipped" });
  expect((await merge(pull, "--timeout", "20s")).json.state).toBe("merged");
});

test("the run that began last counts, though the clock was set back before it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, {
    base: configOf([{ name: "Tests", run: sh(`test ! -e ${world.path("broken")}`) }]),
    script: BLOCKS,
  });
  await pull.repo.drover(["check"]);
  using db = await openStore(world);
  db.run("UPDATE runs SET id = 'f' || id, started_at = started_at + 3600000; UPDATE statuses SET run = 'f' || run");
  await Bun.write(world.path("broken"), "");
  expect((await pull.repo.drover(["check", "--force"])).code).toBe(1);
  expect((await pull.repo.drover(["--json"])).json.check.state).toBe("failure");
  expect((await merge(pull)).code).toBe(3);

  // Under a clock that was years slow, the red run is the first to be pruned.
  db.run("UPDATE runs SET started_at = 0 WHERE id NOT LIKE 'f%'; UPDATE memos SET value = '0' WHERE key = 'pruned-at'");
  await world.drover(["sweep"]);
  await until(() => !db.query("SELECT 1 FROM runs WHERE started_at = 0").get(), "the pruning");
  expect(db.query("SELECT id FROM runs WHERE id LIKE 'f%'").all()).toEqual([]);
});

test("a commit on which nothing ran is never called green, and may still be merged", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG });
  await pull.hosted.job(pull.sha, { conclusion: "skipped" });
  expect(await pull.babysit()).toMatchObject({ code: 0, json: { state: "untested" } });
  for (const args of [["babysit"], ["status"], [], ["merge"]]) {
    const { output } = await pull.repo.drover(args);
    expect(output).toContain("nothing ran");
    expect(output).not.toMatch(/green|passed/);
  }
  expect(await stateOf(pull)).toBe("merged");

  using app = await taskRepo("github", new World(), { base: NO_CONFIG });
  using _world = app.repo.world;
  await app.task("new", "Add a feature");
  expect((await app.task("advance")).reason).toEndWith("is ready for your review, though nothing ran to test it");
});

test("an approval keeps its commit and its gate past a clean merge whose push drover did not live to record", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  await pull.hosted.require(["Validate (local)"], { upToDate: true });
  await pull.pushTo("main", { "other.txt": "" });
  const first = pull.repo.start(["merge", "--local"]);
  pull.hosted.server.intercept = async (request, serve) => {
    const response = await serve();
    if (request.url.endsWith("/git-receive-pack")) first.child.kill("SIGKILL");
    return response;
  };
  expect((await first.done).code).toBe(137);
  const head = await pull.hosted.tip("work");
  expect(head).not.toBe(pull.sha);

  const gate = "with --local";
  expect((await pull.repo.drover(["merge", "--sha", head, "--dry-run"])).output).toContain(gate);
  expect(await merge(pull, "--timeout", "30s")).toMatchObject({ code: 0, stderr: expect.stringContaining(gate) });
});
