import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { configOf } from "./support/checks.ts";
import { until, World } from "./support/world.ts";

const config = configOf([{ name: "A", run: ["echo", "hello"], inputs: ["*"] }]);
const openStore = (world) => new Database(join(world.env.XDG_STATE_HOME, "drover/drover.db"));

test("eight first runs at once share one new store", async () => {
  using world = new World();
  const repo = await world.repo("app", config);
  const runs = await Promise.all(Array.from({ length: 8 }, () => repo.drover(["check"])));
  expect(runs.map(({ code, stderr }) => [code, stderr])).toEqual(Array(8).fill([0, ""]));
});

test("a store from a newer drover is refused, not changed", async () => {
  using world = new World();
  const repo = await world.repo("app", config);
  await repo.drover(["check"]);
  using db = openStore(world);
  db.run("PRAGMA user_version = 999");
  const run = await repo.drover(["check"]);
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("a newer drover wrote it")]);
  expect(db.query("PRAGMA user_version").get()).toEqual({ user_version: 999 });
});

test("old logs, results, passes and orphaned checkouts are pruned", async () => {
  using world = new World();
  const [gone, repo] = [await world.repo("gone", config), await world.repo("app", config)];
  await gone.drover(["check"]);
  rmSync(gone.dir, { recursive: true });
  const logs = join(world.env.XDG_STATE_HOME, "drover/logs/runs");
  for (let run = 0; run < 250; run++) mkdirSync(join(logs, `000${run}`));
  using db = openStore(world);
  db.run(
    "PRAGMA busy_timeout = 5000; UPDATE memos SET value = '0' WHERE key = 'pruned-at'; UPDATE runs SET started_at = 0",
  );
  db.run("UPDATE statuses SET updated_at = 0; UPDATE passes SET used_at = 0");

  await repo.drover(["check"]);

  const slots = () => [...new Bun.Glob("*/0/slot.json").scanSync(join(world.env.XDG_CACHE_HOME, "drover/checkouts"))];
  await until(() => slots().length === 1, "the orphan to go");
  expect(slots()[0]).toStartWith("app-");
  expect(readdirSync(logs)).toHaveLength(200);
  for (const table of ["runs", "statuses", "passes"]) expect(db.query(`SELECT * FROM ${table}`).all()).toHaveLength(1);
  expect((await repo.drover(["log"])).stdout).toContain("hello");
});
