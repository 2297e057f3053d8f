import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../../src/system/exec.ts";
import { appendSettings, MODEL_KEY } from "./agents.ts";
import { projectRoot, writeFiles } from "./world.ts";

/**
 * Makes a scripted ACP agent the user's. `prompt` is the source text of a function that gets the tools in
 * `acp-agent.ts`, and `handlers` that of further entries of its script. `settings` is more TOML for `[agent]`.
 */
export function acpAgent(world, prompt, { sandbox = false, settings = "", handlers = "" } = {}) {
  const server = readFileSync(join(import.meta.dir, "acp-agent.ts"), "utf8");
  writeFiles(world.root, { "agent/acp.js": `${server}\nawait serve({ prompt: ${prompt}, ${handlers} });` });
  const command = JSON.stringify(bunCommand(world.path("agent/acp.js")));
  appendSettings(world, `[agent]\nkind = "acp"\ncommand = ${command}\nsandbox = ${sandbox}\n${settings}`);
}

const installed = (path) => join(projectRoot, "test/heavy/node_modules", path);
const platform = `${process.platform}-${process.arch}`;

function realAgent(world, command, variables, settings) {
  Object.assign(world.env, variables);
  const passed = JSON.stringify(Object.keys(variables));
  appendSettings(
    world,
    `[agent]\nkind = "acp"\ncommand = ${JSON.stringify(command)}\npass_env = ${passed}\n${settings}`,
  );
}

function throughProvider(world, server) {
  Object.assign(world.env, { CI_REVIEW_PROVIDER: "scripted", SCRIPTED_API_KEY: MODEL_KEY });
  appendSettings(world, `[providers.scripted]\nbase_url = "${server.url}"`);
}

/** The real programs. `install` makes one the user's agent, at `server`; the rest are calls of its tools. */
export const ACP_PROGRAMS = {
  gemini: {
    install(world, server, settings = "") {
      const command = [installed("@google/gemini-cli/bundle/gemini.js"), "--acp"];
      const variables = { GOOGLE_GEMINI_BASE_URL: server.url, GEMINI_API_KEY: MODEL_KEY };
      realAgent(world, command, variables, `model = "gemini-2.5-pro"\n${settings}`);
    },
    read: (path) => ({ tool: "read_file", input: { file_path: path } }),
    search: (pattern, path) => ({ tool: "grep_search", input: { pattern, dir_path: path } }),
    write: (path, content) => ({ tool: "write_file", input: { file_path: path, content } }),
    run: (command) => ({ tool: "run_shell_command", input: { command } }),
    fetch: (url) => ({ tool: "web_fetch", input: { prompt: `Read ${url}` } }),
  },
  copilot: {
    install(world, server, settings = "") {
      const command = [installed(`@github/copilot-${platform}/copilot`), "--acp"];
      realAgent(world, command, {}, `model = "large"\n${settings}`);
      throughProvider(world, server);
    },
    read: (path) => ({ tool: "view", input: { path } }),
    search: (pattern, paths) => ({ tool: "grep", input: { pattern, paths, output_mode: "content" } }),
    write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
    run: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    fetch: (url) => ({ tool: "web_fetch", input: { url } }),
  },
  opencode: {
    install(world, server, settings = "") {
      const command = [installed(`opencode-${platform}/bin/opencode`), "acp"];
      const noDownloads = { OPENCODE_DISABLE_MODELS_FETCH: "true" };
      realAgent(world, command, noDownloads, `model = "large"\n${settings}`);
      throughProvider(world, server);
    },
    read: (filePath) => ({ tool: "read", input: { filePath } }),
    search: (pattern, path) => ({ tool: "grep", input: { pattern, path } }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    run: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    fetch: (url) => ({ tool: "webfetch", input: { url, format: "text" } }),
  },
};
