import { expect } from "bun:test";
import { commandAgent, passingTo } from "./support/agents.ts";
import { APP, MENDS } from "./support/babysit.ts";
import { callApi, eachForge, forgeTest, hostRepo, untilMainIsKnown } from "./support/forges.ts";
import { World } from "./support/world.ts";

const github = forgeTest("github");

/** A clone of a fork, on the branch `work`, whose user can only read `upstream`. */
async function contributing(kind, world) {
  const repo = await world.repo("app", APP);
  const hosted = await hostRepo(kind, world, repo, { remote: "upstream" });
  await repo.git("push", "-q", "upstream", "main");
  await untilMainIsKnown(hosted);
  const me = await hosted.person("contributor", "read");
  const fork = await hosted.fork(me);
  await repo.git("remote", "add", "origin", fork.url);
  await repo.git("checkout", "-qb", "work");
  const sha = await repo.commit({ "new.txt": "new\n" });
  await repo.git("push", "-qu", "origin", "work");
  world.env[hosted.tokenVariable] = me.token;
  const open = () => hosted.openPull({ branch: "work", from: fork, as: me });
  return { repo, hosted, sha, open, [Symbol.dispose]: hosted[Symbol.dispose] };
}

eachForge((kind, test) => {
  test("a reader checks, opens and babysits, and owes no status", async () => {
    using world = new World();
    using at = await contributing(kind, world);
    const { repo, hosted, sha } = at;
    expect(await repo.drover(["open"])).toMatchObject({ code: 0 });
    const checked = await repo.drover(["check", "--json"]);
    expect(checked).toMatchObject({ code: 0, json: { state: "success", posted: false, notPosted: "read-only" } });
    expect(await repo.drover(["babysit", "--json"])).toMatchObject({ code: 0, json: { state: "green" } });
    expect((await repo.drover([])).output).not.toContain("drover post");
    expect(await hosted.statuses(sha)).toEqual([]);
  });
});

github("a reader's repair goes to the fork, and its status is posted once they may write", async () => {
  using world = new World();
  using at = await contributing("github", world);
  const { repo, hosted } = at;
  const broken = await repo.commit({ "app.txt": "bug\n" });
  await repo.git("push", "-q");
  const { number } = await at.open();
  commandAgent(world, MENDS, { settings: passingTo(MENDS) });
  expect(await repo.drover(["babysit", "--json"])).toMatchObject({ code: 0, json: { state: "green" } });
  const { sha } = await hosted.pull(number);
  expect(sha).not.toBe(broken);
  await hosted.person("contributor", "write");
  await repo.drover(["babysit"]);
  expect(await hosted.statuses(sha)).toMatchObject([{ state: "success" }]);
});

eachForge((kind, test) => {
  test("a reader's babysit hears maintainers, and no other reader", async () => {
    using world = new World();
    using at = await contributing(kind, world);
    const { repo, hosted } = at;
    const [reviewer, merger, former] = await Array.fromAsync(["reviewer", "merger", "former"], (login) =>
      hosted.person(login, "write"),
    );
    const bystander = await hosted.person("bystander", "read");
    if (kind === "github") {
      for (const { login, token } of [merger, former]) {
        await repo.git("checkout", "-qb", login, "main");
        await repo.commit({ [login]: "" });
        await repo.git("push", "-q", "upstream", login);
        const { number } = await hosted.openPull({ branch: login });
        const { api, owner, name } = hosted.address;
        await callApi(`${api}/repos/${owner}/${name}/pulls/${number}/merge`, token, "PUT", {});
      }
      await repo.git("checkout", "-q", "work");
    }
    const { number } = await at.open();
    await hosted.inlineComment(number, { as: reviewer, path: "new.txt", line: 1, body: "From the reviewer" });
    await hosted.inlineComment(number, { as: bystander, path: "new.txt", line: 1, body: "From the bystander" });
    await hosted.comment(number, "From the merger", { as: merger });
    await hosted.comment(number, "From the former", { as: former });
    if (kind === "github") hosted.stored.roles.delete("former");
    else await hosted.api("DELETE", "/collaborators/former");
    const agent = commandAgent(world, MENDS);
    await repo.drover(["babysit", "--once", "--only", "comments"]);
    const heard = new Set(agent.calls()[0].prompt.match(/(?<=From the )(reviewer|bystander|merger|former)/g));
    expect([...heard].sort()).toEqual(["merger", "reviewer"]);
  });
});

github("a re-run, a required status and the merge are left to a maintainer", async () => {
  using world = new World();
  using at = await contributing("github", world);
  const { repo, hosted, sha } = at;
  await at.open();
  await hosted.require(["Validate (local)"]);
  await hosted.job(sha, { conclusion: "failure", log: "npm error code ECONNRESET" });
  expect(await repo.drover(["babysit"])).toMatchObject({ code: 3 });
  expect((await repo.drover(["inbox", "--json"])).json.items.map(({ title }) => title).sort()).toEqual([
    "main requires Validate (local), which only a maintainer's drover can post",
    expect.stringContaining("ask a maintainer to run it again"),
  ]);
  const merged = await repo.drover(["merge"]);
  expect(merged).toMatchObject({ code: 3, output: expect.stringContaining("a maintainer has to merge it") });
  expect(hosted.server.requests.filter(({ path }) => /rerun|merge$/.test(path))).toEqual([]);
  expect((await repo.drover(["doctor"])).output).toContain("works from a fork");
});

github("a writer whose token may not post a status still gets an error", async () => {
  using world = new World();
  using at = await contributing("github", world);
  await at.hosted.person("contributor", "write");
  const message = "Resource not accessible by personal access token";
  at.hosted.server.fault({ path: /statuses/, status: 403, message, times: 9 });
  expect(await at.repo.drover(["check", "--json"])).toMatchObject({ code: 2, json: { notPosted: "refused" } });
});
