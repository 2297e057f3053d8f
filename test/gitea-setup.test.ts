// What a newcomer to Gitea can get wrong: the token's scopes, and a server on plain http.
import { expect, test } from "bun:test";
import { configOf, sh } from "./support/checks.ts";
import { forgeTest, hostRepo, untilMainIsKnown } from "./support/forges.ts";
import { tokenWith } from "./support/gitea.ts";
import { World } from "./support/world.ts";

const gitea = forgeTest("gitea");
const NEEDED = ["write:repository", "write:issue", "read:user"];
const ADVICE = `all the scopes that drover needs: ${NEEDED.join(", ")}. Set GITEA_TOKEN`;

async function lineOf(where, wanted, options) {
  return (await where.drover(["doctor", "--json"], options)).json.checks.find(({ name }) => name === wanted);
}

const scoped = async ({ address }, scopes) => ({ env: { GITEA_TOKEN: await tokenWith(address, scopes) } });

gitea("doctor names all the scopes that a token lacks, in a repository and outside one", async () => {
  using world = new World();
  const repo = await world.repo();
  using hosted = await hostRepo("gitea", world, repo);
  const reads = ["read:repository", "read:issue", "read:user"];
  for (const [where, scopes, missing] of [
    [repo, ["write:repository"], "write:issue, read:user"],
    [world, ["write:repository"], "write:issue, read:user"],
    [repo, ["read:misc"], NEEDED.join(", ")],
    [repo, reads, "write:repository, write:issue"],
    [repo, [...reads, "read:organization", "read:notification"], "write:repository, write:issue"],
  ]) {
    expect(await lineOf(where, "forge", await scoped(hosted, scopes))).toMatchObject({
      state: "broken",
      detail: `The token for ${hosted.address.host} lacks ${missing}.`,
      fix: expect.stringContaining(ADVICE),
    });
  }
  for (const scopes of [NEEDED, ["write:repository", "write:issue", "write:user"], ["all"]])
    expect((await lineOf(repo, "forge", await scoped(hosted, scopes))).state).toBe("working");
});

test("where a refusal lists no scopes, doctor goes by the reads that are refused", async () => {
  using world = new World();
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) =>
      url.includes("/repos/search")
        ? Response.json({ data: [] })
        : Response.json({ message: "token does not have at least one of required scope(s)" }, { status: 403 }),
  });
  world.settings(`[forges."${server.url.host}"]\nkind = "gitea"\napi = "${server.url}api/v1"\n`);
  const { detail } = await lineOf(world, "forge", { env: { GITEA_TOKEN: "made-up-token" } });
  expect(detail).toEndWith("lacks write:issue, read:user.");
});

gitea("a refusal names the whole set of scopes, and that set is enough to merge", async () => {
  using world = new World();
  const repo = await world.repo("app", configOf([{ name: "Tests", run: sh("true") }]));
  using hosted = await hostRepo("gitea", world, repo);
  await repo.git("push", "-q", "origin", "main");
  await untilMainIsKnown(hosted);
  await repo.git("switch", "-qc", "feature");
  await repo.commit();
  const enough = await scoped(hosted, NEEDED);
  expect(await repo.drover(["open"], enough)).toMatchObject({ code: 0 });
  expect(await repo.drover(["check"], enough)).toMatchObject({ code: 0 });

  const refused = await repo.drover(["merge", "1"], await scoped(hosted, ["write:repository"]));
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(ADVICE) });
  expect(await repo.drover(["sweep", "--dry-run"], enough)).toMatchObject({ code: 0 });
  expect(await repo.drover(["merge", "1"], enough)).toMatchObject({ code: 0 });
  expect((await hosted.api("GET", "/pulls/1")).merged).toBe(true);
});

gitea("on plain http with no `api`, doctor gives the line that a sweep needs, and a sweep gives no count", async () => {
  using world = new World();
  const repo = await world.repo();
  using hosted = await hostRepo("gitea", world, repo);
  const { host, api } = hosted.address;
  const entry = `[forges."${host}"]\nkind = "gitea"\n`;
  world.settings(entry);
  expect((await lineOf(repo, "forge")).state).toBe("working");
  expect(await lineOf(repo, "sweep")).toMatchObject({
    state: "broken",
    fix: expect.stringContaining(`Add api = "${api}" under [forges."${host}"]`),
  });
  const failed = await repo.drover(["sweep"]);
  expect([failed.code, failed.output]).toEqual([2, expect.stringContaining(`Could not reach ${host}`)]);
  expect(failed.output).not.toContain("0 pull requests");

  world.settings(`${entry}api = "${api}"\n`);
  expect(await lineOf(repo, "sweep")).toBeUndefined();
  expect(await repo.drover(["sweep"])).toMatchObject({ code: 0, stdout: "0 pull requests, 0 active.\n" });
});
