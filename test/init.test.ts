import { expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { hostRepo } from "./support/forges.ts";
import { json, scripts, steps, workflow } from "./support/init.ts";
import { projectRoot, until, World } from "./support/world.ts";

const MAKE = { Makefile: "test:\n\t@true\n" };
const configOf = (repo) => readFileSync(join(repo.dir, "drover.toml"), "utf8");
const outcomesOf = ({ checks }) => Object.fromEntries(checks.map(({ name, outcome }) => [name, outcome]));

async function commitAndCheck(repo, files = {}) {
  await repo.commit(files);
  return (await repo.drover(["check", "--json", "--keep-going"])).json;
}

async function initAndCheck(repo) {
  expect((await repo.drover(["init"])).code).toBe(0);
  return outcomesOf(await commitAndCheck(repo));
}

test("from a subfolder, the printed commands lead to a green check", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...MAKE, "src/main.c": "" });
  const cwd = join(repo.dir, "src");
  const { json } = await repo.drover(["init", "--yes", "--json"], { cwd });
  expect(json).toMatchObject({ state: "written", file: "drover.toml", source: "detected", config: configOf(repo) });
  expect(json).toMatchObject({ hook: { state: "installed" }, protect: null, tried: null, coversTests: true });
  expect(json.jobs).toEqual([
    { name: "make", needs: [], steps: [{ name: "Tests", argv: ["make", "test"], cwd: ".", env: {}, install: false }] },
  ]);
  world.program("drover", `#!/bin/sh\nexec "${projectRoot}/bin/drover" "$@"\n`);
  expect((await world.run(["sh", "-ec", json.next.join("\n")], { cwd })).code).toBe(0);
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("the printed commands also commit a config that the repository ignores", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...MAKE, ".gitignore": "/*\n!/Makefile\n" });
  const { json } = await repo.drover(["init", "--json"]);
  expect((await world.run(["sh", "-ec", json.next[0]], { cwd: repo.dir })).code).toBe(0);
  expect(await repo.git("ls-files")).toBe("Makefile\ndrover.toml");
});

test("a dry run, an existing config and a repository with nothing to check are all left as they are", async () => {
  using world = new World();
  const repo = await world.repo("app", { "README.md": "" });
  const nothing = await repo.drover(["init", "--yes", "--json"]);
  expect([nothing.code, nothing.json.state]).toEqual([2, "nothing"]);
  await repo.commit(MAKE);
  expect((await repo.drover(["init", "--yes", "--dry-run"])).stdout).toContain('["make", "test"]');
  await repo.commit({ "local-check.config.ts": "mine" });
  expect((await repo.drover(["init", "--json"])).json).toMatchObject({ state: "exists", hook: null, config: null });
  expect(existsSync(join(repo.dir, "drover.toml"))).toBe(false);
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("the forge is changed only by --protect, whose failure keeps the config", async () => {
  using world = new World();
  const repo = await world.repo("app", MAKE);
  const refused = await repo.drover(["init", "--protect", "--json"]);
  expect([refused.code, refused.json.state]).toEqual([2, "written"]);
  repo.write({ "drover.toml": null });
  using hosted = await hostRepo("github", world, repo);
  await repo.drover(["init", "--yes", "--no-hook", "--try"]);
  expect(hosted.server.requests).toEqual([]);
  expect((await repo.drover(["init", "--protect", "--json"])).json.protect).toMatchObject({ change: "added" });
  expect(await hosted.api("GET", "/rulesets")).toHaveLength(1);
});

test("steps get their environment, folder and text exactly", async () => {
  using world = new World();
  const text = "`a` ${b} \\n \"c\" 'd' ''' */ \u2028 $(e)";
  const job = steps(
    { name: text, env: { C: 3 }, run: `echo "$CI $A $B $C" > seen\ncat >> seen <<'END'\n${text}\nEND` },
    'printf "true workflow job 3\\n%s\\n" "$TEXT" | cmp - "$HERE/seen"',
    { "working-directory": ".", run: 'test "$(git rev-parse HEAD)" = ${{ github.sha }} -a -d sub' },
  );
  const files = workflow(
    { one: { env: { B: "job", C: "job" }, ...job } },
    {
      env: { A: "workflow", B: "workflow", C: "workflow", TEXT: text, HERE: "${{ github.workspace }}/sub" },
      defaults: { run: { "working-directory": "sub" } },
    },
  );
  const repo = await world.repo("app", { "sub/file": "", ...files });
  expect(Object.values(await initAndCheck(repo))).toEqual(["passed", "passed", "passed"]);
});

test("a failing line or pipe fails as it does in Actions", async () => {
  using world = new World();
  const jobs = {
    line: steps({ name: "line", run: "false\ntrue" }, { name: "after", run: "test -d ." }),
    pipe: steps({ name: "pipe", run: "false | cat" }),
    bash: steps({ name: "bash", run: "false | cat", shell: "bash" }),
  };
  const outcomes = await initAndCheck(await world.repo("app", workflow(jobs)));
  expect(outcomes).toEqual({ line: "failed", "line: after": "cancelled", pipe: "passed", bash: "failed" });
});

const PASSING = 'require("node:test")("passes", () => {});';

test("a script's parts have its PATH, are reused, and follow each commit's scripts", async () => {
  using world = new World();
  const manifest = (test) => scripts({ test, dev: "true" }, { name: "app" });
  const repo = await world.repo("app", {
    ...manifest("eslint 'a b' && node --test"),
    "node_modules/.bin/eslint": '#!/bin/sh\ntest "$1/${npm_config_user_agent%%/*}" = "a b/npm"\n',
    "a.test.js": PASSING,
    "README.md": "One",
  });
  const parts = (outcome) => ({ "eslint 'a b'": outcome, "node --test": outcome });
  expect(await initAndCheck(repo)).toEqual(parts("passed"));
  expect(outcomesOf(await commitAndCheck(repo, { "README.md": "Two" }))).toEqual(parts("reused"));

  const longer = await commitAndCheck(repo, manifest("eslint 'a b' && node --test && false"));
  expect(outcomesOf(longer)).toEqual({ ...parts("passed"), false: "failed" });
  const hooked = scripts({ test: "eslint 'a b' && node --test", posttest: "exit 1" }, { name: "app" });
  expect(outcomesOf(await commitAndCheck(repo, hooked))).toEqual({ Tests: "failed" });
  expect(outcomesOf(await commitAndCheck(repo, manifest("eslint 'a b' && node --test")))).toEqual(parts("reused"));
  expect((await repo.drover(["check", "--dry-run"])).stdout).toContain("\n  node --test\n");

  const throughNpx = await commitAndCheck(repo, manifest("npx eslint 'a b' && node --test"));
  expect(outcomesOf(throughNpx)).toEqual({ "npx eslint 'a b'": "passed", "node --test": "passed" });
  const red = await commitAndCheck(repo, { ...manifest("eslint 'a b' && node --test"), "a.test.js": "throw 1" });
  expect(red.checks.at(-1).reason).toBe("node --test exited with 1");

  const reading = { "a.test.js": 'require("node:assert").equal(process.env.npm_lifecycle_event, "test");' };
  expect(outcomesOf(await commitAndCheck(repo, reading))).toEqual({ Tests: "passed" });

  const checks = `[{ name: "Tests", run: ["npm", "test"] }, { name: "Code", run() { throw new Error("ran"); } }]`;
  const inTypeScript = {
    "drover.toml": null,
    "drover.config.ts": `export default { split: true, checks: ${checks} };`,
  };
  const typed = await commitAndCheck(repo, { ...inTypeScript, "a.test.js": PASSING });
  expect([outcomesOf(typed), typed.checks[2].reason]).toEqual([{ ...parts("passed"), Code: "failed" }, "ran"]);
}, 30_000);

test("a workspace's packages are reused apart, and a new package or dependency is not missed", async () => {
  using world = new World();
  const member = (name, test = "node --test", more = {}) => ({
    [`packages/${name}/package.json`]: json({ name, scripts: { test }, ...more }),
    [`packages/${name}/a.test.js`]: PASSING,
  });
  const repo = await world.repo("app", {
    ...scripts({}, { workspaces: ["packages/*"] }),
    ...workflow({ job: steps({ name: "All", run: "npm test --workspaces" }) }),
    ...member("a"),
    ...member("b"),
  });
  expect(await initAndCheck(repo)).toEqual({ "a test": "passed", "b test": "passed" });
  const changed = await commitAndCheck(repo, { "packages/b/a.test.js": "throw 1" });
  expect(outcomesOf(changed)).toEqual({ "a test": "reused", "b test": "failed" });
  const added = await commitAndCheck(repo, { ...member("b"), ...member("c", "false") });
  expect(outcomesOf(added)).toEqual({ "a test": "passed", "b test": "passed", "c test": "failed" });
  const linked = await commitAndCheck(repo, {
    "packages/c": null,
    ...member("b", undefined, { dependencies: { a: "*" } }),
  });
  expect(outcomesOf(linked)).toEqual({ "a test": "passed", "b test": "passed" });
  repo.write({ "vendor/c/package.json": json({ name: "c", scripts: { test: "false" } }) });
  symlinkSync("../vendor/c", join(repo.dir, "packages/c"));
  expect(outcomesOf(await commitAndCheck(repo, {}))).toEqual({ All: "failed" });
  await repo.git("revert", "--no-edit", "HEAD");
  const used = await commitAndCheck(repo, { "packages/a/a.test.js": `${PASSING}\n` });
  expect(outcomesOf(used)).toEqual({ "a test": "passed", "b test": "passed" });
}, 30_000);

test("a trial gives the verdict and no status, and a failed one keeps the status from being required", async () => {
  using world = new World();
  const repo = await world.repo("app", MAKE);
  const dry = await repo.drover(["init", "--try", "--dry-run", "--json"]);
  expect([dry.code, dry.json.tried.state, await repo.git("status", "--porcelain")]).toEqual([0, "success", ""]);
  await repo.commit({ Makefile: "test:\n\t@false\n" });
  using hosted = await hostRepo("github", world, repo);
  const failed = await repo.drover(["init", "--try", "--protect", "--json"]);
  expect([failed.code, failed.json.state, outcomesOf(failed.json.tried)]).toEqual([1, "written", { Tests: "failed" }]);
  expect(hosted.server.requests).toEqual([]);
});

test("with no test covered, that comes first and protect is not suggested", async () => {
  using world = new World();
  const jobs = { test: { uses: "example/shared/.github/workflows/test.yml@v1" }, style: steps("shellcheck a.sh") };
  const repo = await world.repo("app", { ...workflow(jobs), ".gitlab-ci.yml": "", ".circleci/config.yml": "" });
  const { stdout } = await repo.drover(["init"]);
  expect(stdout).toStartWith("No test is covered");
  expect(stdout).toMatch(/ci\.yml › test +not covered +\S/);
  expect(stdout).toMatch(/ci\.yml › style +covered/);
  expect(stdout).toContain("does not read:\n  .circleci\n  .gitlab-ci.yml");
  expect(stdout).not.toContain("protect");
  expect(configOf(repo)).toMatch(/does not cover:\n# - the tests/);
});

test.each([
  ["drover.toml", '[[checks]]\nname = "make lint"\nrun = ["npm", "run", "test"]\n'],
  ["drover.config.ts", '// make lint\nexport default { checks: [{ name: "make lint", run: ["npm", "test"] }] };'],
])("run again, it shows what %s lacks", async (file, config) => {
  using world = new World();
  const repo = await world.repo("app", { ...workflow({ job: steps("npm test", "make lint") }), [file]: config });
  const { json, stderr } = await repo.drover(["init", "--json"]);
  expect(json.lacking).toMatchObject([{ job: "job", script: "make lint" }]);
  expect(stderr).toContain(`not in ${file}:\n  job: make lint`);
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("a terminal is asked about a doubtful step and offered a trial", async () => {
  using world = new World();
  const job = steps("make test", { run: "./extra", if: "vars.EXTRA == 'yes'" });
  const repo = await world.repo("app", { ...MAKE, extra: "#!/bin/sh\n", ...workflow({ job }) });
  expect((await repo.drover(["init", "--dry-run", "--json"])).json.checks).toHaveLength(1);
  let screen = "";
  const data = (_, bytes) => {
    screen += Buffer.from(bytes);
  };
  const child = Bun.spawn([join(projectRoot, "bin/drover"), "init", "--no-hook"], {
    cwd: repo.dir,
    env: { ...world.env, TERM: "xterm" },
    terminal: { cols: 120, rows: 40, data },
  });
  using _end = { [Symbol.dispose]: () => child.kill() };
  for (const question of ["Run it as a check", "Try these checks"]) {
    await until(() => screen.includes(question), question);
    child.terminal.write("y");
  }
  expect(await child.exited).toBe(0);
  expect(configOf(repo)).toContain("./extra");
  expect(screen).toContain("success");
}, 20_000);

test("an iOS project's tests get a simulator that is deleted afterwards, also when they fail", async () => {
  using world = new World();
  const runtimes = [{ identifier: "a.iOS-18", supportedDeviceTypes: [{ name: "iPhone 16", identifier: "a.phone" }] }];
  const log = world.path("calls");
  world.program(
    "xcrun",
    `#!/bin/sh\ncase $2 in list) echo '${json({ runtimes })}';; *) echo "$*" >>${log}; echo ID;; esac\n`,
  );
  world.program("xcodebuild", `#!/bin/sh\necho "$*" >>${log}; exit 65\n`);
  const repo = await world.repo("app", { "A.xcodeproj/project.pbxproj": "SDKROOT = iphoneos; bundle.unit-test" });
  expect(await initAndCheck(repo)).toEqual({ Tests: "failed" });
  expect(readFileSync(log, "utf8").trim().split("\n")).toEqual([
    "simctl create drover a.phone a.iOS-18",
    expect.stringMatching(/^test -project A.xcodeproj -scheme A -derivedDataPath \/.* -destination id=ID$/),
    "simctl shutdown ID",
    "simctl delete ID",
  ]);
});
