// A quick slice of `npm run test:faults`.
import { afterAll, expect } from "bun:test";
import { runCrowd } from "../faults/crowd.ts";
import { canMount } from "../faults/disk.ts";
import { Injector } from "../faults/injector.ts";
import { strayProcesses, wrongOutcome } from "../faults/invariants.ts";
import { runPlan } from "../faults/run.ts";
import { SCENARIOS } from "../faults/scenarios.ts";
import { prepare, stageFrom } from "../faults/stage.ts";
import { testWith } from "../support/programs.ts";
import { writeFiles } from "../support/world.ts";

const test = testWith("bwrap", "curl");
const withDisk = canMount() ? test : testWith("mount namespaces");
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
