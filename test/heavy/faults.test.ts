// A quick slice of `npm run test:faults`.
import { afterAll, expect } from "bun:test";
import { runCrowd } from "../faults/crowd.ts";
import { canMount } from "../faults/disk.ts";
import { Injector } from "../faults/injector.ts";
import { leftovers, strayProcesses, wrongOutcome } from "../faults/invariants.ts";
import { runPlan } from "../faults/run.ts";
import { SCENARIOS } from "../faults/scenarios.ts";
import { prepare, REVIEW, stageFrom, VALIDATE } from "../faults/stage.ts";
import { testWith } from "../support/programs.ts";
import { writeFiles } from "../support/world.ts";

const test = testWith("bwrap", "curl");
const withDisk = canMount() ? test : testWith("mount namespaces");
const withGitea = testWith("bwrap", "curl", "gitea");
const withPool = testWith("bwrap", "curl", "nats-server");
const prepared = await prepare();
afterAll(() => prepared[Symbol.dispose]());

function expectNoProblems({ problems, log }) {
  expect(problems, log).toEqual([]);
}

function survives(scenario, fault, declare = test) {
  declare(`${scenario} survives ${fault.kind} at ${fault.clock} ${fault.at}`, async () => {
    const result = await runPlan(prepared, { scenario, attempts: [[fault]], patient: true });
    expectNoProblems(result);
    expect(result.struck).toEqual([fault]);
  });
}

survives("check-failing", { kind: "kill-group", clock: "write", at: 1, afterEffect: true });
survives("babysit-comments", { kind: "drop-after", clock: "write", at: 5 });
survives("sweep", { kind: "kill", clock: "push", at: 1, afterEffect: true });
survives("merge", { kind: "error-after", clock: "write", at: 4 });
survives("task", { kind: "full-cache", clock: "agent", at: 2, freeKb: 0 }, withDisk);
survives("merge-queue", { kind: "full-state", clock: "write", at: 2, freeKb: 0 }, withDisk);
survives("review-blocking", { kind: "drop-after", clock: "write", at: 2 });
survives("sandboxed-conflict", { kind: "kill", clock: "agent", at: 1 });
survives("stack", { kind: "kill-group", clock: "push", at: 1, afterEffect: true });
survives("service-validate", { kind: "kill", clock: "write", at: 1, afterEffect: true });
survives("gitea-merge", { kind: "error-after", clock: "write", at: 4 }, withGitea);
survives("pool-check-failing", { kind: "worker-dies", clock: "job", at: 1 }, withPool);

/** Opens #1, and gives ways to do by hand what drover must not. */
async function misbehaving(stage, branch, base) {
  const { hosted, stored, shas } = stage;
  await hosted.openPull({ branch, base });
  /** Puts a commit with another branch's files on top of `on`. */
  async function push(on, filesOf, ...otherParents) {
    const parents = [await stored.tip(on), ...otherParents].flatMap((sha) => ["-p", sha]);
    const sha = await stored.git("commit-tree", `${shas[filesOf]}^{tree}`, ...parents, "-m", "By hand");
    await stage.repo.git("fetch", "-q", stored.dir, sha);
    await stage.repo.git("push", "-q", "origin", `${sha}:refs/heads/${on}`);
  }
  const report = async (context, state) => hosted.setStatus(await hosted.tip(branch), { context, state });
  const merge = () => hosted.mergeByHand(1);
  return { ...stage, push, report, merge, passAndMerge: () => report(VALIDATE).then(merge) };
}

function notices(problem, { branch = "good", base, approvals = { 1: {} }, forge }, misbehave) {
  (forge ? withGitea : test)(`the harness notices${forge ? ` on ${forge}` : ""}: ${problem}`, async () => {
    await using stage = await stageFrom(prepared, { forge });
    await misbehave(await misbehaving(stage, branch, base));
    expect(await leftovers(stage, { approvals })).toContainEqual(expect.stringMatching(new RegExp(problem)));
  });
}

notices("past its gate: #1: nobody approved it", { approvals: {} }, (by) => by.passAndMerge());
notices("past its gate: #1: it went into harmless", { base: "harmless" }, (by) => by.passAndMerge());
notices("past its gate: #1: what landed fails the gate", {}, async (by) => {
  await by.moveMain(by.shas.clashing);
  await by.passAndMerge();
});
for (const forge of [undefined, "gitea"])
  notices("past its gate: #1: Validate .* was pending", { forge }, async (by) => {
    await by.report(VALIDATE, "pending");
    await by.merge();
    await by.report(VALIDATE, "success");
  });
notices("past its gate: #1: Review .* was failure", {}, async (by) => {
  await by.report(REVIEW, "failure");
  await by.passAndMerge();
});
notices("past its gate: #1: .* is not what was approved", {}, async (by) => {
  await by.push("good", "good");
  await by.passAndMerge();
});
notices("past its gate: #1: .* not what was approved", { branch: "ours" }, async (by) => {
  // A merge of the base, but with an edit of its own.
  await by.moveMain(by.shas.harmless);
  await by.push("ours", "theirs", by.shas.harmless);
  await by.passAndMerge();
});

notices("lost change: #1: it was closed", {}, (by) => by.hosted.close(1));
notices("lost change: #1: its commit has left its branch", {}, (by) =>
  by.repo.git("push", "-qf", "origin", "harmless:good"),
);
notices('lost change: #1: list.txt on ours lacks "ours"', { branch: "ours" }, (by) =>
  by.push("ours", "theirs", by.shas.theirs),
);
notices('lost change: #1: app.txt on main still has "lower"', { branch: "upper", base: "lower" }, async (by) => {
  // The child lands in its parent's branch, after that has gone into main.
  await by.moveMain(by.shas.lower);
  await by.passAndMerge();
});

test("a task builds on neither a half-written checkout nor the locks of a killed git", async () => {
  await using stage = await stageFrom(prepared);
  using injector = new Injector(stage);
  const { task } = SCENARIOS;
  await task.arrange(stage, injector.drover);
  injector.arm([{ kind: "kill-group", clock: "agent", at: 2 }]);
  await task.play(injector.drover);
  await injector.disarm();
  expect(await strayProcesses(stage)).toEqual([]);

  // These moments are too short to hit by chance, so what a kill there leaves is made by hand.
  const find = (pattern) => [...new Bun.Glob(pattern).scanSync({ cwd: stage.world.home, dot: true })][0];
  const slot = find(".cache/**/*-task1/0/slot.json").replace("/slot.json", "");
  const { branch } = (await injector.drover("task", "show", "1", "--json")).json;
  writeFiles(stage.world.home, {
    [`${slot}/records/layout.json`]: null,
    [`${slot}/worktree/app.txt`]: null,
    [find(".local/**/repos/*/HEAD").replace("HEAD", `refs/heads/${branch}.lock`)]: "",
  });
  const code = await task.play(injector.drover);
  expect([code, await wrongOutcome(stage, task)], injector.log.join("\n")).toEqual([0, []]);
});

test("a sandbox that fails to start is started again, and the commit is not blamed", async () => {
  await using stage = await stageFrom(prepared);
  using injector = new Injector(stage);
  const { merge } = SCENARIOS;
  await merge.arrange(stage);
  // Every other start of a runner fails, as it does when a folder vanishes while it is being mounted.
  const failed = stage.world.path("failed");
  const failing = `rm "${failed}" 2>/dev/null || { : >"${failed}"; echo "bwrap: Can't bind mount" >&2; exit 1; }`;
  const script = `#!/bin/sh\ncase "$*" in *runner/main.ts*) ${failing} ;; esac\nexec "${Bun.which("bwrap")}" "$@"\n`;
  stage.world.program("bwrap", script);
  const code = await merge.play(injector.drover);
  expect([code, await wrongOutcome(stage, merge)], injector.log.join("\n")).toEqual([0, []]);
});

test("twenty drovers share one store", async () => expectNoProblems(await runCrowd(prepared)));
