import { expect, test } from "bun:test";
import { ci, draftOf, machineWith, steps } from "./support/workflows.ts";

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

test("what only another combination checks is not dropped quietly", async () => {
  const only = (run) => ({ run, if: "matrix.node == 18" });
  const { commands, states } = await draftOf(
    ci({
      lints: matrix({ node: [18, 20] }, "npm test", only("npm run lint")),
      checks: matrix({ node: [18, 20] }, "./a", only("./check-headers")),
      tests: matrix({ node: [18, 20] }, only("./t test ${{ matrix.node }}")),
    }),
    on({ versions: { node: "20.0.0" } }),
  );
  expect(commands).toEqual(["npm test", "npm run lint", "./a", "./t test 18"]);
  expect(states).toEqual({ lints: "covered", checks: "partly", tests: "covered" });
});

test("system packages and build modes do not split the work", async () => {
  const include = [12, 13].map((version) => ({ cc: `gcc-${version}`, pkgs: `gcc-${version}` }));
  const values = { cc: ["gcc-12", "gcc-13"], mode: ["dbg", "opt"], include };
  const job = matrix(values, "sudo apt-get install ${{ matrix.pkgs }}", "./t ${{ matrix.cc }} ${{ matrix.mode }}");
  expect((await draftOf(ci({ job }), on({ programs: ["gcc-12"] }))).commands).toEqual(["./t gcc-12 dbg"]);
});
