import { afterAll, beforeAll, expect, setSystemTime, test } from "bun:test";
import { listMyPulls } from "../src/forge/connect.ts";
import { connected, withEnv } from "./support/connected.ts";
import { countingProxy } from "./support/counting-proxy.ts";
import { forgeTest } from "./support/forges.ts";
import { describeWith } from "./support/programs.ts";
import { until } from "./support/world.ts";

const MINUTE = 60_000;

/** A repository whose listings share memos, as those of a store do, and go through a proxy. */
async function listing() {
  const at = await connected("gitea");
  const { world, repo, hosted } = at;
  const proxy = countingProxy(hosted.address.host);
  const stored = new Map();
  const memos = {
    get: (key) => JSON.parse(stored.get(key) ?? "null"),
    set: (key, value) => stored.set(key, JSON.stringify(value)),
  };
  const forge = { ...hosted.address, api: `http://${proxy.host}/api/v1` };
  const branch = async (name) => {
    await repo.git("checkout", "-qB", name, "main");
    return repo.commit({ "new.txt": `${name}\n` });
  };
  return {
    ...{ ...at, proxy, stored, branch },
    async list(minutesLater = 0) {
      proxy.requests.length = 0;
      setSystemTime(Date.now() + minutesLater * MINUTE);
      const { pulls } = await withEnv(world.env, () => listMyPulls(forge, 0, { memos })).finally(() => setSystemTime());
      return new Map(pulls.map((pull) => [pull.number, pull]));
    },
    async open(name = "work") {
      const sha = await branch(name);
      await repo.git("push", "-q", "origin", name);
      return { sha, ...(await hosted.openPull({ branch: name })) };
    },
    [Symbol.dispose]() {
      proxy[Symbol.dispose]();
      at[Symbol.dispose]();
    },
  };
}

/** Until Gitea's clock is two whole seconds on, when a listing begins to trust `updated_at`. */
const settle = () => Bun.sleep(2050 - (Date.now() % 1000));

describeWith("gitea")("a change on Gitea", () => {
  let at;
  let alice;
  const api = (...call) => at.hosted.api(...call);
  const comment = ({ number }) => at.hosted.comment(number, "Why?");
  const inline = ({ number }) => at.hosted.inlineComment(number, { path: "new.txt", line: 1, body: "Why?" });
  const approve = ({ number }) => at.hosted.review(number, { event: "approve", as: alice });
  const label = ({ number }) => at.hosted.label(number, `label ${number}`);
  async function push(branch) {
    await at.repo.git("checkout", "-q", branch);
    const sha = await at.repo.commit({ "more.txt": "more\n" });
    await at.repo.git("push", "-q", "origin", branch);
    await until(async () => (await api("GET", `/branches/${branch}`)).commit.id === sha);
  }

  const MOVING = {
    "a push": { change: ({ branch }) => push(branch) },
    "a comment": { change: comment },
    "a review comment": { change: inline },
    "an approval": { change: approve },
    "a dismissal": {
      prepare: approve,
      change: ({ number, id }) => api("POST", `/pulls/${number}/reviews/${id}/dismissals`, { message: "No" }),
    },
    "a label": { change: label },
    "a label's removal": { prepare: label, change: ({ number }) => api("DELETE", `/issues/${number}/labels`) },
    "becoming a draft": { change: ({ number }) => api("PATCH", `/pulls/${number}`, { title: "WIP: It" }) },
    "another base": { change: ({ number }) => at.hosted.retarget(number, "release") },
  };
  const SILENT = {
    "an edited comment": { prepare: comment, change: ({ id }) => at.hosted.editComment(id, "How?") },
    "a deleted comment": { prepare: comment, change: ({ id }) => api("DELETE", `/issues/comments/${id}`) },
    "an edited review comment": {
      prepare: inline,
      change: async ({ number }) => at.hosted.editComment((await at.hosted.inlineJson(number))[0].id, "How?"),
    },
    "a deleted review": {
      prepare: inline,
      change: ({ number, id }) => api("DELETE", `/pulls/${number}/reviews/${id}`),
    },
    "a renamed label": {
      prepare: label,
      change: async ({ number }) =>
        api("PATCH", `/labels/${(await api("GET", `/issues/${number}/labels`))[0].id}`, { name: "other" }),
    },
    "a status": { change: ({ sha }) => at.hosted.setStatus(sha, { context: "ci", state: "failure" }) },
    "a push to the base": { base: "release", change: () => push("release") },
  };
  const cases = Object.entries({ ...MOVING, ...SILENT, nothing: { change() {} } });
  const outcomes = {};

  // Each case has a pull request of its own, so that all share one wait.
  beforeAll(async () => {
    at = await listing();
    alice = await at.hosted.person("alice", "write");
    await at.repo.git("checkout", "-qb", "release");
    await at.repo.commit({ "release.txt": "1\n" });
    const pulls = [];
    for (const index of cases.keys()) pulls.push({ branch: `work-${index}`, sha: await at.branch(`work-${index}`) });
    await at.repo.git("push", "-q", "--all", "origin");
    for (const [index, [, { prepare, base }]] of cases.entries()) {
      const pull = pulls[index];
      Object.assign(pull, await at.hosted.openPull({ branch: pull.branch, base }));
      Object.assign(pull, await prepare?.(pull));
    }
    await settle();
    const before = await at.list();
    for (const [index, [, { change }]] of cases.entries()) await change(pulls[index]);
    const pushed = pulls[0].number;
    await until(
      async () => Date.parse((await api("GET", `/issues/${pushed}`)).updated_at) > before.get(pushed).updatedAt,
    );
    const after = await at.list();
    for (const [index, [name]] of cases.entries()) {
      const [was, is] = [before, after].map((listed) => listed.get(pulls[index].number));
      outcomes[name] = { moved: is.updatedAt !== was.updatedAt, seen: is.fingerprint !== was.fingerprint };
    }
  }, 120_000);
  afterAll(() => at?.[Symbol.dispose]());

  test.each(Object.keys(MOVING))("%s moves updated_at, and is seen", (name) =>
    expect(outcomes[name]).toEqual({ moved: true, seen: true }),
  );
  test.each(Object.keys(SILENT))("%s leaves updated_at alone, and is seen", (name) =>
    expect(outcomes[name]).toEqual({ moved: false, seen: true }),
  );
  test("leaves other pull requests as they were", () =>
    expect(outcomes.nothing).toEqual({ moved: false, seen: false }));
});

const gitea = forgeTest("gitea");

gitea("updated_at counts whole seconds, and a second change within one is seen", async () => {
  using at = await listing();
  const { number } = await at.open();
  await Bun.sleep(1000 - (Date.now() % 1000));
  await at.hosted.api("PATCH", `/pulls/${number}`, { body: "First" });
  const first = (await at.list()).get(number);
  await at.hosted.inlineComment(number, { path: "new.txt", line: 1, body: "Second" });
  expect(first.updatedAt % 1000).toBe(0);
  expect((await at.list()).get(number).fingerprint).not.toBe(first.fingerprint);
});

gitea("a quiet listing only probes, and follows a check, a spoiled memo and a close", async () => {
  using at = await listing();
  const { number, sha } = await at.open();
  await at.hosted.comment(number, "Hello");
  await at.hosted.setStatus(sha, { context: "ci", state: "pending" });
  await settle();
  const first = await at.list();
  expect(await at.list(30)).toEqual(first);
  expect(at.proxy.requests.map((path) => path.split("/").at(-1)).sort()).toEqual([
    "comments",
    "main",
    "search",
    "status",
  ]);

  await at.hosted.setStatus(sha, { context: "ci", state: "failure" });
  const red = await at.list(31);
  expect(red.get(number).checks).toBe("failed");
  for (const key of at.stored.keys()) at.stored.set(key, '{"pulls":7}');
  expect(await at.list(32)).toEqual(red);
  await at.hosted.close(number);
  expect((await at.list(33)).size).toBe(0);
});
