import { expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sh, tomlOf } from "./support/checks.ts";
import { projectRoot, Repo, until, World } from "./support/world.ts";

const SCRIPT = `echo first; printf 'half '; : >"$HOME/begun"; until [ -e "$HOME/go" ]; do sleep 0.02; done
  echo "line $SOME_TOKEN"; printf last; exit 1`;
const CONFIG = tomlOf([
  { name: "Early", run: ["echo", "early"] },
  { name: "Slow", run: sh(SCRIPT) },
]);

async function following(repo, checkFlags = [], logFlags = []) {
  const { world } = repo;
  const run = repo.start(["check", ...checkFlags], { env: { SOME_TOKEN: "k3Jx9QpL2mN8vB4zR7tY" } });
  await until(() => existsSync(join(world.home, "begun")));
  const argv = [join(projectRoot, "bin/drover"), "log", "--follow", ...logFlags];
  const child = Bun.spawn(argv, { cwd: repo.dir, env: world.env });
  let text = "";
  const read = (async () => {
    for await (const chunk of child.stdout) text += Buffer.from(chunk);
  })();
  await until(() => text.includes("first\n"), "the first line");
  const done = Promise.all([child.exited, read]).then(([code]) => ({ code, text }));
  return { run, child, done, release: () => writeFileSync(join(world.home, "go"), "") };
}

test("--follow shows another process's lines as they come, once each, and then its result", async () => {
  using world = new World();
  const repo = await world.repo("app", CONFIG);
  const { run, done, release } = await following(repo);
  release();
  const { code, text } = await done;
  expect(code).toBe(0);
  expect(text).toMatch(/^── Early\n(\$ .*\n)?early\n── Slow\n/);
  expect(text).toMatch(/\nfirst\nhalf line \w+\nlast\n/);
  expect(text.match(/^first$/gm)).toHaveLength(1);
  expect(text).toEndWith("Validate (local): failure · Slow failed\n");
  await run.done;
  expect((await repo.drover(["log", "--follow"])).stdout).toBe((await repo.drover(["log"])).stdout);
});

test("it ends when the run is killed, and can itself be stopped without stopping the run", async () => {
  using world = new World();
  const repo = await world.repo("app", CONFIG);
  const { run, done } = await following(repo, ["--dirty"], ["--check", "Slow"]);
  expect((await repo.drover(["log", "-f", "--check", "Slwo"])).stderr).toContain("This run had: Early, Slow.");
  run.child.kill("SIGKILL");
  const { text } = await done;
  expect(text).not.toContain("early");
  expect(text).toEndWith("The working tree: error · Validation was interrupted\n");
  await run.done;

  const other = await world.repo("other", CONFIG);
  world.env.HOME = world.home = other.dir;
  const second = await following(other);
  second.child.kill("SIGINT");
  expect((await second.done).code).toBe(130);
  second.release();
  expect((await second.run.done).code).toBe(1);
});

test("it waits a moment for a run that is about to start", async () => {
  using world = new World();
  const repo = await world.repo("app", tomlOf([{ name: "Early", run: ["echo", "early"] }]));
  const [log] = await Promise.all([repo.drover(["log", "--follow", "--json"]), repo.drover(["check"])]);
  expect(log.json).toMatchObject({ state: "success", logs: [{ title: "Early" }] });
});

test("log shows this worktree's --dirty or --only run until something newer, and a named commit's own", async () => {
  using world = new World();
  const repo = await world.repo("app");
  repo.write({ ...tomlOf([{ name: "Say", run: ["cat", "word"] }]), word: "unborn\n" });
  const said = async (where, ...args) => {
    const { dirty, only, logs } = (await where.drover(["log", "--json", ...args])).json;
    return { word: logs?.[0].text.trim().split("\n").at(-1), dirty, only };
  };
  await repo.drover(["check", "--dirty"]);
  expect(await said(repo)).toEqual({ word: "unborn", dirty: true });
  await repo.commit({ word: "committed\n" });
  expect((await repo.drover(["log"])).stderr).toContain("has not been validated");
  await repo.drover(["check"]);
  const linked = new Repo(world, world.path("linked"));
  await repo.git("worktree", "add", "-q", linked.dir);

  repo.write({ word: "edited\n" });
  await repo.drover(["check", "--dirty"]);
  expect(await said(repo)).toEqual({ word: "edited", dirty: true });
  expect((await repo.drover(["log"])).stdout).toContain("The working tree: success");
  expect(await said(repo, "HEAD")).toEqual({ word: "committed" });
  expect(await said(linked)).toEqual({ word: "committed" });
  await repo.drover(["check", "--only", "Say"]);
  expect(await said(repo)).toEqual({ word: "committed", only: ["Say"] });
  await repo.drover(["check"]);
  expect(await said(repo)).toEqual({ word: "committed" });
});
