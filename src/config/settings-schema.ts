import * as v from "valibot";
import { agentSettings, providersSettings } from "./agent-settings.ts";
import { anyDuration, duration } from "./duration.ts";
import { httpUrl, machineLabel, secretVariable, typedObject } from "./schema.ts";
import { linearSettings, serviceSettings, slackSettings } from "./service-settings.ts";

const forge = typedObject({
  kind: v.picklist(["github", "gitea"]),
  api: v.optional(httpUrl),
  token_env: v.optional(secretVariable),
});

const dollars = v.optional(v.pipe(v.number(), v.gtValue(0)));
const atOnce = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

const repo = typedObject({
  sandbox: v.optional(v.boolean()),
  grant_env: v.optional(v.array(v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "expected a variable's name")))),
  grant_files: v.optional(
    v.array(v.pipe(v.string(), v.regex(/^~?\/./, 'expected a path that starts with "/" or "~/"'))),
  ),
  registry_login: v.optional(v.boolean()),
  test_cmd: v.optional(v.pipe(v.string(), v.regex(/\S/, "expected a command"))),
  repair_others: v.optional(v.boolean()),
  local: v.optional(v.boolean()),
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
  url: poolUrl,
  labels: v.optional(v.array(machineLabel)),
  lost_after: v.optional(v.pipe(duration, v.minValue(2000, 'expected two seconds or more, such as "15s"'))),
});

export const settingsSchema = typedObject({
  sweep: v.optional(
    typedObject({
      since: v.optional(anyDuration),
      jobs: atOnce,
      owners: v.optional(v.array(v.string())),
      repos: v.optional(v.array(v.string())),
    }),
  ),
  babysit: v.optional(
    typedObject({
      pr_budget_usd: dollars,
      day_budget_usd: dollars,
      agent_timeout: v.optional(duration),
      time_limit: v.optional(duration),
    }),
  ),
  service: v.optional(serviceSettings),
  pool: v.optional(pool),
  slack: v.optional(slackSettings),
  linear: v.optional(linearSettings),
  repos: v.optional(v.record(v.string(), repo)),
  review: v.optional(typedObject({ budget_usd: dollars, timeout: v.optional(duration) })),
  agent: v.optional(agentSettings),
  providers: v.optional(providersSettings),
  forges: v.optional(v.record(v.string(), forge)),
  check: v.optional(
    typedObject({
      pass_env: v.optional(v.array(v.string())),
      cache_gb: v.optional(v.pipe(v.number(), v.minValue(0))),
      jobs: atOnce,
    }),
  ),
});

/** Every section is optional, so a user with no settings file loads no schema. */
export type Settings = v.InferOutput<typeof settingsSchema>;
