import { expect, test } from "bun:test";
import fc from "fast-check";
import { planFromToml } from "../src/check/config/toml.ts";
import { renderConfig } from "../src/setup/init/write/render.ts";
import { runs } from "./support/fuzz.ts";
import { json, proposalFor, scripts, steps, workflow } from "./support/init.ts";

test("any text comes back from the config as it went in", async () => {
  const awkward = fc.constantFrom(
    "'",
    "'''",
    '"',
    '"""',
    "\\",
    "\n",
    "\r\n",
    " ",
    "\t",
    "#",
    "\0",
    "\x7f",
    "\uFEFF",
    "\uFFFD",
    "=",
  );
  const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "binary", maxLength: 3 })), maxLength: 40 });
  const filled = text.filter((one) => /\S/.test(one));
  const variables = fc.dictionary(
    filled.filter((name) => !/[=\0]|^__proto__$/.test(name)),
    text,
    { minKeys: 1, noNullPrototype: true },
  );
  const style = fc.record({ width: fc.integer({ min: 20, max: 120 }), indent: fc.constantFrom("  ", "\t") });
  await fc.assert(
    fc.asyncProperty(
      filled,
      filled,
      fc.array(text, { minLength: 1 }),
      variables,
      style,
      async (name, script, run, variables, style) => {
        const checks = [
          { name, script, variables },
          { name: `${name}+`, needs: [name], run },
        ];
        const toml = renderConfig({ tools: {}, variables, services: {}, jobs: {}, checks }, ["a note"], {
          ...style,
          licence: [],
          directives: [],
        });
        expect(Bun.TOML.parse(toml)).toEqual({ variables, checks });
        const plan = await planFromToml(toml);
        expect(plan.checks.map(({ command }) => command)).toEqual([["bash", "-e", "-c", script], run]);
      },
    ),
    runs(500),
  );
});

test("what is shared is written once, at the highest level", async () => {
  const { config } = await proposalFor({
    ".nvmrc": "22",
    ...workflow(
      {
        a: { env: { JOB: "a" }, ...steps("node --test", { run: "node b.js", env: { STEP: "1" } }) },
        b: steps("node c.js"),
      },
      { env: { ALL: "1" } },
    ),
  });
  expect(config).toMatchObject({ scratch: true, tools: { node: ".nvmrc" }, variables: { ALL: "1" } });
  expect(Object.values(config.jobs).map(({ variables, tools }) => [variables, tools])).toEqual([
    [{ JOB: "a" }, undefined],
    [undefined, undefined],
  ]);
  expect(config.checks.map(({ variables }) => variables)).toEqual([undefined, { STEP: "1" }, undefined]);
});

test("only a workflow's job may rewrite files, and only one with a command that might", async () => {
  const files = { ...scripts({ lint: "eslint .", test: "vitest run", odd: "node odd.js" }), "package-lock.json": "{}" };
  const jobs = { known: steps("npm ci", "npm run lint", "npm test"), loose: steps("npm install", "npm test") };
  const { config } = await proposalFor({ ...files, ...workflow({ ...jobs, odd: steps("npm ci", "npm run odd") }) });
  expect(config.jobs).toEqual({ known: {}, loose: { rewrites: true }, odd: { rewrites: true } });
  expect((await proposalFor({ ...scripts({ test: "node odd.js" }), "go.mod": "" })).text).not.toContain("rewrites");
});

test("installs in a row are one, pip's go into a virtualenv, and the network's answers are not reused", async () => {
  const job = steps("pip install a", "cd sub && pip install b", "pytest", "pip-audit");
  const { config } = await proposalFor(workflow({ job }));
  expect(config.variables).toEqual({ VIRTUAL_ENV: "${{ prefix }}" });
  expect(config.checks.map(({ inputs }) => inputs)).toEqual(["install", "auto", undefined]);
  expect(config.checks[0].script).toBe('python3 -m venv "$VIRTUAL_ENV"\npip install a\n(\ncd sub && pip install b\n)');
});

test("a job that another one repeats is left to that one", async () => {
  const [build, test] = ["make all", "make test"];
  const jobs = { a: steps(build), b: steps(build, test), c: steps(build, test), d: steps(test) };
  expect(Object.keys((await proposalFor(workflow(jobs))).config.jobs)).toEqual(["b", "d"]);
});

const TEST = scripts({ test: "node t.js" });
test.each([
  ["npm", { ...TEST, "package-lock.json": "{}" }, ["npm ci", "npm test"]],
  ["pnpm", { ...TEST, "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile", "pnpm run test"]],
  ["yarn", { ...TEST, "yarn.lock": "__metadata:" }, ["yarn install --immutable", "yarn run test"]],
  [
    "yarn with no lockfile",
    scripts({ test: "t" }, { packageManager: "yarn@4.0.0", dependencies: { a: "1" } }),
    ["yarn install --no-immutable", "yarn run test"],
  ],
  ["Bun", { ...scripts({}), "bun.lock": "", "a.test.ts": "" }, ["bun install --frozen-lockfile", "bun test"]],
  [
    "Cargo",
    { "Cargo.toml": "", "Cargo.lock": "", Makefile: "test:\n\tcargo test" },
    ["cargo test --workspace --locked"],
  ],
  ["Go in a folder", { "api/go.mod": "" }, ["go vet ./...", "go test ./..."]],
  ["uv", { "pyproject.toml": "", "uv.lock": '"pytest"', "test_a.py": "" }, ["uv sync --locked", "uv run pytest"]],
  ["Poetry", { "pyproject.toml": "[tool.poetry]", "test_a.py": "" }, ["poetry install", "poetry run pytest"]],
  ["pytest", { "tests/test_a.py": "" }, ["python3 -m pytest"]],
  ["RSpec", { Gemfile: "", "spec/a_spec.rb": "" }, ["bundle install", "bundle exec rspec"]],
  [
    "Rails",
    { Gemfile: 'gem "rubocop"', ".rubocop.yml": "", "config/application.rb": "", "test/a_test.rb": "" },
    ["bundle install", "bundle exec rubocop", "bundle exec rails test"],
  ],
  [
    "CMake",
    { "CMakeLists.txt": "project(a)\nenable_testing()" },
    ["cmake -S", "cmake --build", "ctest"].map((start) => expect.stringContaining(start)),
  ],
  ["Make", { Makefile: "lint:\n\tgofmt -w .\ncheck: x\n\t./t\n" }, ["make check"]],
  ["Xcode", { "A.xcodeproj/project.pbxproj": "SDKROOT = macosx; bundle.unit-test" }, ["xcodebuild test"]],
  [
    "scripts that rewrite, watch or publish",
    scripts({ lint: "eslint --fix", build: "tsc", postbuild: "np", test: "jest --watch", "test:unit": "jest" }),
    ["npm run test:unit"],
  ],
])("detects %s", async (_, files, expected) => {
  const { commands, text } = await proposalFor(files);
  expect(commands).toEqual(expected);
  expect((await planFromToml(text)).checks).toHaveLength(expected.length);
});

test.each([
  ["Poetry", { "pyproject.toml": "[tool.poetry]" }, { VIRTUAL_ENV: "${{ prefix }}" }],
  ["pip", { "requirements.txt": "a" }, { VIRTUAL_ENV: "${{ prefix }}" }],
  ["uv", { "pyproject.toml": "", "uv.lock": "" }, { UV_PROJECT_ENVIRONMENT: ".venv" }],
])("%s gets an environment of its own", async (_, files, variables) => {
  expect((await proposalFor({ ...files, "test_a.py": "" })).config.variables).toMatchObject(variables);
});

test.each([
  [
    { ...scripts({ test: "t" }, { packageManager: "pnpm@10.1.0" }), ".node-version": "22" },
    { node: ".node-version", pnpm: "package.json" },
  ],
  [{ ...TEST, ".tool-versions": "nodejs 22.1.0\nruby 3.3.0" }, { node: ".tool-versions" }],
  [{ "api/go.mod": "go 1.22" }, { go: "api/go.mod" }],
  [{ "Cargo.toml": "", "rust-toolchain.toml": "" }, { rust: "rust-toolchain.toml" }],
  [{ "test_a.py": "", "mise.toml": '[tools]\npython = "3.12"' }, { python: "mise.toml" }],
  [TEST, { node: "*" }],
])("a repository's pins are its tools: %#", async (files, tools) => {
  expect((await proposalFor(files)).config.tools).toEqual(tools);
});

const tsconfig = (compilerOptions) => ({ "tsconfig.json": json({ compilerOptions }) });
test.each([
  [{ "Cargo.toml": "" }, ["/target/"]],
  [{ ...scripts({ typecheck: "tsc" }), ...tsconfig({ incremental: true, noEmit: true }) }, ["*.tsbuildinfo"]],
  [{ ...scripts({ typecheck: "tsc --noEmit", build: "tsc" }), ...tsconfig({ incremental: true }) }, undefined],
])("only caches that cannot change a verdict are kept: %#", async (files, keep) => {
  expect((await proposalFor(files)).config.worktree?.keep).toEqual(keep);
});

test("the file follows the repository's layout and licence header, also in files with CRLF and a BOM", async () => {
  const { text } = await proposalFor({
    ".editorconfig": "\uFEFF[*]\r\nindent_style = space\r\n[*.{toml,ini}]\r\nindent_style = tab\r\n",
    "a.toml": "# SPDX-License-Identifier: MIT\r\n\r\n",
    "CMakeLists.txt": "project(a)\nenable_testing()",
  });
  expect(text).toStartWith("# SPDX-License-Identifier: MIT\n\n# What");
  expect(text).toContain('run = [\n\t"ctest",\n');
  expect(text).not.toMatch(/[ \r]$|[^\t\n -~]|\n\n\n|.{81}/m);
});

test("where ESLint reads TOML, its rules on layout are turned off for the config", async () => {
  const textWith = async (devDependencies) =>
    (await proposalFor(scripts({ lint: "eslint" }, { devDependencies }))).text;
  expect(await textWith({ "@antfu/eslint-config": "6" })).toContain("\n# eslint toml/array-bracket-spacing: off\n");
  expect(await textWith({ eslint: "9" })).not.toContain("toml/");
});

test.each([
  ["npm config set package-lock false", "install"],
  ['if [[ "$(npm config get a)" == "true" ]]; then npm config set b false; fi', "install"],
  ["if [ -f extra ]; then npm config set b false; fi", "auto"],
  ["node generate.js", "auto"],
])("before an install, %j has the inputs %j", async (run, inputs) => {
  const { config } = await proposalFor({
    ...scripts({ test: "vitest run" }),
    ...workflow({ test: steps(run, "npm install", "npm test") }),
  });
  expect(config.checks.map((check) => check.inputs)).toEqual([inputs, "install", "auto"]);
});

test.each(["npm ci && npm test", "npm ci\nnpm test\n"])(
  "the install in the step %j is a part of its own",
  async (run) => {
    const { planned } = await proposalFor({ ...scripts({ test: "node test.js" }), ...workflow({ test: steps(run) }) });
    expect(planned).toMatchObject([{ inputs: "install" }, { inputs: "auto", command: ["npm", "test"] }]);
  },
);

test("tests that the workflows do not bring are detected, and nothing twice", async () => {
  const project = scripts({ lint: "eslint .", typecheck: "tsc --noEmit", test: "vitest run" });
  const shared = { uses: "example/shared/.github/workflows/test.yml@v1" };
  const lost = await proposalFor({ ...project, ...workflow({ test: shared, lint: steps("npx eslint .") }) });
  expect(lost.commands).toEqual(["npx eslint .", "npm run typecheck", "npm test"]);
  expect(lost.coversTests).toBe(true);
  const kept = await proposalFor({ ...project, ...workflow({ test: shared, unit: steps("pnpm vitest --coverage") }) });
  expect(kept.commands).toEqual(["pnpm vitest --coverage"]);
  const wider = scripts({ unit: "mocha", test: "tsc && npm run unit" });
  const part = await proposalFor({ ...wider, ...workflow({ test: shared, unit: steps("npm run unit") }) });
  expect(part.commands).toEqual(["npm run unit"]);
  const hollow = await proposalFor({ ...project, ...workflow({ hello: steps("echo hello") }) });
  expect([hollow.source, hollow.commands.at(-1)]).toEqual(["detected", "npm test"]);
});
