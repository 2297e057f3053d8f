import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { timeLimit } from "../src/dispatch/time-limit.ts";
import { admit } from "../src/run/queue/order.ts";
import { sandboxProblem } from "../src/system/sandbox/sandbox.ts";
import { outcomes, sh, tomlOf } from "./support/checks.ts";
import { checkConfined } from "./support/machine.ts";
import { linesOf, untilNoted } from "./support/running.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

const note = (text) => `echo "${text}" >>"$NOTES/notes"`;
const awaits = (name) => `until [ -e "$NOTES/${name}" ]; do sleep 0.05; done`;
const held = (name, more = {}) => ({ name, needs: [], run: sh(`${note(name)}; ${awaits(`go-${name}`)}`), ...more });
const quick = (name, more = {}) => ({ name, needs: [], run: sh(note(name)), ...more });

function machine(jobs) {
  const world = new World();
  world.env.NOTES = world.home;
  world.settings(`[check]\njobs = ${jobs}\n`);
  return world;
}

const release = (world, ...names) =>
  writeFiles(world.home, Object.fromEntries(names.map((name) => [`go-${name}`, ""])));
const notes = (world) => linesOf(world, "notes");

function entries(world) {
  const folder = join(world.env.XDG_STATE_HOME, "drover/locks/queue");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
}

function untilQueued(world, count) {
  const waiting = () => entries(world).flatMap(({ claims }) => claims.filter(({ running }) => !running));
  return until(() => waiting().length === count, `${count} checks in the queue`);
}

async function start(world, name, checks, ...flags) {
  return (await world.repo(name, tomlOf(checks))).start(["check", "--json", ...flags]);
}

function script(world, source, options) {
  return world.start([process.execPath, "-e", source.replaceAll("~/", `${projectRoot}/src/`)], options);
}

async function startInBackground(world, name, checks) {
  const { dir } = await world.repo(name, tomlOf(checks));
  const source = `
    import { validate } from "~/dispatch/validate.ts";
    import { resolveCommit } from "~/git/clone.ts";
    import { openRepo } from "~/repo/repo.ts";
    import { Store } from "~/store/store.ts";
    import { UNINTERRUPTED as interrupt } from "~/system/interrupt.ts";
    const repo = await openRepo(new Store(), process.cwd());
    await validate(repo, await resolveCommit(repo.clone, "HEAD"), { background: true, interrupt, emit() {} });
    process.exit();`;
  return script(world, source, { cwd: dir });
}

describe("one limit for the machine", () => {
  test("binds every clone, shows the wait, and leaves it out of the time limit and the duration", async () => {
    using world = machine(2);
    const first = await start(world, "one", [held("A"), held("B")]);
    await until(() => notes(world).length === 2);
    const second = await start(world, "two", [quick("C", { timeout: "1s" })]);
    await untilQueued(world, 1);
    await Bun.sleep(1100);
    expect(notes(world)).not.toContain("C");
    release(world, "A");
    const { json, stderr } = await second.done;
    expect(json.state).toBe("success");
    expect(json.checks[0].durationMs).toBeLessThan(json.durationMs - 1100);
    expect(stderr).toContain("C waits for other checks on this machine");
    release(world, "B");
    expect(await first.done).toMatchObject({ code: 0 });
    expect(readdirSync(join(world.env.XDG_STATE_HOME, "drover/locks/queue"))).toEqual([]);
  });

  test("holds back neither reuse nor a higher --jobs, and a wait can be interrupted", async () => {
    using world = machine(1);
    const reusing = await world.repo("reusing", tomlOf([quick("R", { inputs: "auto" })]));
    await reusing.drover(["check"]);
    const first = await start(world, "one", [held("A")]);
    await untilNoted(world, "A");
    expect(outcomes(await reusing.drover(["check", "--json"]))).toEqual({ R: "reused" });
    expect(await (await start(world, "wide", [quick("W")], "-j", "2")).done).toMatchObject({ code: 0 });
    const stopped = await start(world, "two", [quick("C")]);
    await untilQueued(world, 1);
    stopped.child.kill("SIGINT");
    expect((await stopped.done).json).toMatchObject({ state: "error", checks: [{ outcome: "cancelled" }] });
    release(world, "A");
    await first.done;
    expect(notes(world)).toEqual(["R", "A", "W"]);
  });

  test("lets a person's checks go first, and then a background run that has been raised", async () => {
    using world = machine(1);
    const runs = [await start(world, "one", [held("A")])];
    await untilNoted(world, "A");
    for (const [at, name] of ["early", "raised"].entries()) {
      runs.push(await startInBackground(world, name, [quick(name)]));
      await untilQueued(world, at + 1);
    }
    runs.push(await start(world, "person", [quick("first"), quick("second", { needs: ["first"] })]));
    await untilQueued(world, 3);
    const { run } = entries(world).find(({ pid }) => pid === runs[2].child.pid);
    await script(world, `(await import("~/run/queue/entries.ts")).raiseRun("${run}")`).done;
    release(world, "A");
    await Promise.all(runs.map(({ done }) => done));
    expect(notes(world)).toEqual(["A", "raised", "first", "second", "early"]);
  });

  test.each(["SIGKILL", "SIGSTOP"])("does not wait for a drover that got %s", async (signal) => {
    using world = machine(1);
    if (signal === "SIGSTOP") world.hurry();
    const first = await start(world, "one", [held("A")]);
    await untilNoted(world, "A");
    const second = await start(world, "two", [quick("C")]);
    await untilQueued(world, 1);
    first.child.kill(signal);
    expect(await second.done).toMatchObject({ code: 0 });
    release(world, "A");
    first.child.kill("SIGCONT");
    await first.done;
  });

  test.each([
    ["the same home", (world) => `env HOME=${world.home}`],
    ["an emptied environment", (world) => `env -i PATH="$PATH" NOTES="$NOTES" HOME=${world.home}`],
    ["another home", (world) => `env -i PATH="$PATH" NOTES="$NOTES" HOME=${world.path("other")}`],
  ])("lets a check run drover with %s", async (_, prefix) => {
    using world = machine(1);
    const inner = await world.repo("inner", tomlOf([quick("A"), quick("B")]));
    const run = sh(`cd ${inner.dir} && ${prefix(world)} ${projectRoot}/bin/drover check`);
    expect(await (await start(world, "outer", [{ name: "Outer", run }])).done).toMatchObject({ code: 0 });
    expect(notes(world).sort()).toEqual(["A", "B"]);
  });

  test.skipIf(sandboxProblem())("lets a check in the sandbox run drover", async () => {
    using world = machine(1);
    const inner =
      "git init -q inner && cd inner && cp ../inner.toml drover.toml && git add . && git -c user.name=T -c user.email=t@example.com commit -qm Add";
    const run = sh(`${inner} && ${projectRoot}/bin/drover check`);
    const files = { "inner.toml": tomlOf([{ name: "A", run: ["true"] }])["drover.toml"] };
    const repo = await world.repo("app", { ...files, ...tomlOf([{ name: "Outer", run }]) });
    expect(await checkConfined(repo)).toMatchObject({ state: "success" });
  });

  test("starts one more check when those that run sit idle, since they may wait for it", async () => {
    using world = machine(1);
    world.hurry();
    const checks = [held("A"), { name: "B", needs: [], run: sh(`touch "$NOTES/go-A"`) }];
    expect(outcomes(await (await start(world, "one", checks)).done)).toEqual({ A: "passed", B: "passed" });
  });

  test("refuses a limit of none", async () => {
    using world = machine(0);
    const { code, output } = await (await start(world, "one", [quick("A")])).done;
    expect(code).not.toBe(0);
    expect(output).toContain("check.jobs");
  });
});

describe("one key", () => {
  /** The first run is inside the check, and the second waits for it. The check fails if `fail` says so, once. */
  async function twoRuns(world, ...flags) {
    const run = sh(`cat README.md; ${note("ran")}; ${awaits("go-A")}; ! rm "$NOTES/go-fail"`);
    const repo = await world.repo("app", { "README.md": "read", ...tomlOf([{ name: "A", run, inputs: "auto" }]) });
    const first = repo.start(["check", "--json"]);
    await untilNoted(world, "ran");
    await repo.commit();
    const second = repo.start(["check", "--json", ...flags]);
    await untilQueued(world, 1);
    return { first, second };
  }

  test("runs once: the second waits without a share, and reuses a pass whose key the first has widened", async () => {
    using world = machine(2);
    const { first, second } = await twoRuns(world);
    expect(await (await start(world, "other", [quick("C")])).done).toMatchObject({ code: 0 });
    release(world, "A");
    const [one, two] = await Promise.all([first.done, second.done]);
    expect(two.json.checks).toMatchObject([{ outcome: "reused", key: one.json.checks[0].key }]);
    expect(two.stderr).toContain("A waits for the same check in another run");
    expect(notes(world)).toEqual(["ran", "C"]);
  });

  test.each([
    ["fails", ({ world }) => release(world, "fail")],
    ["is interrupted", ({ first }) => first.child.kill("SIGINT")],
    ["is killed", ({ first }) => first.child.kill("SIGKILL")],
  ])("is run by the second when the first %s", async (how, end) => {
    using world = machine(2);
    const { first, second } = await twoRuns(world);
    end({ world, first });
    if (how !== "fails") await until(() => notes(world).length === 2);
    release(world, "A");
    expect(outcomes(await second.done)).toEqual({ A: "passed" });
    expect((await first.done).code).not.toBe(0);
  });

  test("is run again by --force, but only afterwards", async () => {
    using world = machine(2);
    const { first, second } = await twoRuns(world, "--force");
    expect(notes(world)).toEqual(["ran"]);
    release(world, "A");
    expect([outcomes(await first.done), outcomes(await second.done)]).toEqual([{ A: "passed" }, { A: "passed" }]);
  });

  test("does not keep a check from running drover on its own commit", async () => {
    using world = machine(1);
    const run = sh(`[ -n "$INNER" ] || (cd ${world.path("app")} && INNER=1 ${projectRoot}/bin/drover check)`);
    const { done } = await start(world, "app", [{ name: "A", run, inputs: ["drover.toml"] }]);
    expect(await done).toMatchObject({ code: 0 });
  });
});

describe("who may start", () => {
  const entry = (run, claims, more = {}) => ({
    ...{ run, pid: 0, background: false, limit: 2, inside: [], freedAt: [], ...more },
    claims: claims.map((claim, index) => ({ index, since: 0, running: false, ...claim })),
  });
  const running = { running: true };

  test.each([
    ["the oldest", [entry("a", [running, { since: 2 }]), entry("b", [{ since: 1 }])], { a: ["share"], b: ["start"] }],
    ["one of two with a key", [entry("a", [{ key: "k" }]), entry("b", [{ key: "k" }])], { a: ["start"], b: ["key"] }],
    [
      "a person, with a key that background work has only asked for",
      [entry("a", [{ key: "k" }], { background: true }), entry("b", [{ key: "k", since: 9 }])],
      { a: ["key"], b: ["start"] },
    ],
    [
      "no background work between two checks of a person",
      [entry("a", [running], { freedAt: [9000] }), entry("b", [{}], { background: true })],
      { b: ["share"] },
    ],
    [
      "background work once that moment has passed",
      [entry("a", [running], { freedAt: [1] }), entry("b", [{}], { background: true })],
      { b: ["start"] },
    ],
    [
      "one check of a nested run, on the share of the check around it",
      [entry("a", [running, running]), entry("b", [{}, {}], { inside: ["a"] })],
      { b: ["start", "share"] },
    ],
    [
      "one check of an idle run, at a standstill",
      [entry("a", [running, {}]), entry("idle", [running, {}, {}])],
      { a: ["share"], idle: ["start", "share"] },
    ],
    [
      "none of an idle run, while another is sure to end",
      [entry("a", [running]), entry("idle", [running, {}])],
      { idle: ["share"] },
    ],
  ])("%s", (_, entries, expected) => {
    const verdicts = admit(entries, 10_000, "idle");
    const byRun = entries.map(({ run, claims }) => [run, claims.flatMap((claim) => verdicts.get(claim) ?? [])]);
    expect(Object.fromEntries(byRun.filter(([, own]) => own.length > 0))).toEqual(expected);
  });
});

test("an unattended run's time limit leaves out the wait for its turn", async () => {
  const limit = timeLimit(20);
  limit.emit({ type: "waiting", index: 0, wait: "share" });
  await Bun.sleep(40);
  expect(limit.signal.aborted).toBe(false);
  limit.emit({ type: "started", index: 0 });
  await until(() => limit.signal.aborted);
});
