import { expect, test } from "bun:test";
import { join } from "node:path";
import { disagreement, historyRows, problemsIn, proseRows } from "../bench/history/results.ts";
import { assignmentsIn } from "../bench/history/runner.ts";
import { seedFor } from "../bench/history/seeds.ts";
import { byHand, inCleanCheckouts } from "../bench/history/sides.ts";
import { projectRoot, World } from "./support/world.ts";

const bench = (world, ...args) => world.run([process.execPath, join(projectRoot, "bench/main.ts"), "history", ...args]);

const step = (script, more = {}) => ({
  name: script,
  argv: ["sh", "-c", script],
  cwd: ".",
  env: {},
  install: false,
  ...more,
});

const APP = {
  ".github/workflows/ci.yml": `
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: "! grep debugger index.js"
      - run: "! grep nowhere guide.md"
      - run: node test/index.js
`,
  "README.md": "# App\n",
  "guide.md": "# Guide\n",
  "index.js": "exports.answer = 42;\n",
  "test/index.js": 'require("node:assert").equal(require("../index.js").answer, 42);\n',
};

test.concurrent("history replays real and seeded commits, and counts only the real ones", async () => {
  using world = new World();
  const repo = await world.repo("app", APP);
  await repo.commit({ "index.js": "exports.answer = 41;\n" }, "Break it");
  await repo.commit(APP, "Mend it");
  const head = await repo.commit({ "README.md": "# The app\n" }, "Reword");

  const { json, stderr } = await bench(world, "--repo", repo.dir, "--json");
  expect(json.errors).toEqual([]);
  const lines = stderr.matchAll(/drover \S+ s (\w+) +CI \S+ s (\w+) +by hand \S+ s (\w+) +(.*) \(/g);
  expect(
    Array.from(lines, (match) =>
      match
        .slice(1)
        .join(" ")
        .replace(/ [0-9a-f]{7} /, " "),
    ),
  ).toEqual([
    "green green green warm-up: Change files",
    "red red red real: Break it",
    "green green green real: Mend it",
    "red red red seeded document: guide.md",
    "red red red seeded test: test/index.js",
    "green green green real: Reword",
    "red red red seeded lint: index.js",
  ]);
  const judged = json.results.filter(({ target }) => target);
  expect(judged.map(({ work, target, drover }) => [work, target.atMost, drover.samples.length])).toEqual([
    ["app, 3 commits", 0.5, 3],
    ["app, 3 commits", 0.7, 3],
    ["1 repository in total, 3 commits", 0.5, 3],
    ["1 repository in total, 3 commits", 0.7, 3],
  ]);
  expect([await repo.git("rev-parse", "HEAD"), await repo.git("status", "--porcelain")]).toEqual([head, ""]);
});

test.concurrent("history fails, with no figure, when drover's verdict is not the baseline's", async () => {
  using world = new World();
  const repo = await world.repo("app", APP);
  // It passes only in the clean checkouts, which are below the replay's folder `ci`.
  await repo.commit({ "test/index.js": 'if (!process.cwd().includes("/ci/job/")) process.exit(1);\n' }, "Be fussy");
  const { code, json } = await bench(world, "--repo", repo.dir, "--json");
  expect([code, json.results]).toEqual([2, []]);
  expect(json.errors[0].message).toMatch(/^app: drover says red and CI's commands say green on real: \w+ Be fussy/);
});

test.concurrent("history says how to name repositories, and refuses bad ones", async () => {
  using world = new World();
  expect(await bench(world)).toMatchObject({ code: 0, stderr: expect.stringContaining("--repo PATH") });
  expect(await bench(world, "--repo", world.home)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is not one"),
  });
  expect((await bench(world, "--commits", "0")).stderr).toContain("whole number above 0");
});

test.concurrent("by hand, jobs share one install until a manifest changes, and files and settings are restored", async () => {
  using world = new World();
  const repo = await world.repo("app", { "file.txt": "clean\n" });
  const log = world.path("log");
  const steps = [
    step(`echo install >> ${log}`, { install: true }),
    step(`cat file.txt ~/.npmrc >> ${log}; echo x | tee file.txt ~/.npmrc`),
  ];
  const hand = await byHand(
    repo,
    ["one", "two"].map((name) => ({ name, needs: [], steps })),
  );
  const sha = await repo.git("rev-parse", "HEAD");
  for (const changed of [[], ["index.js"], ["packages/a/package.json"]]) await hand({ sha, base: sha, changed });
  expect((await Bun.file(log).text()).trim().replaceAll("\n", " ")).toBe(
    "install clean clean clean clean install clean clean",
  );
});

test.concurrent("CI's jobs run after their needs, each on a clean machine, and stop at a failure", async () => {
  using world = new World();
  const repo = await world.repo("app", { "read.md": "text\n", "unread.md": "text\n" });
  const log = world.path("log");
  const note = (text) => step(`echo ${text} >> ${log}`);
  const first = step('touch left ~/left; echo A=1 >> "$GITHUB_ENV"; echo b=2 >> "$GITHUB_OUTPUT"', { id: "first" });
  const jobs = [
    { name: "late", needs: ["early"], steps: [step("! test -e left -o -e ~/left"), note("${{ outputs.first.b }}$A")] },
    { name: "early", needs: [], steps: [first, note("$A"), step("cat read.md")] },
    { name: "failing", needs: [], steps: [step("exit 3"), note("after")] },
    { name: "waiting", needs: ["failing"], steps: [note("waiting")] },
  ];
  const sha = await repo.git("rev-parse", "HEAD");
  const { failure, read } = await inCleanCheckouts(repo, jobs, { sha, base: sha, changed: [] });
  expect(await Bun.file(log).text()).toBe("1\n2\n");
  expect(failure).toStartWith('"exit 3" of failing exited with 3');
  expect(read).toEqual(["read.md"]);
});

test("a step's files are read with their blocks", () => {
  expect(assignmentsIn("A=1=2\nB<<END\nx=y\nz\nEND\nC<<E\nE\nD=\n")).toEqual({ A: "1=2", B: "x=y\nz", C: "", D: "" });
});

test("a seed goes into a file that CI read, and never into a fixture", () => {
  const tracked = ["README.md", "docs/api.md", "src/a.ts", "src/a.test.ts", "test/fixtures/b.js", "vite.config.ts"];
  const paths = (read) => ["document", "test", "lint"].map((kind) => seedFor(kind, tracked, read, "00000000")?.path);
  expect(paths([])).toEqual(["README.md", "src/a.test.ts", "src/a.ts"]);
  expect(paths(["docs/api.md", "test/fixtures/b.js"])).toEqual(["docs/api.md", "src/a.test.ts", "src/a.ts"]);
  expect(seedFor("test", ["packages/spec/index.ts"], [], "00000000")).toBeUndefined();
});

const round = ({ ci = {}, drover = {}, ...rest } = {}) => ({
  kind: "real",
  title: "A change",
  onlyProse: true,
  drover: { ms: 100, ...drover },
  ci: { ms: 6000, read: ["index.js"], ...ci },
  hand: { ms: 3000 },
  ...rest,
});

test("the prose row needs each of its conditions", () => {
  const warmUp = round({ kind: "warm-up", onlyProse: false });
  expect(proseRows("app", [warmUp, round()])).toMatchObject([{ drover: [100], target: { atMost: 0.05 } }]);
  const unfit = [{ onlyProse: false }, { ci: { ms: 5000 } }, { ci: { read: ["a/b.md"] } }, { ci: { failure: "no" } }];
  for (const change of unfit) expect(proseRows("app", [warmUp, round(change)])).toEqual([]);
  expect(proseRows("app", [warmUp, round({ ci: { failure: "no" } }), round()])).toEqual([]);
});

test("a history on which CI's commands mostly fail gives no figure, though the verdicts agree", () => {
  const red = round({ ci: { failure: "no such program" }, drover: { failure: "no such program" } });
  expect(problemsIn([round(), red])).toEqual([]);
  expect(problemsIn([round(), red, red])).toEqual(["CI's commands fail on 2 of 3 commits, as in no such program"]);
});

test("each baseline has its own row, and an error is no verdict", () => {
  expect(historyRows("app", [round()]).map(({ baseline }) => baseline.samples)).toEqual([[6000], [3000]]);
  const ci = { failure: "lint" };
  expect(disagreement(round({ ci, drover: { failure: "lint" } }))).toBeUndefined();
  expect(disagreement(round({ ci }))).toStartWith("drover says green and CI's commands say red");
  expect(disagreement(round({ ci, drover: { failure: "no disk", isError: true } }))).toStartWith("drover says error");
});
