// An ACP agent that is scripted. The real ones are in heavy/agent-acp.test.ts.
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { agentFilesIn } from "../src/agent/acp/checkout.ts";
import { callAfter, isAllowed } from "../src/agent/acp/permissions.ts";
import { markedProcesses } from "../src/system/processes.ts";
import { acpAgent } from "./support/acp.ts";
import { AgentWorld, ANSWER } from "./support/agent-job.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

const sandboxed = testWith("bwrap");
const answer = JSON.stringify(JSON.stringify(ANSWER));
const ANSWERS = `({ say }) => say(${answer})`;
const WRITING = { role: "fix", access: "write" };
const KEY = "made-up-agent-key-0123456789";
const uniqueMarker = () => `DROVER_TEST_${crypto.randomUUID().slice(0, 8)}`;

function reported(reply) {
  expect(reply).toMatchObject({ ok: true });
  return JSON.parse(reply.answer.summary);
}

test("it gets the checkout, the masked prompt with the schema, and only its own variables", async () => {
  using world = new AgentWorld();
  acpAgent(world, "({ report, heard }) => report({ heard, env: process.env })", { settings: 'pass_env = ["MINE"]' });
  const prompt = `${"é".repeat(500_000)} PRIVATE-GH_TOKEN`;
  const { heard, env } = reported(await world.job({ prompt, env: { MINE: "kept" } }));
  expect(heard.map(({ method }) => method)).toEqual(["initialize", "session/new", "session/prompt"]);
  expect(heard[0].params.clientCapabilities).toEqual({});
  expect(heard[1].params).toEqual({ cwd: world.worktree, mcpServers: [] });
  expect(heard[2].params.prompt[0].text).toContain(prompt.replace("PRIVATE-GH_TOKEN", "[redacted]"));
  expect(heard[2].params.prompt[0].text).toContain('"required":["summary","findings"]');
  expect(env).toMatchObject({ MINE: "kept", OPENCODE_SERVER_PASSWORD: expect.stringMatching(/^.{36}$/) });
  expect(JSON.stringify(env)).not.toContain("PRIVATE");
  expect(readdirSync(dirname(world.logPath))).toEqual(["agent.log"]);
});

test("garbage, its thoughts and what it said before a tool call do not count, and drover prints none of it", async () => {
  using world = new AgentWorld();
  const script = `({ say, update }) => {
    console.log('Starting up\\n[1]\\nnull\\n{"level":"info"}\\n{"jsonrpc":"2.0"}\\n{"jsonrpc":"2.0","id":77,"result":{}}');
    console.log('{"jsonrpc":"2.0","method":"session/update"}\\n{"jsonrpc":"2.0","method":"_own/news"}');
    say('{"summary":"at first","findings":[]}');
    update({ sessionUpdate: "tool_call", toolCallId: "a", locations: 7, content: [null] });
    update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: '{"summary":"hm","findings":[]}' } });
    update({ sessionUpdate: "agent_message_chunk" });
    update({ sessionUpdate: "new_in_a_later_version" });
    for (const letter of "Here: " + ${answer}) say(letter);
  }`;
  acpAgent(world, script);
  const { json, stderr } = await world.startJob().done;
  expect({ answer: json.answer, stderr }).toEqual({ answer: ANSWER, stderr: "" });
  expect(world.log).toContain("Starting up");
});

test.each([
  ["only prose", '({ say }) => say("Looks good.")', "no-answer", "no JSON answer"],
  ["a refusal", `({ say }) => { say(${answer}); return { stopReason: "refusal" } }`, "no-answer", '"refusal"'],
  [
    "too many tokens",
    `({ say }) => { say(${answer}); return { stopReason: "max_tokens" } }`,
    "no-answer",
    "max_tokens",
  ],
  ["a crash", `({ say }) => { say(${answer}); console.error("Boom"); process.exit(3) }`, "no-answer", "code 3: Boom"],
  ["an early exit", `({ say }) => { say(${answer}); process.exit(0) }`, "no-answer", "code 0"],
  ["an error", `({ say }) => { say(${answer}); throw new Error("Overloaded") }`, "provider", "Overloaded"],
  ["a huge line", '({ say }) => say("x".repeat(34 << 20))', "no-answer", "more than 32 MB"],
])("%s is no answer, after one more try", async (_, script, failure, message) => {
  using world = new AgentWorld();
  acpAgent(world, script);
  expect(await world.job()).toMatchObject({ ok: false, failure, message: expect.stringContaining(message) });
  expect(world.log.match(/trying again/g)).toHaveLength(1);
});

test("the second try is told what was wrong, and its answer stands though the program exits at once", async () => {
  using world = new AgentWorld();
  const script = `({ say, text, spend }) => {
    spend(0.25);
    if (!text.includes("does not fit the schema: findings")) return say('{"summary":"fine"}');
    say(${answer});
    setImmediate(() => process.exit());
  }`;
  acpAgent(world, script);
  expect(await world.job()).toMatchObject({ answer: ANSWER, usage: { costUsd: 0.5 } });
});

const MODELS = (current) => `"session/new": () => ({ sessionId: "one", configOptions: [{ id: "m", category: "model",
  type: "select", currentValue: "${current}",
  options: [{ group: "all", options: ["a/large", "a/small", "a/both", "b/both"].map((value) => ({ value })) }] }] })`;

test.each([
  ["no login", '"session/new": () => { throw { code: -32000, message: "No key" } }', "", /No key.*pass_env/],
  ["another version", "initialize: () => ({ protocolVersion: 9 })", "", /version 9/],
  ["an unknown model", MODELS("a/large"), 'model = "huge"', /no model named huge.*a\/large/],
  ["a model that two providers have", MODELS("a/large"), 'model = "both"', /b\/both/],
  ["a free model that nobody chose", MODELS("opencode/free"), "", /would use opencode\/free/],
])("with %s it cannot run, and is not tried again", async (_, handlers, settings, message) => {
  using world = new AgentWorld();
  acpAgent(world, ANSWERS, { handlers, settings });
  const reply = await world.job();
  expect(reply).toMatchObject({ failure: "unavailable", message: expect.stringMatching(message) });
  expect(reply.usage).toEqual({ inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 0 });
  expect(world.log).not.toContain("trying again");
});

test("the cheap model is chosen for skipping", async () => {
  using world = new AgentWorld();
  const settings = 'model = "large"\ncheap_model = "small"';
  acpAgent(world, "({ report, heard }) => report(heard[2].params)", { handlers: MODELS("a/large"), settings });
  expect(reported(await world.job({ role: "skip" }))).toMatchObject({ configId: "m", value: "a/small" });
});

test("a hang ends at the time limit, though it has said an answer, and no process is left", async () => {
  using world = new AgentWorld();
  const script = `({ say }) => { say(${answer}); Bun.spawn(["sleep", "600"], { detached: true }); return new Promise(() => {}) }`;
  acpAgent(world, script);
  const marker = uniqueMarker();
  expect(await world.job({ timeoutMs: 500, marker })).toMatchObject({ failure: "timeout" });
  expect(markedProcesses(marker)).toEqual([]);
});

test("at the money cap it is asked to stop, and what it then reports is booked", async () => {
  using world = new AgentWorld();
  acpAgent(
    world,
    'async ({ spend, cancelled }) => { spend(2); await cancelled; spend(2.5); return { stopReason: "cancelled" } }',
  );
  expect(await world.job({ budgetUsd: 1 })).toMatchObject({ failure: "budget", usage: { costUsd: 2.5 } });
});

const TOKENS = "return { usage: { inputTokens: 1000, outputTokens: 10, thoughtTokens: 90 } }";
const PRICES = "prices = { input = 1000, output = 10000 }";

test.each([
  ["tokens at the user's prices", TOKENS, PRICES, { costUsd: 2 }],
  ["its own figure before that", `spend(0.1); spend(0.3); ${TOKENS}`, PRICES, { costUsd: 0.3 }],
  ["unknown with tokens alone", TOKENS, "", { costUsd: 0, costUnknown: true }],
  [
    "unknown at 0, below it or in another currency",
    'spend(0); spend(-1); spend(5, "EUR")',
    PRICES,
    { costUsd: 0, costUnknown: true },
  ],
])("the cost is %s", async (_, spending, settings, expected) => {
  using world = new AgentWorld();
  acpAgent(world, `({ say, spend }) => { say(${answer}); ${spending} }`, { settings });
  const { costUsd, costUnknown } = (await world.job()).usage;
  expect({ costUsd, costUnknown }).toEqual(expected);
});

test("a review by an agent that reports no cost says so once, and shows no $0", async () => {
  using world = new World();
  const repo = await world.repo("app", { "app.js": "one\n" });
  await repo.git("checkout", "-qb", "work");
  await repo.commit({ "app.js": "two\n" });
  acpAgent(world, `({ say }) => say('{"summary":"fine","findings":[]}')`);
  const { code, output } = await repo.drover(["review", "--base", "main"]);
  expect(code).toBe(0);
  expect(output.match(/only the time limit binds it/g)).toHaveLength(1);
  expect(output).toContain("cost not reported");
  expect(output).not.toContain("$0");
});

test("a key that comes in pieces is masked in the log", async () => {
  using world = new AgentWorld();
  const script = `async ({ say }) => { for (const piece of process.env.MY_KEY.split(/(?=-)/)) { say(piece); await Bun.sleep(2) } say(${answer}) }`;
  acpAgent(world, script, { settings: 'pass_env = ["MY_KEY"]' });
  expect(await world.job({ env: { MY_KEY: KEY } })).toMatchObject({ ok: true });
  expect(world.log).toContain("[redacted]");
  expect(world.log).not.toContain("0123456789");
});

test("drover serves no file and no terminal", async () => {
  using world = new AgentWorld();
  const made = world.path("made");
  const asked = [
    ["fs/read_text_file", { path: world.privateFiles[0] }],
    ["fs/write_text_file", { path: made, content: "new" }],
    ["terminal/create", { command: "touch", args: [made] }],
    ["_own/method", {}],
  ];
  const script = `async ({ request, report }) => report(await Promise.all(${JSON.stringify(asked)}.map((one) => request(...one))))`;
  acpAgent(world, script);
  expect(reported(await world.job(WRITING)).map(({ error }) => error.code)).toEqual(asked.map(() => -32601));
  expect(existsSync(made)).toBe(false);
});

test("permission is given once at a time, by all that is known of the call, and a refusal does not end the job", async () => {
  using world = new AgentWorld();
  const script = `async ({ permission, update, report, text }) => {
    if (text.includes("not allowed")) return report(globalThis.chosen);
    update({ sessionUpdate: "tool_call", toolCallId: "b", kind: "read", locations: [{ path: "/etc/hostname" }] });
    const read = { kind: "read", locations: [{ path: "app.txt" }] };
    const late = permission({ toolCallId: "c", kind: "read" });
    setTimeout(update, 20, { sessionUpdate: "tool_call_update", toolCallId: "c", ...read });
    globalThis.chosen = await Promise.all([
      permission(read), late, permission({ toolCallId: "b" }), permission({ kind: "execute" }), permission(read, ["allow_always"]),
    ]);
    return { stopReason: "cancelled" };
  }`;
  acpAgent(world, script);
  expect(reported(await world.job())).toEqual(["allow_once", "allow_once", "reject_once", "reject_once", "cancelled"]);
  expect(world.log).not.toContain("trying again");
});

test("what a judge and a job that edits are allowed", () => {
  using world = new AgentWorld();
  const { worktree } = world;
  const links = { in: "app.txt", out: "../..", own: "/proc/self/cwd/app.txt", loop: "loop", git: ".git" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(worktree, name));
  const bounds = { worktree, readable: ["/objects"], concealed: [join(worktree, ".gemini")] };
  const who = (kind, path) => {
    const call = callAfter(undefined, { kind, rawInput: { file_path: path } });
    return ["read", "write"].filter((access) => isAllowed(call, { ...bounds, access })).join(" ");
  };
  const rows = [
    ...["app.txt", "in", `${worktree}/a/../app.txt`, "/objects/pack"].map((path) => ["read", path, "read write"]),
    ...["out/x", "own", "loop", "../x", `${worktree}2/x`, "/objects/../etc", undefined].map((path) => [
      "read",
      path,
      "",
    ]),
    ["search", undefined, "read write"],
    ["search", "out", ""],
    ...["edit", "delete", "move", "other", undefined].map((kind) => [kind, "new/file", "write"]),
    ...[".git/config", "git/config", ".gemini/a", "out/x", "/objects/pack"].map((path) => ["edit", path, ""]),
    ["execute", undefined, "write"],
    ["fetch", undefined, ""],
    ["switch_mode", undefined, ""],
  ];
  expect(rows.map(([kind, path]) => [kind, path, who(kind, path)])).toEqual(rows);
});

test("a checkout's files for agents are found at any depth and behind links, and a link that leads out is an error", () => {
  using world = new AgentWorld();
  const { worktree } = world;
  const hidden = [".env", "a/b/AGENTS.md", "elsewhere/hooks", "notes.md", "opencode.json"];
  const others = ["a/.env", "elsewhere/workflows/ci.yml", "node_modules/a/AGENTS.md"];
  writeFiles(worktree, Object.fromEntries([...hidden, ...others].map((path) => [path, "text"])));
  symlinkSync("notes.md", join(worktree, "CLAUDE.md"));
  symlinkSync("elsewhere", join(worktree, ".github"));
  expect(agentFilesIn(worktree).sort()).toEqual(hidden.map((path) => join(worktree, path)));

  for (const target of [".", "/proc/self/cwd/a", "../checkout/a"]) {
    symlinkSync(target, join(worktree, ".gemini"));
    expect(() => agentFilesIn(worktree)).toThrow(".gemini would give it settings");
    writeFiles(worktree, { ".gemini": null });
  }
});

const LOOKS = `const { readFileSync, writeFileSync } = require("node:fs");
  const tried = (work) => { try { return work() ?? "done" } catch { return "failed" } };
  const read = (path) => tried(() => readFileSync(path, "utf8"));
  const write = (path) => tried(() => writeFileSync(path, "new"));`;

sandboxed.each(["read", "write"])("without asking, a job with %s access gets no further", async (access) => {
  using world = new AgentWorld();
  const caches = join(dirname(world.worktree), "tools");
  writeFiles(world.worktree, {
    "AGENTS.md": "PRIVATE",
    ".gemini/settings.json": "PRIVATE",
    "../tools/left": "PRIVATE",
  });
  writeFiles(world.home, { ".login": "its login" });
  const secret = [...world.privateFiles, "AGENTS.md", ".gemini/settings.json", join(caches, "left")];
  const script = `async ({ report, shell }) => {
    ${LOOKS}
    report({
      secret: ${JSON.stringify(secret)}.map(read), login: read(process.env.HOME + "/.login"),
      checkout: write("app.txt"), others: [".git/HEAD", "${world.home}/stray", process.env.SHELL].map(write),
      command: await shell("echo new > made.txt").exited === 0 ? "done" : "failed",
    });
  }`;
  acpAgent(world, script, { sandbox: true, settings: 'grant_files = ["~/.login"]' });
  const seen = reported(await world.job({ access, caches }));
  const writing = access === "write" ? "done" : "failed";
  expect(seen).toMatchObject({ login: "its login", checkout: writing, command: writing });
  expect(seen.others).toEqual(["failed", "failed", "failed"]);
  expect(seen.secret.join()).not.toContain("PRIVATE");
  expect(readFileSync(join(world.worktree, "AGENTS.md"), "utf8")).toBe("PRIVATE");
});

sandboxed("its commands work as in a shell, and get neither its key nor its login nor the network", async () => {
  using world = new AgentWorld();
  using website = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("page") });
  writeFiles(world.worktree, { "AGENTS.md": "whole\n", "a folder/.keep": "" });
  writeFiles(world.home, { ".login": "PRIVATE" });
  const get = `${process.execPath} -e 'fetch("${website.url}").then(() => console.log("online"), () => console.log("offline"))'`;
  const script = `async ({ report, shell }) => {
    const run = async (command, options) => {
      const child = shell(command, options);
      const [out, err, code] = await Promise.all([child.stdout.bytes(), child.stderr.text(), child.exited]);
      return { out: out.length > 1e5 ? out.length : Buffer.from(out).toString(), err, code };
    };
    const slow = shell("echo ready; while :; do touch alive; sleep 0.01; done");
    await slow.stdout.getReader().read();
    slow.kill("SIGKILL");
    const reach = await run(${JSON.stringify(`env; cat ~/.login ${world.home}/.login; ${get}`)});
    report({
      reach,
      plain: await run("cat - ../AGENTS.md; echo é >&2; exit 7", { cwd: "a folder", stdin: Buffer.from("given\\n") }),
      large: await run("head -c 5000000 /dev/zero"),
      isEnded: (await run("rm -f alive; sleep 0.05; test ! -e alive")).code === 0,
      byGit: (await Bun.spawn(["git", "-c", "alias.key=!echo $MY_KEY.", "key"]).stdout.text()).trim(),
      hasKey: "MY_KEY" in process.env,
    });
  }`;
  acpAgent(world, script, { sandbox: true, settings: 'pass_env = ["MY_KEY"]\ngrant_files = ["~/.login"]' });
  // The agent is started by a script, as a version manager's is.
  world.program("launch", '#!/usr/bin/env bash\nexec "$@"\n');
  const settings = Bun.file(join(world.env.XDG_CONFIG_HOME, "drover/config.toml"));
  await settings.write((await settings.text()).replace("command = [", 'command = ["launch", '));

  const { reach, ...seen } = reported(await world.job({ ...WRITING, env: { MY_KEY: KEY } }));
  expect(seen).toEqual({
    plain: { out: "given\nwhole\n", err: "é\n", code: 7 },
    large: { out: 5_000_000, err: "", code: 0 },
    isEnded: true,
    byGit: ".",
    hasKey: true,
  });
  expect(reach.out).toContain("offline");
  expect(reach.out).not.toMatch(/MY_KEY|PRIVATE/);
});

sandboxed("its repair is pushed, with the files that it could not see as they were", async () => {
  using world = new World();
  const base = { ...APP, "AGENTS.md": "Be brief\n" };
  using pull = await openedPull("github", world, { base, change: { "app.txt": "bug\n" }, script: null });
  const script = `async ({ say, shell, text }) => {
    if (!text.includes("# Repair a failing")) return say('{"summary":"fine","findings":[]}');
    await shell("echo mended > app.txt").exited;
    say('{"outcome":"done","summary":"Mended"}');
  }`;
  acpAgent(world, script, { sandbox: true });
  expect((await pull.babysit()).json.reason).toBe("it is green");
  expect([await pull.show("app.txt"), await pull.show("AGENTS.md")]).toEqual(["mended", "Be brief"]);
});

sandboxed("if drover is killed, the agent and its command end", async () => {
  using world = new AgentWorld();
  acpAgent(world, '({ shell }) => shell("touch started; sleep 600").exited', { sandbox: true });
  const marker = uniqueMarker();
  const { child } = world.startJob({ ...WRITING, marker });
  await until(() => existsSync(join(world.worktree, "started")), "the command");
  expect(markedProcesses(marker).length).toBeGreaterThan(1);
  child.kill("SIGKILL");
  await until(() => markedProcesses(marker).length === 0, "their end");
});

sandboxed.each([
  ["opens a session", "", { state: "working", detail: expect.stringContaining("only the time limit") }],
  [
    "is not logged in",
    '"session/new": () => { throw { code: -32000, message: "No key" } }',
    { state: "broken", detail: expect.stringContaining("not logged in"), fix: expect.stringContaining("pass_env") },
  ],
  [
    "exits",
    'initialize: () => { console.error("Unknown flag"); process.exit(2) }',
    { state: "broken", detail: expect.stringContaining("code 2: Unknown flag") },
  ],
])("doctor sends no prompt, and says when it %s", async (_, handlers, expected) => {
  using world = new World();
  acpAgent(world, "() => process.exit(9)", { sandbox: true, handlers });
  const { checks } = (await world.drover(["doctor", "--json"])).json;
  expect(checks.find(({ name }) => name === "agent")).toMatchObject(expected);
});

test("a command that is missing is named", async () => {
  using world = new AgentWorld();
  world.settings('[agent]\nkind = "acp"');
  await expect(world.job()).rejects.toThrow('kind = "acp" needs a command');
  world.settings('[agent]\nkind = "acp"\ncommand = ["no-such-agent"]');
  expect(await world.job()).toMatchObject({
    failure: "unavailable",
    message: expect.stringContaining("no-such-agent"),
  });
});

test("the service looks for the program that the command names", async () => {
  using world = new World();
  world.settings('[agent]\nkind = "acp"\ncommand = ["no-such-agent", "--acp"]');
  const script = `import { unmetNeeds } from "${projectRoot}/src/service/needs.ts";
    import { Store } from "${projectRoot}/src/store/store.ts";
    console.log(JSON.stringify(await unmetNeeds(new Store())));`;
  const { json } = await world.run([process.execPath, "-e", script]);
  expect(json).toContain("The agent, no-such-agent, was not found.");
});
