import { expect, test } from "bun:test";
import { outcomes, sh, tomlOf, tracing } from "./support/checks.ts";
import { World } from "./support/world.ts";

const noting = (name, more = {}) => ({ name, run: sh(`echo ${name} >>"$TRACE"`), ...more });
const CHECKS = [
  noting("Install"),
  noting("Lint", { needs: [], inputs: ["a"] }),
  noting("Build", { needs: ["Install"] }),
  noting("Tests", { needs: ["Build"], after: ["Lint"] }),
  noting("Docs", { needs: [] }),
];

test("--only runs the named checks and what they need, and their passes count for the whole run", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", { ...tomlOf(CHECKS), a: "" });
  const run = await repo.drover(["check", "--only", "Tests"]);
  expect(run.output).toMatch(/^Only Tests: success · 3 passed/m);
  expect(trace.take()).toEqual(["Install", "Build", "Tests"]);

  const flags = ["--only", "Lint", "--only", "Docs", "--json"];
  expect((await repo.drover(["check", ...flags])).json).toMatchObject({ only: ["Lint", "Docs"], posted: false });
  expect(trace.take().sort()).toEqual(["Docs", "Lint"]);
  expect(outcomes(await repo.drover(["check", ...flags]))).toMatchObject({ Lint: "reused", Tests: "skipped" });
  expect(outcomes(await repo.drover(["check", "--json"]))).toMatchObject({ Lint: "reused", Tests: "passed" });
  const dry = await repo.drover(["check", "--only", "Build", "--dry-run", "--json"]);
  expect(dry.json.checks.map(({ name }) => name)).toEqual(["Install", "Build"]);
});

test("an unknown name is an error that gives the nearest, and nothing runs", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", { ...tomlOf(CHECKS), a: "" });
  for (const flags of [[], ["--dry-run"]]) {
    const run = await repo.drover(["check", "--only", "Lint", "--only", "test", ...flags]);
    expect(run).toMatchObject({
      code: 2,
      output: expect.stringContaining('No check is named "test". The nearest: "Tests", '),
    });
  }
  expect(trace.take()).toEqual([]);

  await repo.drover(["check"]);
  await repo.drover(["check", "--only", "test"]);
  expect((await repo.drover(["log", "--json"])).json.state).toBe("success");
});

test("a check that is split is named as it is written, or by one part", async () => {
  using world = new World();
  const manifest = JSON.stringify({ scripts: { test: "eslint . && tsc --noEmit" } });
  const config = tomlOf([{ name: "All", run: ["npm", "test"], inputs: "auto" }], { split: true });
  const repo = await world.repo("app", { ...config, "package.json": manifest });
  const listed = async (...flags) =>
    (await repo.drover(["check", "--dry-run", "--json", ...flags])).json.checks.map(({ name }) => name);
  const parts = await listed();
  expect(parts).toHaveLength(2);
  expect(await listed("--only", "All")).toEqual(parts);
  expect(await listed("--only", parts[0])).toEqual([parts[0]]);

  await repo.drover(["check", "--keep-going"]);
  const logged = async (name) =>
    (await repo.drover(["log", "--check", name, "--json"])).json.logs.map(({ title }) => title);
  expect([await logged("All"), await logged(parts[1])]).toEqual([parts, [parts[1]]]);
});
