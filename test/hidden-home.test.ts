import { expect } from "bun:test";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { AgentWorld, ANSWER } from "./support/agent-job.ts";
import { checkConfined, tomlWith } from "./support/machine.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const sandboxed = testWith("bwrap");
const SECRET = "token=PRIVATE\n";
const running = (script) => `#!/bin/sh\n${script}\n`;
const WORKS = running("echo works");
/** A program that needs another file of its installation. */
const needing = (path) => running(`cat "$(dirname "$(readlink -f "$0")")/${path}"`);

/** Fills the home. A text that starts with `->` makes a link, and `~` stands for the home. */
function furnish(world, files, path = [], env = {}) {
  const expand = (text) => text.replaceAll("~", world.home);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(world.home, name)), { recursive: true });
    if (text.startsWith("->")) symlinkSync(expand(text.slice(2)), join(world.home, name));
    else writeFiles(world.home, { [name]: expand(text) });
  }
  for (const [name, value] of Object.entries(env)) world.env[name] = expand(value);
  world.env.PATH = [...path.map(expand), world.env.PATH].join(":");
}

/** What `script` prints in the sandbox, followed by every secret that can be found in the world. */
async function confined(world, script, policy = {}) {
  const argv = ["sh", "-c", `${script}; grep -Rsh 'PRIVAT[E]' ${world.root}`];
  const rules = { writable: [world.path("tools")], readable: [], hidden: [], ...policy };
  writeFiles(world.root, {
    "parent.js": `import { confine, confinedEnvironment } from "${projectRoot}/src/system/sandbox/sandbox.ts";
      const env = confinedEnvironment("${world.path("tools")}");
      Bun.spawnSync(confine(${JSON.stringify(argv)}, ${JSON.stringify(rules)}), { env, stdio: ["ignore", 1, 2] });`,
  });
  return (await world.run(bunCommand(world.path("parent.js")))).output;
}

sandboxed.each([
  [
    "nvm, with a login in one version's npmrc",
    {
      ".nvm/versions/node/v1/bin/tool": running('cat "$NVM_DIR/versions/node/v2/etc/npmrc"'),
      ".nvm/versions/node/v2/etc/npmrc": "works\n",
      ".nvm/versions/node/v3/etc/npmrc": "//registry.example/:_authToken=PRIVATE",
    },
    ["~/.nvm/versions/node/v1/bin"],
  ],
  [
    "rustup's proxies",
    {
      ".cargo/bin/rustup": running('exec "$RUSTUP_HOME/toolchains/stable/bin/tool"'),
      ".cargo/bin/tool": "->rustup",
      ".rustup/toolchains/stable/bin/tool": WORKS,
      ".cargo/credentials.toml": SECRET,
      ".cargo/config.toml": SECRET,
    },
    ["~/.cargo/bin"],
  ],
  [
    "a pyenv that a variable has moved",
    {
      "opt/pyenv/shims/tool": running('exec "$PYENV_ROOT/versions/3/bin/tool"'),
      "opt/pyenv/versions/3/bin/tool": WORKS,
      "opt/pyenv/versions/3/pip.conf": "index-url = https://me:PRIVATE@registry.example",
      "opt/notes": SECRET,
    },
    ["~/opt/pyenv/shims"],
    { PYENV_ROOT: "~/opt/pyenv" },
  ],
  [
    "a pipx tool, and the Python that it was made with",
    {
      ".local/bin/tool": "->../share/pipx/venvs/tool/bin/tool",
      ".local/share/pipx/venvs/tool/pyvenv.cfg": "",
      ".local/share/pipx/venvs/tool/pipx_metadata.json": '{ "pip_args": ["https://me:PRIVATE@registry.example"] }',
      ".local/share/pipx/venvs/tool/bin/tool": running("~/.local/share/pipx/venvs/tool/bin/python"),
      ".local/share/pipx/venvs/tool/bin/python": "->~/python/bin/python3",
      "python/bin/python3": needing("../lib/text"),
      "python/lib/text": "works\n",
      "python/notes": SECRET,
      ".local/share/other/auth.json": SECRET,
    },
    ["~/.local/bin"],
  ],
  [
    "npm's prefix",
    {
      "global/bin/tool": "->../lib/node_modules/tool/cli",
      "global/lib/node_modules/tool/cli": needing("../other/text"),
      "global/lib/node_modules/other/text": "works\n",
      "global/etc/npmrc": SECRET,
    },
    ["~/global/bin"],
  ],
  [
    "conda",
    {
      "conda/condabin/tool": needing("../envs/a/text"),
      "conda/conda-meta/history": "",
      "conda/envs/a/text": "works\n",
      "conda/envs/a/conda-meta/state": "PRIVATE",
    },
    ["~/conda/condabin"],
  ],
  [
    "Maven, which needs its settings to be XML",
    {
      "maven/bin/m2.conf": "",
      "maven/bin/tool": running("grep -qx '<settings/>' ~/maven/conf/settings.xml && echo works"),
      "maven/conf/settings.xml": "<settings><password>PRIVATE</password></settings>",
    },
    ["~/maven/bin"],
  ],
  [
    "a JDK that only a variable names",
    { "bin/tool": running('cat "$JAVA_HOME/release"'), "jdk/release": "works\n" },
    ["~/bin"],
    { JAVA_HOME: "~/jdk", GOROOT: "~", CPATH: "~/.local/share" },
  ],
  [
    "a folder that links lead to",
    { profile: "->generations/current", "generations/current": "->1", "generations/1/bin/tool": WORKS },
    ["~/profile/bin"],
  ],
  ["scripts among other files", { "bin/tool": WORKS, "bin/other": WORKS, "bin/keys": SECRET }, ["~/bin"]],
  ["the home itself on the PATH", { tool: WORKS, "lib/notes": SECRET }, ["~", "~/..", "~/.local/share"]],
  [
    "another project on the PATH",
    {
      "other/.git/config": SECRET,
      "other/bin/tool": WORKS,
      "other/bin/.env": running(SECRET),
      "other/lib/keys": SECRET,
      "other/sub/lib/keys": SECRET,
      "other/sub/bin/script": WORKS,
    },
    ["~/other/bin", "~/other", "~/other/sub/bin"],
    { LD_LIBRARY_PATH: "~/other" },
  ],
  [
    "another project's virtualenv",
    {
      "other/.git/config": SECRET,
      "other/.venv/pyvenv.cfg": "works\n",
      "other/.venv/bin/tool": needing("../pyvenv.cfg"),
      "other/.venv/bin/activate": "export API_KEY=PRIVATE",
    },
    ["~/other/.venv/bin"],
  ],
])("the program runs, and nothing beside it is read: %s", async (_, files, path, env = {}) => {
  using world = new World();
  furnish(world, { "code/other/.env": SECRET, ".local/share/notes": SECRET, ...files }, path, env);
  expect(await confined(world, "tool")).toBe("works\n");
});

sandboxed("a granted path is read, and a known credential only when it is named exactly", async () => {
  using world = new World();
  furnish(world, {
    notes: "notes\n",
    ".netrc": "->dotfiles/netrc",
    "dotfiles/netrc": "netrc\n",
    ".cargo/config.toml": "cargo\n",
    ".cargo/credentials.toml": SECRET,
    ".config/drover/env": SECRET,
  });
  const readable = ["notes", ".netrc", ".cargo", ".config/drover"].map((name) => join(world.home, name));
  const script = `cd ${world.home}; cat notes .netrc .cargo/config.toml`;
  expect(await confined(world, script, { readable })).toBe("notes\nnetrc\ncargo\n");
});

sandboxed("the folder that holds the clone is hidden wherever it is, and so are other homes", async () => {
  using world = new World();
  writeFiles(world.root, { "disk/public": "public\n", "disk/code/app/.git/HEAD": "", "disk/code/other/.env": SECRET });
  const policy = { readable: [world.path("disk")], hidden: [world.path("disk/code/app")] };
  const script = "cat disk/public; grep -E ' /(home|mnt) ' /proc/mounts | grep -c ^tmpfs";
  expect(await confined(world, script, policy)).toBe("public\n2\n");
});

sandboxed("a home that is a repository of dotfiles still has its toolchains", async () => {
  using world = new World();
  furnish(world, { ".git/config": SECRET, "zig/tool": needing("lib/text"), "zig/lib/text": "works\n" }, ["~/zig"]);
  expect(await confined(world, "tool", { hidden: [world.home, join(world.home, ".git")] })).toBe("works\n");
});

sandboxed("Go's saved proxy is passed on, unless it holds a login", async () => {
  using world = new World();
  furnish(world, { ".config/go/env": "GOPROXY=https://proxy.example\nGOSUMDB=https://me:PRIVATE@proxy.example\n" });
  expect(await confined(world, 'echo "$GOPROXY$GOSUMDB"')).toBe("https://proxy.example\n");
});

testWith("bwrap", "mise", "rbenv").each([false, true])(
  "a confined check gets the versions that the real mise and rbenv choose, and not their variables (scratch: %p)",
  async (scratch) => {
    using world = new World();
    const files = {
      ".config/mise/config.toml": '[tools]\nnode = { version = "1.0.0", install_env = { A = "PRIVATE" } }',
      ".config/mise/conf.d/keys.toml": '[env]\nKEY = "PRIVATE"',
      ".local/share/mise/installs/node/1.0.0/bin/node": running('echo "1$KEY"'),
      ".local/share/mise/installs/node/2.0.0/bin/node": running("echo 2"),
      ".local/bin/env": SECRET,
      ".rbenv/version": "3.0.0\n",
      ".rbenv/vars": SECRET,
      ".rbenv/versions/3.0.0/bin/ruby": running("echo 3"),
      "code/other/.env": SECRET,
    };
    furnish(world, files, ["~/.local/bin", "~/.local/share/mise/shims", "~/.rbenv/shims"]);
    copyFileSync(findProgram("mise"), join(world.home, ".local/bin/mise"));
    symlinkSync(findProgram("rbenv"), join(world.bin, "rbenv"));
    await world.run(["sh", "-c", "rbenv rehash; mise reshim"], { env: { MISE_OFFLINE: "1" } });
    const script = `test "$(node) $(ruby)" = "1 3"; test -z "$(grep -rs --exclude=mise 'PRIVAT[E]' ${world.root})"`;
    const config = tomlWith([script], { scratch, variables: { MISE_OFFLINE: "1" } });
    expect(await checkConfined(await world.repo("home/code/app", config))).toMatchObject({ state: "success" });
  },
);

sandboxed("git finds the objects that the clone borrows from another in the home", async () => {
  using world = new World();
  const first = await world.repo("home/first", tomlWith(["git log -p"]));
  const repo = await world.clone(first.dir, "home/second", "--shared");
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
});

sandboxed("a command agent starts from the home, and reads there only what agent.grant_files names", async () => {
  using world = new AgentWorld();
  furnish(world, {
    "agent/interpreter": "->/bin/sh",
    "agent/main": '#!~/agent/interpreter\n. "$1"',
    "agent/script": `login=$(cat "$HOME/.agent/login" "$XDG_CONFIG_HOME/agent" ~/agent/notes)
      echo '{ "summary": "'$login'", "findings": ${JSON.stringify(ANSWER.findings)} }'`,
    "agent/notes": "PRIVATE",
    ".agent/login": "login\n",
    ".config/agent": "settings\n",
  });
  const jobWith = (grant_files) => {
    const command = ["~/agent/main", join(world.home, "agent/script")];
    world.settings(Bun.TOML.stringify({ agent: { kind: "command", command, grant_files } }));
    return world.job();
  };
  expect((await jobWith([])).answer.summary).toBe("");
  expect((await jobWith(["~/.agent/", "~/.agent/login", "~/.config/agent"])).answer.summary).toBe("login settings");
  expect((await jobWith(["~/.agnet"])).message).toContain(
    `agent.grant_files names ${world.home}/.agnet, which does not`,
  );
  await expect(jobWith(["relative"])).rejects.toThrow("must start with / or ~/");
});
