// `[service] validate`: every open pull request and queued commit gets its status.
import { expect, test as plainTest } from "bun:test";
import { join } from "node:path";
import { APP } from "./support/babysit.ts";
import { configOf, sh, tomlOf } from "./support/checks.ts";
import { eachForge, forgeTest } from "./support/forges.ts";
import { CONTEXT, minutesLater, team } from "./support/team.ts";
import { projectRoot, until, World } from "./support/world.ts";

const RAN = ["pending", "success"];

eachForge((kind, test) => {
  test("teammates' pull requests, drafts too, are validated once by their own config, past a repository that fails", async () => {
    using at = await team(kind, { also: ["nobody/nothing"] });
    const good = await at.propose("good", { "new.txt": "new" });
    const bad = await at.propose("bad", { "app.txt": "bug" }, { draft: true });
    const renamed = await at.propose("renamed", {
      "drover.toml": null,
      ...configOf([{ name: "Other", run: ["true"] }], { context: "Ours" }),
    });
    const checked = await at.propose("checked", { "app.txt": "another bug" });
    await at.hosted.setStatus(checked.sha, { context: CONTEXT, state: "failure" });

    const dry = await at.sweep({}, "--dry-run");
    expect(dry.json.heads.map(({ state }) => state).sort()).toEqual(["done", "due", "due", "due"]);
    expect(await at.states(good.sha)).toEqual([]);

    for (const _ of [1, 2]) {
      const { code, json } = await at.sweep();
      expect([code, json.problems]).toEqual([2, [expect.stringContaining("Cannot validate nobody/nothing")]]);
      expect(json.heads.map(({ state }) => state)).toEqual(["done", "done", "done", "done"]);
    }
    expect(await at.states(good.sha)).toEqual(RAN);
    expect(await at.states(bad.sha)).toEqual(["pending", "failure"]);
    expect(await at.hosted.statuses(renamed.sha)).toMatchObject(RAN.map((state) => ({ state, context: "Ours" })));
    expect(await at.states(checked.sha)).toEqual(["failure"]);
    expect(await at.hosted.tip("bad")).toBe(bad.sha);

    const mended = await bad.update({ "app.txt": "mended" });
    await at.sweep();
    expect(await at.states(mended)).toEqual(RAN);
  });

  test("a teammate's run is left alone until it is stale, and an error is tried again", async () => {
    using at = await team(kind);
    const [running, stopped] = [await at.propose("running", { a: "a" }), await at.propose("stopped", { b: "b" })];
    await at.hosted.setStatus(running.sha, { context: CONTEXT, state: "pending", description: "Validating..." });
    await at.hosted.setStatus(stopped.sha, { context: CONTEXT, state: "error" });
    const { json } = await at.sweep();
    expect(json.heads).toContainEqual(expect.objectContaining({ sha: running.sha, detail: "On another machine" }));
    expect(await at.states(running.sha)).toEqual(["pending"]);
    expect(await at.states(stopped.sha)).toEqual(["error", ...RAN]);
    await at.sweep(minutesLater(21));
    expect(await at.states(running.sha)).toEqual(["pending", ...RAN]);
  });

  test("the service validates at any hour, and says what waits", async () => {
    const anotherDay = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(new Date().getDay() + 2) % 7];
    using at = await team(kind, { service: `interval = "1s"\ndays = "${anotherDay}"` });
    const mates = await at.propose("work", { a: "a" });
    const strangers = await at.proposeAsStranger("gift", { b: "b" });
    using service = serve(at.world);
    await until(async () => (await at.latest(mates.sha))?.state === "success" && (await at.latest(strangers.sha)));
    const status = async () => (await at.world.drover(["service", "status"])).stdout;
    await until(async () => (await status()).includes(`Validates  ${at.name}\nValidated  1 of 2 open commits`));
    const waits = `${at.name}#2: ${strangers.sha.slice(0, 7)}: Waits for someone with write access to comment: /drover allow ${strangers.sha}`;
    expect(await status()).toContain(waits);

    await strangers.allow();
    await until(async () => (await status()).includes("2 of 2 open commits"));
    service.child.kill("SIGTERM");
    const { code, stdout } = await service.done;
    expect(code).toBe(0);
    expect(stdout.split(waits)).toHaveLength(2);
    expect(stdout).toContain(`Validates the pull requests of ${at.name}.`);
    expect(stdout).toContain("only validation, approved merges and tasks go on");
    expect(stdout).toMatch(/#2: \w+: Validating, as mate allowed\n.*#2: \w+: success: /);
    expect(await status()).not.toContain("Validates");
  });
});

function serve(world) {
  const started = world.start([join(projectRoot, "bin/drover"), "service", "run"]);
  return { ...started, [Symbol.dispose]: () => started.child.kill("SIGKILL") };
}

const onGitHub = forgeTest("github");

async function enqueue({ hosted, mate }, number) {
  const { node_id: id } = await hosted.api("GET", `/pulls/${number}`);
  const query = `mutation { enqueuePullRequest(input: { pullRequestId: "${id}" }) { clientMutationId } }`;
  const answer = await fetch(hosted.address.api.replace(/(\/v3)?$/, "/graphql"), {
    method: "POST",
    headers: { authorization: `token ${mate.token}`, "content-type": "application/json" },
    body: JSON.stringify({ query }),
  });
  expect((await answer.json()).errors).toBeUndefined();
}

onGitHub("a teammate's pull request goes through the merge queue, whose commit is validated first", async () => {
  using at = await team("github");
  at.hosted.requireQueue([CONTEXT]);
  const first = await at.propose("first", { a: "a" });
  await at.sweep();
  await enqueue(at, first.number);
  const [queued] = at.hosted.queue();
  const second = await at.propose("second", { b: "b" });
  const { json } = await at.sweep({}, "--jobs", "1");
  expect(json.heads[0]).toMatchObject({ pr: first.number, sha: queued.sha, inQueue: true, state: "done" });
  expect(at.hosted.merges).toMatchObject([{ number: first.number, sha: queued.sha, by: "queue" }]);
  expect(at.hosted.stored.statuses.slice(2).map(({ sha }) => sha)).toEqual([
    queued.sha,
    queued.sha,
    second.sha,
    second.sha,
  ]);
});

onGitHub("the user's own pull request, which the sweep validates, is not run twice", async () => {
  using at = await team("github");
  const { sha } = await at.propose("own", { a: "a" }, { as: { login: "acme", token: at.hosted.token } });
  expect((await at.sweep()).json.pulls).toMatchObject([{ activity: "active" }]);
  expect(await at.states(sha)).toEqual(RAN);
});

onGitHub("a result that the forge did not take is posted later, without another run", async () => {
  using at = await team("github");
  const { sha } = await at.propose("work", { a: "a" });
  at.hosted.stored.roles.set("acme", "read");
  const { code, json } = await at.sweep();
  expect([code, json.heads]).toMatchObject([2, [{ state: "failed", detail: expect.stringContaining("write access") }]]);
  at.hosted.stored.roles.set("acme", "admin");
  await at.sweep();
  expect(await at.states(sha)).toEqual(["success"]);
});

onGitHub("a round in which nothing has changed costs no quota", async () => {
  using at = await team("github");
  await at.propose("work", { a: "a" });
  await at.sweep();
  const { quota } = at.hosted.server.state.user("acme");
  await at.sweep();
  const used = quota.used;
  expect((await at.sweep()).json.heads).toMatchObject([{ state: "done" }]);
  expect(quota.used).toBe(used);
});

onGitHub("a head that gets no verdict is tried three times", async () => {
  using at = await team("github", { base: tomlOf([{ name: "Broken", run: ["false"] }]) });
  const { sha } = await at.propose("work", { a: "a" });
  const tries = async () => (await at.states(sha)).filter((state) => state === "error").length;
  for (const _ of [1, 2, 3]) await at.sweep();
  expect(await tries()).toBe(2);
  await at.sweep(minutesLater(6));
  const { json } = await at.sweep(minutesLater(200));
  expect(json.heads).toMatchObject([{ state: "stuck", detail: expect.stringContaining("No verdict in 3 tries") }]);
  expect(await tries()).toBe(3);
});

onGitHub("a head that is replaced is stopped if it runs, and skipped if it waits", async () => {
  const base = { ...APP, ...tomlOf([{ name: "Tests", run: sh("test ! -e slow || sleep 50") }]) };
  using at = await team("github", { base, service: 'interval = "1s"\n[sweep]\njobs = 1' });
  const slow = await at.propose("slow", { slow: "yes" });
  using service = serve(at.world);
  await until(() => at.latest(slow.sha));
  const next = await at.propose("next", { a: "a" });
  await until(async () => (await at.world.drover(["service", "status"])).stdout.includes("Waits for a free job"));
  const newer = [await next.update({ a: "b" }), await slow.update({ slow: null })];
  for (const sha of newer) await until(async () => (await at.latest(sha))?.state === "success");
  expect(await at.states(slow.sha)).toEqual(["pending", "error"]);
  expect(await at.states(next.sha)).toEqual([]);
  service.child.kill("SIGTERM");
  await service.done;
});

onGitHub("a branch from before the config is judged by the base's", async () => {
  using at = await team("github");
  const { sha } = await at.propose("old", { "drover.toml": null, "app.txt": "bug" });
  await at.sweep();
  expect(await at.latest(sha)).toMatchObject({
    state: "failure",
    description: expect.stringMatching(/config of main$/),
  });
});

plainTest.each([
  ['validate = ["shop"]', 'expected "owner/name" or "host/owner/name"'],
  ['validate = ["acme/*"]', 'expected "owner/name" or "host/owner/name"'],
  ['validate = ["git.example.com/acme/shop"]', "git.example.com is not under [forges]"],
  [
    'validate = ["acme/shop"]\n[forges."127.0.0.1:1"]\nkind = "gitea"\n[forges."127.0.0.1:2"]\nkind = "gitea"',
    'name its host too, as in "127.0.0.1:1/acme/shop"',
  ],
])("%s is refused with the reason", async (settings, reason) => {
  using world = new World();
  world.settings(`[service]\n${settings}\n`);
  const { code, output } = await world.drover(["sweep"]);
  expect([code, output]).toEqual([2, expect.stringContaining(reason)]);
});

forgeTest("gitea")(
  "every head gets its report: a stranger's, a broken config's, and one that was pushed back to",
  async () => {
    using at = await team("gitea", {
      base: { ...APP, ...tomlOf([{ name: "Tests", run: sh("! grep bug app.txt") }], { report: true }) },
    });
    async function reportOn({ number }) {
      await at.sweep();
      const reports = (await at.hosted.comments(number)).filter(({ body }) => body.includes("###"));
      expect(reports).toHaveLength(1);
      return reports[0].body;
    }
    const gift = await at.proposeAsStranger("gift", { "app.txt": "their bug\n" });
    await gift.allow();
    expect(await reportOn(gift)).toContain("\ntheir bug");

    const mates = await at.propose("work", { "app.txt": "a bug\n" });
    expect(await reportOn(mates)).toContain("\na bug");
    await mates.update({ "app.txt": "mended\n" });
    expect(await reportOn(mates)).toContain("| passed |");
    await mates.update({ "drover.toml": "oops = [" });
    expect(await reportOn(mates)).toMatch(/failed.*drover.toml:1/s);
    await Bun.sleep(1100);
    await mates.update(() => at.repo.git("reset", "--hard", mates.sha));
    expect(await reportOn(mates)).toContain(`about commit ${mates.sha} only`);
    expect(await reportOn(await at.hosted.openPull({ branch: await branchAt(at, mates.sha) }))).toContain("\na bug");
  },
);

async function branchAt({ repo }, sha) {
  await repo.git("push", "-q", "origin", `${sha}:refs/heads/copy`);
  return "copy";
}
