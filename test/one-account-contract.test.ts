// A pull request's whole life, with one account and patience for a forge that lags. `npm run test:live` runs it too.
import { expect } from "bun:test";
import { listMyPulls } from "../src/forge/connect.ts";
import { loginEnvironment } from "../src/repo/git-login.ts";
import { connected, passed, withEnv } from "./support/connected.ts";
import { eachForge } from "./support/forges.ts";
import { until } from "./support/world.ts";

/** Asks until the answer has these fields. */
async function eventually(ask, fields) {
  let answer;
  const matches = async () => {
    answer = await ask();
    return Bun.deepMatch(fields, answer ?? {}) || Bun.sleep(500);
  };
  await until(matches, JSON.stringify(fields), 45_000).catch((error) => {
    throw new Error(`${error.message}\nThe last answer was ${JSON.stringify(answer)}`);
  });
  return answer;
}

eachForge((kind, test) => {
  test("a pull request is opened, discussed, listed, fetched and merged", async () => {
    using at = await connected(kind);
    const { repo, hosted, world, forge } = at;
    const { address } = hosted;
    const [pulls, progress] = [forge, forge];
    const push = async (text) => {
      const sha = await repo.commit({ "topic.txt": text });
      await repo.git("push", "-q", "origin", "HEAD:refs/heads/my/topic");
      return sha;
    };
    const old = await push("one\n");
    const wanted = { head: { repo: address, branch: "my/topic" }, base: "main", title: "Work", body: "Why" };
    const { number } = await progress.openPull(wanted);
    expect((await progress.openPull(wanted)).number).toBe(number);
    await progress.markReady(number);
    const sha = await push("one\ntwo\n");
    const snapshot = () => progress.snapshot(number);
    expect(await snapshot()).toMatchObject({ pull: { draft: false, head: { sha } }, baseSha: at.sha, checks: [] });

    const login = await withEnv(world.env, () => loginEnvironment(address));
    const options = { cwd: (await world.repo("copy")).dir, env: { ...login, GIT_CONFIG_GLOBAL: "/dev/null" } };
    expect((await world.run(["git", "fetch", "-q", hosted.url, sha], options)).code).toBe(0);

    await eventually(() => pulls.pull(number), { head: { sha } });
    await pulls.addComment(number, "First");
    const comments = [{ path: "topic.txt", line: 2, body: "Why?" }];
    await pulls.addReview(number, { sha, event: "comment", body: "Summary", comments });
    const said = await eventually(() => pulls.discussion(number), { threads: [{ line: 2 }], comments: [{}] });
    await pulls.editComment(said.comments[0], "Edited 🚀");
    await progress.reply(number, said.threads[0], "Because");
    if (progress.can.resolveThreads) await progress.resolve(said.threads[0]);
    await forge.postStatus(sha, passed);
    await eventually(snapshot, {
      checks: [{ name: passed.context, state: "passed" }],
      discussion: {
        comments: [{ body: "Edited 🚀" }],
        threads: [{ resolved: progress.can.resolveThreads, comments: [{ body: "Why?" }, { body: "Because" }] }],
      },
    });
    expect(await progress.canWrite(await pulls.viewer())).toBe(true);
    const list = () => withEnv(world.env, () => listMyPulls(address, Date.now() - 3_600_000));
    const summary = async () => (await list()).pulls.find((pull) => pull.address.name === address.name);
    await eventually(summary, { number, headSha: sha, checks: "passed", conflicting: false });

    await eventually(() => progress.merge(number, old, "squash"), { outcome: "head-moved" });
    await eventually(() => progress.merge(number, sha, "squash"), { outcome: "accepted" });
    const { mergedAs } = await eventually(snapshot, { pull: { state: "merged", head: { sha } } });
    expect(await repo.git("ls-remote", "origin", "refs/heads/main")).toStartWith(mergedAs);
  });

  test("a status is required and let go again, where the plan has rules", async () => {
    using at = await connected(kind);
    const protect = (remove) => at.forge.protect({ context: passed.context, remove, dryRun: false });
    const rules = async () => at.forge.rules("main");
    const added = await protect(false).catch((error) => {
      if (!error.message.includes("on the free plan")) throw error;
    });
    if (added) {
      await eventually(rules, { requiredChecks: [passed.context] });
      const changes = [added, await protect(false), await protect(true)].map(({ change }) => change);
      expect(changes).toEqual(["added", "none", "removed"]);
    }
    await eventually(rules, { requiredChecks: [] });
  });
});
