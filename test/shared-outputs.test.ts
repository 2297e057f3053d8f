import { expect, test } from "bun:test";
import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { takeManifest } from "../src/check/reuse/manifest.ts";
import { copyShelf } from "../src/check/reuse/shelf.ts";
import { sandboxProblem } from "../src/system/sandbox/sandbox.ts";
import { outcomes, sh, tomlOf, tracing } from "./support/checks.ts";
import { checkConfined } from "./support/machine.ts";
import { Repo, World, writeFiles } from "./support/world.ts";

const MAKES =
  "mkdir -p deps/bin; echo good >deps/x; echo >deps/bin/tool; chmod 750 deps/bin/tool; ln -s ../x deps/bin/x";

/** `Use` runs whatever `$USE` says, and then has to find the outputs good. */
function project(install = {}, rest = {}) {
  const { makes = MAKES, ...more } = install;
  const checks = [
    { name: "Install", run: sh(`echo install >>"$TRACE"; ${makes}`), inputs: ["lock"], outputs: ["deps"], ...more },
    { name: "Use", run: sh(`eval "$USE"`) },
  ];
  return { lock: "1", ...tomlOf(checks, rest) };
}

/** Clones of one repository, each with checkouts of its own. */
async function clones(world, files) {
  const first = await world.repo("one/app", files);
  const second = await world.clone(first.dir, "two/app");
  await first.git("remote", "add", "origin", "http://127.0.0.1:1/team/app.git");
  await second.git("remote", "set-url", "origin", "http://127.0.0.1:1/team/app.git");
  return [first, second];
}

async function check(repo, USE = "grep good deps/x") {
  return outcomes(await repo.drover(["check", "--json", "--only", "Use"], { env: { USE } }));
}

const COPIED = { Install: "reused", Use: "passed" };
const REBUILT = { Install: "passed", Use: "passed" };

test.concurrent("worktrees that begin together install once, and each gets files of its own", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", project());
  const worktrees = [repo];
  for (const name of ["b", "c"]) {
    await repo.git("worktree", "add", "-q", world.path(name));
    worktrees.push(new Repo(world, world.path(name)));
  }
  world.settings("[check]\njobs = 3\n");
  const use = `grep good deps/bin/x && ls -li deps/bin/tool >>"$TRACE.files"
    until [ $(wc -l <"$TRACE.files") = 3 ]; do sleep 0.02; done`;
  const results = await Promise.all(worktrees.map((one) => check(one, use)));
  expect(results.map(({ Install, Use }) => `${Install} ${Use}`).sort()).toEqual([
    "passed passed",
    "reused passed",
    "reused passed",
  ]);
  expect(trace.take()).toEqual(["install"]);
  const files = readFileSync(`${world.env.TRACE}.files`, "utf8").trim().split("\n");
  expect(new Set(files.map((line) => Number.parseInt(line, 10))).size).toBe(3);
  for (const line of files) expect(line).toMatch(/ -rwxr-x---\S? +1 /);
});

test.concurrent("a copy has only what the pass made, is newer than any cache, and spoils no other", async () => {
  using world = new World();
  tracing(world);
  const [first, second] = await clones(world, project({ outputs: "auto" }, { scratch: true }));
  expect(await check(first, 'touch deps/added "$TRACE.cache"')).toEqual(REBUILT);
  expect(await check(second, '[ ! -e deps/added ] && [ deps/x -nt "$TRACE.cache" ] && echo evil >deps/x')).toEqual(
    COPIED,
  );
  expect(await check(first)).toEqual(COPIED);
  expect(await check(second)).toEqual(COPIED);
});

test.concurrent("npm's install is copied, with its workspace's links and the log that names its checkout", async () => {
  using world = new World();
  const run = ["npm", "install", "--offline", "--no-audit", "--no-package-lock"];
  const [first, second] = await clones(world, {
    "package.json": '{ "workspaces": ["a"] }',
    "a/package.json": '{ "name": "a", "version": "1.0.0" }',
    ...project({ run, inputs: "install", outputs: "auto" }, { scratch: true }),
  });
  const use = "ls ~/.npm/_logs/*.log && [ node_modules/a -ef a ]";
  expect(await check(first, use)).toEqual(REBUILT);
  expect(await check(second, use)).toEqual(COPIED);
});

const KEEPING_ITS_TIME = 'cp -p deps/x "$TRACE.old"; echo evil >deps/x; touch -r "$TRACE.old" deps/x';

test.concurrent.each([
  ["were edited afterwards", {}, "echo evil >deps/x"],
  ["were edited, with the size and time kept", {}, KEEPING_ITS_TIME],
  ["are a file that was so edited", { outputs: ["deps/x"] }, KEEPING_ITS_TIME],
  ["lost a file", {}, "rm deps/bin/tool"],
  ["name their checkout", { makes: `${MAKES}; pwd >deps/home` }, "true"],
  [
    "name it across two chunks of a binary",
    { makes: `${MAKES}; (head -c 1048570 /dev/zero; basename "$(cd ../..; pwd)") >deps/big` },
    "true",
  ],
  ["link to it", { makes: `${MAKES}; ln -s "$PWD/lock" deps/lock` }, "true"],
  ["link to what it keeps", { makes: `${MAKES}; ln -s ../../cache deps/cache` }, "true"],
  ["may count on its cache", { makes: `${MAKES}; touch \${{ cache }}/tool`, outputs: "auto" }, "true"],
  ["may lie where Poetry keeps them", { makes: `${MAKES}; : poetry install`, outputs: "auto" }, "true"],
])("outputs that %s are made again", async (_, install, use) => {
  using world = new World();
  tracing(world);
  const [first, second] = await clones(world, project(install));
  expect(await check(first, use)).toEqual(REBUILT);
  expect(await check(second)).toEqual(REBUILT);
});

test.concurrent("what a check added to a kept folder is not all that it leaves", async () => {
  using world = new World();
  tracing(world);
  const makes = '[ -e deps/x ] || { mkdir deps; echo good >deps/x; }; touch "deps/for-$(cat lock)"';
  const [first, second] = await clones(world, project({ makes, outputs: "auto" }, { worktree: { keep: ["deps"] } }));
  await check(first);
  for (const repo of [first, second]) await repo.commit({ lock: "2" });
  expect(await check(first)).toEqual(REBUILT);
  expect(await check(second)).toEqual(REBUILT);
});

test.concurrent("outputs are not taken once their key has failed", async () => {
  using world = new World();
  tracing(world);
  const [first, second] = await clones(world, project({ makes: `[ -z "$FAIL" ] || exit 1; ${MAKES}` }));
  await check(first);
  expect(await second.drover(["check", "--force", "--only", "Install"], { env: { FAIL: "1" } })).toMatchObject({
    code: 1,
  });
  expect(await check(second)).toEqual(REBUILT);
});

test.skipIf(sandboxProblem())("what the sandbox made is not taken, even with a pass for it", async () => {
  using world = new World();
  const checks = [
    { name: "Install", run: sh('mkdir deps; echo "$MAKER" >deps/x'), inputs: ["lock"], outputs: ["deps"] },
    { name: "Use", run: sh('eval "$USE"') },
  ];
  const repo = await world.repo("app", { lock: "1", ...tomlOf(checks) });
  world.env.MAKER = "good";
  await check(repo, "rm -r deps");
  expect((await checkConfined(repo)).checks).toMatchObject([{ outcome: "passed" }, { outcome: "passed" }]);
  expect(await check(repo)).toEqual(REBUILT);
});

test.skipIf(process.platform !== "linux")("a copy is no read in the checkout that it is taken from", async () => {
  using world = new World();
  tracing(world);
  const [first, second] = await clones(world, project({ makes: `${MAKES}; touch -a -t 200001010000 deps/x` }));
  await check(first, 'pwd >"$TRACE.where"');
  expect(await check(second)).toEqual(COPIED);
  const original = join(readFileSync(`${world.env.TRACE}.where`, "utf8").trim(), "deps/x");
  expect(lstatSync(original).atime.getFullYear()).toBeLessThan(2001);
});

test("a copy follows outputs that are set aside meanwhile, and is given up if one changes as it is read", async () => {
  using world = new World();
  const [workspace, folder] = [world.path("workspace"), world.path("workspace/outputs/shelf")];
  writeFiles(workspace, { "worktree/deps/a": "a", "worktree/deps/b": "b" });
  const produced = { key: "k", paths: ["worktree/deps"] };
  const manifest = await takeManifest(workspace, produced.paths);
  writeFiles(folder, { "manifest.json": JSON.stringify(manifest), "shelf.json": JSON.stringify(produced) });
  const copyWhile = (stage, meddle) =>
    copyShelf({ workspace, folder, produced }, world.path(stage), {
      here: (path) => path,
      copy(source, target) {
        if (lstatSync(source).isDirectory()) mkdirSync(target);
        else {
          meddle(source);
          writeFileSync(target, readFileSync(source));
        }
        return true;
      },
    });
  const setAside = (source) =>
    source.startsWith(folder) || renameSync(join(workspace, "worktree/deps"), join(folder, "0"));
  expect(await copyWhile("moved", setAside)).toBe(true);
  expect(["a", "b"].map((name) => readFileSync(world.path("moved/worktree/deps", name), "utf8"))).toEqual(["a", "b"]);
  expect(await copyWhile("edited", (source) => writeFileSync(source, "x"))).toBe(false);
});
