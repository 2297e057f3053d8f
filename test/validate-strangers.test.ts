// `[service] validate` and the commits that nobody with write access pushed.
import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../src/system/files.ts";
import { APP } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { eachForge, forgeTest, loggedInAs } from "./support/forges.ts";
import { CONTEXT, minutesLater, team } from "./support/team.ts";
import { until, writeFiles } from "./support/world.ts";

const waiting = (sha, context = CONTEXT) => ({
  context,
  state: "pending",
  description: `Waits for someone with write access to comment: /drover allow ${sha}`,
});

eachForge((kind, test) => {
  test("a stranger's commit waits, unrun, for a writer's own words about that very commit", async () => {
    const base = { ...APP, ...tomlOf([{ name: "Tests", run: ["true"] }], { context: "Ours" }) };
    using at = await team(kind, { base, own: "sandbox = false" });
    const { hosted, world, mate, stranger } = at;
    // Its author and committer are the user, as every commit's here.
    const { number, sha, allow, update } = await at.proposeAsStranger("gift", {
      "drover.toml": null,
      "drover.config.ts": `try { require("node:fs").writeFileSync("${world.path("ran")}", ""); } catch {}
        export default { context: "Theirs", checks: [{ name: "Tests", run: ["true"] }] };`,
    });
    await at.sweep();
    const command = `/drover allow ${sha}`;
    const { id } = await hosted.comment(number, "Let me look", { as: mate });
    await hosted.comment(number, command, { as: stranger });
    for (const body of [`> ${command}`, `\`\`\`\n${command}\n\`\`\``, `/drover allow ${sha.slice(0, 12)}`])
      await hosted.comment(number, body, { as: mate });
    await Bun.sleep(1100);
    await hosted.editComment(id, command);
    expect((await at.sweep()).json.heads).toMatchObject([{ state: "waiting" }]);
    expect(await hosted.statuses(sha)).toEqual([waiting(sha, "Ours")]);

    await allow();
    await at.sweep();
    expect(await hosted.statuses(sha)).toMatchObject(
      ["pending", "pending", "success"].map((state) => ({ state, context: "Ours" })),
    );
    expect(existsSync(world.path("ran"))).toBe(false);

    const pushed = await update({ "more.txt": "more" });
    await at.sweep();
    expect(await hosted.statuses(pushed)).toEqual([waiting(pushed, "Ours")]);
  });

  test("a writer's push to a fork vouches for it, but merging the base into a stranger's does not", async () => {
    using at = await team(kind);
    const owner = { login: at.hosted.address.owner, token: at.hosted.token };
    const [read, merged] = [
      await at.proposeAsStranger("read", { a: "a" }),
      await at.proposeAsStranger("merged", { b: "b" }),
    ];
    const byWriter = await read.update({ a: "mended" }, owner);
    await at.repo.git("checkout", "-q", "main");
    await at.repo.commit({ "moved.txt": "on" });
    await at.repo.git("push", "-q", "origin", "main");
    const merge = await merged.update(() => at.repo.git("merge", "-q", "--no-edit", "main"), owner);
    // The record of pushes may trail.
    await until(async () => (await at.sweep()) && (await at.latest(byWriter))?.state === "success");
    expect(await at.hosted.statuses(merge)).toEqual([waiting(merge)]);
  });
});

forgeTest("gitea")("a reader's push to refs/for/ is a stranger's, though it comes from no fork", async () => {
  using at = await team("gitea");
  const sha = await at.repo.commit({ a: "a" });
  await at.repo.git(
    ...loggedInAs(at.hosted, at.stranger),
    "push",
    "-q",
    "origin",
    "HEAD:refs/for/main",
    "-o",
    "topic=main",
  );
  await at.sweep();
  expect(await at.hosted.statuses(sha)).toEqual([waiting(sha)]);
});

const onGitHub = forgeTest("github");

onGitHub("a stranger's config can neither lower the bar nor break the base", async () => {
  using at = await team("github");
  const configs = (run) => tomlOf([{ name: "Tests", run: [run] }]);
  const lax = await at.proposeAsStranger("lax", { "app.txt": "bug", ...configs("true") });
  const breaking = await at.proposeAsStranger("breaking", configs("false"));
  const fetching = await at.proposeAsStranger("fetching", {
    ".gitmodules": '[submodule "s"]\npath = s\nurl = ../secret\n',
  });
  for (const pull of [lax, breaking, fetching]) await pull.allow();
  for (const _ of [1, 2]) await at.sweep();
  expect(await at.latest(lax.sha)).toMatchObject({
    state: "failure",
    description: expect.stringMatching(/by the config of main$/),
  });
  expect(await at.latest(breaking.sha)).toMatchObject({
    state: "failure",
    description: expect.stringMatching(/by its own config$/),
  });
  expect(await at.hosted.statuses(fetching.sha)).toMatchObject([
    { state: "error", description: expect.stringContaining(".gitmodules") },
  ]);
});

onGitHub("a pass by a laxer branch's checks does not outlast a change of base", async () => {
  using at = await team("github");
  await at.repo.git("checkout", "-qb", "release");
  await at.repo.commit(tomlOf([{ name: "Tests", run: ["true"] }]));
  await at.repo.git("push", "-q", "origin", "release");
  const pull = await at.proposeAsStranger("gift", { "app.txt": "bug", "drover.toml": null }, { base: "release" });
  await pull.allow();
  await at.sweep();
  expect((await at.latest(pull.sha)).state).toBe("success");
  await at.hosted.retarget(pull.number, "main");
  await at.sweep();
  expect((await at.latest(pull.sha)).state).toBe("failure");
});

onGitHub("nor does it serve a second pull request of the same commit", async () => {
  using at = await team("github");
  await at.repo.git("push", "-q", "origin", "main:release");
  const pull = await at.proposeAsStranger("gift", { a: "a" }, { base: "release" });
  await pull.allow();
  await at.sweep();
  await at.hosted.openPull({ branch: "gift", from: { owner: "stranger" }, as: at.stranger });
  for (const minutes of [0, 61]) await at.sweep(minutesLater(minutes));
  expect(await at.states(pull.sha)).toEqual(["pending", "success", "pending"]);
  expect(await at.latest(pull.sha)).toEqual(waiting(pull.sha));
});

onGitHub("an allowed commit gets no grant, shares no cache or pass, and leaves nothing", async () => {
  const script = 'test ! -e ~/left; test ! -e strangers || { touch ~/left; test -z "$LICENCE"; }; ! grep bug verdict';
  const checks = [
    { name: "Keyed", run: sh("! grep bug verdict"), inputs: ["app.txt"] },
    { name: "Tests", run: ["sh", "-ec", script] },
  ];
  using at = await team("github", {
    base: { ...APP, verdict: "fine", ...tomlOf(checks) },
    own: 'grant_env = ["LICENCE"]',
  });
  const { env } = at.world;
  env.LICENCE = "a-granted-licence";
  const state = join(env.XDG_STATE_HOME, "drover");
  const passes = () => {
    using store = new Database(
      join(
        state,
        namesIn(state).find((name) => /\.(db|sqlite)$/.test(name)),
      ),
      { readonly: true },
    );
    return store.query("SELECT * FROM passes").all();
  };
  const mates = await at.propose("work", { a: "a" });
  await at.sweep();
  const before = passes();
  expect([(await at.latest(mates.sha)).state, before.length]).toEqual(["success", 1]);

  const checkouts = join(env.XDG_CACHE_HOME, "drover/checkouts");
  writeFiles(checkouts, { [`app-12345678-stranger-${"0".repeat(32)}/0/worktree/file`]: "of a run that was killed" });
  const pulls = [
    await at.proposeAsStranger("one", { strangers: "1" }),
    await at.proposeAsStranger("two", { strangers: "2", "app.txt": "other" }),
    await at.proposeAsStranger("three", { strangers: "3", verdict: "bug" }),
  ];
  for (const pull of pulls) await pull.allow();
  await at.sweep({}, "--jobs", "1");
  const results = await Promise.all(pulls.map(({ sha }) => at.latest(sha)));
  expect(results.map(({ state }) => state)).toEqual(["success", "success", "failure"]);
  expect(results[2].description).toContain("Keyed");
  expect(passes()).toEqual(before);
  const left = [checkouts, join(state, "clones"), join(state, "locks")].flatMap(namesIn);
  expect(left.filter((name) => name.includes("stranger"))).toEqual([]);
});

onGitHub("a check that needs a grant is no fault of the stranger's", async () => {
  const base = tomlOf([{ name: "Tests", run: sh('test -n "$LICENCE" && test ! -e bug') }]);
  using at = await team("github", { base, own: 'grant_env = ["LICENCE"]' });
  at.world.env.LICENCE = "a-granted-licence";
  // Its control passes, with the grant.
  const mates = await at.propose("work", { bug: "yes" });
  await at.sweep();
  expect((await at.latest(mates.sha)).state).toBe("failure");
  const pull = await at.proposeAsStranger("gift", { a: "a" });
  await pull.allow();
  await at.sweep();
  expect((await at.latest(pull.sha)).state).toBe("error");
});
