import { expect, test } from "bun:test";
import { ci, draftOf, json, machineWith, steps, uses, workflow } from "./support/workflows.ts";

const when = (condition, run) => ({ if: condition, run });
const filter = uses("dorny/paths-filter@v3", {}, { id: "f" });

test("a step runs if any answer of a path filter would run it", async () => {
  const { commands, states } = await draftOf({
    ...ci({
      changes: { outputs: { docs: "${{ steps.f.outputs.docs == 'true' }}" }, ...steps(filter) },
      own: steps(
        filter,
        when("steps.f.outputs.docs != 'true'", "./a"),
        when("steps.f.outputs.docs == 'true'", "./b ${{ steps.f.outputs.docs }}"),
        when("steps.f.outputs.docs != 'true' && runner.os == 'Windows'", "./never"),
        { ...when("env.DOCS == 'false'", "./c"), env: { DOCS: "${{ steps.f.outputs.docs }}" } },
      ),
      later: { needs: "changes", if: "needs.changes.outputs.docs == 'false'", ...steps("./d") },
      call: {
        needs: "changes",
        uses: "./.github/workflows/x.yml",
        with: { skip: "${{ needs.changes.outputs.docs }}" },
      },
      demands: steps(filter, "./f", when("steps.f.outputs.log != 'true'", 'echo "Add a line (please)" >&2\nexit 1')),
    }),
    ".github/workflows/x.yml": workflow(
      { inner: steps(when("!inputs.skip", "./e")) },
      { on: { workflow_call: { inputs: { skip: { type: "boolean" } } } } },
    ),
  });
  expect(commands).toEqual(["./a", "./b true", "./c", "./d", "./e", "./f"]);
  expect(states).toMatchObject({ own: "covered", later: "covered", "call / inner": "covered", demands: "partly" });
});

test.each([
  { run: 'test "${{ steps.t.outcome }}" = success' },
  when("contains(steps.*.outcome, 'failure')", "exit 1"),
  when("'success' != steps['t'].outcome", "exit 1"),
  { run: "./judge", env: { ALL: "${{ toJSON(steps) }}" } },
])("a step that may fail counts when %j follows", async (gate) => {
  const optional = { id: "t", run: "npm test", "continue-on-error": true };
  expect((await draftOf(ci({ job: steps("./a", optional, gate) }))).commands).toContain("npm test");
  expect((await draftOf(ci({ job: steps("./a", optional) }))).commands).toEqual(["./a"]);
});

test("a check of the file that an optional step writes is not passed off as covered", async () => {
  const optional = { run: "npm test > out.log", "continue-on-error": true };
  const { commands, states } = await draftOf(ci({ job: steps("./a", optional, "! grep FAIL out.log") }));
  expect([commands, states.job]).toEqual([["./a"], "partly"]);
});

test("what git's history says skips no step", async () => {
  const job = (run, condition = "steps.c.outputs.src") => steps({ id: "c", run }, when(condition, "npm test"));
  const { jobs, states } = await draftOf({
    ...ci({
      output: job("git show --name-only | grep src && echo src=1 >> $GITHUB_OUTPUT"),
      variable: job("git log -1 | grep src && echo SRC=1 >> $GITHUB_ENV", "env.SRC"),
      script: job("./changed.sh"),
      tree: job("git diff --quiet || echo src=1 >> $GITHUB_OUTPUT"),
    }),
    "changed.sh": "git diff --quiet HEAD~1 || echo src=1 >> $GITHUB_OUTPUT",
  });
  expect(jobs.map(({ tasks }) => tasks[1].script === "npm test")).toEqual([true, true, true, false]);
  expect(states).toEqual({ output: "covered", variable: "covered", script: "partly", tree: "covered" });
});

test("the parents of a runner's merge commit are the base and the branch", async () => {
  const runs = ["./lint $(git diff --name-only HEAD^ HEAD)", "turbo test --filter=[HEAD~1]", "git log HEAD^1..HEAD^2"];
  expect((await draftOf(ci({ job: steps(...runs) }))).commands).toEqual([
    "./lint $(git diff --name-only ${{ base }} HEAD)",
    "turbo test --filter=[${{ base }}]",
    "git log ${{ base }}..HEAD",
  ]);
});

test("what the push to a pull request's branch checks is carried too", async () => {
  const pushed = (run) => when("github.event_name == 'push'", run);
  const jobs = {
    plain: steps("npm test", pushed("npm run lint"), when("github.ref == 'refs/heads/main'", "npm run build")),
    ships: steps("./a", pushed("npm publish")),
    unknown: steps("./b", pushed("./sync")),
    whole: { if: "github.event_name != 'pull_request'", ...steps("go vet") },
  };
  for (const on of [["push"], ["push", "pull_request"]]) {
    const { commands, states, doubts } = await draftOf(ci(jobs, { on }));
    expect(commands).toEqual(["npm test", "npm run lint", "./a", "./b", "go vet"]);
    expect(states).toEqual({ plain: "covered", ships: "covered", unknown: "partly", whole: "covered" });
    expect(doubts).toMatchObject([{ script: "./sync" }]);
  }
  const onMain = { on: { pull_request: null, push: { branches: ["main"] } } };
  expect((await draftOf(ci(jobs, onMain))).commands).toEqual(["npm test", "./a", "./b"]);
});

test("/tmp becomes the job's own folder, but for what its scripts and containers name", async () => {
  const { tasks, doubts } = await draftOf(
    {
      ...ci({
        job: steps(
          { run: 'tar xf a -C /tmp/a && ls "/tmp/a" ./tmp "$A"/tmp /tmpfs', env: { DB: "sqlite:///tmp/db" } },
          { run: "docker run -v /tmp/a:/tmp/b img ls /tmp/b", "working-directory": "/tmp/a" },
          "npm run report && cat /tmp/report",
          "npm run smoke",
        ),
      }),
      "package.json": json({ scripts: { report: "./r > /tmp/report", smoke: "tar xf a -C /tmp/smoke" } }),
    },
    { machine: machineWith({ programs: ["docker"] }) },
  );
  expect(tasks).toMatchObject([
    {
      script: 'tar xf a -C "${{ temp }}"/a && ls "${{ temp }}/a" ./tmp "$A"/tmp /tmpfs',
      env: { DB: "sqlite://${{ temp }}/db" },
    },
    { script: 'docker run -v "${{ temp }}"/a:/tmp/b img ls /tmp/b', cwd: "${{ temp }}/a" },
    { script: "npm run report && cat /tmp/report" },
  ]);
  expect(doubts).toMatchObject([{ script: "npm run smoke" }]);
});
