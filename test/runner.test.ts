import { expect, test } from "bun:test";
import { addServerPrograms, linesOf, notingConfig, serversUp } from "./support/running.ts";
import { projectRoot, World } from "./support/world.ts";

async function check(world, source, ...args) {
  addServerPrograms(world);
  const repo = await world.repo("app", notingConfig(source));
  return Object.assign(await repo.drover(["check", "--json", ...args]), { repo });
}

const outcomes = (run) => run.json.checks.map(({ outcome }) => outcome);
const UNTIL_SERVING = 'until [ -s "$HOME/ports" ]; do sleep 0.02; done';

const ESCAPES = [
  ["process.exit(0)", "process.exit(0)"],
  ["try { process.exit(0) } catch {}", "process.exit(0)"],
  ["await new Promise(() => setTimeout(() => process.exit(0)))", "process.exit(0)"],
  ["await new Promise(() => {})", "never settle"],
  ['Promise.reject(new Error("stray")); await Bun.sleep(300)', "stray"],
];

test.concurrent.each([
  ["null", "success"],
  ['"ready"', "success"],
  ['{ type: "groups", groups: null }', "success"],
  ['{ type: "answer", id: 0, value: { checks: 1 } }', "error"],
])("a config that sends %s down drover's channel ends in %s, not a crash", async (message, state) => {
  using world = new World();
  const run = await check(
    world,
    `process.send(${message}); export default { checks: [{ name: "A", run: ["true"] }] };`,
  );
  expect(run.json.state).toBe(state);
});

test.concurrent.each(ESCAPES)("`%s` in a check fails it, and the teardowns run", async (code, reason) => {
  using world = new World();
  const run = await check(
    world,
    `export default {
      setup: [(ctx) => async () => { await Bun.sleep(50); note("undone"); }],
      checks: [{ name: "A", run: async (ctx) => { await ctx.exec(["echo"]); ${code} } }, { name: "B", run: ["true"] }],
    };`,
  );
  expect([run.code, ...outcomes(run)]).toEqual([1, "failed", "cancelled"]);
  expect(run.json.checks[0].reason).toContain(reason);
  expect(linesOf(world, "notes")).toEqual(["undone"]);
});

test.concurrent.each(ESCAPES)("`%s` in a setup fails the run, and starts no other", async (code, reason) => {
  using world = new World();
  const run = await check(
    world,
    `export default {
      setup: [() => async () => { await Bun.sleep(50); note("undone"); }, async () => { ${code} }, () => note("next")],
      checks: [{ name: "A", run: ["true"] }],
    };`,
  );
  expect([run.code, run.json.description]).toEqual([1, "Setup failed"]);
  expect(run.json.problem).toContain(reason);
  expect(linesOf(world, "notes")).toEqual(["undone"]);
});

test.concurrent.each(ESCAPES)("`%s` as the config loads is no pass", async (code, reason) => {
  using world = new World();
  const run = await check(world, `${code}; export default { checks: [{ name: "A", run: ["true"] }] };`);
  expect([run.code, run.json.state]).toEqual([2, "error"]);
  expect(run.json.problem).toContain(reason);
});

test.concurrent.each(ESCAPES)("`%s` in a teardown is logged, and the other teardowns run", async (code, reason) => {
  using world = new World();
  const run = await check(
    world,
    `export default {
      setup: [() => async () => { await Bun.sleep(200); note("undone"); }, () => async () => { ${code} }],
      checks: [{ name: "A", run: ["true"] }],
    };`,
  );
  expect([run.code, ...linesOf(world, "notes")]).toEqual([0, "undone"]);
  expect((await run.repo.drover(["log"])).stdout).toContain(reason);
});

test.concurrent("a teardown may end a server whose command nobody awaits", async () => {
  using world = new World();
  const run = await check(
    world,
    `export default {
      setup: [
        () => async () => { await Bun.sleep(300); note("undone"); },
        async (ctx) => {
          ctx.exec(["serve"]);
          await ctx.exec(sh('${UNTIL_SERVING}'));
          return () => ctx.exec(sh('read port pid < "$HOME/ports"; kill $pid'));
        },
      ],
      checks: [{ name: "A", run: ["true"] }],
    };`,
  );
  expect([run.code, ...linesOf(world, "notes")]).toEqual([0, "undone"]);
});

test.concurrent("a check that deletes the checkout fails, and the teardowns run", async () => {
  using world = new World();
  const run = await check(
    world,
    `export default { setup: [() => () => note("undone")], checks: [{ name: "A", run: sh('rm -rf "$PWD"') }] };`,
  );
  expect([run.code, ...linesOf(world, "notes")]).toEqual([1, "undone"]);
});

test.concurrent("an error that is thrown between two checks fails the run", async () => {
  using world = new World();
  const run = await check(
    world,
    `export default {
      setup: [() => async () => { await Bun.sleep(1500); note("undone"); }],
      checks: [
        { name: "A", run: () => { setImmediate(() => { throw new Error("late"); }); } },
        { name: "B", run: ["true"] },
      ],
    };`,
  );
  expect([run.code, ...linesOf(world, "notes")]).toEqual([1, "undone"]);
});

test.concurrent("a function stuck in a loop times out, and its processes end", async () => {
  using world = new World();
  const run = await check(
    world,
    `export default { checks: [
      { name: "Serve", run: sh('serve & ${UNTIL_SERVING}') },
      { name: "Loop", timeout: "200ms", run: () => { for (;;) Bun.sleepSync(5); } },
      { name: "Later", run: ["true"] },
    ] };`,
    "--keep-going",
  );
  expect([run.code, ...outcomes(run)]).toEqual([1, "passed", "failed", "cancelled"]);
  expect(run.json.checks[1].reason).toContain("timed out");
  expect(await serversUp(world)).toBe(0);
});

test.concurrent("a timeout ends the check's own processes and no others", async () => {
  using world = new World();
  const run = await check(
    world,
    `export default { checks: [
      { name: "Serve", run: sh('serve & ${UNTIL_SERVING}') },
      { name: "Slow", timeout: "500ms", run: (ctx) => {
        ctx.exec(["sleep", "60"]);
        return ctx.exec(sh('echo $$ > "$HOME/slow"; trap "" TERM; exec sleep 60'));
      } },
      { name: "Look", run: sh('read port pid < "$HOME/ports"; kill -0 $pid; ! kill -0 $(cat "$HOME/slow")') },
    ] };`,
    "--keep-going",
  );
  expect(outcomes(run)).toEqual(["passed", "failed", "passed"]);
});

test.concurrent.each(["KILL", "TERM"])(
  "a check that sends %s to the runner fails, and leaves nothing",
  async (signal) => {
    using world = new World();
    const script = `new-session serve; ${UNTIL_SERVING}; kill -${signal} $PPID`;
    const run = await check(world, `export default { checks: [{ name: "A", run: sh('${script}') }] };`);
    expect([run.code, ...outcomes(run)]).toEqual([1, "failed"]);
    expect(run.json.checks[0].reason).toContain("quit the run");
    expect(await serversUp(world)).toBe(0);
  },
);

test.concurrent.each([
  'await ctx.exec(sh("serve &"))',
  'await ctx.exec(["new-session", "serve", "stubborn"])',
  'ctx.exec(["serve"])',
  'Bun.spawn(["serve"])',
])("a server that a setup starts with `%s` lives through the checks, and no longer", async (code) => {
  using world = new World();
  const run = await check(
    world,
    `const ask = async () => {
      const [port] = (await Bun.file(process.env.HOME + "/ports").text()).split(" ");
      note(await (await fetch("http://127.0.0.1:" + port)).text());
    };
    export default {
      setup: [async (ctx) => { ${code}; await ctx.exec(sh('${UNTIL_SERVING}')); return ask; }],
      checks: [{ name: "A", run: ask }, { name: "B", run: ask }],
    };`,
  );
  expect([run.code, ...linesOf(world, "notes")]).toEqual([0, "up", "up", "up"]);
  expect(await serversUp(world)).toBe(0);
});

test.concurrent.each([
  ["true", "", 0],
  ["false", "", 1],
  ["false", "--json", 1],
])("with nobody reading its output, a run of `%s` %s still ends in order", async (command, flag, code) => {
  using world = new World();
  const config = notingConfig(`export default {
    setup: [() => () => note("undone")],
    checks: [{ name: "A", run: sh("sleep 0.2; echo output; ${command}") }],
  };`);
  const repo = await world.repo("app", config);
  const script = `{ "$0" check ${flag} 2>&1; echo $? >> "$HOME/notes"; } | true`;
  await world.run(["sh", "-c", script, `${projectRoot}/bin/drover`], { cwd: repo.dir });
  expect(linesOf(world, "notes")).toEqual(["undone", String(code)]);
  expect((await repo.drover(["log", "--json"])).json.state).toBe(code ? "failure" : "success");
});

const flood = (bytes) => `echo first-$((1)); yes ${"x".repeat(70)} | head -c ${bytes}; echo last-$((1))`;

test.each([
  ["a command", `sh('${flood(200e6)} > /dev/stderr; exit 1')`],
  ["Bun Shell", `async (ctx) => { await ctx.$\`sh -c \${'${flood(20e6)}; exit 1'}\`; }`],
])("when %s floods its log, the first and last lines are kept", async (what, code) => {
  using world = new World();
  const run = await check(
    world,
    `export default {
      setup: [() => { const before = process.memoryUsage.rss(); return () => note(process.memoryUsage.rss() - before); }],
      checks: [{ name: "Flood", run: ${code} }],
    };`,
  );
  expect(run.code).toBe(1);
  expect(run.stderr).toContain("last-1");
  expect(run.stderr.length).toBeLessThan(100_000);
  const text = (await run.repo.drover(["log", "--json"])).json.logs.map((log) => log.text).join("");
  expect(text.length).toBeLessThan(9 << 20);
  expect(["first-1", "drover left out", "last-1"].filter((part) => !text.includes(part))).toEqual([]);
  // Bun Shell holds on to all that it prints.
  if (what === "a command") expect(Number(linesOf(world, "notes")[0])).toBeLessThan(64 << 20);
});
