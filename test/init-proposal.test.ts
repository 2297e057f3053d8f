import { expect, test } from "bun:test";
import { propose } from "../src/onboard/init/init.ts";
import { World } from "./support/world.ts";

const CI = ".github/workflows/ci.yml";
const json = JSON.stringify;
const scripts = (scripts, more = {}) => ({ "package.json": json({ scripts, ...more }) });
const steps = (...runs) => ({ steps: runs.map((run) => (typeof run === "string" ? { run } : run)) });
const workflow = (jobs, more = {}) => json({ on: "pull_request", jobs, ...more });

async function proposalFor(files, platform = "linux") {
  using world = new World();
  const repo = await world.repo();
  repo.write(files);
  await repo.git("add", "-A");
  const proposal = await propose(repo.dir, platform);
  return {
    ...proposal,
    commands: proposal.checks.map(({ script }) => script),
    kinds: proposal.omissions.map(({ kind }) => kind),
  };
}

const HIDING_PLACES = {
  ...scripts({
    one: "npm run two",
    two: "npm publish",
    three: "true",
    postthree: "git push",
    four: "run-s step:*",
    "step:a": "vercel --prod",
    five: "make all",
    "build:release": "tsc",
  }),
  "web/package.json": json({ scripts: { six: "gh-pages -d out" } }),
  Makefile:
    "include more.mk\nSEND = docker push\nall: site\nsite:\n\t@$(SEND) app\nok:\n\ttrue\nsub:\n\t$(MAKE) -C web\n",
  "more.mk": "extra: ; twine upload dist/*\n",
  "web/Makefile": "first:\n\tscp a b:c\n",
  justfile: "ci: out\nout:\n  cargo publish\n",
  "tools/a.sh": 'set -e\n"$(dirname "$0")/b.sh"\n',
  "tools/b.sh": "git -C . push\n",
  "tools/c.py": 'run([\n  "git",\n  "push",\n])\n',
};

test("no step that publishes is kept, wherever the command hides", async () => {
  const publishing = [
    ...["npm run one", "yarn three", "pnpm four", "npm run five", "cd web && npm run six", "npm -w web run six"],
    ...["make", "make -j 2 extra", "make sub", "just ci", "bash tools/a.sh", "python3 tools/c.py", "./deploy.sh"],
    ...["npm test && npm \\\n publish", "V=publish; npm $V", 'sh -c "cargo publish"', "npx semantic-release@24"],
    ...["docker buildx build --push .", "./gradlew publishToMaven", "terraform apply", "aws s3 sync a b"],
    ...["curl -X POST https://example.com", "rsync -a out/ host:/srv", "if true; then gh release create; fi"],
  ];
  const harmless = [
    ...["cargo build --release", "npm run build:release", "make ok", "pytest tests/test_deploy.py", "echo deploy"],
    ...["cmake --build . --config Release", "./target/release/app", "# npm publish\nnpm test", "mkdir release"],
    "curl -X POST localhost:3000",
  ];
  const jobs = Object.fromEntries([...publishing, ...harmless].map((run, at) => [`j${at}`, steps(run)]));
  const { commands, kinds, text } = await proposalFor({ ...HIDING_PLACES, [CI]: workflow(jobs) });
  expect(commands).toEqual(harmless);
  expect(kinds).toEqual(publishing.map(() => "publishes"));
  expect(text).toContain('it calls npm, in the script "two"');
});

test("nor is one that only its surroundings give away", async () => {
  const { commands, text } = await proposalFor({
    [CI]: workflow({
      test: steps(
        { name: "Upload logs", uses: "actions/upload-artifact@v4" },
        "./t",
        { run: "./a", if: "github.ref == 'refs/heads/main' && vars.ON" },
        { run: "./b", if: "${{ github.event_name != 'pull_request' }}" },
        { run: "./c", if: "vars.ON == 'yes'" },
        { run: "./d", env: { KEY: "${{ secrets.KEY }}" } },
        { run: "./e", name: "Deploy the site" },
        "./f",
      ),
      live: { environment: "production", ...steps("./g") },
      smoke: { needs: "live", ...steps("npm run test:live") },
      tagged: { if: "startsWith(github.ref, 'refs/tags/')", ...steps("./h") },
      release: steps("./i"),
    }),
    ".github/workflows/tags.yml": workflow({ job: steps("./j") }, { on: { push: { tags: ["v*"] } } }),
    ".github/workflows/end.yml": workflow({ job: steps("./k") }, { on: { pull_request: { types: ["closed"] } } }),
  });
  expect(commands).toEqual(["./t"]);
  for (const name of ["./a", "./c", "./d", "Deploy the site", "live", "smoke", "tagged", "tags.yml", "end.yml"]) {
    expect(text).toContain(`${name}: `);
  }
});

test("jobs share one install, and only those that merely read overlap", async () => {
  const { checks } = await proposalFor({
    [CI]: workflow({
      lint: steps("npm ci", "npm run lint"),
      types: steps("npm ci", "npm run typecheck"),
      test: { needs: "build", "timeout-minutes": 9, ...steps("npm ci", "npm test") },
      build: steps("npm ci", { run: "npm run build", "timeout-minutes": 2 }),
      slim: steps("npm ci --omit=dev", "node ."),
      again: steps("npm ci", "npm run e2e"),
    }),
  });
  expect(checks.map(({ name, needs, timeoutMinutes }) => [name, needs, timeoutMinutes])).toEqual([
    ["Install", undefined, undefined],
    ["lint: npm run lint", ["Install"], undefined],
    ["types: npm run typecheck", ["Install"], undefined],
    ["build: npm run build", ["Install", "lint: npm run lint", "types: npm run typecheck"], 2],
    ["test: npm test", ["Install", "build: npm run build"], 9],
    ["Install (2)", undefined, undefined],
    ["slim: node .", ["Install (2)"], undefined],
    ["Install (3)", undefined, undefined],
    ["again: npm run e2e", ["Install (3)"], undefined],
  ]);
});

test("the first matrix combination for this platform is taken", async () => {
  const matrix = {
    os: ["windows-latest", "macos-15", "ubuntu-latest"],
    node: [20, 22],
    exclude: [{ os: "ubuntu-latest", node: 20 }],
    include: [{ os: "macos-15", flag: "mac" }],
  };
  const run = "./t ${{ matrix.node }} ${{ matrix.flag || 'none' }}";
  const files = {
    [CI]: workflow({
      all: { "runs-on": "${{ matrix.os }}", strategy: { matrix }, ...steps(run) },
      mac: { "runs-on": "macos-15", ...steps("./mac") },
      linux: { "runs-on": "ubuntu-latest", ...steps({ run: "./linux", if: "runner.os == 'linux'" }, "./any") },
    }),
  };
  expect((await proposalFor(files)).commands).toEqual(["./t 22 none", "./linux", "./any"]);
  expect((await proposalFor(files, "darwin")).commands).toEqual(["./t 20 mac", "./mac", "./any"]);
});

test("local workflows and composite actions are read in place, with their inputs", async () => {
  const on = { workflow_call: { inputs: { suite: {}, slow: { default: false } } } };
  const inner = steps({ uses: "./act", with: { name: "${{ inputs.suite }}" } }, { run: "./slow", if: "inputs.slow" });
  const { checks } = await proposalFor({
    [CI]: workflow({
      call: { uses: "./.github/workflows/called.yml", with: { suite: "unit" } },
      last: { needs: "call", ...steps("./last") },
      loop: { uses: `./${CI}` },
    }),
    ".github/workflows/called.yml": workflow({ inner }, { on }),
    "act/action.yml": json({
      inputs: { name: {}, level: { default: 2 } },
      runs: { using: "composite", ...steps({ run: "./t ${{ inputs.name }} ${{ inputs.level }}", shell: "sh" }) },
    }),
  });
  expect(checks).toMatchObject([{ argv: ["sh", "-e", "-c", "./t unit 2"] }, { needs: ["inner: ./t unit 2"] }]);
});

test("what cannot run here is listed, in the config too", async () => {
  const { commands, kinds, text } = await proposalFor({
    [CI]: workflow({
      job: {
        services: { postgres: { image: "postgres" } },
        ...steps(
          { uses: "actions/checkout@v4" },
          { uses: "actions/setup-go@v5" },
          "sudo apt-get install -y jq\nmake test",
          'echo "OUT=build" >> "$GITHUB_ENV"',
          "rm -r $OUT/",
          "./t ${{ steps.a.outputs.b }}",
          "psql -f schema.sql",
          { run: "./t", shell: "pwsh" },
          { run: "./flaky", "continue-on-error": true },
        ),
      },
    }),
    ".gitea/workflows/broken.yml": "jobs: [",
  });
  expect(commands).toEqual(["make test"]);
  expect(kinds.join(" ")).toBe(
    "unreadable service action system runner expression expression service platform optional",
  );
  for (const word of ["broken.yml", "postgres", "setup-go", "sudo", "GITHUB_ENV"]) expect(text).toContain(word);
});

test("push workflows are the second choice, and detection the third", async () => {
  const pushes = { ".forgejo/workflows/a.yaml": workflow({ job: steps("./pushed | cat") }, { on: ["push"] }) };
  expect((await proposalFor({ ...pushes, [CI]: workflow({ job: steps("./t") }) })).commands).toEqual(["./t"]);
  const labels = { [CI]: workflow({ job: steps({ uses: "actions/labeler@v5" }) }), "go.mod": "" };
  expect((await proposalFor({ ...pushes, ...labels })).checks).toMatchObject([
    { argv: ["bash", "-eo", "pipefail", "-c", "./pushed | cat"] },
  ]);
  expect(await proposalFor(labels)).toMatchObject({ source: "detected", kinds: ["action"] });
  const hollow = { ...labels, [CI]: workflow({ job: steps("echo start", "git checkout HEAD^2") }) };
  expect(await proposalFor(hollow)).toMatchObject({ source: "detected", kinds: ["runner"] });
});

const TEST = scripts({ test: "node t.js" });
test.each([
  ["npm", { ...TEST, "package-lock.json": "{}" }, ["npm ci", "npm test"]],
  ["pnpm", { ...TEST, "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile", "pnpm run test"]],
  ["yarn", { ...TEST, "yarn.lock": "__metadata:" }, ["yarn install --immutable", "yarn run test"]],
  ["Bun", { ...scripts({}), "bun.lock": "", "a.test.ts": "" }, ["bun install --frozen-lockfile", "bun test"]],
  [
    "Cargo",
    { "Cargo.toml": "", "Cargo.lock": "", Makefile: "test:\n\tcargo test" },
    ["cargo test --workspace --locked"],
  ],
  ["Go in a folder", { "api/go.mod": "" }, ["go vet ./...", "go test ./..."]],
  ["uv", { "pyproject.toml": "", "uv.lock": '"pytest"', "test_a.py": "" }, ["uv sync --locked", "uv run pytest"]],
  ["pytest", { "tests/test_a.py": "" }, ["python3 -m pytest"]],
  ["Make", { Makefile: "lint:\n\tgofmt -w .\ncheck: x\n\t./t\n" }, ["make check"]],
  ["Xcode", { "A.xcodeproj/project.pbxproj": "SDKROOT = macosx; bundle.unit-test" }, ["xcodebuild test"]],
  [
    "scripts that rewrite, watch or publish",
    scripts({ lint: "eslint --fix", build: "tsc", postbuild: "np", test: "jest --watch", "test:unit": "jest" }),
    ["npm run test:unit"],
  ],
])("detects %s", async (_, files, expected) => {
  expect((await proposalFor(files)).commands).toEqual(expected);
});

test.each([
  ["nothing else", {}, {}, true],
  ["a lifecycle script", { scripts: { test: "t", prepare: "tsc" } }, {}, false],
  ["workspaces", { workspaces: ["a"] }, {}, false],
  ["a local dependency", { dependencies: { a: "file:a" } }, {}, false],
  ["a dependency's script", {}, { packages: { "node_modules/a": { hasInstallScript: true } } }, false],
])("an install with %s", async (_, manifest, lock, hasInputs) => {
  const files = { ...scripts({ test: "t" }, manifest), "package-lock.json": json({ lockfileVersion: 3, ...lock }) };
  expect((await proposalFor(files)).text.includes("inputs:")).toBe(hasInputs);
});
