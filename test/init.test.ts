import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hostRepo } from "./support/forges.ts";
import { projectRoot, World } from "./support/world.ts";

const MAKE = { Makefile: "test:\n\t@true\n" };
const configOf = (repo) => readFileSync(join(repo.dir, "drover.config.ts"), "utf8");

async function initAndCheck(repo, ...flags) {
  expect((await repo.drover(["init"])).code).toBe(0);
  await repo.commit();
  const { json } = await repo.drover(["check", "--json", ...flags]);
  return Object.fromEntries(json.checks.map(({ name, outcome }) => [name, outcome]));
}

test("from a subfolder, the printed commands lead to a green check", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...MAKE, "src/main.c": "" });
  const cwd = join(repo.dir, "src");
  const { json } = await repo.drover(["init", "--yes", "--json"], { cwd });
  expect(json).toMatchObject({ state: "written", source: "detected", hook: { state: "installed" }, protect: null });
  world.program("drover", `#!/bin/sh\nexec "${projectRoot}/bin/drover" "$@"\n`);
  expect((await world.run(["sh", "-ec", json.next.join("\n")], { cwd })).code).toBe(0);
  expect(await repo.git("status", "--porcelain")).toBe("");
  expect(configOf(repo)).not.toMatch(/\bBun\b|\bprocess\b|import/);
});

test("a dry run, an existing config and a repository with nothing to check are all left as they are", async () => {
  using world = new World();
  const repo = await world.repo("app", { "README.md": "" });
  const nothing = await repo.drover(["init", "--yes", "--json"]);
  expect([nothing.code, nothing.json.state]).toEqual([2, "nothing"]);
  await repo.commit(MAKE);
  expect((await repo.drover(["init", "--yes", "--dry-run"])).stdout).toContain('["make", "test"]');
  await repo.commit({ "local-check.config.ts": "mine" });
  expect((await repo.drover(["init", "--json"])).json).toMatchObject({ state: "exists", hook: null });
  expect(existsSync(join(repo.dir, "drover.config.ts"))).toBe(false);
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("the forge is changed only by --protect, whose failure keeps the config", async () => {
  using world = new World();
  const repo = await world.repo("app", MAKE);
  const refused = await repo.drover(["init", "--protect", "--json"]);
  expect([refused.code, refused.json.state]).toEqual([2, "written"]);
  repo.write({ "drover.config.ts": null });
  using hosted = await hostRepo("github", world, repo);
  await repo.drover(["init", "--yes", "--no-hook"]);
  expect(hosted.server.requests).toEqual([]);
  expect((await repo.drover(["init", "--protect", "--json"])).json.protect).toMatchObject({ change: "added" });
  expect(await hosted.api("GET", "/rulesets")).toHaveLength(1);
});

test("steps get their environment, folder and text exactly", async () => {
  using world = new World();
  const text = "`a` ${b} \\n \"c\" 'd' */ \u2028 $(e)";
  const workflow = {
    on: "pull_request",
    env: { A: "workflow", B: "workflow", C: "workflow", TEXT: text, HERE: "${{ github.workspace }}/sub" },
    defaults: { run: { "working-directory": "sub" } },
    jobs: {
      one: {
        env: { B: "job", C: "job" },
        steps: [
          { uses: "odd\nthrow 1/*" },
          { name: text, env: { C: 3 }, run: `echo "$CI $A $B $C" > seen\ncat >> seen <<'END'\n${text}\nEND` },
          { run: 'printf "true workflow job 3\\n%s\\n" "$TEXT" | cmp - "$HERE/seen"' },
          { "working-directory": ".", run: 'test "$(git rev-parse HEAD)" = ${{ github.sha }} -a -d sub' },
        ],
      },
    },
  };
  const repo = await world.repo("app", { "sub/file": "", ".github/workflows/ci.yml": JSON.stringify(workflow) });
  expect(Object.values(await initAndCheck(repo))).toEqual(["passed", "passed", "passed"]);
  const flags = ["--ignoreConfig", "--strict", "--noEmit", "drover.config.ts"];
  expect(await world.run([join(projectRoot, "node_modules/.bin/tsc"), ...flags], { cwd: repo.dir })).toMatchObject({
    code: 0,
  });
});

test("a failing line or pipe fails as it does in Actions", async () => {
  using world = new World();
  const workflow = `on: [pull_request]
jobs:
  after: { needs: line, steps: [{ name: after, run: "true" }] }
  line: { steps: [{ name: line, run: "false\\ntrue" }] }
  pipe: { steps: [{ name: pipe, run: "false | cat" }] }
  bash: { steps: [{ name: bash, run: "false | cat", shell: bash }] }
`;
  const repo = await world.repo("app", { ".github/workflows/ci.yml": workflow });
  const outcomes = await initAndCheck(repo, "--keep-going");
  expect(outcomes).toEqual({ line: "failed", after: "cancelled", pipe: "passed", bash: "failed" });
});
