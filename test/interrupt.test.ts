import { expect, test } from "bun:test";
import { addGitSettings, passes, scriptConfig } from "./support/checkouts.ts";
import { hostRepo } from "./support/forges.ts";
import { addServerPrograms, linesOf, notingConfig, serversUp, untilNoted, untilServing } from "./support/running.ts";
import { until, World } from "./support/world.ts";

const SERVING = notingConfig(`export default {
  setup: [
    () => () => note("first"),
    (ctx) => () => ctx.exec(sh('echo second >> "$HOME/notes"')),
  ],
  checks: [
    { name: "Serve", run: sh("new-session serve stubborn; env -i $(command -v serve) stubborn & wait") },
    { name: "Later", run: () => note("later") },
  ],
};`);

test.concurrent.each([
  ["SIGINT", "process"],
  ["SIGINT", "group"],
  ["SIGTERM", "process"],
  ["SIGTERM", "group"],
  ["SIGHUP", "process"],
  ["SIGHUP", "group"],
  ["SIGKILL", "process"],
  ["SIGKILL", "group"],
])("%s to drover's %s frees the ports, runs the teardowns and posts an error", async (signal, target) => {
  using world = new World();
  addServerPrograms(world);
  const repo = await world.repo("app", SERVING);
  using forge = await hostRepo("github", world, repo);
  await repo.git("push", "-q", "origin", "main");
  const sha = await repo.git("rev-parse", "HEAD");
  const states = async () => (await forge.statuses(sha)).map(({ state }) => state);
  const { child, done } = repo.start(["check", "--json"], { detached: true });
  await untilServing(world, 2);
  await until(async () => (await states()).length > 0, "the pending status");
  expect(await serversUp(world)).toBe(2);

  process.kill(target === "group" ? -child.pid : child.pid, signal);
  const run = await done;
  if (signal === "SIGKILL") {
    await until(async () => (await states()).length > 1 && linesOf(world, "notes").length > 1, "the recovery");
  } else {
    expect(run.code, run.output).toBe(130);
    expect(run.json).toMatchObject({ state: "error", checks: [{ outcome: "cancelled" }, { outcome: "cancelled" }] });
  }
  expect(await serversUp(world)).toBe(0);
  expect(linesOf(world, "notes")).toEqual(["second", "first"]);
  expect(await states()).toEqual(["pending", "error"]);
});

test.concurrent("a check that answers TERM by exiting 0 has not passed", async () => {
  using world = new World();
  const script = `trap "exit 0" TERM; echo started >> $HOME/notes; sleep 60 & wait`;
  const repo = await world.repo(
    "app",
    notingConfig(`export default { checks: [{ name: "A", run: sh('${script}') }] }`),
  );
  const { child, done } = repo.start(["check", "--json"]);
  await untilNoted(world, "started");
  child.kill("SIGTERM");
  expect((await done).json).toMatchObject({ state: "error", checks: [{ outcome: "cancelled" }] });
});

test.concurrent("a second signal cuts a slow teardown short", async () => {
  using world = new World();
  addServerPrograms(world);
  const config = notingConfig(`export default {
    setup: [(ctx) => () => ctx.exec(["serve", "stubborn"])],
    checks: [{ name: "Wait", run: sh("echo started >> $HOME/notes; sleep 60") }],
  };`);
  const { child, done } = (await world.repo("app", config)).start(["check", "--json"]);
  await untilNoted(world, "started");
  child.kill("SIGINT");
  await Promise.all([untilServing(world, 1), Bun.sleep(300)]);
  child.kill("SIGINT");
  await until(() => child.exitCode !== null, "drover to exit");
  const run = await done;
  expect([run.code, run.json.state, await serversUp(world)]).toEqual([130, "error", 0]);
});

test.concurrent("a signal during a setup undoes it and those before it, and starts no other", async () => {
  using world = new World();
  const config = notingConfig(`export default {
    setup: [
      () => async () => { await Bun.sleep(500); note("undo first"); },
      async (ctx) => {
        note("started");
        await new Promise((resolve) => { ctx.signal.onabort = resolve; setTimeout(resolve, 60_000); });
        await Bun.sleep(200);
        return () => note("undo second");
      },
      () => note("third"),
    ],
    checks: [{ name: "A", run: () => note("check") }],
  };`);
  const { child, done } = (await world.repo("app", config)).start(["check"]);
  await untilNoted(world, "started");
  child.kill("SIGTERM");
  expect((await done).code).toBe(130);
  expect(linesOf(world, "notes")).toEqual(["started", "undo second", "undo first"]);
});

test.concurrent("a signal while the config loads ends the run", async () => {
  using world = new World();
  const { child, done } = (await world.repo("app", notingConfig('note("loading"); await Bun.sleep(60_000);'))).start([
    "check",
  ]);
  await untilNoted(world, "loading");
  child.kill("SIGTERM");
  expect((await done).code).toBe(130);
});

const STALLS = {
  "a filter": async (world, repo) => {
    world.program("git-lfs", "#!/bin/sh\nexec serve stubborn\n");
    await repo.commit({ "a.bin": "a" });
    await repo.commit({ ".gitattributes": "*.bin filter=lfs\n" });
  },
  "a submodule's fetch": async (world, repo) => {
    addGitSettings(world, "[core]\nsshCommand = serve stubborn\n[ssh]\nvariant = simple");
    await repo.commit({ ".gitmodules": '[submodule "lib"]\npath = lib\nurl = git@127.0.0.1:lib\n' });
    await repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
    await repo.git("commit", "-qm", "Add a submodule");
  },
};

test.concurrent.each(
  Object.keys(STALLS).flatMap((stall) => [
    ["SIGTERM", stall],
    ["SIGKILL", stall],
  ]),
)("%s while the checkout waits for %s leaves no process, and the next run is whole", async (signal, stall) => {
  using world = new World();
  addServerPrograms(world);
  const repo = await world.repo("app", { ...scriptConfig(), "z.txt": "z" });
  await STALLS[stall](world, repo);
  const { child } = repo.start(["check"]);
  await untilServing(world, 1);
  child.kill(signal);
  await until(() => child.exitCode === 130 || child.signalCode === "SIGKILL", "drover to exit");
  await until(async () => (await serversUp(world)) === 0, "the port to be freed");
  await passes(repo, 'test "$(ls -A | xargs)" = ".git drover.config.ts z.txt"', { args: ["HEAD~2"] });
});

test.concurrent("what a killed run is still doing cannot reach the next run's checkout", async () => {
  using world = new World();
  const config = notingConfig(`export default process.env.FIRST
    ? {
        setup: [(ctx) => () => ctx.exec(sh(\`echo undoing >> $HOME/notes
          for i in $(seq 500); do grep -q looking $HOME/notes && break; sleep 0.02; done
          touch late; echo undone >> $HOME/notes\`))],
        checks: [{ name: "Wait", run: sh("echo started >> $HOME/notes; sleep 60") }],
      }
    : { checks: [{ name: "Look", run: sh("echo looking >> $HOME/notes; sleep 0.5; test ! -e late") }] };`);
  const repo = await world.repo("app", config);
  const { child } = repo.start(["check"], { env: { FIRST: "1" } });
  await untilNoted(world, "started");
  child.kill("SIGKILL");
  await untilNoted(world, "undoing");
  await until(async () => (await repo.drover(["log", "--json"])).json.state === "error", "the run to be written off");
  const run = await repo.drover(["check"]);
  expect(run.code, run.output).toBe(0);
  await untilNoted(world, "undone");
});
