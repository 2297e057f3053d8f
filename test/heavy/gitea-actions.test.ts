import { expect } from "bun:test";
import { openedPull } from "../support/babysit.ts";
import { giteaWithActions } from "../support/gitea.ts";
import { giteaRunner } from "../support/gitea-runner.ts";
import { testWith } from "../support/programs.ts";
import { until, World } from "../support/world.ts";

const WORKFLOW = `name: CI
on: pull_request
jobs:
  unit:
    runs-on: host
    steps:
      - uses: actions/checkout@v4
      - name: Look for bugs
        run: sh check.sh
`;
const BASE = {
  "app.txt": "fine\n",
  // act can lose the output of a step that ends as soon as it has printed.
  "check.sh": `if grep -q bug app.txt; then echo "AssertionError: found $(cat app.txt)"; sleep 2; exit 1; fi\n`,
  ".gitea/workflows/ci.yml": WORKFLOW,
};

testWith("gitea", "act", "bwrap")(
  "the log of a real job on Gitea leads to a repair, which the next job passes",
  async () => {
    using world = new World();
    using gitea = await giteaWithActions();
    world.giteaAccount = gitea.account;
    using pull = await openedPull("gitea", world, { base: BASE, change: { "app.txt": "bug 42\n" } });
    const runNextJob = await giteaRunner(world, pull.hosted);
    const reported = (sha, state) =>
      until(async () => (await pull.hosted.statuses(sha)).at(-1)?.state === state, `a status of ${state}`, 60_000);

    await reported(pull.sha, "pending");
    expect((await pull.babysit("--once", "--test-cmd", "true")).json.reason).toContain("a runner to take CI / unit");
    await until(runNextJob, "the first job", 60_000);
    await reported(pull.sha, "failure");

    const repair = await pull.babysit("--once");
    expect([repair.code, pull.roles()]).toEqual([3, ["fix"]]);
    const [{ prompt }] = pull.agent.calls();
    expect(prompt).toContain("AssertionError: found bug 42");

    const repaired = await pull.hosted.tip("work");
    await until(runNextJob, "the second job", 60_000);
    await reported(repaired, "success");
    expect((await pull.babysit()).json).toMatchObject({ state: "green", sha: repaired });
  },
  240_000,
);

const SUMMED_UP = `${WORKFLOW}  all:
    name: All green
    runs-on: host
    needs: [unit]
    if: always()
    steps:
      - name: Verdict
        run: test "\${{ needs.unit.result }}" = success
`;

testWith("gitea", "act", "bwrap")(
  "a real job on Gitea that sums up others follows their flake, and costs no repair",
  async () => {
    using world = new World();
    using gitea = await giteaWithActions();
    world.giteaAccount = gitea.account;
    const base = {
      "check.sh": 'echo "Error: read ECONNRESET"; sleep 2; exit 1\n',
      ".gitea/workflows/ci.yml": SUMMED_UP,
    };
    using pull = await openedPull("gitea", world, { base });
    const runNextJob = await giteaRunner(world, pull.hosted);
    await until(runNextJob, "the first job", 60_000);
    await until(runNextJob, "the job that sums it up", 60_000);
    const failures = async () => (await pull.hosted.statuses(pull.sha)).filter(({ state }) => state === "failure");
    await until(async () => (await failures()).length === 2, "both failures", 60_000);

    await pull.babysit("--once", "--test-cmd", "true");
    expect(pull.roles()).toEqual([]);
    expect(await pull.inbox()).toMatchObject([{ title: expect.stringMatching(/^CI \/ unit \S+ looks flaky/) }]);
  },
  240_000,
);
