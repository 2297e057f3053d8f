// What a card says has changed, and what became of drover's own commits.
import { expect } from "bun:test";
import { APP, openedPull, repairing } from "./support/babysit.ts";
import { startDashboard } from "./support/dashboard.ts";
import { loggedInAs } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");
const short = (sha) => sha.slice(0, 7);
const changes = (files) => files.map(({ path, status }) => `${status} ${path}`);

/** The routes of the board's only card. */
async function cardOn(dashboard) {
  const [{ key }] = (await (await dashboard.api("board")).json()).cards;
  return {
    get: async (route, query) => (await dashboard.api(`${route}?${new URLSearchParams({ key, ...query })}`)).json(),
    act: (request) => dashboard.api("do", { method: "POST", body: JSON.stringify({ key, ...request }) }),
  };
}

test("someone else's push is shown against what was read, under the pusher's login, and reading approves nothing", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: { "new.txt": "new\n", "new.test.js": "check()\n" } });
  const { hosted, repo, sha: first } = pull;
  const [bob, other] = [await hosted.person("bob", "write"), await world.clone(hosted.url, "other", "-b", "work")];
  async function pushAsBob() {
    await other.git(...loggedInAs(hosted, bob), "push", "-qf");
    await pull.babysit();
    return other.git("rev-parse", "HEAD");
  }
  await pull.babysit();
  await other.git("rm", "-q", "new.test.js");
  await other.git("commit", "-qm", "Tidy", "--author", "Carol <carol@example.test>");
  const second = await pushAsBob();
  await using dashboard = await startDashboard(world);
  const { get, act } = await cardOn(dashboard);

  // Before anything is read on the page, the commands' rule says what the user knows.
  const diff = await get("diff", { sha: second });
  expect(diff.news).toMatchObject({ after: first, title: expect.stringContaining("your branch is at") });
  expect(changes(diff.news.files)).toEqual(["deleted new.test.js"]);
  expect(changes(diff.files)).toEqual(["added new.txt"]);
  expect(await get("pushes", { sha: second, after: first })).toMatchObject({
    pushes: [{ text: `bob pushed ${short(second)}` }],
    isWhole: true,
  });
  for (const _ of ["load", "reload"]) {
    await act({ do: "read", sha: second });
    expect((await get("diff", { sha: second })).news).toMatchObject({ after: first, files: diff.news.files });
  }
  expect(await repo.drover(["merge"])).toMatchObject({ code: 3, stdout: expect.stringContaining("-check()") });
  expect(hosted.merges).toEqual([]);

  const base = await pull.pushTo("main", { "upstream.txt": "upstream\n" });
  await other.git("fetch", "-q");
  await other.git("reset", "-q", "--hard", base);
  await other.commit({ "new.txt": "rewritten\n" });
  const third = await pushAsBob();
  const { news } = await get("diff", { sha: third });
  expect(news).toMatchObject({ after: second, files: [{ path: "new.txt", patch: expect.stringContaining("-new") }] });
  expect((await get("pushes", { sha: third, after: second })).pushes).toMatchObject([
    { text: `bob force-pushed ${short(third)}` },
  ]);

  const last = await pull.pushTo("work", { "fix.txt": "by hand\n" });
  await hosted.mergeByHand(pull.number);
  await repo.drover(["babysit", String(pull.number)]);
  expect((await get("detail")).sha).toBe(last);
  expect(changes((await get("diff", { sha: last })).files)).toEqual(["added fix.txt", "added new.txt"]);
});

test("each repair that failed its checks can be read, beside the head", async () => {
  using world = new World();
  const script = repairing('fs.writeFileSync("app.txt", "bug " + Math.random())');
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n", "new.txt": "new\n" }, script });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const { get } = await cardOn(dashboard);

  const { sha, head, candidates, runs, history } = await get("detail");
  expect({ sha, head }).toEqual({ sha: pull.sha, head: pull.sha });
  expect(candidates.map(({ fate }) => fate)).toEqual(pull.roles().map(() => "failed its checks"));
  const [newest] = candidates;
  expect(history[0].text).toStartWith(`Did not push ${short(newest.sha)}: the checks failed`);
  expect(runs).toContainEqual(expect.objectContaining({ sha: newest.sha, state: "failure" }));
  expect((await get("diff", { sha: newest.sha })).news.files).toMatchObject([
    { path: "app.txt", patch: expect.stringContaining("+bug 0.") },
  ]);
});

test("a task's failed follow-up is the commit to look at, and once it is dropped its branch stays named", async () => {
  using world = new World();
  const script = tasking(
    'fs.writeFileSync(...(input.messages.length ? ["app.txt", "bug " + Math.random()] : ["feature.txt", "made"]))',
  );
  using app = await taskRepo("github", world, { base: APP, script });
  const request = "Add a feature\n\nAnd mind the second paragraph.";
  await app.task("new", request);
  const { sha: head, branch } = await app.task("advance");
  const drafts = (await app.task("say", "1", "Break it")).history.filter(({ type }) => type === "drafted");
  await using dashboard = await startDashboard(world);
  const { get } = await cardOn(dashboard);

  const { sha } = drafts.at(-1);
  const candidates = drafts.slice(1).map((draft) => ({ sha: draft.sha, fate: "failed its checks" }));
  expect(await get("detail")).toMatchObject({
    sha,
    head,
    candidates: candidates.reverse(),
    about: { request, branch },
  });
  expect(changes((await get("diff", { sha })).news.files)).toEqual(["modified app.txt"]);

  for (const _ of ["drop", "again"]) await app.task("drop", "1");
  const where = `Its unpushed work is on the branch ${branch} in ${app.repo.dir}.`;
  const detail = await get("detail");
  expect(detail.card.status).toContain(where);
  expect(detail.history.filter(({ text }) => text === where)).toHaveLength(1);
  const { stdout } = await app.repo.drover(["task", "show", "1"]);
  expect(stdout).toContain(`You asked: ${request}`);
  expect(stdout).toContain(`you dropped it. ${where}`);
});

test("a question to a green task gets its answer, and leaves the same commit to approve", async () => {
  using world = new World();
  const script =
    tasking(`if (input.messages.at(-1)?.endsWith("?")) return { outcome: "done", summary: "Because " + input.messages.length };
    fs.writeFileSync("feature.txt", input.messages.join())`);
  using app = await taskRepo("github", world, { script });
  await app.task("new", "Add a feature");
  const first = await app.task("advance");

  const asked = await app.task("say", "1", "Why?");
  expect(asked).toMatchObject({ code: 0, answer: "Because 1", sha: first.sha, reason: first.reason });
  expect(asked.stderr).toContain("The agent answered: Because 1");
  const { sha, answer } = await app.task("say", "1", "Change it");
  expect({ isSame: sha === first.sha, answer }).toEqual({ isSame: false, answer: null });
  expect(await app.task("say", "1", "And now?")).toMatchObject({ answer: "Because 3", sha });
  expect(await app.task("advance")).toMatchObject({ code: 0, state: "COMPLETE" });
  expect(app.hosted.merges).toMatchObject([{ head: sha }]);
  expect(app.roles()).toEqual(["plan", ...Array(4).fill("implement")]);
});

test("a follow-up that the user has the agent take back leaves the pushed commit to approve", async () => {
  using world = new World();
  const script = tasking(`const said = input.messages.at(-1);
    if (said === "Never mind") fs.rmSync("AGENTS.md");
    else fs.writeFileSync(said ? "AGENTS.md" : "feature.txt", "made")`);
  using app = await taskRepo("github", world, { script });
  await app.task("new", "Add a feature");
  const { sha } = await app.task("advance");
  expect(await app.task("say", "1", "Add rules")).toMatchObject({ code: 3, needs: [{ kind: "change" }] });
  expect(await app.task("say", "1", "Never mind")).toMatchObject({ code: 0, sha, needs: [{ kind: "turn" }] });
  expect(await app.task("drop", "1")).toMatchObject({ state: "DROPPED", kept: null });
});

test("a reply that the user sent is theirs, in the history and when the agent reads the thread again", async () => {
  using world = new World();
  const script = `({ input }) => ({ summary: "", threads: input.threads.map(({ id }) => ({ id, decision: "disagree", reply: "No" })) })`;
  using pull = await openedPull("github", world, { script });
  const { hosted, number } = pull;
  const as = await hosted.person("colleague", "write");
  const { commentId } = await hosted.inlineComment(number, { path: "new.txt", line: 1, body: "Why?", as });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const { get, act } = await cardOn(dashboard);

  await act({ do: "inbox", id: (await pull.inbox())[0].id, verb: "send", text: "On purpose" });
  expect((await get("detail")).history.slice(0, 2)).toMatchObject([
    { text: "Your reply was posted" },
    { text: expect.stringMatching(/^You .*On purpose$/) },
  ]);
  await hosted.api("POST", `/pulls/${number}/comments/${commentId}/replies`, { body: "As I said" });
  await pull.babysit();
  expect(pull.agent.calls().at(-1).input.threads[0].comments).toEqual([
    { author: "colleague", body: "Why?" },
    { author: hosted.address.owner, body: "On purpose" },
    { author: hosted.address.owner, body: "As I said" },
  ]);
});
