// What the commands of the real claude and codex see of the user's home.
import { expect } from "bun:test";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { AgentWorld, ANSWER } from "../support/agent-job.ts";
import { ModelServer, realClaude, realCodex } from "../support/agents.ts";
import { testWith } from "../support/programs.ts";
import { writeFiles } from "../support/world.ts";

const saying = (text) => `#!/bin/sh\necho ${text}\n`;

function claudeWithLogin(world, server) {
  realClaude(world, server);
  const claudeAiOauth = { accessToken: "PRIVATE-login", expiresAt: Date.now() + 1e9, scopes: ["user:inference"] };
  writeFiles(world.home, {
    ".claude/.credentials.json": JSON.stringify({ claudeAiOauth }),
    ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: server.url } }),
  });
}

function codexWithLogin(world, server) {
  realCodex(world, server);
  const own = { name: "own", base_url: `${server.url}/v1`, requires_openai_auth: true };
  writeFiles(world.home, {
    ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: "PRIVATE-login" }),
    ".codex/config.toml": Bun.TOML.stringify({ model_provider: "own", model_providers: { own } }),
  });
}

testWith("bwrap", "socat", "rg").each([
  ["claude", claudeWithLogin],
  ["codex", codexWithLogin],
])("%s finds its login, and its commands only toolchains and a home of their own", async (_, install) => {
  using world = new AgentWorld();
  using server = new ModelServer();
  install(world, server);
  const secrets = [
    "code/other/.env",
    "notes",
    ".cargo/credentials.toml",
    ".nvm/versions/node/v1/etc/npmrc",
    "bin/keys",
  ];
  writeFiles(world.home, {
    ...Object.fromEntries(secrets.map((path) => [path, "token=PRIVATE\n"])),
    ".nvm/versions/node/v1/bin/one": saying("from-nvm"),
    ".local/share/pipx/venvs/two/pyvenv.cfg": "",
    ".local/share/pipx/venvs/two/bin/two": saying("from-pipx"),
    "dotfiles/programs/three": saying("from-link"),
    "bin/four": saying("from-bin"),
  });
  const inHome = (path) => join(world.home, path);
  mkdirSync(inHome(".local/bin"));
  symlinkSync("../share/pipx/venvs/two/bin/two", inHome(".local/bin/two"));
  symlinkSync("dotfiles/programs", inHome("linked"));
  const folders = [".nvm/versions/node/v1/bin", ".local/bin", "linked", "bin"].map(inHome);
  const read = [...secrets, "late", ".claude/.credentials.json", ".codex/auth.json"].map(inHome);
  writeFiles(world.worktree, {
    "test.sh": `echo $(one; two; three; four); cat ${read.join(" ")}; touch ~/state
      touch "$TMPDIR/file" && echo "temp $TMPDIR"`,
  });
  const steps = [{ run: "sh test.sh" }, { tool: "Read", input: { file_path: read[0] } }, { answer: ANSWER }];
  server.script = ({ turn }) => {
    writeFiles(world.home, { late: "PRIVATE" });
    return steps[turn];
  };
  const caches = join(world.worktree, "../tools");
  mkdirSync(caches);
  const env = { CI_REVIEW_PROVIDER: "", PATH: [...folders, world.env.PATH].join(":") };

  expect(await world.job({ role: "fix", access: "write", caches, env })).toMatchObject({ answer: ANSWER });
  expect(server.requests[0].headers.authorization).toBe("Bearer PRIVATE-login");
  expect(server.requests[1].results[0]).toContain("from-nvm from-pipx from-link from-bin");
  expect(server.requests[1].results[0]).toContain("temp /var/tmp/drover-");
  expect(server.seen).not.toContain("PRIVATE");
  expect([caches, world.root].map((folder) => existsSync(join(folder, "home/state")))).toEqual([true, false]);
});
