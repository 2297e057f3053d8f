import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { configOf, outcomes, tomlOf, tracing } from "./support/checks.ts";
import { World } from "./support/world.ts";

const meet = (me, other) => `touch "$HOME/${me}"; until test -e "$HOME/${other}"; do sleep 0.02; done`;

test.concurrent.each([
  ["drover.toml", tomlOf],
  ["drover.config.ts", configOf],
])("the jobs of a %s run side by side, and see nothing of each other", async (_file, write) => {
  using world = new World();
  const side = (job, other) => ({
    name: job,
    job,
    inputs: "auto",
    timeout: "60s",
    script: `mkdir build ../beside; echo ${job} > value; ${meet(job, other)}; test "$(cat value)" = ${job}`,
  });
  const checks = [side("a", "b"), side("b", "a"), { name: "main", script: 'test "$(cat value)" = good -a ! -e build' }];
  const jobs = { a: { rewrites: true }, b: { rewrites: true } };
  const repo = await world.repo("app", { ...write(checks, { jobs }), value: "good\n" });
  for (const flags of [[], ["--force"]]) {
    const run = await repo.drover(["check", "--json", "--jobs=3", ...flags]);
    expect(outcomes(run)).toEqual({ a: "passed", b: "passed", main: "passed" });
    expect(run.stderr).toContain("In its job's own checkout, it changed value.");
  }
  expect(readFileSync(join(repo.dir, "value"), "utf8")).toBe("good\n");
});

test.concurrent("only a job that says so may rewrite tracked files", async () => {
  using world = new World();
  const checks = [{ name: "Format", job: "a", script: "echo bad > value" }];
  const repo = await world.repo("app", { ...tomlOf(checks, { jobs: { a: {} } }), value: "good\n" });
  const { json } = await repo.drover(["check", "--json"]);
  expect(json.checks[0]).toMatchObject({ outcome: "failed", reason: "it changed tracked files: value" });
});

test.concurrent.each([[[]], ["auto"]])(
  "a rewrite is made again for what needs it, though outputs is %j",
  async (outputs) => {
    using world = new World();
    const checks = [
      { name: "Patch", job: "a", inputs: ["value"], outputs, script: "sed -i.old s/1/2/ value" },
      { name: "Patch more", job: "a", inputs: ["value"], outputs, script: "sed -i.older s/2/22/ value" },
      { name: "Test", job: "a", inputs: "auto", script: "grep -qx 22 value" },
    ];
    const repo = await world.repo("app", { ...tomlOf(checks, { jobs: { a: { rewrites: true } } }), value: "1\n" });
    for (const source of ["one", "two"]) {
      await repo.commit({ source });
      const { json } = await repo.drover(["check", "--json"]);
      expect(json.checks.map(({ outcome, rewrote }) => [outcome, rewrote])).toEqual([
        ["passed", ["value"]],
        ["passed", ["value"]],
        ["passed", undefined],
      ]);
    }
  },
);

test.concurrent("a job's cache survives, an artifact reaches another job, and a dropped job's checkout goes", async () => {
  using world = new World();
  const trace = tracing(world);
  const checks = [
    {
      name: "Build",
      job: "a",
      script: 'mkdir -p target; echo x >> target/runs; cp target/runs "${{ shared }}"; pwd > $TRACE',
    },
    {
      name: "Use",
      job: "b",
      needs: ["Build"],
      script: 'test ! -e target; wc -l < "${{ shared }}/runs" | xargs >> $TRACE',
    },
  ];
  const repo = await world.repo("app", tomlOf(checks, { jobs: { a: { keep: ["/target/"] }, b: {} } }));
  await repo.drover(["check"]);
  await repo.drover(["check"]);
  const [checkout, runs] = trace.take();
  expect([checkout.endsWith("/app"), runs]).toEqual([true, "2"]);
  await repo.commit(tomlOf([{ name: "Other", run: ["true"] }]));
  await repo.drover(["check"]);
  expect(existsSync(checkout)).toBe(false);
});

test.concurrent("base is where the branch left main, and a check that names it is keyed on the commit", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", tomlOf([{ name: "A", inputs: "auto", script: "echo ${{ base }} > $TRACE" }]));
  const first = await repo.git("rev-parse", "HEAD");
  const second = await repo.commit();
  await repo.drover(["check"]);
  expect(trace.take()).toEqual([first]);
  await repo.git("checkout", "-qb", "work");
  await repo.commit();
  await repo.commit();
  await repo.drover(["check"]);
  expect(trace.take()).toEqual([second]);
});

test.concurrent.each([
  ["develop", "is where the branch left it", ["web"]],
  ["stable", "leaves no file unchanged", ["drover.toml", "web"]],
])("with no origin/HEAD and the default branch %s, base %s", async (name, _, changed) => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", tomlOf([{ name: "A", script: "git diff --name-only ${{ base }} > $TRACE" }]));
  await repo.git("branch", "-m", name);
  await repo.git("checkout", "-qb", "work");
  await repo.commit({ web: "broken" });
  await repo.commit();
  await repo.drover(["check"]);
  expect(trace.take()).toEqual(changed);
});
