import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { openAgent, resumeCommand } from "../../src/agent/open.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { Store } from "../../src/store/store.ts";
import { bunCommand } from "../../src/system/exec.ts";
import { watchSignals } from "../../src/system/interrupt.ts";
import { World, writeFiles } from "./world.ts";

const schema = v.object({
  summary: v.string(),
  findings: v.array(v.object({ title: v.string(), line: v.optional(v.number()) })),
});

export const ANSWER = { summary: "fine", findings: [{ title: "a nit" }] };

/** A user with made-up credentials, each of which holds `PRIVATE`, and a checkout where drover keeps them. */
export class AgentWorld extends World {
  worktree = join(this.env.XDG_CACHE_HOME, "drover/checkout");
  logPath = join(this.env.XDG_STATE_HOME, "drover/logs/agent.log");
  privateFiles = [".ssh/id_ed25519", ".netrc", ".codex/notes", ".local/state/drover/notes", "clone/.env"].map((name) =>
    join(this.home, name),
  );

  constructor() {
    super();
    writeFiles("/", Object.fromEntries(this.privateFiles.map((path) => [path, "PRIVATE file\n"])));
    writeFiles(this.worktree, {
      "app.txt": "the app's text\n",
      ".git/HEAD": "ref: refs/heads/main\n",
      ".git/objects/.keep": "",
      ".git/refs/.keep": "",
    });
    for (const name of ["GH_TOKEN", "GITEA_TOKEN", "SLACK_BOT_TOKEN", "LINEAR_API_KEY", "MINIMAX_API_KEY"]) {
      this.env[name] = `PRIVATE-${name}`;
    }
  }

  /** Runs one job in a process of its own, which has this world's environment. */
  startJob({ timeoutMs = 60_000, budgetUsd = 5, env, ...job } = {}) {
    const { worktree, logPath } = this;
    const defaults = { role: "review", prompt: "Review this.", input: {}, access: "read", marker: "DROVER_TEST_RUN" };
    const places = { worktree, logPath, readable: [], hidden: [join(this.home, "clone")] };
    const stdin = JSON.stringify({ ...defaults, ...places, limits: { timeoutMs, budgetUsd }, ...job });
    return this.start(bunCommand(import.meta.path), { stdin, env });
  }

  async job(options) {
    const { code, stdout, output } = await this.startJob(options).done;
    if (code !== 0) throw new Error(output);
    return JSON.parse(stdout);
  }

  get log() {
    return readFileSync(this.logPath, "utf8");
  }
}

if (import.meta.main) {
  const [settings, job] = [await loadSettings(), await Bun.stdin.json()];
  const store = new Store();
  const agent = await openAgent({ store, settings });
  const result = job.resume
    ? await resumeCommand(settings, job.resume, { store, worktree: job.worktree })
    : await agent.run({ ...job, schema, signal: watchSignals().stop });
  console.log(JSON.stringify({ ...result, identity: agent.identity }));
}
