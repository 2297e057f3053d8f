// What holds where the config, the settings or a flag say nothing. The code, the help and the manual all read it here.
// Times are in milliseconds.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export const CONFIG_DEFAULTS = {
  report: false,
  scratch: false,
  split: false,
  jobs: { rewrites: false },
  services: { timeout: 2 * MINUTE },
  commit: { hook: true },
  review: { cutoff: 30, always: false },
  babysit: {
    tries: 3,
    rounds: 12,
    maxLines: 600,
    maxFiles: 30,
    labels: ["no-drover", "no-auto-fix"],
    bots: [
      "greptile-apps",
      "coderabbitai",
      "copilot-pull-request-reviewer",
      "copilot",
      "chatgpt-codex-connector",
      "claude",
      "cursor",
      "gemini-code-assist",
      "sourcery-ai",
    ],
  },
} as const;

export const SETTINGS_DEFAULTS = {
  agent: { kind: "claude", sandbox: true },
  providers: { api: "anthropic" },
  check: { cache_gb: 30 },
  review: { budget_usd: 15, timeout: 10 * MINUTE },
  babysit: { pr_budget_usd: 20, day_budget_usd: 50, agent_timeout: 20 * MINUTE, time_limit: 2 * HOUR },
  repos: { sandbox: true, registry_login: false, repair_others: false, local: false },
  sweep: { since: 7 * 24 * HOUR, jobs: 3 },
  service: { interval: MINUTE, hours: "08:00-19:00", days: "mon-fri" },
  pool: { lost_after: 15_000 },
} as const;

/** A machine runs one check for each core at once, and no fewer than this. */
export const FEWEST_AT_ONCE = 2;

/** How long a command waits for CI, without `--timeout`. */
export const DEFAULT_WAIT_MS: number = 2 * HOUR;
