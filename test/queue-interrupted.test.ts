// A drover that is stopped while it checks the merge queue's commit has found nothing wrong with it.
import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { appendSettings } from "./support/agents.ts";
import { openedPull, repairing } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { testWith } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const test = testWith("bwrap");

for (const [signal, held] of [
  ["SIGTERM", "checks"],
  ["SIGKILL", "checks"],
  ["SIGTERM", "review"],
]) {
  test(`the approval outlives a ${signal} during the ${held} of the queue's commit`, async () => {
    using world = new World();
    const [hold, begun] = [Bun.file(world.path(`hold-${held}`)), world.path("begun")];
    const wait = (what) => `while test -e ${world.path(`hold-${what}`)}; do touch ${begun}; sleep 0.05; done`;
    using pull = await openedPull("github", world, {
      base: { "list.txt": "a\nb\nc\n", ...tomlOf([{ name: "Tests", run: sh(wait("checks")) }]) },
      change: { "list.txt": "a\nb\nwork\n" },
      script: repairing("", `Bun.spawnSync(${JSON.stringify(["sh", "-c", wait("review")])});`),
    });
    const { hosted, repo } = pull;
    appendSettings(world, '[repos."acme/app"]\nsandbox = false');
    // The queue's commit then has another diff, so the head's review is not reused.
    await pull.pushTo("main", { "list.txt": "main\nb\nc\n" });
    hosted.requireQueue(["Validate (local)", "Review (local)"]);
    await pull.babysit();
    await hold.write("");
    await repo.drover(["merge", "--detach"]);
    const sweep = repo.start(["sweep"]);
    await until(() => existsSync(begun), `the ${held}`);
    sweep.child.kill(signal);
    await sweep.done;
    await until(() => hosted.queue().length === 0, "the queue to give up on it");

    await hold.delete();
    expect((await world.drover(["sweep"])).output).toContain("because drover was stopped");
    expect({ inbox: await pull.inbox(), merges: hosted.merges }).toMatchObject({
      inbox: [],
      merges: [{ by: "queue" }],
    });
  });
}
