import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { Setups } from "../src/check/runner/setups.ts";
import { Step } from "../src/check/runner/step.ts";
import { stepLogsIn } from "../src/run/logs.ts";
import { noteLostTeardowns } from "../src/run/teardowns.ts";
import { markedProcesses, stepMarker } from "../src/system/processes.ts";
import { stamp, stampOf } from "../src/system/stamp.ts";
import { openedPull } from "./support/babysit.ts";
import { linesOf, notingConfig, untilNoted } from "./support/running.ts";
import { until, World } from "./support/world.ts";

const onLinux = test.skipIf(process.platform !== "linux");

/** Starts a process with a session of its own, no environment and no parent, and waits for its id. */
const DAEMON = `(setsid env -i sh -c "echo \\\\$\\\\$ >> $HOME/daemons; exec sleep 60" &); until [ -s $HOME/daemons ]; do sleep 0.01; done`;

function isAlive(pid) {
  return existsSync(`/proc/${pid}/stat`) && !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
}

const daemonsAlive = (world) => linesOf(world, "daemons").map(isAlive);

async function start(world, source, ...args) {
  const repo = await world.repo("app", notingConfig(source));
  return { repo, ...repo.start(["check", ...args]) };
}

onLinux.each([
  ["a command", `sh('${DAEMON}')`, "success"],
  ["a function", `() => { Bun.spawnSync(sh('${DAEMON}'), { stdio: ["ignore", "ignore", "ignore"] }); }`, "success"],
  ["a command that kills the runner", `sh('${DAEMON}; kill -KILL $PPID')`, "failure"],
])(
  "a daemon with no session or environment, from %s, ends with the run, and a stranger's does not",
  async (_, run, state) => {
    using world = new World();
    const stranger = Bun.spawn(["sleep", "60"], { detached: true, env: { PATH: process.env.PATH } });
    using _stranger = { [Symbol.dispose]: () => stranger.kill() };
    const { done } = await start(world, `export default { checks: [{ name: "A", run: ${run} }] };`, "--json");
    expect([(await done).json.state, ...daemonsAlive(world), isAlive(stranger.pid)]).toEqual([state, false, true]);
  },
);

onLinux(
  "such a daemon ends when drover and the runner are both killed, and the log names the lost teardown",
  async () => {
    using world = new World();
    const { repo, child } = await start(
      world,
      `export default {
      setup: [() => () => note("undone")],
      checks: [{ name: "A", run: sh('${DAEMON}; kill -STOP $PPID; echo $PPID >> $HOME/notes; sleep 60') }],
    };`,
    );
    const runner = await until(() => linesOf(world, "notes")[0], "the check");
    child.kill("SIGKILL");
    process.kill(Number(runner), "SIGKILL");
    const lost = await until(async () => (await repo.drover(["log", "--json"])).json.lostTeardowns, "the recovery");
    expect(lost).toStartWith("The teardown of setup 1 was lost, because drover was killed.");
    expect(daemonsAlive(world)).toEqual([false]);
  },
);

onLinux("a timeout ends its own check's daemon, and not another's", async () => {
  using world = new World();
  const { done } = await start(
    world,
    `export default { checks: [
      { name: "Serve", run: sh('${DAEMON}; mv $HOME/daemons $HOME/first') },
      { name: "Slow", timeout: "500ms", run: sh('${DAEMON}; sleep 60') },
      { name: "Look", run: sh('grep -q sleep /proc/$(cat $HOME/first)/cmdline; ! grep sleep /proc/$(cat $HOME/daemons)/cmdline') },
    ] };`,
    ...["--json", "--keep-going"],
  );
  expect((await done).json.checks.map(({ outcome }) => outcome)).toEqual(["passed", "failed", "passed"]);
});

onLinux("a stamped process that has ended is not waited for, though nobody reaps it", async () => {
  const marker = `MARK_${crypto.randomUUID()}=a`;
  const spawn = () => {
    using _stamp = stamp(marker);
    return Bun.spawn(["sh", "-c", "sleep 60 & echo $!; exec sleep 60"], { env: { PATH: process.env.PATH } });
  };
  const parent = spawn();
  using _parent = { [Symbol.dispose]: () => parent.kill() };
  const child = Number(Buffer.from((await parent.stdout.getReader().read()).value));
  await until(() => readFileSync(`/proc/${parent.pid}/comm`, "utf8") === "sleep\n", "the shell to be replaced");
  expect(markedProcesses(marker).toSorted()).toEqual([parent.pid, child].toSorted());
  process.kill(child, "SIGKILL");
  await until(() => !isAlive(child), "the zombie");
  expect([existsSync(`/proc/${child}`), ...markedProcesses(marker)]).toEqual([true, parent.pid]);
});

test("the checks of a run have stamps of their own, which begin with the run's", () => {
  const stamps = Array.from({ length: 300 }, (_, index) => stampOf(stepMarker("RUN", index)));
  expect(new Set(stamps).size).toBe(300);
  expect(stamps.filter((one) => !one.startsWith(stampOf("RUN=")) || one.startsWith(stampOf("OTHER=")))).toEqual([]);
});

// An imitation: this has not run on macOS.
onLinux("where the runner cannot start ps, a timeout fails only its check, and still ends its processes", async () => {
  using world = new World();
  const { done } = await start(
    world,
    `Object.defineProperty(process, "platform", { value: "darwin" });
    const { spawnSync } = Bun;
    Bun.spawnSync = (argv, options) => {
      if (argv[0] !== "/bin/ps") return spawnSync(argv, options);
      note("refused");
      throw Object.assign(new Error("EPERM: operation not permitted, posix_spawn '/bin/ps'"), { code: "EPERM" });
    };
    export default { checks: [
      { name: "Slow", needs: [], timeout: "500ms", run: sh('setsid sleep 60 & echo $! > $HOME/stray; wait') },
      { name: "Neighbour", needs: [], timeout: "20s",
        run: sh('until grep -qs refused $HOME/notes && ! grep -qs sleep /proc/$(cat $HOME/stray)/cmdline; do sleep 0.02; done') },
    ] };`,
    ...["--json", "--keep-going", "--jobs", "2"],
  );
  expect((await done).json.checks).toMatchObject([
    { outcome: "failed", reason: expect.stringContaining("timed out") },
    { outcome: "passed" },
  ]);
});

test("teardowns that go with the runner are named in the terminal, the JSON and the log", async () => {
  using world = new World();
  const { repo, done } = await start(
    world,
    `export default {
      setup: [() => () => note("first"), () => {}, () => () => process.kill(process.pid, "SIGKILL"), () => () => note("last")],
      checks: [{ name: "A", run: ["true"] }],
    };`,
    "--json",
  );
  const { json, stderr } = await done;
  const said = "The teardowns of setups 1, 3 were lost, because the config's process quit or had to be killed.";
  expect([json.state, ...linesOf(world, "notes")]).toEqual(["success", "last"]);
  for (const text of [json.lostTeardowns, stderr, (await repo.drover(["log"])).stdout]) expect(text).toContain(said);
});

onLinux("in the sandbox, babysit names a lost teardown of a check and of a gate, and no daemon is left", async () => {
  using world = new World();
  const seconds = `60.${process.pid}`;
  const config = `export default {
    setup: [() => () => process.kill(process.pid, "SIGKILL")],
    checks: [{ name: "A", run: ["sh", "-c", "setsid env -i sleep ${seconds} & ! grep bug app.txt"] }],
  };`;
  const base = { "drover.config.ts": config, "app.txt": "fine" };
  using pull = await openedPull("github", world, { base, change: { "app.txt": "bug" } });
  const { code, output } = await pull.babysit();
  expect([code, output.match(/The teardown of setup 1 was lost/g)?.length >= 2], output).toEqual([0, true]);
  expect(await world.run(["pgrep", "-f", `sleep ${seconds}`])).toMatchObject({ code: 1, stdout: "" });
});

test("a teardown that fails has not been lost", async () => {
  using world = new World();
  const source = `export default { setup: [(ctx) => () => ctx.exec(["false"])], checks: [{ name: "A", run: ["true"] }] };`;
  const { json } = await (await start(world, source, "--json")).done;
  expect([json.state, json.lostTeardowns]).toEqual(["success", undefined]);
});

test("a teardown that a second signal skips is named", async () => {
  using world = new World();
  const { child, done } = await start(
    world,
    `export default {
      setup: [() => () => { note("undoing"); return Bun.sleep(60_000); }],
      checks: [{ name: "A", run: ["true"] }],
    };`,
    "--json",
  );
  await untilNoted(world, "undoing");
  await until(() => child.exitCode !== null || void child.kill("SIGINT"), "drover to exit");
  expect((await done).json.lostTeardowns).toContain("setup 1 was lost, because a second signal");
});

test("at the limit, the teardown that is cut short is lost, and so is one that can then start no command", async () => {
  using world = new World();
  const logDir = stepLogsIn(world.root);
  mkdirSync(logDir);
  const site = { logDir, worktree: process.cwd() };
  const step = new Step("setup", { site, env: {}, markerVariable: `MARK_${process.pid}`, onGroupsChanged() {} });
  const setups = new Setups(step);
  await setups.run([
    () => () => {},
    (ctx) => () => ctx.exec(["true"]),
    (ctx) => () => Promise.all([ctx.exec(["sleep", "60"]), step.cancel()]),
  ]);
  await setups.tearDown();
  expect(noteLostTeardowns(world.root, "of the limit")).toStartWith("The teardowns of setups 2, 3 were lost");
});
