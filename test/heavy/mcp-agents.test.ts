// `drover mcp` as the real agents start it, after `drover skills install`.
import { expect } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { MODEL_KEY, ModelServer } from "../support/agents.ts";
import { APP } from "../support/babysit.ts";
import { hostRepo } from "../support/forges.ts";
import { testWith } from "../support/programs.ts";
import { projectRoot, World, writeFiles } from "../support/world.ts";

const test = testWith("bwrap");
const CLAUDE = join(projectRoot, `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`);
const CODEX = join(projectRoot, "node_modules/@openai/codex/bin/codex.js");
const QUIET = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_TELEMETRY: "1", ANTHROPIC_API_KEY: MODEL_KEY };

function claude(prefix, install) {
  return {
    step: (name, input) => ({ tool: `${prefix}__${name}`, input }),
    async run(world, repo, model) {
      const env = { ...QUIET, ANTHROPIC_BASE_URL: model.url };
      for (const argv of install) expect((await world.run(argv, { env })).code).toBe(0);
      const flags = ["-p", "--permission-mode", "default", `--allowedTools=${prefix}`];
      return world.run([CLAUDE, ...flags, "Check my work"], { cwd: repo.dir, env });
    },
  };
}

const AGENTS = {
  "claude, after skills install": claude("mcp__plugin_drover_drover", [["drover", "skills", "install", "claude"]]),
  "claude, with the plugin from the marketplace": claude("mcp__plugin_drover_drover", [
    [CLAUDE, "plugin", "marketplace", "add", projectRoot],
    [CLAUDE, "plugin", "install", "drover@drover"],
  ]),
  codex: {
    step: (tool, input) => ({ namespace: "mcp__drover", tool, input }),
    async run(world, repo, model) {
      writeFiles(world.home, {
        ".codex/config.toml": `model_provider = "scripted"\ncheck_for_update_on_startup = false
          [analytics]\nenabled = false\n[features]\nplugins = false
          [model_providers.scripted]\nname = "scripted"\nbase_url = "${model.url}/v1"\n`,
      });
      expect((await world.drover(["skills", "install", "codex"])).code).toBe(0);
      // The user's answer to Codex's question, which `exec` cannot ask.
      appendFileSync(join(world.home, ".codex/config.toml"), 'default_tools_approval_mode = "approve"\n');
      return world.run([CODEX, "exec", "--sandbox", "read-only", "Check my work"], { cwd: repo.dir });
    },
  },
};

test.each(Object.keys(AGENTS))(
  "%s: a failure reaches the model, and a pass the forge",
  async (name) => {
    const { step, run } = AGENTS[name];
    using world = new World();
    // The agent must hand the server the folders that the user's own drover has.
    world.env.XDG_STATE_HOME = world.path("state");
    world.program("drover", `#!/bin/sh\nexec '${join(projectRoot, "bin/drover")}' "$@"\n`);
    const repo = await world.repo("app", APP);
    using hosted = await hostRepo("github", world, repo);
    await repo.git("push", "-qu", "origin", "main");
    repo.write({ "app.txt": "a telling bug\n" });
    using model = new ModelServer([
      step("check", { dirty: true }),
      step("log", {}),
      step("check", {}),
      step("status", {}),
      step("check", { dirt: true }),
      { text: "Done" },
    ]);

    const { code, output } = await run(world, repo, model);
    expect(code, output).toBe(0);
    const [failure, log, pass, status, mistake] = model.requests.findLast(({ results }) => results.length > 0).results;
    expect(failure).toMatch(/a telling bug.*Fix it, then call check/s);
    expect(log).toContain("a telling bug");
    expect(pass).toMatch(/success.*The uncommitted changes were left out/s);
    expect(status).toContain("1 passed");
    expect(mistake).toMatch(/dirt\b/);
    expect(model.seen).not.toContain("Check HEAD in drover's sandbox");
    const sha = await repo.git("rev-parse", "HEAD");
    expect((await hosted.statuses(sha)).map(({ state }) => state)).toEqual(["pending", "success"]);
    expect((await repo.drover(["--json"])).json.check).toMatchObject({ state: "success", posted: true });
  },
  90_000,
);
