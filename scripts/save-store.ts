// Puts pull requests and tasks into every lasting state, and saves the store with what drover then says of it.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { commandAgent } from "../test/support/agents.ts";
import { APP, repairing } from "../test/support/babysit.ts";
import { configOf, sh } from "../test/support/checks.ts";
import { openStore } from "../test/support/dashboard.ts";
import { taskRepo } from "../test/support/tasks.ts";
import { World } from "../test/support/world.ts";

const FINDING = {
  path: "reviewed.txt",
  line: 1,
  severity: "major",
  title: "Wrong",
  scenario: "It fails.",
  fix: "Mend it.",
};
const AGENT = repairing(
  `if (role === "implement") fs.writeFileSync(input.task + ".txt", "done");
   else if (fs.existsSync("held.txt")) for (const path of ["app.txt", "drover.config.ts"]) fs.writeFileSync(path, "mended");
   else return { outcome: "gave_up", summary: "Too hard" }`,
  `if (role === "plan") return { plan: "# Plan", tokens: 5000 };
   if (role === "security") return ${JSON.stringify({ summary: "Bad", findings: [FINDING] })};
   if (role === "comments") return { summary: "No", threads: input.threads.map(({ id }) => ({ id, decision: "disagree", reply: "It is right" })) };`,
);

using world = new World();
const base = { ...APP, ...configOf([{ name: "Tests", run: sh("! grep bug app.txt"), inputs: ["app.txt"] }]) };
using app = await taskRepo("github", world, { base, script: null });
const { repo, hosted, task } = app;
commandAgent(world, AGENT);

async function pullWith(branch, files = {}) {
  await repo.git("checkout", "-qb", branch, "main");
  await repo.commit({ [`${branch}.txt`]: "text\n", ...files });
  await repo.git("push", "-qu", "origin", branch);
  return (await hosted.openPull({ branch })).number;
}

for (const branch of ["held", "limited"]) {
  await pullWith(branch, { "app.txt": "bug\n" });
  await repo.drover(["babysit"]);
}
const as = await hosted.person("colleague", "write");
await hosted.inlineComment(await pullWith("reply"), { path: "reply.txt", line: 1, body: "Change it", as });
await repo.drover(["babysit"]);
await pullWith("reviewed");
await repo.drover(["review"]);
await pullWith("approved");
await repo.drover(["babysit"]);
await repo.drover(["merge", "--detach", "--method", "squash"]);

await task("enable", "peer-reviewed");
const STEPS = {
  PLANNING: [],
  ITERATING: [["advance"]],
  MERGING: [["advance"], ["advance", "--detach"]],
  DROPPED: [["drop"]],
  REVIEW: [["advance"], ["advance"]],
  COMPLETE: [["advance"], ["advance"]],
};
for (const [state, steps] of Object.entries(STEPS)) {
  const { id } = await task("new", state, "--workflow", state === "REVIEW" ? "peer-reviewed" : "self-reviewed");
  for (const [verb, ...flags] of steps) await task(verb, String(id), ...flags);
}

using db = await openStore(world);
const rows = (query) => db.query(query).values();
const dump = [`PRAGMA user_version = ${rows("PRAGMA user_version")[0][0]};`];
for (const [type, name, sql] of rows("SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'")) {
  dump.push(`${sql};`);
  const columns = rows(`PRAGMA table_info(${name})`).map(([, column]) => `quote(${column})`);
  if (type === "table")
    dump.push(
      ...rows(`SELECT ${columns} FROM ${name} ORDER BY rowid`).map((row) => `INSERT INTO ${name} VALUES (${row});`),
    );
}
const said = {};
for (const command of ["status", "inbox"]) said[command] = (await world.drover([command, "--json"])).json;

const folder = process.argv[2];
mkdirSync(folder, { recursive: true });
const save = (name, text) => Bun.write(join(folder, name), `${text.replaceAll(world.root, "/user")}\n`);
await save("store.sql", dump.join("\n"));
await save("said.json", JSON.stringify(said, null, 2));
