import { expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import manifest from "../package.json";
import plugin from "../plugin/.claude-plugin/plugin.json";
import { MODEL_KEY, ModelServer } from "./support/agents.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const CLAUDE = join(projectRoot, `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`);
const CODEX = join(projectRoot, "node_modules/@openai/codex/bin/codex.js");
const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_TELEMETRY: "1", ANTHROPIC_API_KEY: MODEL_KEY };

const COMMANDS = {
  babysit: "babysit",
  "babysit-ci": "babysit --only ci",
  "babysit-comments": "babysit --only comments",
  "babysit-conflicts": "babysit --only conflicts",
  "babysit-local": "babysit --local",
  check: "check",
  open: "open",
  review: "review",
  sweep: "sweep",
};

test("each skill is a few lines, and allows exactly its one command", () => {
  const folder = join(projectRoot, "plugin/skills");
  expect(readdirSync(folder).sort()).toEqual(Object.keys(COMMANDS));
  for (const [name, command] of Object.entries(COMMANDS)) {
    const [, head, body] = readFileSync(join(folder, name, "SKILL.md"), "utf8").split("---\n");
    const facts = Bun.YAML.parse(head);
    expect(facts).toMatchObject({ name, "allowed-tools": `Bash(drover ${command} --json)` });
    expect(body).toContain(`\`drover ${command} --json\``);
    expect(body).not.toMatch(/drover (merge|task|inbox)/);
    expect(body.length).toBeLessThan(800);
    const pushes = !["check", "review"].includes(name);
    expect(facts["disable-model-invocation"] ?? false).toBe(pushes);
    expect(existsSync(join(folder, name, "agents/openai.yaml"))).toBe(pushes);
  }
  expect(plugin.version).toBe(manifest.version);
  expect(manifest.files).toEqual(expect.arrayContaining(["plugin", ".claude-plugin"]));
});

test.each(["plugin", "."])("the real claude validates %s", async (path) => {
  using world = new World();
  const { code, output } = await world.run([CLAUDE, "plugin", "validate", "--strict", join(projectRoot, path)], {
    env,
  });
  expect(output).toContain("Validation passed");
  expect(code).toBe(0);
});

test("the real claude runs an installed skill's command, and no other", async () => {
  using world = new World();
  await world.drover(["skills", "install", "claude"]);
  world.program("drover", `#!/bin/sh\n[ "$1" = mcp ] || echo "$*" >> '${world.path("calls")}'\n`);
  using server = new ModelServer([
    { run: "drover babysit --only ci --json" },
    { run: "drover merge --json" },
    { text: "Done" },
  ]);
  await world.run([CLAUDE, "-p", "--permission-mode", "default", "/drover:babysit-ci"], {
    env: { ...env, ANTHROPIC_BASE_URL: server.url },
  });
  expect(server.seen).toContain("CI needs nothing more");
  expect(server.seen).toContain("drover merge --json");
  expect(readFileSync(world.path("calls"), "utf8")).toBe("babysit --only ci --json\n");
}, 30_000);

test("the real codex offers the model only the skills that push nothing, and loads another by name", async () => {
  using world = new World();
  await world.drover(["skills", "install", "codex"]);
  using server = new ModelServer([{ text: "Done" }]);
  writeFiles(world.home, {
    ".codex/config.toml": `model_provider = "scripted"\ncheck_for_update_on_startup = false
      [analytics]\nenabled = false\n[features]\nplugins = false
      [model_providers.scripted]\nname = "scripted"\nbase_url = "${server.url}/v1"\n`,
  });
  await world.run([CODEX, "exec", "--skip-git-repo-check", "$drover:sweep"]);
  expect(server.seen.match(/(?<=- )drover:[a-z-]+/g)).toEqual(["drover:check", "drover:review"]);
  expect(server.seen).toContain("drover sweep --json");
}, 30_000);

test("installing is repeatable and reversible, and a dry run writes nothing", async () => {
  using world = new World();
  const options = { env: { CLAUDE_CONFIG_DIR: world.path("claude") } };
  const run = async (...args) => (await world.drover(["skills", ...args, "claude", "--json"], options)).json;
  const path = world.path("claude/skills/drover");
  expect(await run("install", "--dry-run")).toMatchObject({ state: "installed", dryRun: true, path });
  expect(existsSync(world.path("claude"))).toBe(false);

  // As a removed copy of drover leaves it.
  mkdirSync(world.path("claude/skills"), { recursive: true });
  symlinkSync(world.path("old/node_modules/drover/plugin"), path);
  expect((await run("install")).state).toBe("installed");
  expect(readlinkSync(path)).toBe(join(projectRoot, "plugin"));
  expect((await run("install")).state).toBe("unchanged");
  expect((await run("uninstall")).state).toBe("removed");
  expect((await run("uninstall")).state).toBe("unchanged");
  expect(readdirSync(world.path("claude/skills"))).toEqual([]);
});

test("a folder or a link of the user's is left alone", async () => {
  using world = new World();
  writeFiles(world.home, { ".agents/skills/drover/SKILL.md": "mine", "dotfiles/plugin/SKILL.md": "mine" });
  mkdirSync(join(world.home, ".claude/skills"), { recursive: true });
  symlinkSync("../../dotfiles/plugin", join(world.home, ".claude/skills/drover"));
  for (const [agent, folder] of Object.entries({ claude: ".claude", codex: ".agents" })) {
    for (const verb of ["install", "uninstall"]) expect((await world.drover(["skills", verb, agent])).code).toBe(2);
    expect(readFileSync(join(world.home, folder, "skills/drover/SKILL.md"), "utf8")).toBe("mine");
  }
});

const CODEX_SETTINGS = {
  "no file": undefined,
  "comments and another server": '# Mine\nmodel = "m" # why\n\n[mcp_servers.other]\ncommand = "other"\n\n# The end\n',
  "CRLF and a BOM": '\uFEFFmodel = "m"\r\n\r\n[mcp_servers.other]\r\ncommand = "other"\r\n',
  "dotted keys": 'mcp_servers.other.command = "other"\n',
  "its header inside a string": 'notes = """\n[mcp_servers.drover]\n"""\n',
};

test.each(Object.keys(CODEX_SETTINGS))("Codex's settings with %s gain the server once, and lose it", async (name) => {
  using world = new World();
  const original = CODEX_SETTINGS[name];
  const path = world.path("codex/config.toml");
  if (original) writeFiles(world.root, { "codex/config.toml": original });
  const text = () => (existsSync(path) ? readFileSync(path, "utf8") : undefined);
  const options = { env: { CODEX_HOME: world.path("codex") } };
  const run = async (...args) => (await world.drover(["skills", ...args, "codex", "--json"], options)).json;

  expect(await run("install", "--dry-run")).toMatchObject({ state: "installed", server: path });
  expect(text()).toBe(original);
  expect((await run("install")).state).toBe("installed");
  const installed = text();
  expect(installed).toStartWith(original ?? "[mcp_servers.drover]");
  expect(Bun.TOML.parse(installed).mcp_servers.drover).toMatchObject({ command: "drover", args: ["mcp"] });
  expect(/[^\r]\n/.test(installed)).toBe(!name.includes("CRLF"));
  expect({ state: (await run("install")).state, text: text() }).toEqual({ state: "unchanged", text: installed });
  expect({ state: (await run("uninstall")).state, text: text() }).toEqual({ state: "removed", text: original ?? "" });
});

test("what the user has made of Codex's settings stays", async () => {
  using world = new World();
  const [path, real] = [join(world.home, ".codex/config.toml"), join(world.home, "dotfiles/codex.toml")];
  writeFiles(world.home, { "dotfiles/codex.toml": 'model = "m"', ".codex/other": "" });
  symlinkSync(real, path);
  chmodSync(real, 0o600);
  const after = async (verb, text) => {
    if (text) writeFileSync(real, text);
    const { code, stderr } = await world.drover(["skills", verb, "codex"]);
    return { code, stderr, text: readFileSync(real, "utf8") };
  };

  for (const [text, words] of [
    ["[mcp_servers", "is not valid TOML"],
    ['mcp_servers = { other = { command = "other" } }\n', "Add this server by hand"],
  ]) {
    expect(await after("install", text)).toEqual({ code: 2, stderr: expect.stringContaining(words), text });
    expect(existsSync(join(world.home, ".agents"))).toBe(false);
  }
  expect((await after("install", 'model = "m"')).text).toStartWith('model = "m"\n\n[mcp_servers.drover]\n');
  expect({ link: readlinkSync(path), mode: statSync(real).mode & 0o777 }).toEqual({ link: real, mode: 0o600 });

  const edited = `[mcp_servers.drover]\ncommand = "drover"\nargs = ["mcp", "--allow-push"]\n
[mcp_servers.drover.env]\nA = "1"\n\n# Mine\n[tui]\nanimations = false\n`;
  expect((await after("install", edited)).text).toBe(edited);
  expect((await after("uninstall")).text.trimStart()).toBe("# Mine\n[tui]\nanimations = false\n");
  const foreign = '[mcp_servers.drover]\ncommand = "cattle"\n';
  for (const verb of ["install", "uninstall"]) expect((await after(verb, foreign)).text).toBe(foreign);
});
