import { expect } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");
const NO_CONFIG = { base: { "app.txt": "fine\n" } };
const failed = (name, script, output = "") => ({
  ...{ name, conclusion: "failure" },
  log: `##[group]Run ${script}\n${script}\nshell: bash\n##[endgroup]\n${output}\n##[error]Process completed with exit code 1.\n`,
});
const FLAKE = failed("test", "npm ci", "npm error code ECONNRESET");
const REFUSED = failed("test", "gh pr comment", "gh: Resource not accessible by integration (HTTP 403)");
const SUMMARY = failed("all-green", 'test "failure" = "success"');
const TIMED_OUT = {
  ...{ name: "test", conclusion: "cancelled", log: "##[error]The operation was canceled." },
  annotations: [{ message: "The job has exceeded the maximum execution time of 10m0s" }],
};

test.each([
  ["a flake and the job that sums it up", [FLAKE, SUMMARY]],
  ["a job that ran out of time", [TIMED_OUT]],
])("%s: one re-run, and no agent", async (_, jobs) => {
  using world = new World();
  using pull = await openedPull("github", world, NO_CONFIG);
  for (const job of jobs) await pull.hosted.job(pull.sha, job);
  pull.hosted.ci((_, attempt) => (attempt === 1 ? [] : jobs.map(({ name }) => ({ name }))));
  const run = await pull.babysit();
  expect([run.code, pull.hosted.reruns.length, pull.roles()]).toEqual([0, 1, []]);
});

test("a refused token and a status that wants authorisation are inbox items; a cancelled job stays cancelled", async () => {
  using world = new World();
  using pull = await openedPull("github", world, NO_CONFIG);
  const { hosted, sha } = pull;
  await hosted.job(sha, { conclusion: "cancelled" });
  expect((await pull.babysit()).json.reason).toContain("test was cancelled");

  await hosted.job(sha, REFUSED);
  await hosted.api("POST", `/statuses/${sha}`, {
    ...{ context: "Preview", state: "failure" },
    description: "Authorization required to deploy.",
  });
  const run = await pull.babysit();
  expect([run.code, hosted.reruns.length, pull.roles()]).toEqual([3, 0, []]);
  expect((await pull.inbox()).map(({ title }) => title.split(",")[0]).sort()).toEqual([
    "Preview failed for want of a permission or a tool",
    "test failed for want of a permission or a tool",
  ]);
});

test("an app's call for action is a failure, which holds up no merge that does not require it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, NO_CONFIG);
  const { hosted, sha } = pull;
  await hosted.require(["test"]);
  await hosted.job(sha, {});
  await hosted.job(sha, { app: "Analyser", name: "Analysis", conclusion: "action_required" });
  expect((await pull.babysit("--dry-run")).json.reason).toBe("find out why Analysis failed");
  expect((await pull.repo.drover(["merge", "--json"])).json.state).toBe("merged");
});

test("babysit shows its checks as they run, then says that no runner has taken the job", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  await pull.hosted.job(pull.sha, { status: "queued" });
  const run = await pull.babysit("--once");
  expect(run.stderr).toMatch(/> Tests started\n✓ Tests passed in/);
  expect([run.code, run.json.reason]).toEqual([3, "waiting for a runner to take test (ten minutes at most)"]);
});

test.each([
  ["a flake and its summary", [FLAKE, SUMMARY], 1],
  ["a summary alone", [SUMMARY], 0],
  ["a refused token", [REFUSED], 0],
])("thrown out of the merge queue by %s", async (_, jobs, queued) => {
  using world = new World();
  using pull = await openedPull("github", world, NO_CONFIG);
  const { hosted } = pull;
  hosted.requireQueue(["slow"]);
  await hosted.job(pull.sha, { name: "slow" });
  await pull.repo.drover(["merge", "--timeout", "1ms"]);
  const [{ sha }] = hosted.queue();
  for (const job of jobs) await hosted.job(sha, job);
  await hosted.eject(pull.number, "failed_checks");
  await world.drover(["sweep"]);
  expect([hosted.queue().length, (await pull.inbox()).length]).toEqual([queued, 1 - queued]);
});
