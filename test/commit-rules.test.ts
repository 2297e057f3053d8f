import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { appendSettings } from "./support/agents.ts";
import { openedPull, repairing } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { projectRoot, World } from "./support/world.ts";

const test = testWith("bwrap");
const TESTS = { name: "Tests", run: sh("! grep bug app.txt") };
const LINT = { name: "Lint", run: sh("git log -1 --no-merges --format=%s | grep -E '^(Change|(feat|fix).*: )'") };
const MINE = "Signed-off-by: Test <test@example.com>";
const script = repairing('fs.writeFileSync("app.txt", "mended\\n")');
const app = (rest, checks = [TESTS]) => ({ "app.txt": "fine\n", ...tomlOf(checks, rest) });

/** A pull request of one commit that breaks the tests. */
async function broken(world, { base = app(), files = {}, message = "Break it", flags = [] } = {}) {
  const pull = await openedPull("github", world, { base, change: { "app.txt": "bug\n", ...files }, script });
  await pull.repo.git("commit", "-q", "--amend", "-m", message, ...flags);
  await pull.repo.git("push", "-qf");
  return { ...pull, message: () => pull.show("", { format: "%B" }) };
}

test("a repair follows the branch's convention and sign-off, and so passes a message linter", async () => {
  using world = new World();
  using pull = await broken(world, { base: app({}, [TESTS, LINT]), message: `feat(app): break it\n\n${MINE}` });
  expect([(await pull.babysit()).code, pull.roles()]).toEqual([0, ["fix"]]);
  expect(await pull.message()).toMatch(/^fix\(app\): fix .*\n\nMended it\n/);
  expect(await pull.show("", { format: "%(trailers)" })).toBe(`Made-by: drover\n${MINE}`);
});

test("the template and the hook are the base's, and another's commit signs nothing off for the user", async () => {
  using world = new World();
  const hook = `#!/bin/sh\necho "On: $(git branch --show-current) $(cat word)" >>$1; echo "${MINE}" >>$1\n`;
  using pull = await broken(world, {
    base: { ...app({ commit: { template: "base: done" } }), ".githooks/commit-msg": hook, word: "base" },
    files: { ...tomlOf([TESTS], { commit: { template: "own" } }), ".githooks/commit-msg": "#!/bin/false", word: "own" },
    message: `Break it\n\n${MINE}`,
    flags: ["--author=Other <other@example.com>"],
  });
  await pull.repo.git("config", "core.hooksPath", ".githooks");
  expect((await pull.babysit()).code).toBe(0);
  expect(await pull.message()).toBe("base: done\n\nMended it\n\nMade-by: drover\nOn: work base");
});

test("in a stack the hook is the root's, whatever a parent makes of it", async () => {
  using world = new World();
  const hookOf = (name) => ({ ".husky/commit-msg": `echo "Hook: ${name}" >>$1` });
  using pull = await openedPull("github", world, {
    base: { ...app(), ...hookOf("root") },
    change: hookOf("parent"),
    script,
  });
  await pull.repo.git("checkout", "-qb", "child");
  await pull.repo.commit({ "app.txt": "bug\n" });
  await pull.repo.git("push", "-qu", "origin", "child");
  await pull.hosted.openPull({ branch: "child", base: "work" });
  await pull.babysit("--once");
  expect(await pull.show("", { branch: "child", format: "%B" })).toEndWith("Hook: root");
});

test("a sweep runs the clone's hook in the sandbox, even where checks run outside it", async () => {
  using world = new World();
  using pull = await broken(world);
  appendSettings(world, '[repos."acme/app"]\nsandbox = false\n');
  const trace = `${world.home}/ran`;
  pull.repo.write({ ".git/hooks/commit-msg": `#!/bin/sh\ntouch ${trace}; echo "Token: x$GH_ENTERPRISE_TOKEN" >>$1\n` });
  await pull.repo.drover(["check"]);
  await world.drover(["sweep"]);
  expect([(await pull.message()).split("\n").at(-1), existsSync(trace)]).toEqual(["Token: x", false]);
});

test("a repair whose message the hook refuses is held, and costs no second try", async () => {
  using world = new World();
  using pull = await broken(world, { base: { ...app(), ".husky/commit-msg": "echo Name a ticket\nfalse\ntrue\n" } });
  const { code, json } = await pull.babysit();
  expect([code, json.reason]).toEqual([3, expect.stringContaining("(Name a ticket)")]);
  await pull.repo.drover(["inbox", "accept", (await pull.inbox())[0].id]);
  expect([(await pull.babysit()).code, await pull.show("app.txt"), pull.roles()]).toEqual([0, "mended", ["fix"]]);
});

test("a merge of the base has its own template and the sign-off, and the config can leave the hook out", async () => {
  using world = new World();
  using pull = await broken(world, {
    base: { ...app({ commit: { mergeTemplate: "chore: {subject}", hook: false } }), ".husky/commit-msg": "false" },
    message: `Break it\n\n${MINE}`,
  });
  await pull.pushTo("main", { "app.txt": "other\n" });
  await pull.babysit("--only", "conflicts");
  expect(await pull.message()).toBe(`chore: merge main into work\n\nMended it\n\nMade-by: drover\n${MINE}`);
});

test("a task's commit follows the base's convention, is not signed off, and is held if the hook refuses it", async () => {
  using world = new World();
  using work = await taskRepo("github", world);
  await work.repo.commit(
    { ".husky/commit-msg": 'head -1 "$1"; ! grep Signed "$1" && echo unsigned; false' },
    "ci: lint",
  );
  await work.repo.commit({ more: "" }, `chore: more\n\n${MINE}`);
  await work.repo.git("push", "-q");
  await work.task("new", "Add a feature");
  expect((await work.task("advance")).pr).toBeNull();
  const { items } = (await work.repo.drover(["inbox", "--json"])).json;
  expect(items.map(({ title }) => title).join()).toContain("(feat: add a feature unsigned)");
});

test("a check that refuses only drover's message holds the repair, and costs no second try", async () => {
  using world = new World();
  const tickets = { name: "Tickets", run: sh("git log -1 --format=%s | grep -qE '^Change|T-1$'") };
  using pull = await broken(world, { base: app({}, [TESTS, tickets]), message: "Break it for T-1" });
  const { code, json } = await pull.babysit();
  expect({ code, reason: json.reason, roles: pull.roles() }).toEqual({
    code: 3,
    reason: expect.stringMatching(/Tickets passes its files, but not its message.*commit\.template/),
    roles: ["fix"],
  });
  await pull.repo.drover(["inbox", "accept", (await pull.inbox())[0].id]);
  expect([(await pull.babysit()).code, await pull.show("app.txt"), pull.roles()]).toEqual([3, "bug", ["fix"]]);
});

test("a task whose message a check refuses is held too", async () => {
  using world = new World();
  const lint = { name: "Lint", run: sh("git log -1 --format=%s | grep -q ^Change") };
  using work = await taskRepo("github", world, { base: app({}, [lint]) });
  await work.task("new", "Add a feature");
  await work.task("advance");
  const { items } = (await work.repo.drover(["inbox", "--json"])).json;
  expect([items[0].title, work.roles()]).toEqual([expect.stringContaining("not its message"), ["plan", "implement"]]);
});

test("a task is signed off where every commit of the base is, and has a type where commitlint wants one", async () => {
  using world = new World();
  using work = await taskRepo("github", world);
  work.repo.write({ ".commitlintrc.json": '{ "extends": ["@commitlint/config-conventional"] }' });
  await work.repo.git("add", "-A");
  await work.repo.git("commit", "-q", "--amend", "-m", "Start\n\nSigned-off-by: Other <other@example.com>");
  await work.repo.git("push", "-qf");
  await work.task("new", "Add a feature");
  const { branch } = await work.hosted.pull((await work.task("advance")).pr);
  await work.repo.git("fetch", "-q");
  expect(await work.repo.git("log", "-1", "--format=%s%n%(trailers)", `origin/${branch}`)).toBe(
    `feat: add a feature\nMade-by: drover\n${MINE}`,
  );
});

const HUSKY = join(projectRoot, "node_modules/husky/bin.js");
const STAMP = 'grep -q "^Fix" FILE && echo "Hook: ran" >>FILE';

for (const [tool, needs, files, install] of [
  ["husky", [], { ".husky/commit-msg": STAMP.replaceAll("FILE", "$1") }, () => ["node", HUSKY]],
  [
    "lefthook",
    ["lefthook"],
    { "lefthook.yml": `commit-msg:\n  commands:\n    stamp:\n      run: '${STAMP.replaceAll("FILE", "{1}")}'\n` },
    () => [findProgram("lefthook"), "install"],
  ],
]) {
  testWith("bwrap", ...needs)(`a repair's message goes through the hook that ${tool} has installed`, async () => {
    using world = new World();
    using pull = await broken(world, { base: { ...app(), ...files } });
    await world.run(install(), { cwd: pull.repo.dir });
    expect(await pull.babysit()).toMatchObject({ code: 0 });
    expect(await pull.message()).toEndWith("Made-by: drover\nHook: ran");
  });
}
