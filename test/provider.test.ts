import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { AgentWorld, ANSWER } from "./support/agent-job.ts";
import { commandAgent } from "./support/agents.ts";
import { World, writeFiles } from "./support/world.ts";

const shown = async (place, env) => (await place.drover(["provider", "--json"], { env })).json;

test("the environment comes before an untracked .env, and that before the saved choice", async () => {
  using world = new World();
  const repo = await world.repo("app", { "a.txt": "a" });
  writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": "DEEPSEEK_API_KEY=PRIVATE-1\nMINIMAX_API_KEY=PRIVATE-2\n" });
  expect(await shown(repo, { ANTHROPIC_API_KEY: "PRIVATE-3" })).toMatchObject({ billed: "your Claude login" });

  expect((await repo.drover(["provider", "deepseek"])).output).not.toContain("PRIVATE");
  const saved = { provider: "deepseek", source: "drover provider", model: "deepseek-v4-pro" };
  expect(await shown(repo)).toMatchObject({ ...saved, billed: "DEEPSEEK_API_KEY from your drover secrets" });

  repo.write({ ".env": "CI_REVIEW_PROVIDER=minimax\nMINIMAX_API_KEY=PRIVATE-4\n" });
  expect(await shown(repo)).toMatchObject({ provider: "minimax", billed: "MINIMAX_API_KEY from .env" });
  expect((await shown(repo, { MINIMAX_API_KEY: "PRIVATE-5" })).billed).toBe("MINIMAX_API_KEY from the environment");
  expect((await shown(repo, { CI_REVIEW_PROVIDER: "login" })).provider).toBe("own login");
  expect((await repo.drover(["provider", "deepseek"])).stdout).toContain(".env overrides it with minimax");

  await repo.commit();
  expect(await shown(repo)).toMatchObject(saved);
  await repo.drover(["provider", "login"]);
  expect((await shown(repo)).provider).toBe("own login");
});

test("a dry run writes nothing, also outside a repository", async () => {
  using world = new World();
  const { stdout } = await world.drover(["provider", "minimax", "--dry-run"], { env: { MINIMAX_API_KEY: "made-up" } });
  expect(stdout).toContain("Would save");
  expect(existsSync(world.env.XDG_STATE_HOME)).toBe(false);
});

test.each([
  ["constructor", "", 'Unknown provider "constructor"'],
  ["deepseek", "", "needs DEEPSEEK_API_KEY"],
  ["deepseek", '[agent]\nkind = "codex"', "which codex cannot use"],
  ["mine", '[providers.mine]\nmodel = "m"', "providers.mine.base_url: is required"],
  ["login", '[agent]\nkind = "command"', "needs a command"],
])("provider %s with the settings %j is a clear error", async (name, settings, message) => {
  using world = new World();
  world.settings(settings);
  expect(await world.drover(["provider", name])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("a key goes only to the address that it belongs to", async () => {
  using world = new AgentWorld();
  const agent = commandAgent(world, `() => (${JSON.stringify(ANSWER)})`);
  writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": "ANTHROPIC_API_KEY=kept-key\n" });
  const gateway = "http://127.0.0.1:1";
  world.env.ANTHROPIC_BASE_URL = gateway;
  const replies = [
    await world.job({ env: { CI_REVIEW_PROVIDER: "anthropic" } }),
    await world.job({ env: { CI_REVIEW_PROVIDER: "anthropic", ANTHROPIC_API_KEY: "gateway-key" } }),
    await world.job({ env: { ANTHROPIC_API_KEY: "gateway-key" } }),
  ];
  expect(agent.calls().map(({ env }) => [env.ANTHROPIC_API_KEY, env.ANTHROPIC_BASE_URL])).toEqual([
    ["kept-key", undefined],
    ["gateway-key", gateway],
    [undefined, undefined],
  ]);
  expect(new Set(replies.map(({ identity }) => identity.fingerprint)).size).toBe(3);
});
