import { expect } from "bun:test";
import { connect } from "../src/forge/connect.ts";
import { openedPull } from "./support/babysit.ts";
import { withEnv } from "./support/connected.ts";
import { forgeTest } from "./support/forges.ts";
import { until, World } from "./support/world.ts";

const github = forgeTest("github");

const stateOf = async ({ hosted, number }) => (await hosted.pull(number)).state;

github("a sweep merges what GitHub was slow to allow, though nothing else has changed", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { hosted, repo } = pull;
  await hosted.require(["Validate (local)"]);
  hosted.stored.pulls[0].lagging = true;
  await repo.drover(["merge", "--detach"]);
  const sweep = async () => (await repo.drover(["sweep", "--json"])).json.pulls[0];
  await sweep();
  expect(await sweep()).toMatchObject({ state: "waiting" });
  hosted.stored.pulls[0].lagging = false;
  await until(async () => (await sweep()).state === "merged");
  expect(hosted.merges).toMatchObject([{ head: pull.sha }]);
});

github("merge waits for code scanning, which the admin could have bypassed", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { hosted, repo, sha } = pull;
  await repo.drover(["protect"]);
  const parameters = { code_scanning_tools: [{ tool: "CodeQL" }] };
  hosted.stored.rulesets[0].rules.push({ type: "code_scanning", parameters });
  await hosted.job(sha, { name: "Analyze", workflow: "CodeQL", status: "in_progress" });
  const waited = await repo.drover(["merge", "--timeout", "1s", "--json"]);
  expect(waited.json.reason).toContain("waiting for the forge to allow the merge");
  expect(await stateOf(pull)).toBe("open");
  await hosted.job(sha, { name: "Analyze", workflow: "CodeQL" });
  expect((await repo.drover(["sweep", "--json"])).json.pulls).toMatchObject([{ state: "merged" }]);
});

const SLOW_RULES = {
  workflows: [{ workflows: [{ path: "audit.yml" }] }, ({ hosted, sha }) => hosted.job(sha, { workflow: "audit.yml" })],
  required_deployments: [
    { required_deployment_environments: ["staging"] },
    ({ hosted, sha }) => Object.assign(hosted.stored, { deployments: [{ sha, environment: "staging" }] }),
  ],
};

for (const [type, [parameters, meet]] of Object.entries(SLOW_RULES)) {
  github(`the rule ${type} blocks a merge and the queue until it is met`, async () => {
    using world = new World();
    using pull = await openedPull("github", world);
    const { hosted, number, sha } = pull;
    await hosted.require([]);
    hosted.stored.rulesets[0].rules.push({ type, parameters });
    const forge = await withEnv(world.env, () => connect(hosted.address));
    expect((await forge.rules("main")).slow).toBe(true);
    expect((await forge.merge(number, sha, "merge")).outcome).toBe("blocked");
    hosted.requireQueue();
    expect((await forge.enqueue(number, sha)).outcome).toBe("blocked");
    await meet(pull);
    expect(await forge.enqueue(number, sha)).toEqual({ outcome: "accepted" });
  });
}

github("an app's approval counts only when GitHub counts it", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { hosted, repo, number } = pull;
  await hosted.require([], { approvals: 1 });
  const app = hosted.bot("coderabbitai");
  await hosted.review(number, { event: "approve", as: app });
  expect((await repo.drover(["merge", "--timeout", "1s", "--json"])).json.reason).toContain("1 more approval");
  hosted.stored.roles.set(app.login, "write");
  expect(await repo.drover(["merge", "--timeout", "20s"])).toMatchObject({ code: 0 });
  expect(await stateOf(pull)).toBe("merged");
});
