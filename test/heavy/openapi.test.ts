import { expect, test } from "bun:test";
import { departures, operationOf } from "../support/github/openapi.ts";
import { projectRoot, World } from "../support/world.ts";

const CONTRACTS = ["forge", "pulls", "progress", "one-account"].map((name) => `./test/${name}-contract.test.ts`);

/** The contract tests have to reach at least these, or the check would pass by seeing nothing. */
const OPERATIONS = `
  actions/download-job-logs-for-workflow-run actions/get-job-for-workflow-run actions/list-workflow-runs-for-repo
  actions/re-run-workflow-failed-jobs checks/get checks/list-for-ref repos/get-branch checks/list-annotations git/list-matching-refs issues/create-comment issues/get
  issues/update-comment pulls/create pulls/create-review pulls/dismiss-review pulls/get pulls/list pulls/merge
  repos/create-commit-status repos/create-repo-ruleset repos/delete-repo-ruleset repos/get repos/get-branch-protection
  repos/get-branch-rules repos/get-collaborator-permission-level repos/get-combined-status-for-ref
  repos/get-repo-ruleset repos/get-repo-rulesets repos/list-activities repos/update-repo-ruleset users/get-authenticated
  repos/list-branches-for-head-commit
`.match(/\S+/g);

test("drover's REST requests and the stand-in's answers fit GitHub's description", async () => {
  using world = new World();
  const traffic = world.path("traffic.jsonl");
  const flags = ["--parallel=4", "--no-isolate", "--preload=./test/support/github/record.ts", "-t", "github: "];
  const argv = [process.execPath, "--no-env-file", "test", ...flags];
  const env = { ...process.env, DROVER_TEST_TRAFFIC: traffic };
  const child = Bun.spawn([...argv, ...CONTRACTS], { cwd: projectRoot, env, stdout: "ignore", stderr: "pipe" });
  const [output, code] = await Promise.all([child.stderr.text(), child.exited]);
  expect(code, output).toBe(0);
  const exchanges = Bun.JSONL.parse(await Bun.file(traffic).text());
  expect([...new Set(exchanges.flatMap(departures))]).toEqual([]);
  expect(exchanges.map((exchange) => operationOf(exchange).operationId)).toEqual(expect.arrayContaining(OPERATIONS));
}, 300_000);

const MERGE = {
  method: "PUT",
  path: "/repos/a/b/pulls/1/merge",
  body: { sha: "1" },
  status: 200,
  answer: { merged: true },
};

test.each([
  [{ path: "/repos/a/b/pulls/1/land" }, "no operation"],
  [{ query: { force: "1" } }, "force"],
  [{ body: { mergeMethod: "squash" } }, "mergeMethod"],
  [{ body: { merge_method: "fast-forward" } }, "allowed values"],
  [{ method: "POST", path: "/repos/a/b/statuses/1", body: {}, status: 422 }, "state"],
  [{ status: 201 }, "does not answer 201"],
  [{ answer: { merged: "yes" } }, "boolean"],
  [{ answer: { landed: true } }, "landed"],
])("%j does not fit", (change, word) => {
  expect(departures(MERGE)).toEqual([]);
  expect(departures({ ...MERGE, ...change })).toEqual([expect.stringContaining(word)]);
});
