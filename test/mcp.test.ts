import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { outcomes, sh, tomlOf } from "./support/checks.ts";
import { openStore, storeView } from "./support/dashboard.ts";
import { hostRepo } from "./support/forges.ts";
import { mcpIn } from "./support/mcp.ts";
import { describeWith } from "./support/programs.ts";
import { changedRepo } from "./support/review.ts";
import { projectRoot, until, World } from "./support/world.ts";

const TWO = {
  "app.txt": "fine\n",
  ...tomlOf([
    { name: "Lint", run: sh("echo linted"), inputs: ["app.txt"] },
    { name: "Tests", run: sh("! grep bug app.txt"), inputs: ["app.txt"] },
  ]),
};

const namesOf = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
const statesOf = async (hosted, sha) => (await hosted.statuses(sha)).map(({ state }) => state);

async function pushedRepo(world, files) {
  const repo = await world.repo("app", files);
  const hosted = await hostRepo("github", world, repo);
  await repo.git("push", "-qu", "origin", "main");
  return { repo, hosted, sha: await repo.git("rev-parse", "HEAD"), [Symbol.dispose]: hosted[Symbol.dispose] };
}

test("the tools and their arguments are these and no others", async () => {
  using world = new World();
  const repo = await world.repo("app", APP);
  await using plain = await mcpIn(repo);
  expect(await namesOf(plain)).toEqual(["check", "log", "review", "status", "inbox"]);
  await expect(plain.call("open")).rejects.toThrow("not found");

  await using pushing = await mcpIn(repo, { flags: ["--allow-push"] });
  const { tools } = await pushing.client.listTools();
  expect(Object.fromEntries(tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties)]))).toEqual({
    check: ["dirty", "only", "revision", "keepGoing", "force", "worktree"],
    log: ["revision", "check", "lines", "skip", "worktree"],
    review: ["base", "pr", "judges", "worktree"],
    status: ["all", "worktree"],
    inbox: ["all", "worktree"],
    open: ["title", "body", "base", "worktree"],
    babysit: ["pr", "only", "waitSeconds", "worktree"],
  });
  for (const { name, inputSchema } of tools) {
    expect(inputSchema.required ?? [], name).toEqual([]);
    for (const [key, { description }] of Object.entries(inputSchema.properties))
      expect(description, `${name}.${key}`).toBeString();
  }
});

test("a bad argument gets an error that names it, and the server goes on", async () => {
  using world = new World();
  const repo = await world.repo("app", APP);
  await using mcp = await mcpIn(repo, { flags: ["--allow-push"] });
  for (const [tool, args, words] of [
    ["check", { dirt: true }, 'dirt: unknown key; did you mean "dirty"?'],
    ["check", { dirty: "yes" }, "dirty: Invalid type: Expected boolean"],
    ["check", { only: "Tests" }, "only: Invalid type: Expected Array"],
    ["check", { dirty: true, revision: "main" }, "takes no commit"],
    ["check", { revision: `--output=${world.path("written")}` }, "is not a commit"],
    ["check", { revision: "x".repeat(100_000) }, "xxx"],
    ["check", { worktree: "../app" }, "not the absolute path of a folder"],
    ["log", {}, "has not been validated"],
    ["log", { lines: 0 }, "lines: Invalid value"],
    ["review", { autoApprove: true }, "autoApprove: unknown key"],
    ["review", { base: "main", pr: 1 }, "not both"],
    ["babysit", { testCmd: "true" }, "testCmd: unknown key"],
    ["babysit", { repo: "github.com/a/b" }, "repo: unknown key"],
    ["inbox", { verb: "accept" }, "verb: unknown key"],
  ]) {
    const result = await mcp.call(tool, args);
    expect(result, `${tool} ${words}`).toMatchObject({ isError: true, words: expect.stringContaining(words) });
    expect(result.size).toBeLessThan(5000);
  }
  expect(await mcp.call("status")).toMatchObject({ isError: false, branch: { name: "main", check: null } });
  expect({ errors: mcp.errors, stderr: mcp.stderr() }).toEqual({ errors: [], stderr: "" });
});

test("no other command loads the SDK or the server", async () => {
  using world = new World();
  const repo = await world.repo("app", APP);
  const loaded = world.path("loaded");
  const note = `require("node:fs").writeFileSync(${JSON.stringify(loaded)}, Object.keys(require.cache).join("\\n"))`;
  await Bun.write(world.path("note.js"), `process.on("exit", () => ${note});`);
  const filesOf = async (args) => {
    await repo.drover(args, { env: { BUN_OPTIONS: `--preload=${world.path("note.js")}` } });
    return readFileSync(loaded, "utf8").replaceAll(projectRoot, "");
  };
  const server = /modelcontextprotocol|\/src\/mcp\/|shield\.ts/;
  expect(await filesOf(["mcp"])).toMatch(server);
  for (const args of [["--help"], ["status"], ["log"]]) expect(await filesOf(args)).not.toMatch(server);
});

test("status and inbox are of the server's repository, short, and offer no verb", async () => {
  using world = new World();
  const repo = await world.repo("app", APP);
  await repo.git("remote", "add", "origin", "https://example.test/acme/app.git");
  using db = await openStore(world);
  const needs = [{ key: "k", kind: "notice", title: "A notice", detail: "long ".repeat(5000) }];
  for (let number = 1; number <= 60; number++) storeView(db, { number, state: "needs-you", needs });
  storeView(db, { name: "other", number: 1, state: "needs-you", needs });
  await using mcp = await mcpIn(repo);

  const status = await mcp.call("status");
  expect(status).toMatchObject({ morePulls: 40, next: expect.stringContaining("inbox") });
  expect(status.pulls[0]).toMatchObject({ stage: "needs-you", inboxItems: 1 });
  const inbox = await mcp.call("inbox");
  expect(inbox).toMatchObject({ moreItems: 50, next: expect.stringContaining("Only they settle it") });
  expect(inbox.items[0]).not.toHaveProperty("verbs");
  expect(Math.max(status.size, inbox.size)).toBeLessThan(12_000);
  expect((await mcp.call("inbox", { all: true })).moreItems).toBe(51);

  await using outside = await mcpIn({ world, dir: world.home });
  expect((await outside.call("status")).morePulls).toBe(41);
  expect((await outside.call("check", { worktree: repo.dir })).error).toContain("outside any repository");
});

test("a review gives its findings and the next step", async () => {
  using world = new World();
  const { repo } = await changedRepo(world, { "a.js": "// FLAG review major It loses data\n" });
  await using mcp = await mcpIn(repo);
  const told = [];
  const result = await mcp.call("review", { base: "main" }, { onprogress: ({ message }) => told.push(message) });
  expect(result).toMatchObject({
    isError: false,
    verdict: "changes_requested",
    findings: [{ path: "a.js", line: 1, title: "It loses data", fix: "Mend it.", blocks: true }],
    words: expect.stringContaining("a.js:1 It loses data"),
    next: expect.stringContaining("Only the user dismisses"),
  });
  expect(told).toContain("Security: asking");
  expect((await mcp.call("review", { base: "--all" })).error).toBe('"--all" is not a commit.');
});

test("a silent review still reports progress; cancelled, it ends its judges and leaves no pending status", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script: "() => Bun.sleep(60_000)" });
  world.hurry();
  await using mcp = await mcpIn(pull.repo);
  const [stopper, told] = [new AbortController(), []];
  const how = { signal: stopper.signal, onprogress: ({ message }) => told.push(message) };
  const called = mcp.call("review", {}, how).catch(() => "no answer");
  await until(() => pull.roles().length === 3, "the judges to start");
  const before = told.length;
  await until(() => told.length > before + 1, "the last step to be told again");
  stopper.abort();
  expect(await called).toBe("no answer");
  await until(async () => (await statesOf(pull.hosted, pull.sha)).at(-1) === "error", "the status");
  for (const { pid } of pull.agent.calls()) expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

describeWith("bwrap")("check", () => {
  test("from a failing edit to a posted pass, which the user's own run does not reuse", async () => {
    using world = new World();
    using pushed = await pushedRepo(world, TWO);
    const { repo, hosted } = pushed;
    await using mcp = await mcpIn(repo, { options: { versionNegotiation: { mode: "auto" } } });

    repo.write({ "app.txt": "a bug\n" });
    const told = [];
    const failed = await mcp.call("check", { dirty: true }, { onprogress: (step) => told.push(step) });
    expect(failed).toMatchObject({
      ...{ isError: false, state: "failure", dirty: true, posted: false },
      failures: [{ name: "Tests", excerpt: expect.stringContaining("a bug") }],
      next: expect.stringContaining('{"dirty":true,"only":["Tests"]}'),
      words: expect.stringMatching(/a bug\nNext: /),
    });
    expect(told.map(({ message }) => message)).toEqual(expect.arrayContaining(["Tests: started", "Tests: failed"]));
    expect(told.map(({ progress }) => progress)).toEqual(told.map((_, at) => at + 1));
    expect(await mcp.call("log")).toMatchObject({ state: "failure", dirty: true, logs: [{ name: "Tests" }] });

    repo.write({ "app.txt": "mended\n" });
    expect(await mcp.call("check", { only: ["Tests"] })).toMatchObject({
      ...{ state: "success", posted: false, uncommitted: ["app.txt"] },
      next: expect.stringContaining("with dirty"),
    });
    expect(await mcp.call("check", { only: ["Test"] })).toMatchObject({
      isError: true,
      words: expect.stringContaining('The nearest: "Tests"'),
    });
    expect((await mcp.call("check", { dirty: true })).state).toBe("success");
    expect(await hosted.statuses(pushed.sha)).toEqual([]);

    const sha = await repo.commit();
    await repo.git("push", "-q");
    const passed = await mcp.call("check");
    expect(passed).toMatchObject({ state: "success", sha, posted: true });
    expect(outcomes({ json: passed })).toEqual({ Lint: "reused", Tests: "reused" });
    expect(passed.size).toBeLessThan(800);
    expect(await statesOf(hosted, sha)).toEqual(["pending", "success"]);
    expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ Lint: "passed", Tests: "passed" });
    expect({ errors: mcp.errors, stderr: mcp.stderr() }).toEqual({ errors: [], stderr: "" });
  });

  test("what only the sandbox fails is an error, takes no pass away, and is mended by new settings", async () => {
    using world = new World();
    world.env.SHOP_REGION = "north";
    using pushed = await pushedRepo(world, {
      "test.sh": 'test -n "$SHOP_REGION"\n',
      ...tomlOf([{ name: "Tests", run: ["sh", "test.sh"] }]),
    });
    const { repo, hosted } = pushed;
    expect((await repo.drover(["check"])).code).toBe(0);
    await using mcp = await mcpIn(repo);
    const blamed = {
      ...{ isError: true, state: "error", problem: expect.stringContaining('grant_env = ["SHOP_REGION"]') },
      next: expect.stringContaining("Do not change the code"),
    };
    expect(await mcp.call("check")).toMatchObject({ ...blamed, posted: false });
    expect(await statesOf(hosted, pushed.sha)).toEqual(["pending", "success"]);
    expect((await mcp.call("status")).branch.check.state).toBe("success");
    expect((await mcp.call("log")).state).toBe("error");

    repo.write({ "new.txt": "new\n" });
    expect(await mcp.call("check", { dirty: true })).toMatchObject(blamed);
    const sha = await repo.commit();
    await repo.git("push", "-q");
    expect(await mcp.call("check")).toMatchObject(blamed);
    expect(await statesOf(hosted, sha)).toEqual(["pending", "error"]);

    appendSettings(world, '[repos."acme/app"]\ngrant_env = ["SHOP_REGION"]');
    expect(await mcp.call("check")).toMatchObject({ state: "success", posted: true });
  });

  test("output is short, masked, and can be read page by page", async () => {
    using world = new World();
    world.env.SHOP_TOKEN = "made-up-secret-0123456789";
    const token = `ghp_${"a1B2".repeat(9)}`;
    const script = `seq 5000; head -c 100000 /dev/zero | tr '\\0' x; echo; echo $SHOP_TOKEN; cat token.txt; ! grep -q bug app.txt`;
    const checks = Array.from({ length: 6 }, (_, at) => ({ name: `Loud ${at}`, run: sh(script) }));
    const repo = await world.repo("app", { ...tomlOf(checks), "token.txt": `${token}\n`, "app.txt": "bug\n" });
    world.settings(`[repos."${repo.dir}"]\ngrant_env = ["SHOP_TOKEN"]`);
    await using mcp = await mcpIn(repo);

    const failed = await mcp.call("check", { keepGoing: true });
    expect(failed).toMatchObject({ state: "failure", moreFailures: 2 });
    expect(failed.failures[0].excerpt).toEndWith("x\n[redacted]\n[redacted]");
    const all = await mcp.call("log", { lines: 100_000 });
    expect(Math.max(failed.size, all.size)).toBeLessThan(30_000);

    // The logs of a pass are kept as they were written.
    repo.write({ "app.txt": "fine\n" });
    await mcp.call("check", { dirty: true, only: ["Loud 0"] });
    const page = async (args) => (await mcp.call("log", { check: "Loud 0", ...args })).logs[0];
    expect(await page({})).toMatchObject({ text: "[redacted]\n[redacted]", nextSkip: 2 });
    expect(await page({ skip: 2 })).toMatchObject({ text: "x".repeat(12_000), nextSkip: 3 });
    expect(await page({ skip: 3, lines: 2 })).toMatchObject({ text: "4999\n5000", nextSkip: 5 });
    expect(await page({ skip: 9999 })).toEqual({ name: "Loud 0", text: "", earlier: 0 });
  });

  test("calls about several worktrees run at once, and no other repository can be named", async () => {
    using world = new World();
    const repo = await world.repo("app", TWO);
    const other = await world.repo("other", APP);
    const worktree = world.path("second");
    await repo.git("worktree", "add", "-q", worktree);
    await Bun.write(join(worktree, "app.txt"), "bug\n");
    repo.write({ "app.txt": "better\n" });
    await using mcp = await mcpIn(repo);
    const [here, there, status] = await Promise.all([
      mcp.call("check", { dirty: true }),
      mcp.call("check", { dirty: true, worktree }),
      mcp.call("status", { worktree }),
    ]);
    expect(here).toMatchObject({ state: "success", worktree: repo.dir });
    expect(there).toMatchObject({ state: "failure", worktree });
    expect(status.branch.name).toBe("second");
    expect((await mcp.call("log")).state).toBe("success");
    expect((await mcp.call("log", { worktree })).state).toBe("failure");
    expect((await mcp.call("check", { worktree: other.dir })).error).toContain("works only in the worktrees of");
  });

  test.each(["--depth=1", "--filter=blob:none", "--shared", "--bare"])("in a clone made with %s", async (flag) => {
    using world = new World();
    const origin = await world.repo("origin", { ...TWO, "app.txt": "an old bug\n" });
    await origin.git("config", "uploadpack.allowFilter", "true");
    await origin.commit({ "app.txt": "fine\n", "deep/file.txt": "" });
    const clone = await world.clone(flag === "--shared" ? origin.dir : `file://${origin.dir}`, "clone", flag);
    await clone.git("worktree", "add", "-q", "-b", "work", world.path("work"));
    await Bun.write(world.path("work/new.txt"), "new\n");
    await using mcp = await mcpIn({ world, dir: world.path("work/deep") });
    expect(await mcp.call("check", { dirty: true })).toMatchObject({ state: "success" });
    expect(await mcp.call("check")).toMatchObject({ state: "success", uncommitted: ["new.txt"] });
    if (flag === "--depth=1") return;
    expect(await mcp.call("check", { revision: "HEAD~1" })).toMatchObject({
      failures: [{ excerpt: expect.stringContaining("an old bug") }],
    });
  });

  test.skipIf(process.platform !== "linux")("calls leave no file open", async () => {
    using world = new World();
    const repo = await world.repo("app", TWO);
    await using mcp = await mcpIn(repo);
    const round = () => Promise.all([mcp.call("check", { dirty: true }), mcp.call("status")]);
    // Bun keeps a finished child's input in a memfd until the next garbage collection.
    const open = () =>
      Bun.spawnSync(["ls", "-l", `/proc/${mcp.pid}/fd`])
        .stdout.toString()
        .match(/-> (?!\/memfd)/g).length;
    await round();
    await round();
    const before = open();
    for (let count = 0; count < 10; count++) await round();
    await until(() => open() <= before, `${before} open files, not ${open()}`, 3000);
  });

  describe.each([
    ["a cancelled call", (_, stopper) => stopper.abort()],
    ["a closed stdin", ({ client }) => client.transport._process.stdin.end()],
    ["SIGTERM", ({ pid }) => process.kill(pid, "SIGTERM")],
    ["SIGKILL", ({ pid }) => process.kill(pid, "SIGKILL")],
  ])("%s", (how, end) => {
    test("ends the check's processes, and leaves no pending status", async () => {
      using world = new World();
      const held = new Set();
      const socket = { data() {}, open: (one) => held.add(one), close: (one) => held.delete(one) };
      using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket });
      const hold = `await Bun.connect({ hostname: "127.0.0.1", port: ${listener.port}, socket: { data() {} } }); await Bun.sleep(60_000)`;
      using pushed = await pushedRepo(world, tomlOf([{ name: "Slow", run: [process.execPath, "-e", hold] }]));
      await using mcp = await mcpIn(pushed.repo);
      const exited = new Promise((resolve) => {
        mcp.client.onclose = resolve;
      });
      const stopper = new AbortController();
      const called = mcp.call("check", {}, { signal: stopper.signal }).catch(() => "no answer");
      const last = async () => (await statesOf(pushed.hosted, pushed.sha)).at(-1);
      await until(async () => held.size > 0 && (await last()) === "pending", "the check to start");

      end(mcp, stopper);
      expect(await called).toBe("no answer");
      await until(async () => held.size === 0 && (await last()) === "error", "the check to end");
      if (how === "a cancelled call") expect((await mcp.call("status")).branch.check.state).toBe("error");
      else await exited;
    }, 30_000);
  });
});
