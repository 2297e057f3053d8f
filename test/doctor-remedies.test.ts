import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, realpathSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endApproval } from "../src/pull/merge/withdraw.ts";
import { Store } from "../src/store/store.ts";
import { tomlOf } from "./support/checks.ts";
import { World } from "./support/world.ts";

const PAGE = 4096;
const PAYMENTS = 2000;

const lineOf = ({ json }, name) => json.checks.find((line) => line.name === name);
const storeOf = (world) => join(world.env.XDG_STATE_HOME, "drover/drover.db");

function sql(world, statement) {
  using db = new Database(storeOf(world));
  const rows = db.query(statement).values();
  db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  return rows;
}

function overwrite(world, at, length) {
  writeFileSync(storeOf(world), readFileSync(storeOf(world)).fill("junk", at, at + length));
}

/** A store with a result, and then many pages of money spent. */
async function usedRepo(world) {
  world.program("claude", "#!/bin/sh\necho 9.9.9\n");
  const repo = await world.repo("app", tomlOf([{ name: "A", run: ["true"] }]));
  await repo.drover(["check"]);
  sql(
    world,
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${PAYMENTS})
     INSERT INTO spend SELECT i, 'repo', '#1', 'payment-' || i || '-', 1, 1 FROM n`,
  );
  return repo;
}

const pageWith = (world, text) => Math.floor(readFileSync(storeOf(world)).lastIndexOf(text) / PAGE) * PAGE;
const payments = (world) => sql(world, "SELECT count(*) FROM spend")[0][0];

test.each([
  ["a spoilt header", (world) => overwrite(world, 0, 100), "file is not a database", "success", PAYMENTS],
  ["another file", (world) => writeFileSync(storeOf(world), "some text ".repeat(9)), "not a database", undefined, 0],
  [
    "a cut end",
    (world) => truncateSync(storeOf(world), pageWith(world, "payment-1900-") + 9),
    "malformed",
    "success",
    1700,
  ],
  [
    "corrupt pages",
    (world) => {
      const runs = (sql(world, "SELECT rootpage FROM sqlite_schema WHERE name = 'runs_by_sha'")[0][0] - 1) * PAGE;
      for (const at of [runs, pageWith(world, "payment-500-"), pageWith(world, "payment-1000-")])
        overwrite(world, at, PAGE);
    },
    "corrupt pages|malformed",
    "success",
    1700,
  ],
  [
    "a row of another shape",
    (world) => sql(world, `UPDATE runs SET result = '{"state":1}'`),
    "1 of its runs",
    "error",
    PAYMENTS,
  ],
  [
    "a row that is no JSON",
    (world) => sql(world, `UPDATE runs SET result = '{"sta'`),
    "1 of its runs",
    "error",
    PAYMENTS,
  ],
  ["a missing table", (world) => sql(world, "DROP TABLE runs"), "the table runs is missing", undefined, PAYMENTS],
])("a store with %s is named, and its repair keeps what can be read", async (_, damage, named, state, leastKept) => {
  using world = new World();
  const repo = await usedRepo(world);
  damage(world);
  const before = readFileSync(storeOf(world));
  const met = await repo.drover(["log"]);
  expect([met.code, met.stderr]).toEqual([2, expect.stringMatching(/^drover: .*Run "drover doctor".*\n$/)]);

  const found = await repo.drover(["doctor", "--json"]);
  expect(lineOf(found, "store")).toMatchObject({
    state: "broken",
    detail: expect.stringMatching(new RegExp(`drover.db is damaged: .*(${named})`)),
    fix: expect.stringContaining("drover doctor --repair-store"),
  });
  expect(found.json.checks.filter((line) => line.state === "broken").map(({ name }) => name)).toEqual(["store"]);

  const mended = await repo.drover(["doctor", "--repair-store", "--json"]);
  expect([mended.code, lineOf(mended, "store").state], mended.output).toEqual([0, "working"]);
  expect(readFileSync(join(mended.json.repaired.original, "drover.db")).equals(before)).toBe(true);
  expect(payments(world)).toBeGreaterThanOrEqual(leastKept);
  expect(mended.json.repaired.incomplete.includes("spend")).toBe(leastKept < PAYMENTS);
  expect((await repo.drover(["log", "--json"])).json.state).toBe(state);
  expect((await repo.drover(["check"])).code).toBe(0);
});

test("an approval does not come back when its withdrawal is what was lost", async () => {
  using world = new World();
  const repo = await usedRepo(world);
  const approval = JSON.stringify({ type: "approved", sha: "a".repeat(40), base: "main", removal: null });
  sql(world, `INSERT INTO events VALUES (1, 'repo', '#1', 1, '${approval}'), (2, 'repo', '#1', 2, '{"type":"unappr')`);
  const { stdout } = await repo.drover(["doctor", "--repair-store"]);
  expect(stdout).toContain("The approval of repo#1 is withdrawn");
  const store = new Store(join(world.env.XDG_STATE_HOME, "drover"));
  expect(endApproval(store, "repo", 1)).toBe(false);
  store.close();
});

test("a sound store, and one from a newer drover, are left as they are", async () => {
  using world = new World();
  const repo = await usedRepo(world);
  expect((await repo.drover(["doctor", "--repair-store"])).stdout).toContain("The store needs no repair.");
  sql(world, "PRAGMA user_version = 999");
  const refused = await repo.drover(["doctor", "--repair-store"]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("a newer drover wrote it")]);
  expect([payments(world), ...sql(world, "PRAGMA user_version").flat()]).toEqual([PAYMENTS, 999]);
});

async function sandboxFix(world, complaint) {
  world.program("claude", "#!/bin/sh\necho 9.9.9\n");
  world.program("bwrap", `#!/bin/sh\necho "bwrap: ${complaint}" >&2\nexit 1\n`);
  return lineOf(await world.drover(["doctor", "--json"]), "sandbox").fix;
}

const onLinux = test.skipIf(process.platform !== "linux");

onLinux("where AppArmor stops bubblewrap, doctor's commands save and load a profile for it", async () => {
  using world = new World();
  const commands = (await sandboxFix(world, "setting up uid map: Permission denied")).split("Run:\n")[1];
  world.program("sudo", '#!/bin/sh\necho "# $*"\n[ "$1" != tee ] || cat\n');
  const { stdout } = await world.run(["sh", "-ec", commands.replace(/^/gm, "    ")]);
  expect(stdout.trimEnd().split("\n")).toEqual([
    "# tee /etc/apparmor.d/bwrap",
    "abi <abi/4.0>,",
    "include <tunables/global>",
    `profile bwrap ${realpathSync(join(world.bin, "bwrap"))} flags=(unconfined) {`,
    "  userns,",
    "  include if exists <local/bwrap>",
    "}",
    "# apparmor_parser -r /etc/apparmor.d/bwrap",
  ]);
});

onLinux("a container's refusal gets no AppArmor profile", async () => {
  using world = new World();
  const fix = await sandboxFix(world, "Creating new namespace failed: Operation not permitted");
  expect([fix.includes("seccomp"), fix.includes("apparmor")]).toEqual([true, false]);
});
