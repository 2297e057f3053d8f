import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { getPriority } from "node:os";
import { readText } from "../src/system/files.ts";
import { outcomes, sh, tomlOf } from "./support/checks.ts";
import { hostRepo } from "./support/forges.ts";
import { linesOf, untilNoted } from "./support/running.ts";
import { projectRoot, until, World } from "./support/world.ts";

/** Notes its start, and ends as `value` says once the file `go` exists. */
const HELD = 'cat value >>~/notes; until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.02; done; [ "$(cat value)" != bad ]';

const go = (world) => writeFileSync(`${world.home}/go`, "");
const starts = (world) => linesOf(world, "notes");
const value = (text) => ({ value: `${text}\n` });

function project(world, checks = [{ name: "Held", run: sh(HELD) }]) {
  return world.repo("app", { ...tomlOf(checks), ...value("first"), ".gitignore": ".githooks\n" });
}

async function hooked(world, checks) {
  const repo = await project(world, checks);
  expect(await repo.drover(["install-hook", "--on-commit"])).toMatchObject({ code: 0 });
  return repo;
}

const backgroundLog = (world) => readText(`${world.env.XDG_STATE_HOME}/drover/logs/background.log`) ?? "";

/** What the hook's process said of this commit as it ended. */
function endOf(world, sha) {
  return until(() => new RegExp(`${sha}: on commit: (.*)`).exec(backgroundLog(world))?.[1], `the end of ${sha}`);
}

/** Starts `drover check`, and returns once it says that it has joined a run. */
async function joining(repo, ...flags) {
  const said = repo.world.path(`said-${crypto.randomUUID()}`);
  const argv = ["sh", "-c", `exec "$@" 2>"${said}"`, "sh", `${projectRoot}/bin/drover`, "check", "--json", ...flags];
  const started = repo.world.start(argv, { cwd: repo.dir });
  await until(() => readText(said)?.includes("Joining the run"), "it to join");
  return { ...started, said: () => readText(said) };
}

describe("the post-commit hook", () => {
  test("the commit returns before its check ends, and the push posts the result", async () => {
    using world = new World();
    const repo = await hooked(world);
    using hosted = await hostRepo("github", world, repo);
    const sha = await repo.commit(value("one"));
    await untilNoted(world, "one");
    go(world);
    expect(await endOf(world, sha)).toContain("passed");
    expect(await world.run(["git", "push", "-q", "origin", "main"], { cwd: repo.dir })).toMatchObject({ output: "" });
    await until(async () => (await hosted.statuses(sha)).length > 0);
    expect(await hosted.statuses(sha)).toMatchObject([{ state: "success" }]);
  });

  test("the push tells of a failure that nobody saw", async () => {
    using world = new World();
    const repo = await hooked(world);
    using _hosted = await hostRepo("github", world, repo);
    go(world);
    const sha = await repo.commit(value("bad"));
    await endOf(world, sha);
    const { code, stderr } = await world.run(["git", "push", "-q", "origin", "main"], { cwd: repo.dir });
    expect({ code, stderr }).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/did not pass: .*Held.*drover log/),
    });
  });

  test("checks run at low priority, without git's variables, and their passes serve the user's own check", async () => {
    using world = new World();
    const run = sh(
      '{ nice; env | grep -E "^GIT_(AUTHOR|INDEX|EDITOR|EXEC)"; echo "$PATH" | grep git-core; } >>~/notes || true',
    );
    const repo = await hooked(world, [{ name: "Look", run, inputs: ["value"] }]);
    await endOf(world, await repo.commit(value("one")));
    expect(starts(world)).toEqual([`${Math.max(10, getPriority())}`]);
    expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ Look: "reused" });
  });

  test("a newer commit on the branch cancels it, and it leaves no status", async () => {
    using world = new World();
    const repo = await hooked(world);
    using hosted = await hostRepo("github", world, repo);
    const older = await repo.commit(value("one"));
    await untilNoted(world, "one");
    const newer = await repo.commit(value("two"));
    expect(await endOf(world, older)).toBe("overtaken");
    await repo.git("push", "-q", "origin", "main");
    go(world);
    expect(await endOf(world, newer)).toContain("passed");
    expect((await hosted.statuses(newer)).at(-1)).toMatchObject({ state: "success" });
    expect((await repo.drover(["post", older, "--wait", "0"])).code).not.toBe(0);
    expect(await hosted.statuses(older)).toEqual([]);
  });

  test.each([
    ["the newer commit is on another branch", (repo) => repo.git("switch", "-qc", "other")],
    ["it has been pushed", (repo) => repo.git("update-ref", "refs/remotes/origin/main", "HEAD")],
    ["someone has joined it", (repo) => joining(repo)],
  ])("it goes on when %s", async (_, before) => {
    using world = new World();
    const repo = await hooked(world);
    const older = await repo.commit(value("one"));
    await untilNoted(world, "one");
    const joiner = await before(repo);
    const newer = await repo.commit(value("two"));
    await untilNoted(world, "two");
    go(world);
    expect(await endOf(world, older)).toContain("passed");
    await Promise.all([endOf(world, newer), joiner.done]);
  });

  test("it starts nothing during a rebase, or where it is turned off", async () => {
    using world = new World();
    const repo = await hooked(world);
    go(world);
    await repo.drover(["install-hook", "--no-on-commit"]);
    await repo.commit(value("one"));
    await repo.commit(value("two"));
    await repo.drover(["install-hook", "--on-commit"]);
    await repo.git("rebase", "--force-rebase", "--exec", "git commit --amend -qm Reworded", "HEAD~2");
    const last = await repo.commit(value("three"));
    await endOf(world, last);
    expect(starts(world)).toEqual(["three"]);
    expect(backgroundLog(world).match(/on commit/g)).toHaveLength(1);
  });

  test("a commit is made though drover is gone, or its config is broken", async () => {
    using world = new World();
    const repo = await hooked(world);
    expect(await endOf(world, await repo.commit({ "drover.toml": "checks = [" }))).toContain(
      "config is missing or invalid",
    );
    await repo.git("config", "drover.bin", "/gone");
    const env = { PATH: "/usr/bin:/bin" };
    const made = await world.run(["git", "commit", "--allow-empty", "-qm", "More"], { cwd: repo.dir, env });
    expect(made).toMatchObject({ code: 0, stderr: "drover could not run, so no check was started\n" });
  });
});

describe("a check of a commit that is being checked", () => {
  async function running(world, checks, ...flags) {
    const repo = await project(world, checks);
    const first = repo.start(["check", "--json", ...flags]);
    await untilNoted(world, "first");
    return { repo, first };
  }

  test("joins the run, shows it from its start, and ends with its result", async () => {
    using world = new World();
    const { repo, first } = await running(world);
    using hosted = await hostRepo("github", world, repo);
    await repo.git("push", "-q", "origin", "main");
    const second = await joining(repo);
    go(world);
    const [one, two] = await Promise.all([first.done, second.done]);
    expect(two).toMatchObject({ code: 0, json: { state: "success", finishedAt: one.json.finishedAt, posted: true } });
    expect(second.said()).toMatch(/Validating \w+: 1 check[\s\S]*Held passed/);
    expect(starts(world)).toEqual(["first"]);
    expect(await hosted.statuses(two.json.sha)).toMatchObject([{ state: "success" }]);
  });

  test("a run that is suspended, as by Ctrl-Z, is not waited for", async () => {
    using world = new World();
    const { repo, first } = await running(world);
    world.hurry();
    const second = await joining(repo);
    first.child.kill("SIGSTOP");
    go(world);
    expect(await second.done).toMatchObject({ code: 0, json: { state: "success" } });
    expect(starts(world)).toEqual(["first", "first"]);
    first.child.kill("SIGCONT");
    await first.done;
  });

  test("three that start at once make one run", async () => {
    using world = new World();
    const repo = await project(world, [
      { name: "Held", run: sh("cat value >>~/notes; until [ -e ~/go ]; do sleep 0.02; done") },
    ]);
    const said = world.path("said");
    const script = `for n in 1 2 3; do "$0" check >>"${said}" 2>&1 & done; wait`;
    const all = world.run(["sh", "-c", script, `${projectRoot}/bin/drover`], { cwd: repo.dir });
    await until(() => readText(said)?.match(/Joining/g)?.length === 2, "two to join");
    go(world);
    await all;
    expect(starts(world)).toEqual(["first"]);
  });

  test("a failure comes with its output, and --keep-going then runs what that run cancelled", async () => {
    using world = new World();
    const checks = [
      { name: "Held", run: sh(`${HELD}; echo the reason; false`) },
      { name: "Other", run: ["true"] },
    ];
    const { repo, first } = await running(world, checks, "-j", "1");
    const [plain, thorough] = [await joining(repo), await joining(repo, "--keep-going")];
    go(world);
    await first.done;
    expect(outcomes(await plain.done)).toEqual({ Held: "failed", Other: "cancelled" });
    expect(plain.said()).toContain("the reason");
    expect(outcomes(await thorough.done)).toEqual({ Held: "failed", Other: "passed" });
  });

  test.each(["SIGINT", "SIGKILL"])("runs the checks itself when that run ends by %s", async (signal) => {
    using world = new World();
    const { repo, first } = await running(world);
    const second = await joining(repo);
    first.child.kill(signal);
    await until(() => starts(world).length === 2, "a second start");
    go(world);
    expect(await second.done).toMatchObject({ code: 0, json: { state: "success" } });
  });

  test("Ctrl-C leaves the run to its owner", async () => {
    using world = new World();
    const { repo, first } = await running(world);
    const second = await joining(repo);
    second.child.kill("SIGINT");
    expect(await second.done).toMatchObject({ code: 130, json: { state: "error" } });
    go(world);
    expect(await first.done).toMatchObject({ code: 0 });
  });

  test.each([["--force"], ["--only", "Held"]])("%s makes a run of its own", async (...flags) => {
    using world = new World();
    const { repo, first } = await running(world);
    const second = repo.drover(["check", ...flags]);
    await until(() => starts(world).length === 2, "a second start");
    go(world);
    expect(await Promise.all([first.done, second])).toMatchObject([{ code: 0 }, { code: 0 }]);
  });

  test("a check that asks for its own commit does not wait for itself", async () => {
    using world = new World();
    const again = `[ -n "$INNER" ] || { cd "${world.path("app")}" && INNER=1 "${projectRoot}/bin/drover" check; }`;
    const repo = await project(world, [{ name: "Again", run: sh(again) }]);
    expect(await repo.drover(["check"])).toMatchObject({ code: 0 });
  });
});
