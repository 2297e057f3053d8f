import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../../src/system/exec.ts";
import { projectRoot, writeFiles } from "./world.ts";

export { ModelServer } from "./model-server.ts";

export const MODEL_KEY = "made-up-model-key-0123456789";

/** Adds to the user's settings. `world.settings()` replaces them, so call that first. */
export function appendSettings(world, toml) {
  const folder = join(world.env.XDG_CONFIG_HOME, "drover");
  mkdirSync(folder, { recursive: true });
  appendFileSync(join(folder, "config.toml"), `\n${toml}\n`);
}

/**
 * Makes `script`, the source text of `async ({ role, prompt, input, schema }) => answer`, the user's agent. A string is
 * printed as it is. `settings` is more TOML for `[agent]`. `calls()` lists the jobs so far, when it is unconfined.
 */
export function commandAgent(world, script, { sandbox = false, settings = "" } = {}) {
  const record = world.path("agent/calls.jsonl");
  const rewrite = (source) =>
    writeFiles(world.root, {
      "agent/agent.js": `
        const read = (name) => Bun.file(process.env[name]).json();
        const job = { role: process.env.DROVER_ROLE, prompt: await Bun.stdin.text(),
          input: await read("DROVER_INPUT"), schema: await read("DROVER_SCHEMA") };
        if (${!sandbox}) require("node:fs").appendFileSync(${JSON.stringify(record)},
          JSON.stringify({ ...job, cwd: process.cwd(), env: process.env, pid: process.pid }) + "\\n");
        const answer = await (${source})(job);
        if (answer !== undefined) console.log(typeof answer === "string" ? answer : JSON.stringify(answer));`,
    });
  rewrite(script);
  const command = JSON.stringify(bunCommand(world.path("agent/agent.js")));
  appendSettings(world, `[agent]\nkind = "command"\ncommand = ${command}\nsandbox = ${sandbox}\n${settings}`);
  const lines = () => (existsSync(record) ? readFileSync(record, "utf8").split("\n").filter(Boolean) : []);
  return { rewrite, calls: () => lines().map((line) => JSON.parse(line)) };
}

/** The setting that gives an agent the variables that its script reads. */
export function passingTo(script) {
  return `pass_env = ${JSON.stringify(script.match(/(?<=process\.env\.)\w+/g) ?? [])}`;
}

function realAgent(world, kind, path, provider, settings) {
  Object.assign(world.env, {
    CI_REVIEW_PROVIDER: "scripted",
    SCRIPTED_API_KEY: MODEL_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    DISABLE_TELEMETRY: "1",
  });
  const program = JSON.stringify(join(projectRoot, "node_modules", path));
  appendSettings(world, `[agent]\nkind = "${kind}"\npath = ${program}\n${settings}\n[providers.scripted]\n${provider}`);
}

/** Makes drover use the real `claude`, through a provider named `scripted` at `server`. */
export function realClaude(world, server, { settings = "", provider = "" } = {}) {
  // The platform's package runs without an install script.
  const path = `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`;
  realAgent(world, "claude", path, `base_url = "${server.url}"\n${provider}`, settings);
}

/** The same for the real `codex`. */
export function realCodex(world, server, { settings = "", provider = "" } = {}) {
  mkdirSync(join(world.home, ".codex"), { recursive: true });
  const endpoint = `api = "openai"\nbase_url = "${server.url}/v1"\n${provider}`;
  realAgent(world, "codex", "@openai/codex/bin/codex.js", endpoint, settings);
}
