import assert from "node:assert/strict";
import { contentOf, manyFiles, pathOf } from "../fixtures/many-files.ts";
import type { Benchmark, Row, Stage } from "../harness/benchmark.ts";
import { DROVER, initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

const CHANGED = pathOf(123);

async function* onFiles({ world, forge }: Stage, count: number): AsyncGenerator<Row> {
  const repo = await manyFiles(world, count);
  using drover = await underDrover(repo, forge);
  // As cheap as `true`, and it shows what drover's checkout held.
  const seen = world.path("seen.txt");
  await drover.commit(initConfigFile([{ name: "no-op", run: ["cp", CHANGED, seen] }]));
  await drover.check(["passed"]);
  const files = `${count.toLocaleString("en-US")} files`;

  let edits = 0;
  /** Edits one file, times `check`, and proves that the checks saw the edit. */
  async function onAnEdit(check: () => Promise<number>): Promise<number> {
    const content = contentOf(`edit ${edits++}`);
    repo.write({ [CHANGED]: content });
    const ms = await check();
    assert.equal(await Bun.file(seen).text(), content);
    return ms;
  }
  async function dirty(): Promise<number> {
    const { ms, json } = await timed(repo, [DROVER, "check", "--dirty", "--json"]);
    assert.deepEqual([json.dirty, json.posted, json.checks[0].outcome], [true, false, "passed"]);
    return ms;
  }
  async function statusAndCheck(): Promise<number> {
    const status = await timed(repo, ["git", "status", "--porcelain"]);
    assert.equal(status.stdout, ` M ${CHANGED}\n`);
    await drover.commit();
    return status.ms + (await drover.check(["passed"]));
  }

  if (count === 100_000) {
    const samples = await interleave(
      { dirty: () => onAnEdit(dirty), committed: () => onAnEdit(statusAndCheck) },
      { rounds: 15, warmUps: 2 },
    );
    yield {
      work: `\`--dirty\`, ${files}, one edit, init's config`,
      unit: "ms",
      drover: samples.dirty,
      baseline: { name: "git status + a committed check", samples: samples.committed },
      target: { atMost: 1.1 },
    };
  }

  async function againstNode(work: string, check: () => Promise<number>, before: () => unknown): Promise<Row> {
    const node = async () => (await timed(repo, ["node", "-e", ""])).ms;
    const samples = await interleave({ check, node }, { rounds: 15, before });
    const baseline = { name: "empty Node start", samples: samples.node };
    return { work: `${work}, ${files}`, unit: "ms", drover: samples.check, baseline, target: { atMost: 3 } };
  }
  yield await againstNode(
    "The commit's check after `--dirty`",
    () => drover.check(["reused"]),
    () => onAnEdit(dirty).then(() => drover.commit()),
  );

  // These commits are not pushed: the pre-push hook's poster would run beside what is timed.
  await timed(repo, [DROVER, "install-hook", "--on-commit"]);
  async function commitAndWait(): Promise<number> {
    await repo.commit();
    return (await timed(repo, [DROVER, "log", "--follow"])).ms;
  }
  async function afterHook(): Promise<number> {
    const { ms, json } = await timed(repo, [DROVER, "check", "--json"]);
    assert.deepEqual([json.sha, json.checks[0].outcome], [await repo.git("rev-parse", "HEAD"), "reused"]);
    return ms;
  }
  yield await againstNode("The commit's check after the hook's run", afterHook, async () => {
    await onAnEdit(commitAndWait);
    // The hook's process outlives its result by a moment.
    await Bun.sleep(200);
  });
}

export const innerLoop: Benchmark = {
  about:
    "--dirty on 100,000 files against git status and a check, and the commit's check after it against Node's start",
  async *run(stage) {
    for (const count of [200, 100_000]) yield* onFiles(stage, count);
  },
};
