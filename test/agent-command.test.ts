import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { markedProcesses } from "../src/system/processes.ts";
import { AgentWorld, ANSWER } from "./support/agent-job.ts";
import { appendSettings, commandAgent } from "./support/agents.ts";
import { testWith } from "./support/programs.ts";
import { until } from "./support/world.ts";

const answer = JSON.stringify(ANSWER);
const printing = (text) => `() => ${JSON.stringify(text)}`;
const uniqueMarker = () => `DROVER_TEST_${crypto.randomUUID().slice(0, 8)}`;
const WITH_CHILDREN = 'Bun.spawn(["sleep", "600"]); Bun.spawn(["sleep", "600"], { detached: true });';

test("a command gets the job, and the variables that the settings name", async () => {
  using world = new AgentWorld();
  const agent = commandAgent(world, `() => ({ ...${answer}, usage: { input_tokens: 7 }, cost_usd: 0.25 })`, {
    settings: 'pass_env = ["MY_SETTING"]',
  });
  const prompt = "é".repeat(1_000_000);
  const env = { MY_SETTING: "kept", ANTHROPIC_API_KEY: "PRIVATE-key" };
  const reply = await world.job({ role: "security", prompt, input: { pr: 7 }, env });
  expect(reply).toMatchObject({ ok: true, answer: ANSWER, usage: { inputTokens: 7, costUsd: 0.25 } });
  const [call] = agent.calls();
  expect(call).toMatchObject({ role: "security", prompt, input: { pr: 7 }, cwd: world.worktree });
  expect(call.schema.required).toEqual(["summary", "findings"]);
  expect(call.env).toMatchObject({ MY_SETTING: "kept", DROVER_TEST_RUN: "agent" });
  expect(JSON.stringify(call.env)).not.toContain("PRIVATE");
  expect(readdirSync(dirname(world.logPath))).toEqual(["agent.log"]);
});

test.each([
  ["prose and a code fence", `Let me {think}. A "quote and { brace\n\`\`\`json\n${answer}\n\`\`\`\nDone }`],
  ["log lines", `{"level":"info"}\n${JSON.stringify(ANSWER, null, 2)}\n{"level":"info"}`],
  ["a repeat", `${answer}\n${answer}`],
])("one answer among %s is accepted", async (_, text) => {
  using world = new AgentWorld();
  const agent = commandAgent(world, printing(text));
  expect((await world.job()).answer).toEqual(ANSWER);
  expect(agent.calls()).toHaveLength(1);
});

test.each([
  ["only prose", printing("Looks good to me."), "no JSON answer"],
  ["an error flag", `() => ({ ...${answer}, is_error: true })`, "reported an error"],
  ["an error beside it", printing(`{"error":"overloaded"}\n${answer}`), "overloaded"],
  ["two answers", printing(`${answer}\n{"summary":"no","findings":[]}`), "two different answers"],
  ["a second, cut short", printing(`${answer}\n{"summary":"no","findings":[{"ti`), "cut short"],
  ["a second, invalid", printing(`${answer}\n{"summary":"no","findings":[{}]}`), "findings[0].title"],
  ["a failing exit", `() => { process.exitCode = 3; return ${answer} }`, "code 3"],
])("%s gets one more try and then fails", async (_, script, message) => {
  using world = new AgentWorld();
  const agent = commandAgent(world, script);
  expect(await world.job()).toMatchObject({ failure: "no-answer", message: expect.stringContaining(message) });
  expect(agent.calls()).toHaveLength(2);
});

test("the second try is told what was wrong, and both count against the cap", async () => {
  using world = new AgentWorld();
  const agent = commandAgent(world, `({ prompt }) => ({ cost_usd: 1, ...(prompt.includes("no JSON") && ${answer}) })`);
  expect(await world.job()).toMatchObject({ ok: true, usage: { costUsd: 2 } });
  expect(await world.job({ budgetUsd: 1 })).toMatchObject({ failure: "budget", usage: { costUsd: 1 } });
  expect(agent.calls()).toHaveLength(3);
});

test.concurrent.each([
  ["keeps the answer of a program that never exits", answer, 60_000, { ok: true, answer: ANSWER }],
  ["ends a silent program at the time limit", '""', 1500, { failure: "timeout" }],
])("drover %s, and no process is left", async (_, printed, timeoutMs, expected) => {
  using world = new AgentWorld();
  const agent = commandAgent(world, `() => { ${WITH_CHILDREN} return ${printed} }`);
  const marker = uniqueMarker();
  expect(await world.job({ marker, timeoutMs })).toMatchObject(expected);
  expect(agent.calls()).toHaveLength(1);
  expect(markedProcesses(marker)).toEqual([]);
});

test.each(["SIGINT", "SIGKILL"])("the agent ends when drover gets %s", async (signal) => {
  using world = new AgentWorld();
  commandAgent(world, '() => { Bun.spawn(["sleep", "600"]); return "working" }');
  const marker = uniqueMarker();
  const { child, done } = world.startJob({ marker });
  await until(() => existsSync(world.logPath) && world.log.includes("working"));
  expect(markedProcesses(marker)).toHaveLength(2);
  child.kill(signal);
  const { stdout } = await done;
  if (signal === "SIGINT") expect(JSON.parse(stdout).failure).toBe("interrupted");
  await until(() => markedProcesses(marker).length === 0, "the agent to end");
});

test("a command gets its provider's key, which the log masks even when it arrives in pieces", async () => {
  using world = new AgentWorld();
  const script = `async () => { for (const char of process.env.DEEPSEEK_API_KEY) {
    process.stderr.write(char); await Bun.sleep(2) } process.exitCode = 1 }`;
  const agent = commandAgent(world, script);
  const reply = await world.job({ env: { CI_REVIEW_PROVIDER: "deepseek", DEEPSEEK_API_KEY: "made-up-key" } });
  expect(agent.calls()[0].env).toMatchObject({
    ANTHROPIC_API_KEY: "made-up-key",
    ANTHROPIC_BASE_URL: "https://api.deepseek.com/anthropic",
  });
  expect(world.log).toStartWith("[redacted]");
  expect(world.log + reply.message).not.toContain("made-up-key");
});

test("a relative command never runs the checkout's own file", async () => {
  using world = new AgentWorld();
  appendSettings(world, '[agent]\nkind = "command"\ncommand = ["./app.sh"]\nsandbox = false');
  await world.run(["install", "-m755", "/bin/true", join(world.worktree, "app.sh")]);
  expect(await world.job()).toMatchObject({ failure: "unavailable", message: expect.stringContaining("not found") });
});

testWith("bwrap").each(["read", "write"])("a confined command with %s access", async (access) => {
  using world = new AgentWorld();
  const shell = `cat app.txt ${world.privateFiles.join(" ")}; echo new > app.txt; echo new > .git/HEAD; touch ~/stray`;
  const script = `() => ({ summary: "" + Bun.spawnSync(["sh", "-c", ${JSON.stringify(shell)}]).stdout, findings: [] })`;
  commandAgent(world, script, { sandbox: true });
  expect((await world.job({ access })).answer.summary).toBe("the app's text\n");
  expect(readFileSync(join(world.worktree, "app.txt"), "utf8") === "new\n").toBe(access === "write");
  expect(readFileSync(join(world.worktree, ".git/HEAD"), "utf8")).toStartWith("ref:");
  expect(existsSync(join(world.home, "stray"))).toBe(false);
});

testWith("bwrap")("with a missing or broken sandbox, a command does not run and drover says what to do", async () => {
  using world = new AgentWorld();
  commandAgent(world, printing(answer), { sandbox: true });
  const missing = await world.job({ env: { PATH: world.bin } });
  expect(missing).toMatchObject({ failure: "unavailable", message: expect.stringContaining("Install bubblewrap") });
  world.program("bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n");
  expect(await world.job()).toMatchObject({ failure: "unavailable", message: expect.stringContaining("namespaces") });
});
