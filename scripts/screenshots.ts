// Draws the dashboard over made-up data: `sh scripts/bun.sh scripts/screenshots.ts FOLDER`.
import { join } from "node:path";
import { noteTries } from "../src/status/freshness.ts";
import { Store } from "../src/store/store.ts";
import { attend } from "../src/system/presence.ts";
import { appendSettings } from "../test/support/agents.ts";
import { configOf, sh } from "../test/support/checks.ts";
import { openStore, startDashboard, storeView } from "../test/support/dashboard.ts";
import { taskRepo } from "../test/support/tasks.ts";
import { World } from "../test/support/world.ts";

const DAY_MS = 86_400_000;
const BEFORE = `export async function deliver(hook: Hook, event: Event) {\n  const response = await post(hook.url, event);\n  return response.ok;\n}\n`;
const AFTER = `const MOST_TRIES = 5;\n\nexport async function deliver(hook: Hook, event: Event) {\n  for (let tries = 0; tries < MOST_TRIES; tries++) {\n    const response = await post(hook.url, event);\n    if (response.status < 500) return response.ok;\n    await sleep(2 ** tries * 1000);\n  }\n  return false;\n}\n`;
const ANSWERS = {
  plan: {
    tokens: 180_000,
    plan: "## Goal\n\nA delivery that meets a 5xx is tried **five** times.\n\n## Changes\n\n1. Loop in `deliver`.\n2. Back off between tries.",
  },
  implement: {
    outcome: "done",
    summary: "Retries a 5xx with a growing pause.",
    cost_usd: 0.84,
    usage: { input_tokens: 121_000 },
  },
  review: {
    summary: "",
    findings: [
      {
        path: "src/deliver.ts",
        line: 7,
        severity: "minor",
        title: "It sleeps after the last try too",
        scenario: "A hook that is down holds its worker 16 s longer than it needs to.",
        fix: "Sleep only when another try follows.",
      },
    ],
  },
};
const need = (kind: string, title: string) => ({ state: "needs-you", needs: [{ key: title, kind, title }] });
const MERGED = { state: "merged", reason: "it is merged into main" };
const PULLS = [
  {
    name: "api",
    number: 482,
    title: "Paginate the audit log",
    review: "approve",
    ...need("reply", "The agent disagrees with a comment on audit.ts"),
  },
  {
    name: "api",
    number: 477,
    title: "Split the accounts table",
    conflicting: true,
    ...need("conflict", "Conflicts with main in db/migrate: migrations are left to you"),
  },
  {
    name: "web",
    number: 1291,
    title: "Lazy-load the editor",
    state: "working",
    reason: "repair Types",
    checks: "failed",
  },
  { name: "cli", number: 88, title: "Read the config from stdin", state: "working", reason: "address 3 comments" },
  {
    name: "web",
    number: 1288,
    title: "Dark mode for the charts",
    state: "waiting",
    reason: "waiting for e2e",
    checks: "pending",
  },
  {
    name: "api",
    number: 479,
    title: "Rate-limit password resets",
    state: "waiting",
    reason: "waiting for the merge queue",
    merging: true,
    queued: true,
    review: "approve",
  },
  { name: "cli", number: 86, title: "Drop the legacy flags", review: "approve" },
  { name: "web", number: 1280, title: "Fix the focus trap in dialogs", ...MERGED },
  { name: "api", number: 471, title: "Index events by tenant", ...MERGED },
];

const folder = process.argv[2] ?? ".";
using world = new World();
const checks = ["Install", "Lint", "Types", "Tests"].map((name, at) => ({
  name,
  needs: at ? ["Install"] : [],
  run: sh(`echo ${name}; sleep 0.${at * 2 + 2}`),
}));
const script = `async ({ role }) => { if (role === "implement") await Bun.write("src/deliver.ts", ${JSON.stringify(AFTER)});
  return ${JSON.stringify(ANSWERS)}[role] ?? { summary: "", findings: [] }; }`;
using app = await taskRepo("github", world, { base: { "src/deliver.ts": BEFORE, ...configOf(checks) }, script });
appendSettings(world, '[repos."acme/app"]\nlocal = true');
await app.task("new", "Retry failed webhook deliveries");
await app.task("advance");
await app.task("new", "Export invoices as CSV");

using db = await openStore(world);
for (const [at, pull] of PULLS.entries()) {
  storeView(db, pull);
  db.run("INSERT INTO spend VALUES (?, ?, ?, 'fix', 0, ?)", [
    Date.now() - at * 1.4 * DAY_MS,
    `example.test/acme/${pull.name}`,
    `#${pull.number}`,
    ((at * 37) % 11) / 7 + 0.2,
  ]);
  const result = JSON.stringify({
    checks: [{ durationMs: (((at * 5) % 7) + 2) * 2e5, savedMs: (((at * 3) % 5) + 2) * 5e5 }],
  });
  db.run("INSERT INTO runs VALUES (?, 'check', '', '', '', ?, ?)", [`${at}`, Date.now() - at * 1.4 * DAY_MS, result]);
  db.run("INSERT INTO flakes VALUES ('acme/web', '', ?, '', ?, ?)", [
    at,
    ["e2e", "e2e", "upload", "e2e", "search"][at % 5],
    Date.now(),
  ]);
}

// This process plays the service: it is at work on the working cards, and has just looked at the forge.
process.env.XDG_STATE_HOME = world.env.XDG_STATE_HOME;
using atWork = new DisposableStack();
for (const { name, number, state } of PULLS)
  if (state === "working") atWork.use(attend(`example.test/acme/${name}#${number}`));
noteTries(new Store(), [{ host: "example.test", triedAt: Date.now(), problem: null, hidden: [] }], []);

await using dashboard = await startDashboard(world);
const views = {
  board: "",
  diff: "key=task:1&tab=Diff",
  checks: "key=task:1&tab=Checks",
  plan: "key=task:2",
  trends: "view=trends",
};
for (const colorScheme of ["light", "dark"]) {
  const page = await dashboard.page({ colorScheme, viewport: { width: 1440, height: 640 } });
  for (const [name, route] of Object.entries(views)) {
    await page.goto(`${dashboard.url}#${route}`);
    await page.waitForTimeout(800);
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
  }
}
