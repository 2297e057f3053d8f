import * as v from "valibot";
import { agentSettings, providersSettings } from "./agent-settings.ts";
import { SETTINGS_DEFAULTS as DEFAULTS, FEWEST_AT_ONCE } from "./defaults.ts";
import { anyDuration, duration } from "./duration.ts";
import { described, httpUrl, machineLabel, secretVariable, typedObject } from "./schema.ts";
import { linearSettings, serviceSettings, slackSettings } from "./service-settings.ts";

const forge = typedObject({
  kind: described(
    v.picklist(["github", "gitea"]),
    "What the server runs. Forgejo is `gitea`, and Enterprise Server is `github`.",
  ),
  api: described(v.optional(httpUrl), "The address of its REST API.", {
    unset: "The web address, plus `/api/v1` on Gitea or `/api/v3` on Enterprise Server",
  }),
  token_env: described(v.optional(secretVariable), "The name of the variable that holds this host's token.", {
    unset: "The usual variables",
    see: "forges.md#logins",
  }),
});

const dollars = v.optional(v.pipe(v.number(), v.gtValue(0)));
const atOnce = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

const GRANTS = "unattended.md#grants";

const repo = typedObject({
  local: described(
    v.optional(v.boolean()),
    "`true` acts as if `--local` were always given: drover's own checks and review are the verdict.",
    { default: DEFAULTS.repos.local, see: "babysit.md" },
  ),
  test_cmd: described(
    v.optional(v.pipe(v.string(), v.regex(/\S/, "expected a command"))),
    "The shell command that has to pass before a push, where the repository has no drover config.",
    { see: "babysit.md#the-gate-before-every-push" },
  ),
  repair_others: described(v.optional(v.boolean()), "`true` lets drover repair other people's pull requests too.", {
    default: DEFAULTS.repos.repair_others,
    see: "sweep.md#whose-commit",
  }),
  sandbox: described(
    v.optional(v.boolean()),
    "`false` has drover run the repository's config and checks as you, even when it starts them by itself. Xcode needs this.",
    { default: DEFAULTS.repos.sandbox, see: "security.md#the-sandbox" },
  ),
  grant_env: described(
    v.optional(v.array(v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "expected a variable's name")))),
    "The names of variables that checks in the sandbox get, from the environment or drover's secrets file.",
    { see: GRANTS },
  ),
  grant_files: described(
    v.optional(v.array(v.pipe(v.string(), v.regex(/^~?\/./, 'expected a path that starts with "/" or "~/"')))),
    "Files and folders that checks in the sandbox may read. Each starts with `/` or `~/`.",
    { see: GRANTS },
  ),
  registry_login: described(
    v.optional(v.boolean()),
    "`true` lets an install in the sandbox use your logins to package registries.",
    { default: DEFAULTS.repos.registry_login, see: "unattended.md#installs" },
  ),
});

export const poolUrl = v.pipe(
  v.string(),
  v.trim(),
  v.regex(
    /^((nats|tls):\/\/)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?\/?$/i,
    'expected an address such as "nats://pool.example.com:4222", with no login in it',
  ),
  v.transform((url) => `nats://${url.replace(/^\w+:\/\/|\/$/g, "").toLowerCase()}`),
  v.check((url) => URL.canParse(url), "expected a host and a port"),
);

const pool = typedObject({
  url: described(
    poolUrl,
    "The address of the pool's server, such as `nats://build.example.com:4222`. `drover pool join` writes it.",
  ),
  labels: described(
    v.optional(v.array(machineLabel)),
    "This machine's labels, besides its platform and architecture.",
    { see: "pool.md#where-a-check-runs" },
  ),
  lost_after: described(
    v.optional(v.pipe(duration, v.minValue(2000, 'expected two seconds or more, such as "15s"'))),
    "How long a worker or the server may be silent; two seconds or more. Give every machine the same.",
    { default: DEFAULTS.pool.lost_after, see: "pool.md#when-something-fails" },
  ),
});

const check = typedObject({
  jobs: described(atOnce, "How many checks may run at once on this machine, over all your runs.", {
    unset: `One for each core, and at least ${FEWEST_AT_ONCE}`,
    see: "machine.md#many-runs-at-once",
  }),
  pass_env: described(
    v.optional(v.array(v.string())),
    "The names of variables that the checks that you start get unchanged, even a token that drover would keep from them.",
    { see: "check.md#what-the-checks-see" },
  ),
  cache_gb: described(
    v.optional(v.pipe(v.number(), v.minValue(0))),
    "The gigabytes that drover's checkouts and their caches may take.",
    { default: DEFAULTS.check.cache_gb, see: "check.md#where-things-are-kept" },
  ),
});

const review = typedObject({
  budget_usd: described(dollars, "The dollars that one review may spend.", {
    default: DEFAULTS.review.budget_usd,
    see: "money.md",
  }),
  timeout: described(v.optional(duration), "How long one call of a judge may take.", {
    default: DEFAULTS.review.timeout,
  }),
});

const babysit = typedObject({
  pr_budget_usd: described(
    dollars,
    "The dollars that one pull request may cost in all, with its reviews and its task.",
    { default: DEFAULTS.babysit.pr_budget_usd, see: "money.md" },
  ),
  day_budget_usd: described(dollars, "The dollars that all model calls of one day may cost.", {
    default: DEFAULTS.babysit.day_budget_usd,
    see: "money.md",
  }),
  agent_timeout: described(
    v.optional(duration),
    "How long one run of the agent may take in a repair. In a task it gets three times this.",
    { default: DEFAULTS.babysit.agent_timeout },
  ),
  time_limit: described(v.optional(duration), "How long repairs may take in all, for one push of yours.", {
    default: DEFAULTS.babysit.time_limit,
  }),
});

const sweep = typedObject({
  since: described(v.optional(anyDuration), "Work only on pull requests that were updated within this time.", {
    default: DEFAULTS.sweep.since,
  }),
  jobs: described(atOnce, "How many pull requests are worked on at once.", { default: DEFAULTS.sweep.jobs }),
  owners: described(
    v.optional(v.array(v.string())),
    "Work only in these owners' repositories. With `repos` too, a pull request has to match either.",
  ),
  repos: described(
    v.optional(v.array(v.string())),
    "Work only in these repositories, each as `owner/name` or just `name`.",
  ),
});

export const settingsSchema = typedObject({
  forges: described(v.optional(v.record(v.string(), forge)), "Forges other than github.com, by host.", {
    see: "forges.md#settings",
  }),
  check: described(v.optional(check), "How checks run on this machine.", { see: "check.md" }),
  agent: described(v.optional(agentSettings), "The agent that reviews, repairs and implements.", { see: "agents.md" }),
  providers: described(v.optional(providersSettings), "Who serves the agent's model, by a name in lower case.", {
    see: "agents.md#providers",
  }),
  review: described(v.optional(review), "Limits on a review.", { see: "review.md#limits" }),
  babysit: described(v.optional(babysit), "Limits on repairs, and on the day's spending.", {
    see: "babysit.md#caps-and-settings",
  }),
  repos: described(
    v.optional(v.record(v.string(), repo)),
    "What you allow in each repository, by `owner/name` or `owner/*`.",
    { see: "sweep.md" },
  ),
  sweep: described(v.optional(sweep), "Which pull requests `drover sweep` and the service work on.", {
    see: "sweep.md",
  }),
  service: described(v.optional(serviceSettings), "When the service works, and for whom.", {
    see: "service.md#schedule",
  }),
  pool: described(v.optional(pool), "Your team's pool.", { see: "pool.md#set-up" }),
  slack: described(v.optional(slackSettings), "Messages about what happened, and what needs you.", {
    see: "service.md#slack",
  }),
  linear: described(v.optional(linearSettings), "An issue for each flake.", { see: "service.md#linear" }),
});

/** Every section is optional, so a user with no settings file loads no schema. */
export type Settings = v.InferOutput<typeof settingsSchema>;
