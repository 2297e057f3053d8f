import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { reportOf } from "../src/dispatch/review/stored.ts";
import { pullEventSchema } from "../src/pull/event-schema.ts";
import { summarySchema } from "../src/pull/summary-schema.ts";
import { resultOf } from "../src/run/result.ts";
import { taskEventSchema, taskSchema } from "../src/task/task-schema.ts";
import { World } from "./support/world.ts";

const STORES = join(import.meta.dir, "stores");

/** The release's store in the world's home, and what that release said of it. */
async function restore(world, release) {
  const folder = join(world.env.XDG_STATE_HOME, "drover");
  mkdirSync(folder, { recursive: true });
  const db = new Database(join(folder, "drover.db"));
  db.run(await Bun.file(join(STORES, release, "store.sql")).text());
  return { db, said: await Bun.file(join(STORES, release, "said.json")).json(), [Symbol.dispose]: () => db.close() };
}

for (const release of readdirSync(STORES)) {
  test(`a store of version ${release} shows the same pull requests, tasks and inbox`, async () => {
    using world = new World();
    using store = await restore(world, release);
    const { status, inbox } = store.said;
    const passes = () => store.db.query("SELECT * FROM passes").all();
    const before = passes();
    expect(inbox.items.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["change", "cap", "reply"]));
    expect(new Set(status.tasks.map(({ state }) => state)).size).toBe(6);

    expect((await world.drover(["inbox", "--json"])).json).toMatchObject(inbox);
    const { pulls, tasks } = (await world.drover(["status", "--json"])).json;
    const open = (rows) => rows.filter(({ state }) => state !== "merged");
    // The release did not tell drafts from what is ready, nor work that has stopped from work that goes on.
    const asItStands = (row) => {
      if (row.state === "working")
        return { ...row, state: "stopped", reason: `nothing is running; next is to ${row.reason}` };
      if (row.state === "MERGING")
        return { ...row, reason: expect.stringContaining("nothing is running; next is to merge it") };
      return row.draft && row.state === "green" ? { ...row, reason: "it is a draft, and green" } : row;
    };
    expect({ pulls: open(pulls), tasks }).toMatchObject({
      pulls: open(status.pulls).map(asItStands),
      tasks: status.tasks.map(asItStands),
    });
    expect(before).not.toBeEmpty();
    expect(passes()).toEqual(before);
  });

  test(`no field of a store of version ${release} is lost in reading it`, async () => {
    using world = new World();
    using store = await restore(world, release);
    const schemas = {
      "event FROM events WHERE subject LIKE '#%'": pullEventSchema,
      "event FROM events WHERE subject LIKE 'task:%'": taskEventSchema,
      "view FROM pulls": summarySchema,
      "task FROM tasks": taskSchema,
    };
    for (const [query, schema] of Object.entries(schemas)) {
      const values = store.db
        .query(`SELECT ${query}`)
        .values()
        .map(([json]) => JSON.parse(json));
      expect(values, query).not.toBeEmpty();
      expect(values.map((value) => v.parse(schema, value))).toEqual(values);
    }
    for (const [kind, read] of Object.entries({ check: resultOf, review: reportOf })) {
      const runs = store.db.query("SELECT * FROM runs WHERE kind = ?").all(kind);
      expect(runs, kind).not.toBeEmpty();
      expect(runs.map(read)).toEqual(runs.map(({ result }) => JSON.parse(result)));
    }
  });
}

test("the opt-ins of a store of version 1 outlive its migration", async () => {
  using world = new World();
  using store = await restore(world, "1");
  const before = store.db.query("SELECT name, value FROM facts").values();
  await world.drover(["status"]);
  expect(before.map(([name]) => name)).toContain("enabled-workflows");
  expect(store.db.query("SELECT key, value FROM memos").values()).toEqual(expect.arrayContaining(before));
});

test("an event that drover cannot read is named, and is not passed over", async () => {
  using world = new World();
  using store = await restore(world, "1");
  store.db.run("UPDATE events SET event = json_remove(event, '$.base') WHERE event ->> 'type' = 'approved'");
  const { code, stderr } = await world.drover(["status"]);
  expect(stderr).toMatch(/cannot read event \d+ of .*#\d+, at base/);
  expect(code).toBe(2);
});

test("a review that was killed has no report", () => {
  expect(reportOf({ id: "1", result: '{ "state": "error", "checks": [] }' })).toBeUndefined();
});
