import { expect, test } from "bun:test";
import { ci, draftOf, json, machineWith, steps, uses } from "./support/workflows.ts";

const matrix = (values, ...runs) => ({ strategy: { matrix: values }, ...steps(...runs) });
const on = (options) => ({ machine: machineWith(options) });

test("the matrix combination for this platform is taken", async () => {
  const values = {
    os: ["windows-latest", "macos-15", "ubuntu-latest"],
    node: [20, 22],
    exclude: [{ os: "ubuntu-latest", node: 22 }],
    include: [{ os: "macos-15", flag: "mac" }],
  };
  const files = ci({
    all: { "runs-on": "${{ matrix.os }}", ...matrix(values, "./t ${{ matrix.node }} ${{ matrix.flag || 'none' }}") },
    mac: { "runs-on": "macos-15", ...steps("./mac") },
    linux: { "runs-on": "ubuntu-latest", ...steps({ run: "./linux", if: "runner.os == 'linux'" }, "./any") },
  });
  expect((await draftOf(files)).commands).toEqual(["./t 20 none", "./linux", "./any"]);
  expect((await draftOf(files, { platform: "darwin" })).commands).toEqual(["./t 22 mac", "./mac", "./any"]);
});

test.each([
  ["node", ["0.10", "20.x", "22.x"], { versions: { node: "20.1.0" } }, "20.x"],
  ["node", ["0.10", "22", "26"], { versions: { node: "20.1.0" } }, "22"],
  ["node", ["lts/hydrogen", "lts/iron", "latest"], { versions: { node: "20.1.0" } }, "lts/iron"],
  ["python-version", ["3.9", "pypy3.11", "3.12", "3.14"], { versions: { python: "3.11.2" } }, "3.12"],
  ["rust", ["nightly", "1.70.0", "stable"], { versions: { rust: "1.90.0" } }, "stable"],
  ["react", ["18.3.1", "19.2.0", "19.3.0-canary-1", "18.0.0"], {}, "19.2.0"],
  ["cxx", ["g++-14", "clang++-15", "g++-9"], { programs: ["clang++-15", "g++"] }, "clang++-15"],
  ["cxx", ["clang++-15", "g++-9"], { programs: ["g++"] }, "g++"],
  [
    "target",
    ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-musl", "x86_64-unknown-linux-gnu"],
    {},
    "x86_64-unknown-linux-gnu",
  ],
  ["python-version", "${{ fromJSON(vars.VERSIONS) }}", { versions: { python: "3.11.2" } }, "3.11"],
])("of %s %j the nearest runs", async (key, values, machine, expected) => {
  const { commands } = await draftOf(ci({ job: matrix({ [key]: values }, `./t \${{ matrix.${key} }}`) }), on(machine));
  expect(commands).toEqual([`./t ${expected}`]);
});

test.each([
  ["shard", [1, 2, 3], 3],
  ["n", [0, 1, 2], 3],
  ["part", ["1/2", "2/2"], 2],
  ["package", ["v1", "v2"], 2],
  ["format", ["cjs", "esm"], 2],
  ["toxenv", ["py311", "py312", "lint"], 2],
])("%s %j splits the work, so each share is a job", async (key, values, count) => {
  const { jobs, commands, states } = await draftOf(
    ci({ job: matrix({ node: [20, 22], [key]: values }, `./t \${{ matrix.${key} }}`) }),
  );
  expect([new Set(jobs.map(({ name }) => name)).size, new Set(commands).size]).toEqual([count, count]);
  expect(states).toEqual({ job: "covered" });
});

const only = (run) => ({ run, if: "matrix.node == 18" });
const scriptsOf = ({ jobs }) => jobs.map(({ tasks }) => tasks.map(({ script }) => script));

test.each([
  ["a lint", ["npm test", only("npm run lint")], [["npm test", "npm run lint"]]],
  [
    "a test and a build",
    ["npm test", only("npm run test:e2e"), only("npm run build")],
    [["npm test", "npm run test:e2e", "npm run build"]],
  ],
  ["an unknown command", ["./a", only("./headers")], [["./a"], ["./a", "./headers"]]],
  ["an assertion", ["./a", only("[ -f out ]")], [["./a"], ["./a", "[ -f out ]"]]],
  [
    "a step that is told the entry",
    ["npm test", only("jest ${{ matrix.node }}")],
    [["npm test"], ["npm test", "jest 18"]],
  ],
  ["a build before the tests", [only("make build"), "npm test"], [["npm test"], ["make build", "npm test"]]],
  [
    "a test with an install of its own",
    ["npm test", only("pip install a"), only("pytest")],
    [["npm test"], ["npm test", "pip install a", "pytest"]],
  ],
  [
    "a step that asks a variable",
    ["npm test", { run: "go vet", env: { N: "${{ matrix.node }}" }, if: "env.N == 18" }],
    [["npm test"], ["npm test", "go vet"]],
  ],
  ["an option", ["jest ${{ matrix.node == 18 && '--coverage' || '' }}"], [["jest"], ["jest --coverage"]]],
  ["nothing that checks", [only("npm i old@1"), only("sed -i s/a/b/ c"), "./a", only("npx codecov")], [["./a"]]],
])("what only another combination runs is carried: %s", async (_, runs, expected) => {
  const draft = await draftOf(ci({ job: matrix({ node: [18, 20] }, ...runs) }), on({ versions: { node: "20.0.0" } }));
  expect([scriptsOf(draft), draft.states.job]).toEqual([expected, "covered"]);
});

test("a local action's step that only another combination runs is carried too", async () => {
  const action = {
    inputs: { v: {} },
    runs: { using: "composite", ...steps({ run: "go vet", shell: "sh", if: "inputs.v == 18" }) },
  };
  const job = matrix({ node: [18, 20] }, "npm test", uses("./act", { v: "${{ matrix.node }}" }));
  const draft = await draftOf({ ...ci({ job }), "act/action.yml": json(action) }, on({ versions: { node: "20.0.0" } }));
  expect(draft.commands).toEqual(["npm test", "go vet"]);
});

test("a check that only another target or platform can run is a loss", async () => {
  const target = ["x86_64-unknown-linux-gnu", "s390x-unknown-linux-gnu"];
  const cross = matrix({ target }, "./a", { run: "./qemu", if: "startsWith(matrix.target, 's390x')" });
  const linux = steps("./b", { run: "./valgrind", if: "runner.os == 'Linux'" });
  expect((await draftOf(ci({ cross }))).states).toEqual({ cross: "partly" });
  expect((await draftOf(ci({ linux }), { platform: "darwin" })).states).toEqual({ linux: "partly" });
});

test.each([
  [{ include: [{ args: "unit.js" }, { args: "main.v1.2.js" }] }, 2],
  [{ node: [18, 20, 22], include: [{ node: 18, args: "--slow" }] }, 2],
  [{ args: ["chrome", "firefox", "edge"] }, 3],
  [{ include: [{ args: "mocha@2.5" }, { args: "mocha@8.4" }] }, 1],
])("%j gives %i shares", async (values, count) => {
  const { commands } = await draftOf(ci({ job: matrix(values, "./t ${{ matrix.args }}") }));
  expect(new Set(commands).size).toBe(count);
});

test("system packages and build modes do not split the work", async () => {
  const include = [12, 13].map((version) => ({ cc: `gcc-${version}`, pkgs: `gcc-${version}` }));
  const values = { cc: ["gcc-12", "gcc-13"], mode: ["dbg", "opt"], include };
  const job = matrix(values, "sudo apt-get install ${{ matrix.pkgs }}", "./t ${{ matrix.cc }} ${{ matrix.mode }}");
  expect((await draftOf(ci({ job }), on({ programs: ["gcc-12"] }))).commands).toEqual(["./t gcc-12 dbg"]);
});
