import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { openedPull, repairing } from "./support/babysit.ts";
import { tomlOf } from "./support/checks.ts";
import { hostRepo } from "./support/forges.ts";
import { linesOf, notingConfig } from "./support/running.ts";
import { projectRoot, until, World } from "./support/world.ts";

const PARTS = {
  cache: ["cache", ""],
  checkouts: ["cache", "checkouts"],
  shelves: ["cache", "checkouts/*/0/outputs"],
  state: ["state", ""],
  store: ["state", "drover.db*"],
  logs: ["state", "logs"],
  locks: ["state", "locks"],
  mirror: ["state", "repos"],
  "mirror's files": ["state", "repos/*/*"],
};

/** The user, who deletes a part when code first says that `moment` has come. `at(name)` is the source that says so. */
function deleting(world, part, moment) {
  const [kind, pattern] = PARTS[part];
  const cwd = join(kind === "cache" ? world.env.XDG_CACHE_HOME : world.env.XDG_STATE_HOME, "drover");
  const user = { armed: true, said: `drover's ${kind} folder was deleted during the run`, folder: cwd };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      if (!user.armed || !request.url.endsWith(`/${moment}`)) return new Response();
      user.armed = false;
      const paths = pattern ? [...new Bun.Glob(pattern).scanSync({ cwd, onlyFiles: false, absolute: true })] : [cwd];
      for (const path of paths) rmSync(path, { recursive: true });
      return new Response();
    },
  });
  const at = (name) => `await fetch("${server.url}${name}")`;
  return Object.assign(user, { at, [Symbol.dispose]: () => server.stop(true) });
}

test.each([
  ["cache", "load"],
  ["cache", "setup"],
  ["cache", "check"],
  ["cache", "teardown"],
  ["checkouts", "check"],
  ["shelves", "check"],
  ["state", "load"],
  ["state", "setup"],
  ["state", "check"],
  ["state", "teardown"],
  ["store", "check"],
  ["logs", "check"],
  ["locks", "check"],
])("check: deleting the %s at the %s is an error, the teardown runs, and the next run passes", async (part, moment) => {
  using world = new World();
  using user = deleting(world, part, moment);
  const config = notingConfig(`${user.at("load")}; export default {
    setup: [
      (ctx) => async () => { ${user.at("teardown")}; await ctx.exec(sh('echo undone >> "$HOME/notes"')); },
      async () => { ${user.at("setup")}; },
    ],
    checks: [
      { name: "Build", run: sh("touch built"), inputs: ["app.txt"], outputs: ["built"] },
      { name: "Test", run: async (ctx) => { ${user.at("check")}; await ctx.exec(["cat", "app.txt"]); } },
    ],
  };`);
  const repo = await world.repo("app", { ...config, "app.txt": "fine" });
  using forge = await hostRepo("github", world, repo);
  await repo.git("push", "-q", "origin", "main");
  user.armed = false;
  if (part === "shelves") await repo.drover(["check"]);
  user.armed = true;

  const { code, json, output } = await repo.drover(["check", "--json"]);
  expect([code, json.state, json.description], output).toEqual([2, "error", user.said]);
  expect(json.problem).toContain(user.folder);
  expect(json.checks.map(({ outcome }) => outcome)).not.toContain("failed");
  if (moment !== "load") {
    expect(linesOf(world, "notes").at(-1)).toBe("undone");
    expect((await forge.statuses(json.sha)).at(-1)).toMatchObject({ state: "error", description: user.said });
  }
  expect((await repo.drover(["log", "--json"])).json.description).toBe(user.said);
  expect((await repo.drover(["check", "--json"])).json).toMatchObject({ state: "success", posted: true });
});

test("a check that would run on is stopped", async () => {
  using world = new World();
  using user = deleting(world, "cache", "check");
  const source = `export default { checks: [{ name: "A", run: async () => { ${user.at("check")}; await Bun.sleep(600_000); } }] };`;
  const repo = await world.repo("app", notingConfig(source));
  expect((await repo.drover(["check", "--json"])).json.description).toBe(user.said);
});

test.skipIf(process.platform !== "linux")(
  "a deletion that has only reached the check's files is waited for",
  async () => {
    using world = new World();
    const script = 'mkdir deps; pwd > "$HOME/at"; while [ -d deps ]; do sleep 0.01; done; exit 1';
    const config = notingConfig(`export default {
    setup: [() => () => note("undone")],
    checks: [{ name: "A", run: sh('${script}') }],
  };`);
    const { done } = (await world.repo("app", config)).start(["check", "--json"]);
    const worktree = await until(() => linesOf(world, "at")[0], "the check");
    const slowly = `exec 3< .; rmdir deps; until [ -s "$HOME/notes" ]; do sleep 0.01; done; sleep 0.3; rm -r "$XDG_CACHE_HOME/drover"`;
    await world.run(["sh", "-c", slowly], { cwd: worktree });
    expect((await done).json.state).toBe("error");
  },
);

test.each(["rm app.txt", 'rm -rf "$PWD"'])("a check that does `%s` itself has failed", async (script) => {
  using world = new World();
  const config = notingConfig(`export default { checks: [{ name: "A", run: sh('${script}') }] };`);
  const repo = await world.repo("app", { ...config, "app.txt": "fine" });
  expect((await repo.drover(["check", "--json"])).json.state).toBe("failure");
});

/** Its check names the moment by what app.txt holds, and fails on "bug". */
async function pullWith(world, user, text) {
  const config = `export default { checks: [{ name: "Tests", run: async (ctx) => {
    const text = await Bun.file("app.txt").text();
    if (text === "mended") ${user.at("gate")}; else ${user.at("check")};
    await ctx.exec(["grep", "-v", "bug", "app.txt"]);
  } }] };`;
  const script = repairing(
    `fs.writeFileSync("app.txt", "mended"); ${user.at("repair")}`,
    `if (role === "review") ${user.at("review")};`,
  );
  const base = { "drover.config.ts": config, "app.txt": "first" };
  const pull = await openedPull("github", world, { base, change: { "app.txt": text }, script });
  const states = async (context = "Validate (local)") =>
    (await pull.hosted.statuses(pull.sha)).filter((one) => one.context === context).map(({ state }) => state);
  return Object.assign(pull, { states, fixes: () => pull.roles().filter((role) => role === "fix").length });
}

test("babysit: a deleted cache is an error, after which it checks again and pays no agent", async () => {
  using world = new World();
  using user = deleting(world, "cache", "check");
  using pull = await pullWith(world, user, "fine");
  const { code, output } = await pull.babysit();
  expect([code, pull.fixes()], output).toEqual([0, 0]);
  expect(output).toContain(user.said);
  expect(await pull.states()).toEqual(["pending", "error", "pending", "success"]);
});

test.each(["state", "store", "mirror"])(
  "babysit: deleting the %s stops it with an error, and it can start again",
  async (part) => {
    using world = new World();
    using user = deleting(world, part, "check");
    using pull = await pullWith(world, user, "fine");
    const { code, json, output } = await pull.babysit();
    expect([code, pull.fixes(), ...(await pull.states())], output).toEqual([2, 0, "pending", "error"]);
    expect(json.error).toContain(`${user.folder}, or a part of it was deleted`);
    expect([(await pull.babysit()).code, pull.fixes(), (await pull.states()).at(-1)]).toEqual([0, 0, "success"]);
  },
);

test("what a deletion has left of drover's copy of the repository is replaced", async () => {
  using world = new World();
  using user = deleting(world, "mirror's files", "check");
  using pull = await pullWith(world, user, "fine");
  expect([(await pull.babysit()).code, (await pull.babysit()).code]).toEqual([2, 0]);
});

test.skipIf(process.platform !== "linux")(
  "a run that begins while its workspace is being deleted waits, and passes",
  async () => {
    using world = new World();
    using user = deleting(world, "cache", "never");
    const base = { ...tomlOf([{ name: "Tests", run: ["cat", "app.txt"] }]), "app.txt": "fine" };
    using pull = await openedPull("github", world, { base });
    await pull.babysit();
    const sha = await pull.pushTo("work", { "app.txt": "also fine" });
    const [cwd] = new Bun.Glob("checkouts/*-confined/0").scanSync({
      cwd: user.folder,
      onlyFiles: false,
      absolute: true,
    });
    const slowly = "exec 3< .; listed=$(ls); until [ -e holder ]; do sleep 0.01; done; sleep 0.5; rm -rf $listed";
    const deleter = world.run(["sh", "-c", slowly], { cwd });
    await Promise.all([pull.babysit(), deleter]);
    expect((await pull.hosted.statuses(sha)).map(({ state }) => state)).toEqual(["pending", "success"]);
  },
);

test("a repair whose gate loses the cache is checked again, and not paid for again", async () => {
  using world = new World();
  using user = deleting(world, "cache", "gate");
  using pull = await pullWith(world, user, "bug");
  const { code, output } = await pull.babysit();
  expect([code, user.armed, pull.fixes(), await pull.show("app.txt")], output).toEqual([0, false, 1, "mended"]);
});

test.each([
  ["state", "gate"],
  ["state", "repair"],
  ["cache", "repair"],
])("deleting the %s during the %s pushes nothing and starts no other try", async (part, moment) => {
  using world = new World();
  using user = deleting(world, part, moment);
  using pull = await pullWith(world, user, "bug");
  const { code, json, output } = await pull.babysit();
  expect([code, pull.fixes(), await pull.show("app.txt")], output).toEqual([2, 1, "bug"]);
  expect(json.error).toContain(`${user.folder}, or a part of it was deleted`);
  expect([(await pull.babysit()).code, await pull.show("app.txt")]).toEqual([0, "mended"]);
});

test.each(["cache", "state"])("a review whose %s is deleted approves nothing, and leaves no pending", async (part) => {
  using world = new World();
  using user = deleting(world, part, "review");
  using pull = await pullWith(world, user, "fine");
  const { code, output } = await pull.repo.drover(["review"]);
  expect(code, output).toBe(2);
  expect(output).toContain(`${user.folder}, or a part of it was deleted`);
  await until(async () => (await pull.states("Review (local)")).length > 1, "the status");
  expect(await pull.states("Review (local)")).toEqual(["pending", "error"]);
});

test("the service takes its lock again once the state folder has been deleted", async () => {
  using world = new World();
  const anotherDay = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(new Date().getDay() + 2) % 7];
  world.settings(`[service]\ninterval = "1s"\ndays = "${anotherDay}"\n`);
  const { child } = world.start([join(projectRoot, "bin/drover"), "service", "run"]);
  using _service = { [Symbol.dispose]: () => child.kill("SIGKILL") };
  const status = async () => (await world.drover(["service", "status", "--json"])).json;
  await until(async () => (await status()).nextPassAt, "a pass");
  rmSync(join(world.env.XDG_STATE_HOME, "drover"), { recursive: true });
  await until(async () => (await status()).running, "the lock");
  await until(() => Bun.file(join(world.env.XDG_STATE_HOME, "drover/drover.db")).size > 0, "a new store");
});
