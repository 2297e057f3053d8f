import { expect, test } from "bun:test";
import { planFromToml } from "../src/check/config/toml.ts";
import { configOf, outcomes, tomlOf } from "./support/checks.ts";
import { World } from "./support/world.ts";

const CLEAN = `# Checks
context = "Mine"
variables = { PORT = 8080, DEBUG = true }

[babysit]
tries = 2

[[checks]]
name = "Café"
script = '''
test "$PORT $DEBUG" = "8080 true"
test -f here
'''
cwd = "app"
inputs = ["app"]
`;

test.concurrent.each([
  ["as it is", CLEAN],
  ["with a byte order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["indented, with no final newline", CLEAN.replace(/^(name|cwd)/gm, "\t$1").trim()],
])("a drover.toml runs %s", async (_how, text) => {
  using world = new World();
  const repo = await world.repo("app", { "drover.toml": text, "app/here": "" });
  const run = await repo.drover(["check", "--json"]);
  expect([run.json.context, outcomes(run)]).toEqual(["Mine", { Café: "passed" }]);
});

const check = '[[checks]]\nname = "A"\nrun = ["true"]\n';

test.each([
  [
    `${check}\n[[checks]]\nname = "B"\nrun = "npm test"`,
    'drover.toml:7: checks[1].run: expected a command such as ["npm", "test"], or shell text under script, got "npm test"',
  ],
  [`${check}need = []`, 'drover.toml:4: checks[0].need: unknown key; did you mean "needs"?'],
  [`${check}needs = ["a "]`, 'drover.toml:4: checks[0].needs: no check is named "a "; did you mean "A"?'],
  [`${check}\n[[checks]]\nrun = ["true"]`, "drover.toml:5: checks[1].name: is required"],
  ['\n[[checks]]\nname = "A"', "drover.toml:2: checks[0].run: is required, unless there is a script"],
  [`${check}after = ["A"]`, "drover.toml:1: checks[0].needs: expected no cycle, got A → A"],
  [`${check}script = "true"`, "drover.toml:4: checks[0].script: expected run or script, not both"],
  [`${check}inputs = "automatic"`, 'drover.toml:4: checks[0].inputs: expected "auto", "install" or a list of globs'],
  [`${check}inputs = [\n  "src",\n  "../x",\n]`, "drover.toml:6: checks[0].inputs[1]: expected a path inside"],
  [`${check}ignore = ["docs"]`, 'drover.toml:4: checks[0].ignore: expected it only beside inputs = "auto"'],
  [`[jobs.test]\n${check}job = "tests"`, 'drover.toml:5: checks[0].job: no job is named "tests"; did you mean "test"?'],
  [`[jobs.a]\n\nservices = ["db"]\n${check}`, 'drover.toml:3: jobs.a.services: no service is named "db"'],
  [`[jobs."../a"]\n${check}`, 'drover.toml:1: jobs."../a": expected a name of letters, digits, _ and -'],
  [`tools = { python = 3.10 }\n${check}`, "drover.toml:1: tools.python: expected a version in quotes"],
  [`${check}skip = "sometimes"`, "drover.toml:4: checks[0].skip: expected Function"],
  [`${check}timeout =\n`, "drover.toml:4: expected valid TOML"],
  [`${check}name = "again"`, "drover.toml:4: expected valid TOML"],
  [`\uFEFF${check}x = 1`.replaceAll("\n", "\r\n"), "drover.toml:4: checks[0].x: unknown key"],
  [`${check}cwd = "caf\uFFFD"`, "drover.toml:4: expected UTF-8 text"],
  ["", "drover.toml:1: checks: is required"],
])("a mistake names its line, its key and what was expected: %#", async (text, message) => {
  await expect(planFromToml(text)).rejects.toThrow(message);
});

test.concurrent("a mistake fails the commit, also one that only its files show", async () => {
  using world = new World();
  const repo = await world.repo("app", { "drover.toml": `${check}inputs = ["nowhere"]\n` });
  for (const flags of [[], ["--dry-run"]]) {
    const run = await repo.drover(["check", ...flags]);
    expect([run.code, run.output]).toEqual([
      1,
      expect.stringContaining("drover.toml:4: checks[0].inputs: expected a glob"),
    ]);
  }
});

test.concurrent("having both configs is an error", async () => {
  using world = new World();
  const checks = [{ name: "A", run: ["true"] }];
  const repo = await world.repo("app", { ...tomlOf(checks), ...configOf(checks) });
  const run = await repo.drover(["check"]);
  expect([run.code, run.output]).toEqual([1, expect.stringContaining("both drover.toml and drover.config.ts")]);
});

test.concurrent("a named variable is in the key, with no runner to ask", async () => {
  using world = new World();
  const repo = await world.repo("app", tomlOf([{ name: "A", run: ["true"], inputs: ["**"], env: ["MODE"] }]));
  const run = async (MODE) => outcomes(await repo.drover(["check", "--json"], { env: { MODE } })).A;
  expect([await run("a"), await run("a"), await run("b")]).toEqual(["passed", "reused", "passed"]);
});
