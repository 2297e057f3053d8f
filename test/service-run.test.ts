import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { appendSettings } from "./support/agents.ts";
import { openedPull } from "./support/babysit.ts";
import { withSlack } from "./support/slack.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

const DROVER = join(projectRoot, "bin/drover");
const anotherDay = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(new Date().getDay() + 2) % 7];
const OFF_DUTY = `[service]\ninterval = "1s"\ndays = "${anotherDay}"\n`;

const stateFile = (world, name) => join(world.env.XDG_STATE_HOME, "drover/service", name);
const logOf = (world) =>
  Bun.file(stateFile(world, "service.log"))
    .text()
    .catch(() => "");
const logged = (world, text) => until(async () => (await logOf(world)).includes(text), text);
const status = async (world) => (await world.drover(["service", "status", "--json"])).json;

function start(world, ...args) {
  const started = world.start([DROVER, "service", ...args]);
  return { ...started, [Symbol.dispose]: () => started.child.kill("SIGKILL") };
}

function script(world, source) {
  writeFiles(world.root, { "script.ts": source.replaceAll("@/", `${projectRoot}/src/`) });
  return world.run(bunCommand(world.path("script.ts")));
}

test("it runs once at a time, outlives bad settings, and can start again after being killed", async () => {
  using world = new World();
  world.settings(OFF_DUTY);
  using first = start(world, "run");
  await logged(world, "Outside working hours");
  expect(await status(world)).toMatchObject({ running: true, installed: false, workingHours: false });
  world.settings("[service]\nhuors = 1\n");
  expect(await start(world, "run").done).toMatchObject({ code: 2, stderr: expect.stringContaining("already running") });
  await logged(world, 'did you mean "hours"');
  world.settings(OFF_DUTY);
  await logged(world, "Working again.");
  first.child.kill("SIGKILL");
  await first.done;
  expect(await status(world)).toMatchObject({ running: false, lastPassAt: expect.any(Number), nextPassAt: null });

  using second = start(world, "run");
  await until(async () => (await status(world)).running);
  second.child.kill("SIGTERM");
  const { code, stdout } = await second.done;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/started.*Stopped\.\n$/s)]);
  expect(await logOf(world)).toEndWith(stdout);
}, 20_000);

test("bad settings keep it from starting, and the log says why", async () => {
  using world = new World();
  world.settings('[service]\nhours = "late"\n');
  expect((await start(world, "run").done).code).toBe(2);
  expect((await world.drover(["service", "logs"])).stdout).toContain("service.hours: expected");
});

test("--all-hours sweeps at once", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  world.settings(readFileSync(join(world.env.XDG_CONFIG_HOME, "drover/config.toml"), "utf8") + OFF_DUTY);
  using service = start(world, "run", "--all-hours");
  await until(async () => (await world.drover(["status", "--json"])).stdout.includes(pull.sha), "the first sweep");
  service.child.kill("SIGINT");
  expect((await service.done).code).toBe(0);
}, 30_000);

test("passes that fail are spaced out and logged once, and a rate limit is waited for", async () => {
  using world = new World();
  world.settings('[service]\ninterval = "60s"\n');
  const { stdout } = await script(
    world,
    `import { Loop } from "@/service/loop.ts";
    let now = 0;
    Date.now = () => now;
    const stop = new AbortController();
    const down = { problems: ["down"] };
    const outcomes = [down, down, down, { problems: [], retryAt: 1_800_000 }, new Error("a bug"), down];
    const minutes = [];
    async function pass() {
      const { lastPassAt } = await Bun.file("${stateFile(world, "heartbeat.json")}").json();
      minutes.push(Math.round(lastPassAt / 60_000));
      const outcome = outcomes.shift();
      if (outcomes.length === 0) stop.abort();
      // Sleeps until the time that the loop goes on to record.
      setTimeout(async () => (now = (await Bun.file("${stateFile(world, "heartbeat.json")}").json()).nextPassAt), 50);
      if (outcome instanceof Error) throw outcome;
      return outcome;
    }
    await new Loop({ pass }, {}, true).run(stop.signal);
    console.log(JSON.stringify(minutes));`,
  );
  expect(stdout).toMatch(/^\S+ \S+ down\n\S+ \S+ Working again.\n.*Rate limited.*\n.*a bug/);
  expect(stdout).toEndWith("[0,1,3,7,30,31]\n");
}, 20_000);

test("the log is bounded, holds no secret, and can be followed across a rotation", async () => {
  using world = new World();
  writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": "GITEA_TOKEN=very-secret\n" });
  const write = (count, last) =>
    script(
      world,
      `import { log } from "@/service/log.ts";
      for (let line = 0; line < ${count}; line++) log("x".repeat(9000));
      log("${last}");`,
    );
  await write(350, "sent very-secret");
  for (const name of ["service.log", "service.log.1"])
    expect(statSync(stateFile(world, name)).size).toBeLessThan(2 ** 20);

  const follower = Bun.spawn([DROVER, "service", "logs", "-fn1"], { env: world.env });
  using _end = { [Symbol.dispose]: () => follower.kill() };
  let shown = "";
  follower.stdout.pipeTo(
    new WritableStream({
      write: (bytes) => {
        shown += Buffer.from(bytes);
      },
    }),
  );
  await until(() => shown);
  expect(shown).toMatch(/^[\d: -]+ sent \[redacted\]\n$/);
  await write(100, "the end");
  await until(() => shown.endsWith("the end\n"));
  expect(shown.split("\n")).toHaveLength(103);
});

test("resume opens the last conversation in its checkout, without tokens", async () => {
  using world = new World();
  world.program("claude", '#!/bin/sh\necho "$(pwd) $* token=$GH_TOKEN"\n');
  expect((await world.drover(["service", "resume"])).stderr).toContain("No agent has had a conversation");
  await script(
    world,
    `import { LAST_CONVERSATION } from "@/run/agent-workspace.ts";
    import { Store } from "@/store/store.ts";
    new Store().memos.keep(LAST_CONVERSATION, { session: "talk-1", worktree: "${world.home}" });`,
  );
  const { code, stdout } = await world.drover(["service", "resume"], { env: { GH_TOKEN: "secret" } });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/\/home .*--resume.talk-1.* token=\n$/)]);
});

test("one forge's trouble and Slack's are logged once and shown in the status, and slow no sweep", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "" } });
  using slack = withSlack(world);
  slack.down = true;
  await pull.hosted.awaitApproval(pull.sha);
  const other = `[forges."other.test"]\nkind = "gitea"\napi = "${slack.api}"`;
  appendSettings(world, `${other}\n[repos."acme/*"]\n${OFF_DUTY}`);
  using _service = start(world, "run", "--all-hours");
  await logged(world, "kept for later");
  const { requests } = pull.hosted.server;
  requests.length = 0;
  await until(() => requests.length >= 2, "two more sweeps");
  const [{ problems }, lines] = [await status(world), (await logOf(world)).split("\n")];
  for (const words of ["other.test", "kept for later"]) {
    const saying = (texts) => texts.filter((text) => text.includes(words)).length;
    expect([saying(problems), saying(lines)]).toEqual([1, 1]);
  }
}, 30_000);
