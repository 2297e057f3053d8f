import { expect, test } from "bun:test";
import { GitHubServer } from "../support/github/server.ts";
import { projectRoot, World } from "../support/world.ts";

test("the live runner needs its own variables and a token that can delete, and leaves nothing on the stand-in", async () => {
  using world = new World();
  using server = new GitHubServer();
  const user = server.state.user("someone");
  const kept = await server.state.createRepository("someone", "scratch", user);
  const argv = ["sh", "scripts/bun.sh", "test/live/main.ts", "-t", "renamed"];
  const run = (env) => world.run(argv, { cwd: projectRoot, env });
  const DROVER_LIVE_REPO = `http://${server.host}/someone/scratch`;
  const both = { DROVER_LIVE_REPO, DROVER_LIVE_TOKEN: user.token };

  const refused = await run({ DROVER_LIVE_REPO, GH_ENTERPRISE_TOKEN: user.token });
  expect([refused.code, server.requests]).toEqual([2, []]);
  expect(await run(both)).toMatchObject({ code: 0, output: expect.stringContaining("1 pass") });
  user.scopes = "repo";
  expect(await run(both)).toMatchObject({ code: 2, stderr: expect.stringContaining("delete_repo") });
  expect(server.state.repositories).toEqual([kept]);
});
