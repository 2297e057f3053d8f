import { expect } from "bun:test";
import { connected, passed } from "./support/connected.ts";
import { eachForge, forgeTest } from "./support/forges.ts";
import { until, World } from "./support/world.ts";

const VALIDATE = passed.context;
const github = forgeTest("github");
const gitea = forgeTest("gitea");

async function protect({ repo }, ...flags) {
  const { code, stderr, stdout } = await repo.drover(["protect", "--json", ...flags]);
  expect([code, stderr]).toEqual([0, ""]);
  return JSON.parse(stdout).change;
}

function rules({ hosted }) {
  return hosted.api("GET", hosted.address.kind === "github" ? "/rules/branches/main" : "/branch_protections");
}

async function required(at) {
  return (await rules(at)).flatMap((rule) =>
    rule.enable_status_check
      ? rule.status_check_contexts
      : (rule.parameters?.required_status_checks.map(({ context }) => context) ?? []),
  );
}

eachForge((kind, test) => {
  test("protect and --remove can each run twice, and leave nothing behind", async () => {
    using at = await connected(kind);
    expect([await protect(at), await protect(at)]).toEqual(["added", "none"]);
    expect(await required(at)).toEqual([VALIDATE]);
    expect([await protect(at, "--remove"), await protect(at, "--remove")]).toEqual(["removed", "none"]);
    expect(await at.hosted.api("GET", kind === "github" ? "/rulesets" : "/branch_protections")).toEqual([]);
  });

  test("contexts come and go one by one, and the default is the config's", async () => {
    using at = await connected(kind);
    const config = 'export default { context: "Mine", checks: [{ name: "ok", run: ["true"] }] };';
    await at.repo.commit({ "drover.config.ts": config });
    expect((await at.repo.drover(["protect"])).stdout).toMatch(/^main of \S+ now requires "Mine"\.\n$/);
    await protect(at, "--context", "Second");
    expect(await required(at)).toEqual(["Mine", "Second"]);
    await protect(at, "--remove");
    expect(await required(at)).toEqual(["Second"]);
  });

  test("--dry-run changes nothing", async () => {
    using at = await connected(kind);
    expect((await at.repo.drover(["protect", "--dry-run"])).stdout).toContain(`would require "${VALIDATE}"`);
    expect(await rules(at)).toEqual([]);
    await protect(at);
    expect(await protect(at, "--remove", "--dry-run")).toBe("removed");
    expect(await required(at)).toEqual([VALIDATE]);
  });

  test("only an admin can protect", async () => {
    using at = await connected(kind);
    const env = { [at.hosted.tokenVariable]: await at.hosted.collaborator("write") };
    const { code, stderr } = await at.repo.drover(["protect"], { env });
    expect([code, stderr]).toEqual([2, expect.stringContaining("Only an admin")]);
  });
});

github("the ruleset lets admins bypass it, is found on a later page, and keeps the user's edits", async () => {
  using at = await connected("github");
  const others = Array.from({ length: 120 }, (_, id) => ({ id, name: `team ${id}`, enforcement: "disabled" }));
  const { rulesets } = at.hosted.stored;
  rulesets.push(...structuredClone(others));
  await protect(at);
  const ours = rulesets.at(-1);
  expect(ours.bypass_actors).toEqual([{ actor_id: 5, actor_type: "RepositoryRole", bypass_mode: "always" }]);

  ours.rules.push({ type: "deletion" });
  Object.assign(ours, { enforcement: "disabled", bypass_actors: [] });
  expect(await protect(at)).toBe("added");
  expect(await required(at)).toEqual([VALIDATE]);
  await protect(at, "--remove");
  expect(rulesets).toEqual([...others, expect.objectContaining({ rules: [{ type: "deletion" }], bypass_actors: [] })]);
});

github("a creation whose answer is lost is not repeated, and the next run finds it", async () => {
  using at = await connected("github");
  at.hosted.server.fault({ method: "POST", status: 502, afterEffect: true });
  expect((await at.repo.drover(["protect"])).code).toBe(2);
  expect(await protect(at)).toBe("none");
  expect(at.hosted.server.requests.filter(({ method }) => method === "POST")).toHaveLength(1);
});

github("the refusal on a free private repository is explained", async () => {
  using at = await connected("github");
  at.hosted.stored.plan = "free";
  const { code, stderr } = await at.repo.drover(["protect"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("private repository on the free plan")]);
});

github("without a forge, protect says what to set up", async () => {
  using world = new World();
  const repo = await world.repo("app", { file: "" });
  expect(await repo.drover(["protect"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no remote") });
  await repo.git("remote", "add", "origin", "../elsewhere");
  expect(await repo.drover(["protect"])).toMatchObject({ code: 2, stderr: expect.stringContaining("[forges]") });
});

gitea("a merge needs the status, but the admin can still force one and push", async () => {
  using at = await connected("gitea");
  const context = "Validate [mac]";
  await protect(at, "--context", context);
  const pullRequest = async (head) => {
    await at.repo.git("checkout", "-q", "-b", head, "main");
    const sha = await at.repo.commit({ [head]: head });
    await at.repo.git("push", "-q", "origin", head);
    const { number } = await at.hosted.api("POST", "/pulls", { title: head, head, base: "main" });
    await until(async () => (await at.hosted.api("GET", `/pulls/${number}`)).mergeable, "the conflict check");
    return { sha, merge: (options) => at.hosted.api("POST", `/pulls/${number}/merge`, { Do: "merge", ...options }) };
  };
  const green = await pullRequest("green");
  await expect(green.merge()).rejects.toThrow(/405.*status checks/i);
  await at.forge.postStatus(green.sha, { ...passed, context });
  await green.merge();
  await (await pullRequest("forced")).merge({ force_merge: true });
  await at.repo.git("push", "-q", "--force", "origin", "HEAD:main");
});

gitea("a glob rule that covers the branch gains the context and keeps the rest", async () => {
  using at = await connected("gitea");
  await at.hosted.api("POST", "/branch_protections", {
    rule_name: "{main,release/*}",
    enable_push: true,
    enable_push_whitelist: true,
    push_whitelist_usernames: [at.hosted.address.owner],
    required_approvals: 2,
    enable_status_check: true,
    status_check_contexts: ["ci"],
  });
  const before = { ...(await rules(at))[0], updated_at: expect.any(String) };
  await protect(at);
  expect(await rules(at)).toEqual([{ ...before, status_check_contexts: ["ci", VALIDATE] }]);
  await protect(at, "--remove");
  expect(await rules(at)).toEqual([before]);
});

gitea("the user's own rule outlives --remove, and no demand of it is dropped or woken", async () => {
  using at = await connected("gitea");
  const edit = (fields) => at.hosted.api("PATCH", "/branch_protections/main", fields);
  await at.hosted.api("POST", "/branch_protections", { rule_name: "main", enable_push: true });
  expect([await protect(at), await protect(at, "--remove")]).toEqual(["added", "removed"]);
  expect(await rules(at)).toMatchObject([{ rule_name: "main", enable_status_check: false }]);

  await edit({ enable_status_check: true });
  await protect(at);
  expect(await required(at)).toEqual(["*", VALIDATE]);

  await edit({ enable_status_check: false, status_check_contexts: ["retired job"] });
  expect(await at.repo.drover(["protect"])).toMatchObject({ code: 2, stderr: expect.stringContaining("retired job") });
});

gitea("a repository with no branch yet is told to push", async () => {
  using at = await connected("gitea", { push: false });
  expect(await at.repo.drover(["protect"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Push it first"),
  });
});
