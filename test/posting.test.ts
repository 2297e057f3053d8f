import { expect, test } from "bun:test";
import { configOf, sh } from "./support/checks.ts";
import { eachForge, hostRepo } from "./support/forges.ts";
import { until, World } from "./support/world.ts";

const passing = configOf([{ name: "Tests", run: sh("test ! -e broken") }]);
const states = async (hosted, sha) => (await hosted.statuses(sha)).map(({ state }) => state);
const posted = (hosted, sha) =>
  until(async () => (await states(hosted, sha)).findLast((state) => state !== "pending"), "a result");

async function pushedRepo(kind, world, files = passing) {
  const repo = await world.repo("app", files);
  const hosted = await hostRepo(kind, world, repo);
  await repo.git("push", "-q", "origin", "main");
  return { repo, hosted, sha: await repo.git("rev-parse", "HEAD"), [Symbol.dispose]: hosted[Symbol.dispose] };
}

eachForge((kind, test) => {
  test("a pushed commit goes pending, then gets its result", async () => {
    using world = new World();
    using pushed = await pushedRepo(kind, world);
    const { repo, hosted, sha } = pushed;
    expect((await repo.drover(["check", "--json"])).json.posted).toBe(true);
    expect(await hosted.statuses(sha)).toEqual([
      { state: "pending", context: "Validate (local)", description: "Validating..." },
      { state: "success", context: "Validate (local)", description: expect.stringMatching(/^1 passed in .*: Tests$/) },
    ]);
    const broken = await repo.commit({ broken: "" });
    await repo.git("push", "-q", "origin", "main");
    expect((await repo.drover(["check"])).code).toBe(1);
    expect(await states(hosted, broken)).toEqual(["pending", "failure"]);
  });

  test("a commit validated before its push is posted by the hook", async () => {
    using world = new World();
    using pushed = await pushedRepo(kind, world);
    const { repo, hosted } = pushed;
    await repo.drover(["install-hook"]);
    const sha = await repo.commit({ broken: "" });
    const run = await repo.drover(["check"]);
    expect([run.code, run.stdout]).toEqual([
      1,
      expect.stringContaining("Nothing was posted: the commit is not pushed"),
    ]);
    await repo.git("push", "-q", "origin", "main");
    expect(await posted(hosted, sha)).toBe("failure");
  });

  test("a result made with no remote is posted from another clone", async () => {
    using world = new World();
    const repo = await world.repo("app", passing);
    const offline = await repo.drover(["check"]);
    expect([offline.code, offline.stdout]).toEqual([0, expect.stringContaining("Nothing was posted")]);
    using hosted = await hostRepo(kind, world, repo);
    await repo.git("push", "-q", "origin", "main");
    expect((await repo.localCheck(["post", "HEAD"])).code).toBe(0);

    const sha = await repo.commit();
    await repo.drover(["check"]);
    await repo.git("push", "-q", "origin", "main");
    const other = await world.clone(hosted.url, "other");
    expect((await other.drover(["post", sha])).code).toBe(0);
    expect(await states(hosted, sha)).toEqual(["success"]);
    expect((await other.drover(["log"])).stdout).toContain("Tests passed");
  });
});

test("a run takes two requests, and pending never delays the checks", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world, configOf([{ name: "A", run: ["touch", world.path("ran")] }]));
  const { repo, hosted, sha } = pushed;
  const pending = hosted.server.hold((call) => call.body.state === "pending");
  const run = repo.start(["check"]);
  await until(() => Bun.file(world.path("ran")).exists());
  expect(await states(hosted, sha)).toEqual([]);
  pending.release();
  await run.done;
  expect(await states(hosted, sha)).toEqual(["pending", "success"]);
  expect(hosted.server.requests).toHaveLength(2);
});

test("with the forge unreachable the exit code is the checks', and the next run sends the result", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const { repo, hosted, sha } = pushed;
  hosted.server.stop();
  const offline = await repo.drover(["check"]);
  expect([offline.code, offline.stdout]).toEqual([0, expect.stringContaining("Nothing was posted")]);
  expect((await repo.drover(["post", "HEAD"])).code).toBe(2);
  hosted.server.start();
  await repo.commit();
  expect((await repo.drover(["check"])).stdout).toContain(`Also posted the results of ${sha.slice(0, 7)}`);
  expect(await states(hosted, sha)).toEqual(["success"]);
});

test("unpushed results cost later runs no request until they are pushed", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const { repo, hosted } = pushed;
  const early = await repo.commit({ one: "" });
  await repo.drover(["check"]);
  await repo.commit({ two: "" });
  hosted.server.requests.length = 0;
  await repo.drover(["check"]);
  expect(hosted.server.requests).toHaveLength(2);
  await repo.git("push", "-q", "origin", "main");
  await repo.drover(["check"]);
  expect(await states(hosted, early)).toEqual(["success"]);
});

test("a refused post is exit 2, with the result kept", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const { repo, hosted, sha } = pushed;
  const run = await repo.drover(["check", "--json"], { env: { GH_ENTERPRISE_TOKEN: "expired-token" } });
  expect([run.code, run.json.state, run.json.posted]).toEqual([2, "success", false]);
  expect(run.output).not.toContain("expired-token");
  expect((await repo.drover(["post", "HEAD"])).code).toBe(0);
  expect(await states(hosted, sha)).toEqual(["success"]);
});

test("with no login the checks still decide the exit code", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const run = await pushed.repo.drover(["check", "--json"], { env: { GH_ENTERPRISE_TOKEN: "" } });
  expect([run.code, run.json.notPosted]).toEqual([0, "no-login"]);
});

test("an outage after pending does not leave the status there", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const { repo, hosted, sha } = pushed;
  hosted.server.fault({ status: 502, times: 1000, when: (call) => call.body.state !== "pending" });
  expect((await repo.drover(["check"])).code).toBe(2);
  hosted.server.faults.length = 0;
  expect(await posted(hosted, sha)).toBe("success");
});

test("the hook returns at once, and its poster waits for a commit that arrives late", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const { repo, hosted, sha: unvalidated } = pushed;
  const sha = await repo.commit();
  await repo.drover(["check"]);
  const zero = "0".repeat(40);
  const stdin = [
    `refs/heads/main ${sha} refs/heads/main ${zero}`,
    `refs/heads/old ${unvalidated} refs/heads/old ${zero}`,
    `refs/tags/v1 ${unvalidated} refs/tags/v1 ${zero}`,
    `(delete) ${zero} refs/heads/gone ${sha}\n`,
  ].join("\n");
  hosted.server.requests.length = 0;
  const hook = await repo.drover(["hook", "pre-push", "origin", hosted.url], { stdin });
  expect([hook.code, hook.stderr.trim().split("\n")]).toEqual([0, [expect.stringContaining("old (")]]);
  await until(() => hosted.server.requests.length > 0, "the first try");
  await repo.git("push", "-q", "origin", "main");
  expect(await posted(hosted, sha)).toBe("success");
});

test("post refuses a commit with no result, or with another repository's", async () => {
  using world = new World();
  using pushed = await pushedRepo("github", world);
  const { repo, hosted, sha } = pushed;
  const unrelated = await world.clone(repo.dir, "unrelated");
  await unrelated.git("remote", "remove", "origin");
  await unrelated.drover(["check"]);
  expect((await repo.drover(["post", "HEAD"])).code).toBe(1);
  expect(await states(hosted, sha)).toEqual([]);
});

test("twelve skips with long names and an emoji are accepted and counted", async () => {
  using world = new World();
  const source = `export default { checks: [{ name: "Runs", run: ["true"] }, ...Array.from({ length: 12 }, (_, at) =>
    ({ name: "🚀 A skipped check with a very long name " + at, skip: () => "not here", run: ["false"] }))] }`;
  using pushed = await pushedRepo("github", world, { "drover.config.ts": source });
  expect((await pushed.repo.drover(["check"])).code).toBe(0);
  expect((await pushed.hosted.statuses(pushed.sha)).at(-1).description).toContain("12 skipped");
});
