import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadCases } from "../eval/case.ts";
import { total } from "../eval/score.ts";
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
