import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadCases } from "../eval/case.ts";
import { total } from "../eval/score.ts";
import { commandAgent } from "./support/agents.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const lines = Array.from({ length: 30 }, (_, index) => `+<${index + 1}>\n`).join("");
const finding = (line, severity) => ({ path: "a.txt", line, severity, title: `At ${line}`, scenario: "S", fix: "F" });

/** A change that carries the scripted judge's answer. */
const change = (defects, answer) => `title = "Add lines"
defects = [${defects.map((line) => `{ path = "a.txt", at = "<${line}>", about = "Wrong" }`)}]
[files]
"a.txt" = '''\n${lines}'''
"answer.json" = '+${JSON.stringify(answer)}'
`;

const AGENT = `#!/bin/sh
cat >/dev/null
case $DROVER_ROLE in
  review) cat answer.json ;;
  verify) echo '{"rejected":[]}' ;;
  *) echo '{"summary":"Fine","findings":[]}' ;;
esac
`;

function evaluate(world, cases) {
  world.program("judge", AGENT);
  world.settings('[agent]\nkind = "command"\ncommand = ["judge"]\nsandbox = false\n');
  writeFiles(world.path("cases"), cases);
  return world.run(["sh", "scripts/bun.sh", "eval/main.ts", world.path("cases"), "--json"], { cwd: projectRoot });
}

test("scores the gate's findings against the labels", async () => {
  using world = new World();
  const findings = [finding(3, "critical"), finding(13, "major"), finding(25, "minor")];
  const { code, json } = await evaluate(world, {
    "a-mixed.toml": change([1, 10, 25], { summary: "Broken", findings, cost_usd: 0.25 }),
    "b-clean.toml": change([], { summary: "Broken", findings: [finding(5, "major")], cost_usd: 0.5 }),
    "c-no-answer.toml": change([1], "I cannot"),
  });
  expect(json.cases).toMatchObject([
    { name: "a-mixed", verdict: "blocked", precision: 1 / 2, recall: 1 / 3, costUsd: 0.25 },
    { name: "b-clean", verdict: "changes_requested", precision: 0, recall: null },
    { name: "c-no-answer", verdict: "error", precision: null, recall: 0 },
  ]);
  expect(json.total).toMatchObject({ precision: 1 / 3, recall: 1 / 4, costUsd: 0.75 });
  expect(code).toBe(2);
  expect(existsSync(world.env.XDG_STATE_HOME)).toBe(false);
});

test("the total cost is unknown when a part of it is", () => {
  expect(total([{ costUsd: 0.25 }, { costUsd: null }]).costUsd).toBeNull();
});

test("a label that points nowhere stops the run", async () => {
  using world = new World();
  const { code, stderr } = await evaluate(world, { "lost.toml": change([99], {}) });
  expect(stderr).toBe('lost.toml: "<99>" must occur once in the new a.txt, not 0 times\n');
  expect(code).toBe(2);
});

test("every label of the shipped cases is on an added line", async () => {
  const cases = await loadCases(join(projectRoot, "eval/cases"));
  expect(cases.filter(({ defects }) => defects.length === 0)).toHaveLength(5);
  for (const {
    source: { before, after },
    defects,
  } of cases) {
    for (const { path, line } of defects) expect(before[path] ?? "").not.toContain(after[path].split("\n")[line - 1]);
  }
});

const source = (name, bad = "") => ({
  [`src/${name}.js`]: Array.from({ length: 20 }, (_, at) => `${name}(${at})${at === 9 ? bad : ""};\n`).join(""),
});

async function history(world) {
  const repo = await world.repo("app", { "README.md": "" });
  const commit = async (day, files, message) => {
    world.env.GIT_COMMITTER_DATE = new Date(Date.UTC(2020, 0, day)).toISOString();
    return (await repo.commit(files, message)).slice(0, 7);
  };
  const ids = {
    blamed: await commit(1, source("blamed", " + 1"), "Add the first"),
    named: await commit(2, source("named"), "Add the second (#12)"),
    clean: await commit(3, source("clean"), "Add the third"),
    retouched: await commit(4, source("retouched", " /* teh */"), "Add the fourth"),
  };
  await commit(5, source("followed", " + 1"), "Add the fifth");
  await commit(6, { ...source("scheduled"), "config/jobs.yml": "command: Sync\n" }, "Add the sixth");
  await commit(7, source("followed"), "Count from zero");
  await commit(10, source("blamed"), "Fix an off-by-one");
  await commit(11, { "src/guard.js": "guard();\n" }, "Fix a crash\n\nA regression introduced in #12.");
  await commit(12, source("retouched", " /* the */"), "Fix a typo");
  await commit(300, { "config/jobs.yml": "class: Sync\n" }, "Fix the schedule");
  await commit(301, source("clean", " * 2"), "Double the tenth, much later");
  await commit(400, source("recent"), "Add what has had no time to fail");
  return { repo, ids };
}

const mining = (world, ...args) =>
  world.run(["sh", "scripts/bun.sh", "eval/main.ts", "--json", ...args], { cwd: projectRoot });

test("a history gives the changes that a fix blames or names, and those that none touched", async () => {
  using world = new World();
  const { repo, ids } = await history(world);
  const { json } = await mining(world, "--repo", repo.dir, "--dry-run");
  expect(Object.fromEntries(json.cases.map(({ name, fixedBy }) => [name, fixedBy.slice(8)]))).toEqual({
    [`app-${ids.blamed}`]: "Fix an off-by-one",
    [`app-${ids.named}`]: "Fix a crash",
    [`app-${ids.clean}`]: "",
  });
  expect(await mining(world, "--repo", world.home)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("git repository"),
  });
  expect((await mining(world, "--repo", repo.dir, "--count", "0")).stderr).toContain("--count takes a whole number");
});

test("a mined change is reviewed with nothing that came later, and measured by the labels", async () => {
  using world = new World();
  const { repo } = await history(world);
  const agent = commandAgent(
    world,
    `({ role, prompt, input }) => {
      const ids = (input.findings ?? []).map(({ id }) => id);
      if (input.labelling) return { duplicates: [ids], isDefect: true, matches: prompt.includes("Fix an off-by-one") ? ids : [] };
      if (role === "verify") return { rejected: [], duplicates: [], scores: ids.map((id) => ({ id, score: prompt.includes("clean(") ? 5 : 80 })) };
      if (Bun.spawnSync(["git", "log", "--all", "-p"]).stdout.includes("Fix")) throw new Error("It can see the future");
      const at = (line) => ({ path: input.files[0], line, severity: "major", title: "At " + line, scenario: "S", fix: "F" });
      return { summary: "", findings: role === "review" ? [at(1), at(10)] : [] };
    }`,
  );
  const { code, json } = await mining(world, "--repo", repo.dir);
  expect(code).toBe(0);
  expect(json.measures).toEqual({
    ...{ duplicatesShown: { count: 2, of: 4 }, medianShown: 2, medianReported: 2 },
    ...{
      defectsFound: { count: 1, of: 2 },
      foundAndShown: { count: 1, of: 1 },
      faultyStillBlocked: { count: 2, of: 2 },
    },
    ...{ cleanBlocked: { count: 0, of: 1 }, cleanBlockedUnscored: { count: 1, of: 1 } },
  });
  const reviewing = agent.calls().filter(({ input }) => !input.labelling);
  expect(reviewing.map(({ prompt }) => prompt).join()).not.toContain("Fix an off-by-one");
});
