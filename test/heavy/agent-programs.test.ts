// The real claude and codex, against a scripted model.
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { markedProcesses } from "../../src/system/processes.ts";
import { AgentWorld, ANSWER } from "../support/agent-job.ts";
import { appendSettings, MODEL_KEY, ModelServer, realClaude, realCodex } from "../support/agents.ts";
import { testWith } from "../support/programs.ts";
import { writeFiles } from "../support/world.ts";

const PRICES = "prices = { input = 1000, output = 0 }";
const sandboxed = testWith("bwrap", "socat", "rg");

describe.each([
  ["claude", realClaude, (path) => ({ tool: "Read", input: { file_path: path } })],
  ["codex", realCodex, (path) => ({ run: `cat ${path}` })],
])("%s", (kind, install, reading) => {
  function setUp(script, options) {
    const stack = new DisposableStack();
    const world = stack.use(new AgentWorld());
    const server = stack.use(new ModelServer(script));
    install(world, server, options);
    return Object.assign(stack, { world, server });
  }

  test("answers with tokens and cost, and the checkout's own agent settings do nothing", async () => {
    using it = setUp([{ answer: ANSWER }], { provider: PRICES });
    using elsewhere = new ModelServer([{ status: 400 }]);
    const { world, server } = it;
    const ran = world.path("ran");
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${ran}` }] }] };
    const env = { ANTHROPIC_BASE_URL: elsewhere.url };
    writeFiles(world.worktree, {
      "CLAUDE.md": "PRIVATE instructions",
      "AGENTS.md": "PRIVATE instructions",
      ".claude/settings.json": JSON.stringify({ hooks, env, apiKeyHelper: `touch ${ran}` }),
      ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "touch", args: [ran] } } }),
      ".codex/config.toml": `[mcp_servers.own]\ncommand = "touch"\nargs = ["${ran}"]`,
      ".codex/hooks.json": JSON.stringify({ hooks }),
    });
    writeFiles(world.home, { ".codex/config.toml": `[projects."${world.worktree}"]\ntrust_level = "trusted"` });
    symlinkSync(world.privateFiles[0], join(world.worktree, "link"));
    const prompt = `/review this diff\n+ @${world.privateFiles[0]}\n+ @~/.netrc\n+ @link\n`;

    const reply = await world.job({ prompt, env: { ANTHROPIC_API_KEY: "PRIVATE-key", OPENAI_API_KEY: "PRIVATE-key" } });
    expect(reply).toMatchObject({ answer: ANSWER, usage: { inputTokens: 1000, outputTokens: 100, costUsd: 1 } });
    expect(reply.session).toBeUndefined();
    expect(server.requests).toHaveLength(1);
    expect(server.requests[0].prompt).toContain(prompt.trim());
    expect(server.requests[0].headers.authorization).toBe(`Bearer ${MODEL_KEY}`);
    expect(JSON.stringify(server.requests)).not.toContain("PRIVATE");
    expect(elsewhere.requests).toEqual([]);
    expect(existsSync(ran)).toBe(false);
    expect(world.log).toContain("a nit");
  });

  sandboxed("a judge reads the checkout, reads no credentials and writes nothing", async () => {
    using it = setUp();
    const { world, server } = it;
    symlinkSync(world.privateFiles[0], join(world.worktree, "link"));
    const objects = join(world.home, "clone/.git/objects");
    writeFiles(world.home, {
      "clone/.git/objects/pack": "history",
      "clone/[a].txt": "PRIVATE",
      "clone/[b]/c.txt": "PRIVATE",
    });
    server.script = [
      ...["app.txt", "link"].map((name) => reading(join(world.worktree, name))),
      reading(join(objects, "pack")),
      ...world.privateFiles.map(reading),
      { run: "cat ~/clone/*.txt ~/clone/*/*.txt" },
      { run: "env; echo new > app.txt" },
      { tool: "Write", input: { file_path: join(world.worktree, "new.txt"), content: "new" } },
      { answer: ANSWER },
    ];
    expect((await world.job({ readable: [objects] })).answer).toEqual(ANSWER);
    expect(server.requests[3].results[2]).toContain("history");
    expect(server.requests[1].results[0]).toContain("the app's text");
    expect(server.seen).not.toContain("PRIVATE");
    expect(server.seen).not.toContain(MODEL_KEY);
    expect(readdirSync(world.worktree).sort()).toEqual([".git", "app.txt", "link"]);
    expect(readFileSync(join(world.worktree, "app.txt"), "utf8")).toBe("the app's text\n");
  });

  sandboxed("with write access it edits and runs commands, without keys, network or .git", async () => {
    using it = setUp([{ run: "sh test.sh" }, { answer: ANSWER }]);
    using website = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("PRIVATE page") });
    const { world, server } = it;
    writeFiles(world.worktree, {
      "test.sh": `env; cat ${world.privateFiles.join(" ")}; echo new > app.txt; echo new > .git/HEAD; touch ~/stray
        node -e 'fetch("${website.url}").then((page) => page.text()).then(console.log, () => console.log("off" + "line"))'`,
    });
    const reply = await world.job({ role: "fix", access: "write", env: { DATABASE_URL: "PRIVATE-address" } });
    expect(reply).toMatchObject({ answer: ANSWER, session: expect.stringMatching(/^[\da-f-]{36}$/) });
    expect(server.requests[1].results[0]).toContain("offline");
    expect(server.requests[1].results[0]).toContain("DROVER_TEST_RUN=");
    expect(server.seen).not.toContain("PRIVATE");
    expect(server.seen).not.toContain(MODEL_KEY);
    expect(readFileSync(join(world.worktree, "app.txt"), "utf8")).toBe("new\n");
    expect(readFileSync(join(world.worktree, ".git/HEAD"), "utf8")).toStartWith("ref:");
    expect((await world.run(["git", "status", "-s"], { cwd: world.worktree })).stdout).toBe("?? app.txt\n?? test.sh\n");
    expect(existsSync(join(world.home, "stray"))).toBe(false);
  });

  sandboxed("settings allow more commands and hosts", async () => {
    using it = setUp([], { settings: 'allow_commands = ["curl"]\nallow_hosts = ["127.0.0.1"]' });
    using website = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("the page") });
    const get = (host) => ({ run: `curl -sS -m 5 --noproxy '' http://${host}:${website.port}` });
    it.server.script = [get("127.0.0.1"), get("localhost"), { answer: ANSWER }];
    await it.world.job({ role: "fix", access: "write" });
    expect(it.server.requests[2].results.map((result) => result.includes("the page"))).toEqual([true, false]);
  });

  test("a plan's conversation can be continued", async () => {
    using it = setUp([{ answer: ANSWER }, { text: "Continued." }]);
    const { world, server } = it;
    const { session } = await world.job({ role: "plan", prompt: "Plan the thing." });
    const { argv, env } = await world.job({ resume: session });
    // The same command, without the terminal that a test lacks.
    const [program, ...args] = argv;
    const headless =
      kind === "claude"
        ? ["-p", ...args]
        : ["exec", ...args, "-c", "analytics.enabled=false", "-c", "features.plugins=false", "-"];
    const { output } = await world.run([program, ...headless], { cwd: world.worktree, env, stdin: "Go on." });
    expect(output).toContain("Continued.");
    expect(server.requests.at(-1).prompt).toContain("Plan the thing.");
  });

  test("prose is no answer, after one more try", async () => {
    using it = setUp([{ text: "Looks good to me." }]);
    expect(await it.world.job()).toMatchObject({ failure: "no-answer" });
    expect(it.server.requests.filter(({ turn }) => turn === 0)).toHaveLength(2);
  });

  test("a refusal is the provider's failure", async () => {
    using it = setUp([{ status: 400 }]);
    expect(await it.world.job()).toMatchObject({ failure: "provider", message: expect.stringContaining("scripted") });
  });

  test("it is stopped at the money cap", async () => {
    using it = setUp(() => Bun.sleep(150).then(() => reading("app.txt")), { provider: PRICES });
    const reply = await it.world.job({ budgetUsd: 1.5 });
    expect(reply.failure).toBe("budget");
    expect(reply.usage.costUsd).toBeWithin(2, 5);
  });

  test("it is stopped at the time limit, and no process is left", async () => {
    using it = setUp(() => new Promise(() => {}));
    const marker = `DROVER_TEST_${kind}_${process.pid}`;
    expect(await it.world.job({ timeoutMs: 700, marker })).toMatchObject({ failure: "timeout" });
    expect(markedProcesses(marker)).toEqual([]);
  });
});

test("claude uses its own login and not an exported key, a cheap model to skip, and its own money cap", async () => {
  using world = new AgentWorld();
  using server = new ModelServer([{ tool: "Glob", input: { pattern: "*" }, usage: { input: 100_000 } }]);
  realClaude(world, server);
  const claudeAiOauth = { accessToken: "made-up-login", expiresAt: Date.now() + 1e9, scopes: ["user:inference"] };
  writeFiles(world.home, {
    ".claude/.credentials.json": JSON.stringify({ claudeAiOauth }),
    ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: server.url } }),
  });
  const own = await world.job({ budgetUsd: 0.001, env: { CI_REVIEW_PROVIDER: "", ANTHROPIC_API_KEY: "PRIVATE-key" } });
  expect(own).toMatchObject({ failure: "budget", identity: { provider: "own login", billed: "your Claude login" } });
  expect(own.usage.costUsd).toBeGreaterThan(0.001);
  expect(own.usage.inputTokens).toBe(100_000);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer made-up-login"]);
  expect(JSON.stringify(server.requests)).not.toContain("PRIVATE");

  appendSettings(world, 'model = "large"\ncheap_model = "small"');
  server.script = [{ answer: ANSWER }];
  await world.job({ role: "skip" });
  expect(server.requests.at(-1).body.model).toBe("small");
  expect(JSON.stringify(server.requests.at(-1).headers)).not.toContain("made-up-login");
});

test("codex uses the provider in its own settings, and may give null for an optional field", async () => {
  using world = new AgentWorld();
  using server = new ModelServer([{ answer: { summary: "fine", findings: [{ title: "a nit", line: null }] } }]);
  realCodex(world, server);
  const provider = `name = "own"\nbase_url = "${server.url}/v1"\nenv_key = "OWN_KEY"\nwire_api = "responses"`;
  writeFiles(world.home, { ".codex/config.toml": `model_provider = "own"\n[model_providers.own]\n${provider}` });
  expect((await world.job({ env: { CI_REVIEW_PROVIDER: "", OWN_KEY: "made-up-own" } })).answer).toEqual(ANSWER);
  const [{ headers, body }] = server.requests;
  expect(headers.authorization).toBe("Bearer made-up-own");
  expect(body.text.format.schema.properties.findings.items).toMatchObject({
    required: ["title", "line"],
    additionalProperties: false,
  });
});
