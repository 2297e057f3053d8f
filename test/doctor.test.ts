import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { appendSettings, realClaude, realCodex } from "./support/agents.ts";
import { configOf, sh } from "./support/checks.ts";
import { eachForge, hostRepo, untilMainIsKnown } from "./support/forges.ts";
import { standInManagers, unitPath } from "./support/service.ts";
import { World, writeFiles } from "./support/world.ts";

const CHECKS = [{ name: "Tests", run: sh("true") }];

function machine() {
  const world = new World();
  world.program("claude", "#!/bin/sh\necho 9.9.9\n");
  return world;
}

/** Each finding by its name, and the exit code. */
async function doctor(where, options) {
  const { json, code, output } = await where.drover(["doctor", "--json"], options);
  expect(code).toBe(json.checks.some(({ state }) => state === "broken") ? 2 : 0);
  for (const { state, fix } of json.checks) expect(Boolean(fix)).toBe(state !== "working");
  return { ...Object.fromEntries(json.checks.map((line) => [line.name, line])), code, output };
}

test("a new machine, outside a repository, has nothing broken", async () => {
  using world = machine();
  const { code, stdout } = await world.drover(["doctor"]);
  expect(code).toBe(0);
  const names = [...stdout.matchAll(/^(?:working|optional) +(\w+)/gm)].map(([, name]) => name);
  expect(names.join(" ")).toBe("git settings store forge config statuses hook agent sandbox install mergiraf service");
  expect(stdout).toContain("gh auth login");
});

test("it reports every problem at once, and no secret", async () => {
  using world = machine();
  const secret = "made-up-secret-0123456789";
  const repo = await world.repo("app", { "drover.config.ts": `throw new Error("leaked ${secret}");` });
  using hosted = await hostRepo("github", world, repo);
  hosted.server[Symbol.dispose]();
  chmodSync((await repo.drover(["install-hook", "--json"])).json.hook, 0o644);
  appendSettings(world, '[agent]\npath = "no-such-agent"');
  writeFiles(world.env.XDG_CONFIG_HOME, { "drover/env": `LINEAR_API_KEY=${secret}\n` });
  world.program("mergiraf", "#!/bin/sh\nexit 1\n");

  const found = await doctor(repo);
  for (const name of ["settings", "forge", "config", "hook", "agent", "mergiraf"]) {
    expect([name, found[name].state]).toEqual([name, "broken"]);
  }
  expect(found.settings.fix).toContain("chmod 600");
  expect(found.hook.fix).toContain("chmod +x");
  expect(found.config.detail).toContain("leaked [redacted]");
  expect(found.output).not.toContain(secret);
  expect(found.output).not.toContain(hosted.token);
});

test("broken settings, a broken store and no git leave the rest checked", async () => {
  using world = machine();
  world.settings("[agent");
  writeFiles(world.env.XDG_STATE_HOME, { "drover/drover.db": "not a database, but long enough to be read as one" });
  const found = await doctor(world, { env: { PATH: world.bin } });
  expect(found).toMatchObject({
    git: { state: "broken" },
    settings: { state: "broken" },
    store: { state: "broken" },
    agent: { state: "optional", fix: "Mend the settings first." },
    mergiraf: { state: "optional" },
  });
});

test("an installed service that does not run is broken", async () => {
  using world = machine();
  standInManagers(world);
  await world.drover(["service", "install"]);
  expect(await Bun.file(unitPath(world)).exists()).toBe(true);
  expect((await doctor(world)).service.state).toBe("broken");
});

test.each([
  ["claude", realClaude, "claude auth login"],
  ["codex", realCodex, "codex login"],
])("the real %s is asked whether it is logged in", async (_, use, fix) => {
  using world = new World();
  use(world, { url: "http://127.0.0.1:9" });
  const { agent } = await doctor(world, { env: { CI_REVIEW_PROVIDER: "login" } });
  expect(agent).toMatchObject({ state: "broken", fix: expect.stringContaining(fix) });
});

eachForge((kind, test) => {
  test("it names the required statuses that nothing will post", async () => {
    using world = machine();
    const repo = await world.repo("app", {
      ...configOf(CHECKS),
      ".github/workflows/ci.yml":
        "name: CI\non: pull_request\njobs:\n  test:\n    name: Test \u0024{{ matrix.os }}\n  lint: {}\n",
      ".github/workflows/off.yml": "on: workflow_dispatch\njobs:\n  retired: {}\n",
      ".github/workflows/torn.yml": "jobs: [",
    });
    using hosted = await hostRepo(kind, world, repo);
    await repo.git("push", "-q", "origin", "main");
    await untilMainIsKnown(hosted);
    await hosted.setStatus(await repo.git("rev-parse", "HEAD"), { context: "buildkite" });
    const jobs = kind === "github" ? ["Test linux", "lint (20)"] : ["CI / Test linux (pull_request)", "CI / lint*"];
    await hosted.require(["Validate (local)", "Review (local)", "buildkite", ...jobs, "retired"]);

    const found = await doctor(repo);
    expect(found.forge).toMatchObject({
      state: "working",
      detail: expect.stringContaining(`${hosted.address.owner} is an admin`),
    });
    expect(found.statuses).toMatchObject({
      state: "broken",
      detail: 'main requires "retired", which nothing will post.',
    });
  });
});

test("a renamed context is spotted, though drover has just posted the old one", async () => {
  using world = machine();
  const repo = await world.repo("app", configOf(CHECKS));
  using hosted = await hostRepo("github", world, repo);
  await repo.git("push", "-q", "origin", "main");
  await repo.drover(["install-hook"]);
  expect(await doctor(repo)).toMatchObject({
    code: 0,
    hook: { state: "working" },
    statuses: { fix: "Run: drover protect" },
  });
  await hosted.require(["Validate (local)"]);
  await repo.drover(["check"]);
  expect((await doctor(repo)).statuses.state).toBe("working");

  await repo.commit(configOf(CHECKS, { context: "New" }));
  const found = await doctor(repo, { env: { [hosted.tokenVariable]: await hosted.collaborator("read") } });
  expect(found.statuses.detail).toContain('"Validate (local)", which nothing will post');
  expect(found.forge).toMatchObject({ state: "broken", detail: expect.stringContaining("can only read") });
});
