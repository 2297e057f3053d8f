import { expect, test } from "bun:test";
import { configOf, outcomes, sh, tracing } from "./support/checks.ts";
import { World } from "./support/world.ts";

const traced = (name, script = "true") => sh(`echo "+${name}" >> $TRACE; ${script}; echo "-${name}" >> $TRACE`);
const awaiting = (line) => `until grep -qe '${line}' $TRACE; do sleep 0.01; done`;

async function check(checks, ...flags) {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", configOf(checks));
  const run = await repo.drover(["check", "--json", ...flags]);
  return { code: run.code, json: run.json, trace: trace.take() };
}

test.concurrent("a check starts as soon as what it needs has passed; one without needs waits for all", async () => {
  const run = await check(
    [
      { name: "slow", run: traced("slow", awaiting("-b")), timeout: "20s" },
      { name: "b", needs: ["a"], run: traced("b") },
      { name: "a", needs: [], run: traced("a", awaiting("+slow")) },
      { name: "last", run: traced("last") },
    ],
    "--jobs=3",
  );
  expect(run.trace.slice(2)).toEqual(["-a", "+b", "-b", "-slow", "+last", "-last"]);
});

test.concurrent("--jobs limits how many run at once", async () => {
  const checks = [..."abcde"].map((name) => ({ name, needs: [], run: traced(name, "sleep 0.1") }));
  const { trace } = await check(checks, "--jobs", "2");
  let running = 0;
  expect(Math.max(...trace.map((line) => (line[0] === "+" ? ++running : --running)))).toBe(2);
});

test.concurrent("the first failure cancels the rest, even one that exits 0 when told to stop", async () => {
  const run = await check([
    { name: "slow", run: sh('trap "exit 0" TERM; echo up >> $TRACE; sleep 60 & wait') },
    { name: "bad", needs: [], run: sh(`${awaiting("up")}; exit 1`) },
    { name: "later", run: ["true"] },
  ]);
  expect(outcomes(run)).toEqual({ slow: "cancelled", bad: "failed", later: "cancelled" });
  expect([run.code, run.json.description]).toEqual([1, "bad failed"]);
});

test.concurrent("--keep-going runs all but what needs a failed check", async () => {
  const run = await check(
    [
      { name: "bad", run: ["false"] },
      { name: "next", run: ["true"] },
      { name: "child", needs: ["bad"], run: ["true"] },
      { name: "grandchild", needs: ["child"], run: ["true"] },
      { name: "worse", run: ["false"] },
    ],
    "--keep-going",
  );
  expect(outcomes(run)).toEqual({
    bad: "failed",
    next: "passed",
    child: "cancelled",
    grandchild: "cancelled",
    worse: "failed",
  });
  expect(run.json.description).toBe("2 checks failed: bad, worse");
});

test.concurrent("a check that outlasts its timeout fails", async () => {
  const run = await check(
    [
      { name: "slow", run: ["sleep", "60"], timeout: 200 },
      { name: "next", run: ["true"] },
    ],
    "-k",
  );
  expect(run.json.checks[0]).toMatchObject({ outcome: "failed", reason: "it timed out after 0.2s" });
  expect(outcomes(run).next).toBe("passed");
});

test.concurrent("after keeps two checks in order, and each is reused by itself", async () => {
  using world = new World();
  const checks = [
    { name: "Build", needs: [], after: ["Lint"], inputs: "auto", script: "mkdir dist" },
    { name: "Lint", needs: [], inputs: "auto", script: "sleep 0.3; test ! -e dist; grep good README.md" },
  ];
  const repo = await world.repo("app", { ...configOf(checks), "README.md": "good\n" });
  expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ Build: "passed", Lint: "passed" });
  await repo.commit({ "README.md": "bad\n" });
  expect(outcomes(await repo.drover(["check", "--json", "-k"]))).toEqual({ Build: "reused", Lint: "failed" });
});
