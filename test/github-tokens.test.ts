import { expect, test } from "bun:test";
import { knownHosts } from "../src/forge/hosts.ts";
import { openedPull } from "./support/babysit.ts";
import { forgeTest } from "./support/forges.ts";
import { World } from "./support/world.ts";

const github = forgeTest("github");

github("a sweep says what hides pull requests from it", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { stored, server } = pull.hosted;
  const [seen] = await pull.hosted.seed({ pulls: 1 });
  seen.private = false;
  const swept = async () => {
    const { code, json } = await world.drover(["sweep", "--dry-run", "--json"]);
    return [code, json.pulls.length, ...json.problems];
  };
  for (const saml of [true, "silent"]) {
    stored.saml = saml;
    expect(await swept()).toEqual([0, 1, expect.stringMatching(/SAML.*Authorize the token/)]);
  }
  stored.saml = false;
  server.state.user("acme").scopes = "public_repo";
  expect(await swept()).toEqual([0, 1, expect.stringMatching(/private repositories.*--scopes repo/)]);
  server.state.user("acme").scopes = undefined;
  expect(await swept()).toEqual([0, 2]);
});

github("the next sweep begins with the page size that worked, which a dry run does not store", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "" } });
  const { server } = pull.hosted;
  const errors = [{ type: "RESOURCE_LIMITS_EXCEEDED", message: "Resource limits for this query exceeded." }];
  server.fault({ times: 9, status: 200, body: { errors }, when: ({ body }) => body?.variables?.size === 100 });
  await world.drover(["sweep", "--dry-run"]);
  await world.drover(["sweep"]);
  expect((await world.drover(["sweep", "--json"])).json.pulls).toHaveLength(1);
  expect(server.requests.flatMap(({ body }) => body?.variables?.size ?? [])).toEqual([100, 20, 100, 20, 20]);
});

test("a ghe.com host is known by a repository that is used or named, and no other host is", () => {
  const repos = { "Named.ghe.com/acme/*": {}, "owner.ghe.com/app": {}, "*.ghe.com/acme/app": {} };
  const used = ["used.ghe.com/acme/app", "used.ghe.com/acme/lib", "used.ghe.com.example/acme/app", "/a.ghe.com/b/c"];
  expect(knownHosts({ repos }, used).filter(({ host }) => host.includes("ghe"))).toEqual([
    { kind: "github", host: "named.ghe.com", api: "https://api.named.ghe.com" },
    { kind: "github", host: "used.ghe.com", api: "https://api.used.ghe.com" },
  ]);
});

github("doctor names a missing scope", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "" } });
  const { hosted, repo } = pull;
  hosted.stored.private = false;
  for (const [scopes, state, text] of [
    ["gist, repo", "optional", "workflow scope"],
    ["public_repo, workflow", "optional", "private repositories"],
    ["repo:status", "broken", "repo scope"],
    ["", "working", "admin"],
  ]) {
    hosted.server.state.user("acme").scopes = scopes;
    const { json } = await repo.drover(["doctor", "--json"]);
    const forge = Object.values(json)
      .flat()
      .find((line) => line?.name === "forge");
    expect(forge).toMatchObject({ state, detail: expect.stringContaining(text) });
  }
});

github("an app's token posts a status, and stops a review before a judge is paid", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { hosted, repo, sha } = pull;
  const app = hosted.bot("github-actions");
  hosted.stored.roles.set(app.login, "write");
  world.env[hosted.tokenVariable] = app.token;
  for (const command of ["review", "babysit"])
    expect(await repo.drover([command])).toMatchObject({ code: 2, output: expect.stringContaining("is an app's") });
  expect([pull.roles(), await hosted.statuses(sha)]).toEqual([[], []]);
  expect((await repo.drover(["check", "--json"])).json.posted).toBe(true);
  // It is not taken for a reader, who would owe no status.
  hosted.server.fault({ path: /statuses/, status: 403, message: "Resource not accessible by integration", times: 9 });
  expect((await repo.drover(["check", "--force"])).code).toBe(2);
});
