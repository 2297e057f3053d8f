import { expect } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const test = (name, body) => testWith()(name, body, 60_000);
const FAILURE = { conclusion: "failure", log: "AssertionError: expected 1 to be 2" };

/** A pull request of two commits has failed in the queue, behind another, and has been thrown out. */
async function thrownOut(world, method, aheadFails) {
  const pull = await openedPull("github", world, { base: { "app.txt": "fine\n" } });
  const { repo, hosted } = pull;
  hosted.requireQueue(["test", "slow"], { method });
  await repo.git("checkout", "-qb", "behind", "main");
  await repo.commit({ "one.txt": "" }, "One");
  const head = await repo.commit({ "two.txt": "" }, "Two");
  await repo.git("push", "-qu", "origin", "behind");
  const { number } = await hosted.openPull({ branch: "behind" });
  for (const sha of [pull.sha, head]) for (const name of ["test", "slow"]) await hosted.job(sha, { name });
  for (const one of [pull.number, number]) await repo.drover(["merge", String(one), "--timeout", "1ms"]);
  const [ahead, behind] = hosted.queue();
  await hosted.job(behind.sha, FAILURE);
  await hosted.eject(number, "failed_checks");
  await hosted.job(ahead.sha, aheadFails ? FAILURE : {});
  return {
    ...pull,
    isQueued: () => hosted.queue().some((entry) => entry.number === number),
    handedBack: async () => (await pull.inbox()).filter(({ pr }) => pr === number).map(({ title }) => title),
  };
}

for (const method of ["merge", "squash", "rebase"]) {
  test(`in a ${method} queue, a failure of the entry ahead is not held against it`, async () => {
    using world = new World();
    using pull = await thrownOut(world, method, true);
    await world.drover(["sweep"]);
    expect([pull.isQueued(), await pull.handedBack()]).toEqual([true, []]);
  });
}

test("in a rebase queue, its own failure is handed back", async () => {
  using world = new World();
  using pull = await thrownOut(world, "rebase", false);
  await world.drover(["sweep"]);
  expect([pull.isQueued(), await pull.handedBack()]).toEqual([false, ["Not merged: test failed in the merge queue"]]);
});

test("a fetch that fails blames nobody, and is tried again", async () => {
  using world = new World();
  using pull = await thrownOut(world, "merge", true);
  const { server } = pull.hosted;
  const usual = server.intercept;
  server.intercept = (request, serve) =>
    request.url.includes("git-upload-pack") ? new Response(null, { status: 503 }) : serve();
  expect([(await world.drover(["sweep"])).code, await pull.handedBack()]).toEqual([2, []]);
  server.intercept = usual;
  await world.drover(["sweep"]);
  expect(pull.isQueued()).toBe(true);
});

test("a queue commit that the forge no longer serves is handed back with the doubt", async () => {
  using world = new World();
  using pull = await thrownOut(world, "merge", true);
  const refusal = "ERR upload-pack: not our ref";
  pull.hosted.server.intercept = async (request, serve) =>
    request.url.endsWith("/git-upload-pack")
      ? new Response((refusal.length + 4).toString(16).padStart(4, "0") + refusal)
      : serve();
  await world.drover(["sweep"]);
  expect(await pull.handedBack()).toEqual([expect.stringContaining("may have been the fault of the one ahead")]);
});
