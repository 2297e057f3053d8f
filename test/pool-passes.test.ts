// Passes that a team shares, and whose word counts for one.
import { expect } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { sh, tomlOf } from "./support/checks.ts";
import { mcpIn } from "./support/mcp.ts";
import { Pool, places, UNCONFINED } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";

const poolTest = testWith("nats-server", "bwrap");
const check = (repo, ...flags) => repo.drover(["check", "--json", ...flags]);
const testsOf = (script, more) => ({
  ...tomlOf([{ name: "Tests", run: sh(script), inputs: ["src"], ...more }], { tools: { git: "*" } }),
  "src/a": "1",
});

poolTest(
  "a worker's pass stands in for a teammate's run, with its name and tools, until an input changes",
  async () => {
    await using pool = await Pool.start();
    const worker = await pool.worker("w");
    const mine = await pool.member(testsOf("sleep 0.3"));
    const theirs = await pool.member(mine, { name: "mate" });
    expect(places(await check(mine, "--pool"))).toEqual({ Tests: "passed@w" });

    await theirs.commit({ "README.md": "elsewhere" });
    const reused = await check(theirs);
    expect(reused.json.checks).toMatchObject([{ outcome: "reused", worker: { name: "w", tools: [{ name: "git" }] } }]);
    expect(reused.stderr).toMatch(/Tests reused.* w\b/);
    expect(worker.jobs()).toBe(1);
    const { repos } = (await mine.drover(["pool", "status", "--json"])).json;
    expect(repos[0].saved.checks).toBe(1);
    expect(repos[0].saved.ms).toBeGreaterThan(250);

    expect(places(await check(theirs, "--force"))).toEqual({ Tests: "passed@here" });
    await theirs.commit({ "src/a": "2" });
    expect(places(await check(theirs))).toEqual({ Tests: "passed@here" });
  },
);

poolTest("a laptop's pass is nobody else's, and a check that asks its machine is not shared", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const mine = await pool.member(testsOf("true"));
  const theirs = await pool.member(mine, { name: "mate" });
  await check(mine);
  expect(places(await check(theirs))).toEqual({ Tests: "passed@here" });

  for (const repo of [mine, theirs]) await repo.commit(testsOf("true", { env: ["MODE"] }));
  const sent = await mine.drover(["check", "--json", "--pool"], { env: { MODE: "strict" } });
  expect([places(sent), sent.stderr]).toEqual([{ Tests: "passed@w" }, expect.stringContaining("not get your MODE")]);
  expect(places(await check(theirs))).toEqual({ Tests: "passed@here" });
});

poolTest("a script that a check opens outside its inputs is part of the shared key", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const mine = await pool.member({ ...testsOf("sh tools/run"), "tools/run": ". tools/lib", "tools/lib": "true" });
  const theirs = await pool.member(mine, { name: "mate" });
  await check(mine, "--pool");
  expect(places(await check(theirs))).toEqual({ Tests: "reused@w" });
  await theirs.commit({ "tools/lib": "false" });
  expect(places(await check(theirs))).toEqual({ Tests: "failed@here" });
});

poolTest.each([
  ["a worker", ["--pool"], "failed@w"],
  ["a laptop", [], "failed@here"],
])("a later failure on %s cancels the pass for everyone, until it passes again", async (_, flags, failed) => {
  await using pool = await Pool.start();
  const worker = await pool.worker("w", { settings: UNCONFINED });
  const broken = worker.world.path("broken");
  const mine = await pool.member(testsOf(`test ! -e ${broken}`));
  const [second, third] = [await pool.member(mine, { name: "second" }), await pool.member(mine, { name: "third" })];
  expect(places(await check(second))).toEqual({ Tests: "passed@here" });
  expect(places(await check(mine, "--pool"))).toEqual({ Tests: "passed@w" });

  writeFileSync(broken, "");
  expect(places(await check(mine, "--force", ...flags))).toEqual({ Tests: failed });
  expect(places(await check(second))).toEqual({ Tests: "failed@here" });
  expect(places(await check(third, "--pool"))).toEqual({ Tests: "failed@w" });

  await Bun.file(broken).delete();
  expect(places(await check(mine, "--pool"))).toEqual({ Tests: "passed@w" });
  expect(places(await check(third))).toEqual({ Tests: "reused@w" });
});

poolTest("an agent's work gets the sandbox and a throwaway checkout, and leaves no pass", async () => {
  await using pool = await Pool.start();
  const worker = await pool.worker("w", { labels: ["far"], settings: UNCONFINED });
  const outside = worker.world.path("outside");
  const script = `touch ${outside}; test ! -e kept/x && test ! -e ~/.cache/x && mkdir -p kept ~/.cache && touch kept/x ~/.cache/x`;
  const mine = await pool.member(testsOf(script, { runs_on: ["far"], outputs: ["kept"] }));
  const theirs = await pool.member(mine, { name: "mate" });
  await using agent = await mcpIn(mine);
  for (const _ of [1, 2]) expect(await agent.call("check")).toMatchObject({ state: "success" });
  expect([worker.jobs(), existsSync(outside)]).toEqual([2, false]);
  expect(places(await check(theirs))).toEqual({ Tests: "passed@w" });
  expect(existsSync(outside)).toBe(true);
});

poolTest.each([
  ["here", []],
  ["on a worker", ["far"]],
])("the setups run %s although shared passes settle every check", async (_, runs_on) => {
  await using pool = await Pool.start();
  await pool.worker("w", { labels: ["far"] });
  const checks = JSON.stringify([{ name: "Tests", run: ["true"], inputs: ["src"], runs_on }]);
  const config = `export default { setup: [(ctx) => ctx.exec(["test", "-e", "schema"])], checks: ${checks} };`;
  const mine = await pool.member({ "drover.config.ts": config, "src/a": "1", schema: "" });
  await check(mine, "--pool");
  expect(places(await check(mine))).toEqual({ Tests: "reused@w" });
  await mine.commit({ schema: null });
  expect((await check(mine)).json).toMatchObject({ state: "failure", description: "Setup failed" });
});

poolTest("a failure while the pool is out of reach cancels the pass once it is back", async () => {
  await using pool = await Pool.start();
  const [wire, broken] = [await pool.wire(), pool.owner.path("broken")];
  await pool.worker("w");
  const mine = await pool.member(testsOf(`test ! -e ${broken}`), { url: wire.url });
  await check(mine, "--pool");
  writeFileSync(broken, "");
  wire.cut();
  expect(places(await check(mine))).toEqual({ Tests: "failed@here" });
  wire.isCut = false;
  await mine.commit({ "src/a": "2" });
  await Bun.file(broken).delete();
  await check(mine);
  expect(places(await check(await pool.member(mine, { name: "mate" }), "HEAD~"))).toEqual({ Tests: "passed@here" });
});

poolTest("a cancelled pass does not come back when the check is seen to open more", async () => {
  await using pool = await Pool.start();
  const broken = pool.owner.path("broken");
  await pool.worker("w", { settings: UNCONFINED });
  const mine = await pool.member({ ...testsOf(`. ./src/a; test ! -e ${broken}`), "src/a": "true", extra: "x" });
  const mate = await pool.member(mine, { name: "mate" });
  await check(mine, "--pool");
  writeFileSync(broken, "");
  await check(mine, "--force");
  await mate.commit({ "src/a": "cat extra; exit 0" });
  expect(places(await check(mate, "--pool"))).toEqual({ Tests: "passed@w" });
  expect(places(await check(mine, "--pool"))).toEqual({ Tests: "failed@w" });
});

poolTest("a failure on a worker cancels this machine's pass of a check that is not shared", async () => {
  await using pool = await Pool.start();
  const broken = pool.owner.path("broken");
  await pool.worker("w", { settings: UNCONFINED });
  const mine = await pool.member(testsOf(`test ! -e ${broken}`, { env: ["MODE"] }));
  await check(mine);
  writeFileSync(broken, "");
  expect(places(await check(mine, "--force", "--pool"))).toEqual({ Tests: "failed@w" });
  await Bun.file(broken).delete();
  for (const place of ["passed@here", "reused@here"]) expect(places(await check(mine))).toEqual({ Tests: place });
});
