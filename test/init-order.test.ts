import { expect, test } from "bun:test";
import { chainOf } from "../src/scripts/split/shell-text.ts";
import { json, proposalFor, scripts, steps, workflow } from "./support/init.ts";

const TOOLS = { lint: "eslint .", types: "tsc --noEmit", unit: "vitest run", build: "tsup", gen: "node gen.js" };
const RUNNER = { devDependencies: { "npm-run-all2": "8" } };
const job = (...runs) => workflow({ job: steps(...runs.map((run) => ({ name: run, run }))) });
const needsOf = async (all, runs, files = {}) =>
  (await proposalFor({ ...scripts({ ...TOOLS, ...all }, RUNNER), ...job(...runs), ...files })).needs;

const member = (name, ...uses) => ({
  [`packages/${name}/package.json`]: json({
    name,
    scripts: { build: "tsup", test: "vitest run" },
    dependencies: Object.fromEntries(uses.map((other) => [other, "*"])),
  }),
});
const WORKSPACE = {
  ...scripts({}, { workspaces: ["packages/*"] }),
  "pnpm-workspace.yaml": "packages: [packages/*]",
  "turbo.json": json({ tasks: { build: { dependsOn: ["^build"] }, test: { dependsOn: ["build"] } } }),
  ...member("base"),
  ...member("lone"),
  ...member("top", "base"),
};

test.each([
  "a; b",
  "a || b",
  "a | b && c",
  "a & b",
  "a > out && b",
  "cd sub && b",
  "export A=1 && b",
  "A=1 && b",
  "a $(b && c)",
  "(a && b)",
  "a && b\nc",
  "a # && b",
  "a &&",
])("%j is no plain chain", (text) => {
  expect(chainOf(text)).toBeUndefined();
});

test("a chain is cut only outside quotes", () => {
  expect(chainOf(`A=1 a "b && c" --d='e f'&&g`).map(({ words }) => words)).toEqual([
    ["A=1", "a", "b && c", "--d=e f"],
    ["g"],
  ]);
});

test.each([
  "npm run lint && npm run types && npm run unit",
  "run-s lint types unit",
  "npm-run-all --parallel lint types unit",
  "npm run lint && npm run rest",
])("the parts of %j run side by side", async (text) => {
  expect(await needsOf({ test: text, rest: "npm run types && npm run unit" }, ["npm test"])).toEqual({
    "npm run lint": [],
    "npm run types": [],
    "npm run unit": [],
  });
});

test("patterns of scripts are followed as their runners follow them", async () => {
  const all = { "t:a": "eslint .", "t:b": "jest", "t:b:c": "tsc --noEmit" };
  expect(Object.keys(await needsOf({ ...all, test: "run-s t:*" }, ["npm test"]))).toEqual([
    "npm run t:a",
    "npm run t:b",
  ]);
  expect(Object.keys(await needsOf({ ...all, test: 'pnpm run "/^t:/"' }, ["pnpm test"]))).toHaveLength(3);
});

test.each([
  ["an unknown command", { test: "npm run gen && npm run unit" }, "npm test"],
  ["arguments", { test: "npm run lint && npm run unit" }, "npm test -- --bail"],
  ["a variable", { test: "A=1 npm run both", both: "npm run lint && npm run unit" }, "npm test"],
  ["a server that runs meanwhile", { test: "run-p gen lint unit" }, "npm test"],
  ["a script that is missing", { test: "run-s lint unit gone" }, "npm test"],
  ["a loop", { test: "npm test && npm run lint" }, "npm test"],
  ["hooks that yarn may not run", { pretest: "eslint .", test: "jest" }, "yarn test"],
  ["a command that only prints", { test: "echo start && jest" }, "npm test"],
  ["a compiler that emits", { test: "tsc && jest" }, "npm test"],
])("a script with %s stays whole", async (_, all, run) => {
  expect(await needsOf(all, [run, "node --test"])).toEqual({ [run]: [], "node --test": [run] });
});

test("hooks keep their place, unless the settings turn them off", async () => {
  const all = { pretest: "node gen.js", test: "eslint . && jest", posttest: "node report.js" };
  expect(await needsOf(all, ["npm test"])).toEqual({
    "node gen.js": [],
    "eslint .": ["node gen.js"],
    jest: ["node gen.js"],
    "node report.js": ["eslint .", "jest"],
  });
  expect(await needsOf(all, ["npm test"], { ".npmrc": "ignore-scripts=true" })).toEqual({ "npm test": [] });
});

test("a command is not taken out of its script where the repository reads the script's variables", async () => {
  const files = { "jest.config.js": "process.env.npm_lifecycle_event" };
  expect(await needsOf({ test: "eslint . && jest" }, ["npm test"], files)).toEqual({ "npm test": [] });
});

test("what writes keeps its order with whatever would see it", async () => {
  const all = { style: "prettier --check .", narrow: "eslint src", cover: "vitest run --coverage" };
  const runs = ["lint", "style", "narrow", "cover", "build", "unit"].map((name) => `npm run ${name}`);
  const needs = await needsOf(all, runs, { ".gitignore": "dist\ncoverage\n", "src/a.js": "" });
  expect(needs["npm run cover"]).toEqual(["npm run lint"]);
  expect(needs["npm run build"]).toEqual(["npm run style", "npm run narrow", "npm run cover"]);
  expect(needs["npm run unit"]).toEqual(["npm run build"]);
  expect((await needsOf(all, runs))["npm run cover"]).toContain("npm run style");
});

test("a build's files are put back, a linter leaves none, and an unknown command runs again", async () => {
  const runs = ["lint", "build", "gen", "unit"].map((name) => `npm run ${name}`);
  const { planned, checks } = await proposalFor({ ...scripts(TOOLS), ...job(...runs) });
  expect(planned.map(({ outputs }) => outputs)).toEqual([undefined, "auto", undefined, undefined]);
  expect(checks[1]).toMatchObject({ needs: [], after: ["npm run lint"] });
});

test.each(["npx nyc check-coverage --lines 100", "npx c8 --reporter=text report", "pytest --cov --cov-append"])(
  "%s needs the tests, whose data it reads",
  async (gate) => {
    const { checks } = await proposalFor({ ...scripts({ test: "nyc mocha" }), ...job("npm test", gate) });
    expect(checks[1].needs).toEqual(["npm test"]);
  },
);

test("a linter that would see a test's report needs that test, so that it sees it on every run", async () => {
  const all = scripts({ cover: "jest --coverage", style: "prettier --check ." });
  const { checks } = await proposalFor({ ...all, ...job("npm run cover", "npm run style") });
  expect(checks[1].needs).toEqual(["npm run cover"]);
});

test.each([
  ["run-s lint unit", {}],
  ["turbo run test", { workspaces: ["packages/*"] }],
])("%s stays whole where its runner is not a dependency", async (text, more) => {
  const { checks } = await proposalFor({
    ...WORKSPACE,
    ...scripts({ ...TOOLS, all: text }, more),
    ...job("npm run all"),
  });
  expect(checks).toHaveLength(1);
});

test.each([
  "sed -i s/jest/mocha/ package.json",
  "npm pkg delete scripts.prepare",
  "npm config set ignore-scripts true",
  "jq . a.json > package.json",
  "node edit.js",
])("after %j, scripts stay whole", async (run) => {
  const files = { "edit.js": 'require("fs").writeFileSync("package.json", "{}");' };
  const needs = await needsOf({ test: "eslint . && jest", prepare: "tsup" }, [run, "npm ci", "npm test"], files);
  expect(Object.keys(needs).slice(1)).toEqual(["npm ci", "npm test"]);
});

test("a package that links to itself is built by its install", async () => {
  const manifest = (dependencies) => scripts({ prepare: "tsup", test: "jest" }, { dependencies });
  const namesWith = async (dependencies) =>
    Object.keys((await proposalFor({ ...manifest(dependencies), ...job("npm ci", "npm test") })).needs);
  expect(await namesWith({})).toEqual(["npm ci", "npm run prepare", "npm test"]);
  expect(await namesWith({ self: "file:." })).toEqual(["npm ci", "npm test"]);
});

test("a part runs once, unless something changed the files in between", async () => {
  const all = { test: "npm run lint && npm run unit" };
  expect(Object.keys(await needsOf(all, ["npm run lint", "npm test"]))).toEqual(["npm run lint", "npm run unit"]);
  expect(Object.keys(await needsOf(all, ["npm run lint", "npm run gen", "npm test"]))).toHaveLength(4);
});

test.each([
  ['needs = ["npm run gen"]', [0]],
  ["needs = []", []],
  ['outputs = ["out"]', [0]],
])("a check with %s stays whole, and later ones wait for it and all before it", async (line, waitsFor) => {
  const all = scripts({ ...TOOLS, both: "eslint . && jest" });
  const files = { ...all, ...job("npm run gen", "npm run both", "npm run types") };
  const { planned } = await proposalFor(files, (text) => text.replace('name = "npm run both"', `$&\n${line}`));
  expect(planned.map((check) => [check.name, check.waitsFor.toSorted()])).toEqual([
    ["npm run gen", []],
    ["npm run both", waitsFor],
    ["npm run types", [0, 1]],
  ]);
});

test("a check that needs a split one waits for all its parts, and for the one that stands in for a repeat", async () => {
  const all = scripts({ ...TOOLS, test: "npm run lint && npm run unit" });
  const last = '\n[[checks]]\nname = "last"\nneeds = ["npm test"]\nrun = ["true"]\n';
  const { planned } = await proposalFor({ ...all, ...job("npm run lint", "npm test") }, (text) => text + last);
  expect(planned.map(({ name, waitsFor }) => [name, waitsFor])).toEqual([
    ["npm run lint", []],
    ["job: npm run unit", []],
    ["last", [0, 1]],
  ]);
});

test("a repeat that the config treats differently still runs", async () => {
  const again = '\n[[checks]]\nname = "again"\njob = "job"\nrun = ["npm", "run", "lint"]\n';
  const { planned } = await proposalFor({ ...scripts(TOOLS), ...job("npm run lint") }, (text) => text + again);
  expect(planned.map(({ inputs }) => inputs)).toEqual(["auto", undefined]);
});

test.each([
  ["npm run build --workspaces", "npm test -ws --if-present"],
  ["pnpm -r build", "pnpm --filter './packages/*' run test"],
  ["yarn workspaces foreach -Apt run build", "yarn workspaces run test"],
  ["bun run --filter '*' build", "bun --filter '*' test"],
  ["npx lerna run build", "npx lerna run test --stream"],
  ["npx turbo run build", "npx turbo test"],
])("%s gives each package its checks", async (...runs) => {
  const { checks, needs, planned } = await proposalFor({ ...WORKSPACE, ...job(...runs) });
  expect(Object.fromEntries(checks.map((check) => [check.name, check.needs]))).toEqual({
    "base build": [],
    "lone build": [],
    "top build": ["base build"],
    "base test": ["base build"],
    "lone test": ["lone build"],
    "top test": ["top build"],
  });
  // Any of them may use a build that it does not declare.
  expect([needs["lone build"], needs["base test"]]).toEqual([["base build"], ["base build", "top build"]]);
  expect(planned.slice(3).map(({ cwd, ignore }) => [cwd, ignore])).toEqual([
    ["packages/base", ["packages/{lone,top}/**"]],
    ["packages/lone", ["packages/{base,top}/**"]],
    ["packages/top", ["packages/lone/**"]],
  ]);
});

test.each([
  "pnpm --filter top... test",
  "pnpm --filter gone --filter top test",
  "pnpm -r test --coverage",
  "npm test --workspaces --include-workspace-root",
  "npx turbo run test --filter=top",
])("%s stays whole", async (run) => {
  expect((await proposalFor({ ...WORKSPACE, ...job(run) })).checks).toHaveLength(1);
});

test("every later package needs a script whose leavings can't be put back", async () => {
  const base = { "packages/base/package.json": json({ name: "base", scripts: { generate: "node gen.js" } }) };
  const { checks } = await proposalFor({ ...WORKSPACE, ...base, ...job("pnpm -r generate", "pnpm -r test") });
  expect(checks.map(({ needs }) => needs)).toEqual([[], ["base generate"], ["base generate"]]);
});

test("a workspace too large for a config gets one check", async () => {
  const many = Object.assign({}, ...Array.from({ length: 101 }, (_, at) => member(`p${at}`)));
  const { needs } = await proposalFor({ ...WORKSPACE, ...many, ...job("pnpm -r build", "pnpm -r test") });
  expect(needs).toEqual({ "pnpm -r build": [], "pnpm -r test": ["pnpm -r build"] });
});
