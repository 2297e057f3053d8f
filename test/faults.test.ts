// A quick slice of `npm run test:faults`.
import { afterAll, expect } from "bun:test";
import { runCrowd } from "./faults/crowd.ts";
import { canMount } from "./faults/disk.ts";
import { runPlan } from "./faults/run.ts";
import { prepare } from "./faults/stage.ts";
import { testWith } from "./support/programs.ts";

const test = testWith("bwrap", "curl");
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
survives(
  "check-passing",
  { kind: "full-cache", clock: "git", at: 1, freeKb: 0 },
  canMount() ? test : testWith("a-tmpfs"),
);
survives("babysit-comments", { kind: "drop-after", clock: "write", at: 5 });
survives("sweep", { kind: "kill", clock: "push", at: 1, afterEffect: true });
survives("merge", { kind: "error-after", clock: "write", at: 4 });
survives("task", { kind: "kill-group", clock: "write", at: 2, afterEffect: true });

test("twenty drovers share one store", async () => expectNoProblems(await runCrowd(prepared)));
