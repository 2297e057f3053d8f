import { describe, expect, test } from "bun:test";
import { configOf, outcomes, sh, tracing } from "./support/checks.ts";
import { World } from "./support/world.ts";

describe("a local-check config", () => {
  test("gets the whole context, with setups first and teardowns last in reverse", async () => {
    using world = new World();
    const trace = tracing(world);
    const repo = await world.repo("app", {
      "sub/file.txt": "tracked",
      "helpers/note.ts": `import { appendFileSync } from "node:fs";
        export const note = (line) => appendFileSync(process.env.TRACE, line + "\\n");`,
      "local-check.config.ts": `
        import type { ConfigFunction } from "@badbundle/local-check";
        import { DEFAULT_CONTEXT } from "@badbundle/local-check";
        import { note } from "./helpers/note";
        export default (async ({ waitFor }) => ({
          context: DEFAULT_CONTEXT + "!",
          owner: "a key of the user's own",
          setup: [
            (ctx) => { ctx.env.A = "setup"; ctx.env.B = "setup"; return () => note("down 1"); },
            async () => () => { note("down 2"); throw new Error("only logged"); },
          ],
          checks: [
            { name: "Command", run: ["sh", "-c", 'echo "$A $C $(cat sub/file.txt)" >> $TRACE'] },
            { name: "Skipped", skip: async () => "no Ruby", run: ["false"] },
            { name: "Function", word: "mine", async run(ctx) {
              note(this.word + " " + ctx.sha + " " + ctx.signal.aborted);
              note(JSON.stringify(await ctx.capture(["sh", "-c", 'echo " $B $(ls)"; echo e >&2; exit 3'], { cwd: "sub", env: { B: "call" } })));
              note((await ctx.capture(["no-such-program"])).exitCode);
              note(await ctx.exec(["sh", "-c", "exit 4"]).catch((error) => error.message));
              note((await ctx.$\`echo $A; cat sub/file.txt\`.text()).replace("\\n", " "));
              note(await Bun.file(ctx.worktree + "/sub/file.txt").text());
              await Bun.write(ctx.cacheDir + "/kept", "1");
              await Bun.write(ctx.stateDir + "/kept", "1");
              note(await waitFor(() => false, { timeout: 20, interval: 5, description: "it" }).catch((error) => error.message));
              ctx.log("a logged line");
            } },
          ],
        })) satisfies ConfigFunction;`,
    });
    repo.write({ "sub/file.txt": "uncommitted" });

    const run = await repo.localCheck(["run", "--json"], { env: { A: "process", C: "process" } });

    expect(outcomes(run)).toEqual({ Command: "passed", Skipped: "skipped", Function: "passed" });
    expect(run.json).toMatchObject({ state: "success", context: "Validate (local)!" });
    expect(run.json.description).toEndWith("1 skipped: Skipped");
    expect(trace.take()).toEqual([
      "setup process tracked",
      `mine ${run.json.sha} false`,
      JSON.stringify({ exitCode: 3, stdout: " call file.txt\n", stderr: "e\n" }),
      "127",
      "sh -c exit 4 exited with 4",
      "setup tracked",
      "tracked",
      "Timed out after 20ms waiting for it",
      "down 2",
      "down 1",
    ]);
    const log = await repo.drover(["log"]);
    expect(log.stdout).toContain("a logged line");
    expect(log.stdout).toContain("A teardown failed: only logged");
  });

  test("is read from the commit that is named", async () => {
    using world = new World();
    const config = (program) => ({
      "local-check.config.ts": `export default { checks: [{ name: "A", run: ["${program}"] }] }`,
    });
    const repo = await world.repo("app", config("false"));
    await repo.commit(config("true"));
    expect((await repo.localCheck([])).code).toBe(0);
    expect((await repo.localCheck(["--clean", "HEAD~1"])).code).toBe(1);
    expect((await repo.localCheck(["no-such-commit"])).code).toBe(2);
    expect((await repo.localCheck(["--nonsense"])).code).toBe(2);
    expect((await repo.localCheck(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+/);
  });

  test("may repeat a name, but not misspell a key", async () => {
    using world = new World();
    const config = (extra) => ({
      "local-check.config.ts": `export default { checks: [{ name: "A", run: ["true"] }, { name: "A", run: ["true"], ${extra} }] }`,
    });
    const repo = await world.repo("app", config(""));
    expect((await repo.drover(["check"])).code).toBe(0);
    await repo.commit(config("skipp: () => 'no'"));
    expect((await repo.drover(["check"])).output).toContain('checks[1].skipp: unknown key; did you mean "skip"?');
  });
});

describe("a run fails", () => {
  const check = '{ name: "A", run: ["true"] }';
  const withKeys = (keys) => `export default { checks: [{ name: "A", run: ["true"], ${keys} }] }`;
  test.concurrent.each([
    ["export default { checks: [] }", "drover.config.ts: checks: expected at least one check"],
    ["export const checks = []", "drover.config.ts: expected a default export"],
    [`export default { check: [${check}] }`, 'check: unknown key; did you mean "checks"?'],
    ['export default { checks: [{ name: "A", run: "npm test" }] }', "checks[0].run: expected a function or a command"],
    ['export default { checks: [{ run: ["true"] }] }', "checks[0].name: is required"],
    [withKeys('input: ["a"]'), 'checks[0].input: unknown key; did you mean "inputs"?'],
    [withKeys('timeout: "soon"'), "checks[0].timeout: expected milliseconds or a duration"],
    [withKeys('needs: ["B"]'), 'checks[0].needs: no check is named "B"'],
    [withKeys('inputs: ["scr/**"]'), 'checks[0].inputs: expected a glob that matches a tracked file, but "scr/**"'],
    [withKeys('outputs: ["../x"]'), "checks[0].outputs[0]: expected a path inside the repository"],
    [withKeys('inputs: ["*"], key: () => new Map()'), "The key of A failed: expected text or JSON data"],
    [withKeys('skip: () => "never"'), "Every check was skipped"],
    [withKeys('skip() { throw new Error("broken skip") }'), "A failed: broken skip"],
    [
      'export default { checks: [{ name: "A", run: ["true"], needs: ["B"] }, { name: "B", run: ["true"] }] }',
      "A → B → A",
    ],
    [`export default { checks: [${check}], setup: [() => { throw new Error("no disk") }] }`, "Setup failed: no disk"],
    ['export default { checks: [{ name: "A", run: ["no-such-program"] }] }', "no-such-program exited with 127"],
    ["export default {\n checks: [,,, }", "drover.config.ts:2"],
    ['import "left-pad"; export default {}', "left-pad"],
  ])("on %s", async (source, message) => {
    using world = new World();
    const repo = await world.repo("app", { "drover.config.ts": source });
    const run = await repo.drover(["check", "--json"]);
    expect(run.stderr).toContain(message);
    expect(run.stderr).not.toMatch(/^\s+at /m);
    expect([run.code, run.json.state]).toEqual([1, "failure"]);
  });

  test("when the config is not committed", async () => {
    using world = new World();
    const repo = await world.repo("app", { file: "" });
    repo.write(configOf([{ name: "A", run: ["true"] }]));
    const run = await repo.drover(["check"]);
    expect([run.code, run.output]).toEqual([1, expect.stringContaining("This commit has no drover.config.ts")]);
  });
});

test("a config that looks at the disk sees the whole commit", async () => {
  using world = new World();
  const repo = await world.repo("app", {
    "packages/a/ok": "",
    "drover.config.ts": `import { readdirSync } from "node:fs";
      export default { checks: readdirSync("packages").map((name) =>
        ({ name, needs: [], inputs: ["packages/" + name], run: ["test", "-f", "packages/" + name + "/ok"] })) };`,
  });
  await repo.drover(["check"]);
  await repo.commit({ "packages/b/broken": "" });
  expect(outcomes(await repo.drover(["check", "--json", "-k"]))).toEqual({ a: "reused", b: "failed" });
});

test("checks get no forge token unless the user's settings pass it", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", configOf([{ name: "A", run: sh('echo "[$GH_TOKEN|$GITEA_TOKEN]" >> $TRACE') }]));
  const env = { GH_TOKEN: "made-up", GITEA_TOKEN: "made-up-too" };
  await repo.drover(["check"], { env });
  world.settings('[check]\npass_env = ["GH_TOKEN"]\n');
  await repo.drover(["check"], { env });
  expect(trace.take()).toEqual(["[|]", "[made-up|]"]);
});

test("a failure shows its last lines, and the log has them all", async () => {
  using world = new World();
  const run = sh(String.raw`seq -f 'line %g' 100; printf '\033]0;title\007\377 bad bytes\n'; exit 1`);
  const repo = await world.repo(
    "app",
    configOf([
      { name: "Other", run: ["echo", "unrelated"] },
      { name: "Tests", run },
    ]),
  );
  const { stdout } = await repo.drover(["check"]);
  expect(stdout).toContain("  line 100\n  \uFFFD bad bytes");
  expect(stdout).not.toContain("line 50\n");
  expect(stdout).not.toContain("\x1b");
  const log = await repo.drover(["log", "--check", "Tests"]);
  expect(log.stdout).toContain("line 1\n");
  expect(log.stdout).not.toContain("unrelated");
  expect((await repo.drover(["log", "--json"])).json.logs.map(({ title }) => title)).toEqual(["Other", "Tests"]);
});

test("--dry-run lists the checks and runs none", async () => {
  using world = new World();
  const trace = tracing(world);
  const run = sh("echo ran >> $TRACE");
  const repo = await world.repo(
    "app",
    configOf([
      { name: "A", run },
      { name: "B", run },
    ]),
  );
  expect((await repo.drover(["check", "--dry-run"])).stdout).toContain("B, after A");
  expect(trace.take()).toEqual([]);
  expect((await repo.drover(["log"])).stderr).toContain("has not been validated");
});

test("under npm run, a tool that only the user's own folder has does not satisfy a check", async () => {
  using world = new World();
  const lint = { name: "Lint", run: ["lint"] };
  const repo = await world.repo("app", { ...configOf([lint]), ".gitignore": "node_modules" });
  repo.write({ "node_modules/.bin/lint": "#!/bin/sh\n" });
  const env = { PATH: `${repo.dir}/node_modules/.bin:${world.env.PATH}` };
  expect((await repo.drover(["check"], { env })).code).toBe(1);
  const install = sh("mkdir -p node_modules/.bin; ln -s /usr/bin/true node_modules/.bin/lint");
  await repo.commit(configOf([{ name: "Install", run: install }, lint]));
  expect((await repo.drover(["check"], { env })).code).toBe(0);
});
