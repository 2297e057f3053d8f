// After each word on an inbox item, drover says what happened and what will, and that can be stopped.
import { expect } from "bun:test";
import { openedPull, repairing } from "./support/babysit.ts";
import { startDashboard } from "./support/dashboard.ts";
import { testWith } from "./support/programs.ts";
import { tasking, taskRepo } from "./support/tasks.ts";
import { projectRoot, until, World } from "./support/world.ts";

const test = testWith("bwrap");
const saying = (words) => expect.stringContaining(words);
const POSTS = { method: "POST", path: /comments$/ };
const OFFLINE = { status: 401, times: 99 };
const DISAGREES = `({ input }) => ({ summary: "", threads: input.threads.map(({ id }) => ({ id, decision: "disagree", reply: "No" })) })`;
/** An edit that a guard holds, and that fails the checks. While the file `hang` exists, the agent never ends. */
const heldAndWrong = (world) => `if (fs.existsSync("${world.path("hang")}")) {
    fs.writeFileSync("${world.path("begun")}", ""); await Bun.sleep(30_000); }
  fs.writeFileSync("app.txt", "bug " + Math.random()); await Bun.write(".github/workflows/ci.yml", "on: release")`;

function user(world) {
  const json = async (...args) => (await world.drover([...args, "--json"])).json;
  const items = async () => (await json("inbox")).items;
  return {
    items,
    status: () => json("status"),
    pull: async () => (await json("status")).pulls[0],
    /** Uses a verb on the first item. */
    async settle(verb, ...flags) {
      const { code, json } = await world.drover(["inbox", verb, (await items())[0].id, ...flags, "--json"]);
      return { code, ...json };
    },
  };
}

async function heldReply(world) {
  const pull = await openedPull("github", world, { base: { "app.txt": "fine\n" }, script: DISAGREES });
  const { hosted, number } = pull;
  await hosted.job(pull.sha);
  const comment = await hosted.comment(number, "Why so?", { as: await hosted.person("ann", "write") });
  await pull.babysit();
  const replies = async () => (await hosted.comments(number)).slice(1).map(({ body }) => body.split("\n").at(-1));
  return { ...pull, comment, replies, server: hosted.server };
}

async function press(dashboard, request) {
  const answer = await dashboard.api("do", { method: "POST", body: JSON.stringify(request) });
  return { status: answer.status, ...(await answer.json()) };
}

async function onlyCard(dashboard) {
  const [{ key }] = (await (await dashboard.api("board")).json()).cards;
  return (await dashboard.api(`detail?key=${encodeURIComponent(key)}`)).json();
}

test("a reply that is not posted waits with its text, can be cancelled and edited, and is posted once", async () => {
  using world = new World();
  using pull = await heldReply(world);
  const me = user(world);

  pull.server.fault({ ...POSTS, status: 503 });
  const sent = await me.settle("send", "--text", "Mine");
  expect(sent).toMatchObject({ code: 2, done: false });
  expect(sent.message).toMatch(/not known whether the forge took.*drover posts it at its next sweep/);
  expect(sent.message).not.toContain("Try again");
  expect(await me.items()).toMatchObject([{ kind: "sending", draft: "Mine", verbs: ["send", "cancel", "discard"] }]);

  pull.server.fault(OFFLINE);
  expect(await me.settle("cancel")).toMatchObject({ code: 3, message: saying("not known whether") });
  expect(await me.pull()).toMatchObject({ stage: "needs-you", reason: "Your reply to ann is cancelled" });
  pull.server.faults.length = 0;
  await pull.babysit();
  expect(await pull.replies()).toEqual([]);
  expect(await me.items()).toMatchObject([
    { kind: "reply", draft: "Mine", note: "drover will not post it unless you send it again." },
  ]);

  pull.server.fault(OFFLINE);
  expect((await me.settle("send", "--text", "Offline")).message).not.toContain("not known");
  expect(await me.settle("cancel")).toMatchObject({ code: 0 });
  expect(await me.settle("send", "--text", "Edited")).toMatchObject({ code: 2, message: saying("401") });
  pull.server.faults.length = 0;
  await pull.babysit();
  expect({ replies: await pull.replies(), items: await me.items() }).toEqual({ replies: ["Edited"], items: [] });
});

test("a refused reply is held again, and a waiting one that is discarded is never posted", async () => {
  using world = new World();
  using pull = await heldReply(world);
  const me = user(world);
  pull.server.fault({ ...POSTS, status: 403, message: "Locked" });
  expect(await me.settle("send", "--text", "Mine")).toMatchObject({ code: 2, message: saying("was refused") });
  await pull.babysit();
  expect(await me.items()).toMatchObject([{ kind: "reply", draft: "Mine", note: saying("Locked") }]);

  pull.server.fault({ ...POSTS, status: 429, headers: { "retry-after": "60" } });
  expect((await me.settle("send")).message).toMatch(/waiting to be sent.*It resets.*unless you cancel/);
  expect(await me.settle("discard")).toMatchObject({ code: 0, message: "Discarded. drover will not post that reply." });
  expect(await me.pull()).toMatchObject({ reason: "nothing is running; next is to look at it again" });
  expect((await pull.babysit()).code).toBe(0);
  expect(await pull.replies()).toEqual([]);
});

for (const [words, title] of [
  [["cancel"], "had been posted before you cancelled it"],
  [["send", "--text", "Edited"], "had been posted before you edited it"],
]) {
  test(`a ${words[0]} after the forge took the reply unheard says so, and posts no second one`, async () => {
    using world = new World();
    using pull = await heldReply(world);
    const me = user(world);
    pull.server.fault({ ...POSTS, status: 504, afterEffect: true });
    await me.settle("send", "--text", "Mine");
    expect((await me.settle(...words)).done).toBe(false);
    await pull.babysit();
    expect(await me.items()).toMatchObject([{ title: saying(title), detail: words[2] ?? "Mine", verbs: ["discard"] }]);
    expect(await pull.replies()).toEqual(["Mine"]);
  });
}

test("a cancel prevents a send that has yet to make its call, and owns up to one that is under way", async () => {
  using world = new World();
  using pull = await heldReply(world);
  const me = user(world);
  async function cancelDuring(when) {
    const held = pull.server.hold(when);
    const sending = me.settle("send", "--text", "Mine");
    await until(() => held.calls.length > 0, "the call");
    const { code } = await me.settle("cancel");
    held.release();
    await sending;
    return { code, replies: await pull.replies() };
  }
  expect(await cancelDuring(() => true)).toEqual({ code: 0, replies: [] });
  expect(await cancelDuring(({ method, path }) => method === "POST" && POSTS.path.test(path))).toEqual({
    code: 3,
    replies: ["Mine"],
  });
  expect(await me.items()).toMatchObject([{ title: saying("had been posted before you cancelled it") }]);
});

test("the text of a reply outlasts its thread, its pull request and its item", async () => {
  using world = new World();
  using pull = await heldReply(world);
  const me = user(world);
  await pull.hosted.editComment(pull.comment.id, "Why, really?");
  expect(await me.settle("send", "--text", "Mine")).toMatchObject({ code: 2, message: saying("thread has changed") });
  await pull.hosted.close(pull.number);
  await pull.repo.drover(["babysit", "1"]);
  const [item, ...others] = await me.items();
  expect([item, ...others]).toMatchObject([{ title: saying("the pull request is closed"), detail: "Mine" }]);
  expect(await pull.replies()).toEqual([]);

  await me.settle("discard");
  pull.hosted.stored.pulls[0].state = "open";
  await pull.babysit();
  const [{ id }] = await me.items();
  const GIT_EDITOR = `${projectRoot}/bin/drover inbox discard ${id}; echo Typed >`;
  expect(await world.drover(["inbox", "edit", id], { env: { GIT_EDITOR } })).toMatchObject({
    code: 2,
    stdout: saying("Your text was:\nTyped"),
  });
});

test("a red pull request still reads as red after each discard, which needs no forge", async () => {
  using world = new World();
  using pull = await openedPull("github", world, {
    change: { "app.txt": "bug\n" },
    script: repairing(heldAndWrong(world)),
  });
  const me = user(world);
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const [{ id, commit }] = await me.items();
  const asked = pull.hosted.server.requests.length;
  expect(await press(dashboard, { do: "inbox", id, verb: "discard" })).toMatchObject({
    message: expect.stringMatching(
      new RegExp(`${commit.slice(0, 7)}, which was not pushed.*tries again.*billed to.*Resume`),
    ),
  });
  expect(await onlyCard(dashboard)).toMatchObject({
    card: { status: "nothing is running; next is to look at it again; its checks have failed" },
    sha: pull.sha,
    offers: { commit: { sha: pull.sha, isMain: false }, resume: "drover babysit 1" },
  });
  expect(pull.hosted.server.requests.length).toBe(asked);

  pull.agent.rewrite('() => ({ outcome: "gave_up", summary: "" })');
  await pull.babysit();
  pull.hosted.server.fault(OFFLINE);
  expect(await me.settle("discard")).toMatchObject({ code: 0, message: saying("only hides it") });
  const leftRed = { stage: "left-alone", reason: saying("its checks have failed; you discarded") };
  expect(await me.pull()).toMatchObject(leftRed);
  pull.hosted.server.faults.length = 0;
  await pull.babysit();
  expect(await me.pull()).toMatchObject(leftRed);
});

test("an accepted change that fails names the check and the payer, and the next try can be stopped", async () => {
  using world = new World();
  using pull = await openedPull("github", world, {
    change: { "app.txt": "bug\n" },
    script: repairing(heldAndWrong(world)),
  });
  const me = user(world);
  await pull.babysit();
  expect(await me.settle("accept")).toMatchObject({
    code: 3,
    message: expect.stringMatching(/Tests.*nothing was pushed.*agent tries again.*cancel.*billed to/),
  });
  expect(await me.items()).toMatchObject([{ kind: "setback", detail: saying("Tests failed") }]);

  await Bun.write(world.path("hang"), "");
  const run = pull.repo.start(["babysit"]);
  await until(() => Bun.file(world.path("begun")).exists(), "the agent");
  expect(await me.settle("cancel")).toMatchObject({ code: 0 });
  expect(await me.pull()).toMatchObject({ stage: "needs-you", reason: saying("You stopped the agent") });
  expect((await run.done).code).toBe(3);
  await world.drover(["sweep"]);
  expect({ roles: pull.roles(), tip: await pull.hosted.tip("work") }).toEqual({ roles: ["fix", "fix"], tip: pull.sha });

  pull.agent.rewrite(repairing('fs.writeFileSync("app.txt", "mended")'));
  await me.settle("retry");
  expect((await pull.babysit()).code).toBe(0);
});

test("a task's change is discarded offline, and the try after a failed accept can be stopped", async () => {
  using world = new World();
  using app = await taskRepo("github", world, { script: tasking(heldAndWrong(world)) });
  const me = user(world);
  await app.task("new", "Add a feature");
  await app.task("advance");
  const asked = app.hosted.server.requests.length;
  expect(await me.settle("discard")).toMatchObject({
    code: 0,
    message: expect.stringMatching(/not pushed. Next, the agent.*billed to/),
    next: "drover task resume 1",
  });
  expect(app.hosted.server.requests.length).toBe(asked);
  expect((await me.status()).tasks).toMatchObject([
    { reason: "nothing is running; next is to implement it", needs: [] },
  ]);

  await app.task("resume");
  expect(await me.settle("accept")).toMatchObject({
    code: 3,
    message: expect.stringMatching(/Tests.*nothing was pushed.*agent tries again.*billed to/),
  });
  await Bun.write(world.path("hang"), "");
  const run = app.repo.start(["task", "resume"]);
  await until(() => Bun.file(world.path("begun")).exists(), "the agent");
  expect((await me.status()).tasks, "in its last try").toMatchObject([{ stage: "working" }]);
  expect(await me.settle("cancel")).toMatchObject({ code: 0 });
  expect((await run.done).code).toBe(3);
  expect(await me.items()).toMatchObject([{ title: saying("You stopped the agent"), verbs: ["retry"] }]);
});

test("an accept that an outage cuts short says that it stands", async () => {
  using world = new World();
  const script = tasking('await Bun.write(".github/workflows/ci.yml", "on: release")');
  using app = await taskRepo("github", world, { script });
  await app.task("new", "Add a feature");
  await app.task("advance");
  app.hosted.server.fault({ method: "POST", path: /pulls$/, status: 503, times: 99 });
  expect(await user(world).settle("accept")).toMatchObject({
    code: 2,
    message: expect.stringMatching(/^Your accept is recorded.*503 \(Server Error\)\. The rest is still due\.$/),
    next: "drover task resume 1",
  });
});

test("a withdrawal in an outage is no failure on the page, which says whether the forge can still merge", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "fine\n" } });
  const { hosted, repo } = pull;
  hosted.requireQueue(["test"]);
  await hosted.job(pull.sha);
  const { json } = await repo.drover(["merge", "--detach", "--json"]);
  await using dashboard = await startDashboard(world);
  hosted.server.fault(OFFLINE);
  expect(await press(dashboard, { do: "withdraw", key: `${json.repo}#1` })).toMatchObject({
    status: 200,
    message: saying("The approval is withdrawn. drover had not asked the forge to merge it"),
  });
  expect((await onlyCard(dashboard)).card).toMatchObject({ approved: false, status: saying("you withdrew") });

  hosted.server.faults.length = 0;
  await repo.drover(["merge", "--timeout", "1ms"]);
  hosted.server.fault(OFFLINE);
  expect(await repo.drover(["merge", "--cancel", "--json"])).toMatchObject({
    code: 2,
    json: { state: "unknown", reason: saying("the next sweep takes it out") },
  });
  expect((await onlyCard(dashboard)).card).toMatchObject({ stopped: true, status: saying("out of the merge queue") });
});
