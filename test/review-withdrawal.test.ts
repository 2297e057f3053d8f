// drover's formal approval does not outlive a later review of its own that does not pass.
import { expect } from "bun:test";
import { appendSettings } from "./support/agents.ts";
import { eachForge, forgeTest, hostRepo } from "./support/forges.ts";
import { changedRepo, FLAG_READER } from "./support/review.ts";
import { until, World } from "./support/world.ts";

const BLOCKER = { "a.js": "FLAG security critical Runs input\n" };
const SCRIPT = `(job) => process.env.SILENT || job.role === "fix" ? "No" : (${FLAG_READER})(job)`;

/** A colleague's pull request that needs one approval, and has drover's. `role` is the user's own. */
async function approvedPull(kind, world, role = "admin") {
  const { repo, asked } = await changedRepo(world, { "a.js": "fine\n" }, { script: SCRIPT });
  const hosted = await hostRepo(kind, world, repo);
  await repo.git("push", "-qu", "origin", "main", "work");
  const author = await hosted.person("colleague", "write");
  const { number } = await hosted.openPull({ branch: "work", body: "3 passed in 1s", as: author });
  await hosted.require([], { approvals: 1, classic: true });
  const user = role === "admin" ? undefined : await hosted.person("writer", role);
  if (user) world.env[hosted.tokenVariable] = user.token;
  appendSettings(world, `[repos."${hosted.address.owner}/*"]\nrepair_others = true`);

  const review = (flags = [], options = {}) => repo.drover(["review", "--json", ...flags], options);
  expect((await review(["--auto-approve"])).json.approval.state).toBe("approved");
  return {
    ...{ repo, hosted, number, user, asked, review },
    babysit: () => repo.drover(["babysit", "--local", "--test-cmd", "true"]),
    async push(files) {
      const sha = await repo.commit(files);
      await repo.git("push", "-q");
      await until(async () => (await hosted.pull(number)).sha === sha);
    },
    verdicts: async () => (await hosted.reviews(number)).map(({ state }) => state).filter((one) => one !== "commented"),
    [Symbol.dispose]: hosted[Symbol.dispose],
  };
}

eachForge((kind, test) => {
  for (const role of ["admin", "write"]) {
    test(`every approval by drover is withdrawn when it blocks, with ${role} access, and can be earned again`, async () => {
      using world = new World();
      using pull = await approvedPull(kind, world, role);
      await pull.push({ "b.js": "fine\n" });
      await pull.review(["--auto-approve"]);
      await pull.push(BLOCKER);
      const run = await pull.review();
      const deletes = kind === "gitea" && role === "write";
      expect([run.code, run.json.withdrawal.state, await pull.verdicts()]).toEqual(
        deletes ? [1, "deleted", ["dismissed"]] : [1, "dismissed", ["dismissed", "dismissed"]],
      );
      expect(run.stderr).toContain("approval is withdrawn");
      expect((await pull.review()).json.withdrawal).toBeUndefined();

      await pull.push({ "a.js": "mended\n" });
      await pull.review(["--auto-approve"]);
      expect((await pull.verdicts()).at(-1)).toBe("approved");
    });
  }

  test("the loop's review withdraws it too", async () => {
    using world = new World();
    using pull = await approvedPull(kind, world);
    await pull.push(BLOCKER);
    expect([(await pull.babysit()).stdout, await pull.verdicts()]).toEqual([
      expect.stringContaining("approval is withdrawn"),
      ["dismissed"],
    ]);
  });

  test("an approval given by hand stays", async () => {
    using world = new World();
    using pull = await approvedPull(kind, world, "write");
    await pull.hosted.review(pull.number, { event: "approve", body: "Fine by me", as: pull.user });
    // Someone else's is not drover's, whatever it says.
    await pull.hosted.review(pull.number, { event: "approve", body: "<!-- drover:approval -->" });
    const before = await pull.verdicts();
    await pull.push(BLOCKER);
    expect([(await pull.review()).code, await pull.verdicts()]).toEqual([1, before]);
    expect(before.slice(-2)).toEqual(["approved", "approved"]);
  });
});

const github = forgeTest("github");

github("where a writer may not dismiss, a request for changes replaces the approval, once", async () => {
  using world = new World();
  using pull = await approvedPull("github", world, "write");
  pull.hosted.stored.protections.get("main").dismissers = [];
  await pull.push(BLOCKER);
  expect((await pull.review()).json.withdrawal).toEqual({ state: "overruled" });
  await pull.review();
  expect(await pull.verdicts()).toEqual(["approved", "changes_requested"]);
});

github("a withdrawal that fails is said, fails the command, and is tried again at no cost", async () => {
  using world = new World();
  using pull = await approvedPull("github", world);
  const { server } = pull.hosted;
  await pull.push(BLOCKER);
  server.fault({ path: /dismissals$/, times: 99 });
  const run = await pull.review();
  expect([run.code, run.json.verdict, run.json.withdrawal.state]).toEqual([2, "blocked", "failed"]);
  expect(run.stderr).toContain("could not be withdrawn");
  expect((await pull.hosted.statuses(run.json.sha)).at(-1).state).toBe("failure");
  pull.asked();
  const loop = await pull.babysit();
  expect([loop.code, loop.stderr, pull.asked()]).toEqual([2, expect.stringContaining("could not be withdrawn"), []]);

  server.faults.length = 0;
  await pull.babysit();
  expect(await pull.verdicts()).toEqual(["dismissed"]);
});

github("with no answer from the judges, an approval stays only on the commit that earned it", async () => {
  using world = new World();
  using pull = await approvedPull("github", world);
  const silent = { env: { SILENT: "1" } };
  expect([(await pull.review(["--force"], silent)).code, await pull.verdicts()]).toEqual([2, ["approved"]]);
  await pull.push({ "b.js": "new\n" });
  expect([(await pull.review([], silent)).code, await pull.verdicts()]).toEqual([2, ["dismissed"]]);
});
