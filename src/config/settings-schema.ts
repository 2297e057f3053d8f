import * as v from "valibot";
import { agentSettings, providersSettings } from "./agent-settings.ts";
import { duration } from "./duration.ts";
import { typedObject } from "./schema.ts";
import { httpUrl } from "./url.ts";

const forge = typedObject({ kind: v.picklist(["github", "gitea"]), api: v.optional(httpUrl) });

const dollars = v.optional(v.pipe(v.number(), v.gtValue(0)));

export const settingsSchema = typedObject({
  repos: v.optional(v.record(v.string(), typedObject({ sandbox: v.optional(v.boolean()) }))),
  review: v.optional(typedObject({ budget_usd: dollars, timeout: v.optional(duration) })),
  agent: v.optional(agentSettings),
  providers: v.optional(providersSettings),
  forges: v.optional(v.record(v.string(), forge)),
  check: v.optional(
    typedObject({ pass_env: v.optional(v.array(v.string())), cache_gb: v.optional(v.pipe(v.number(), v.minValue(0))) }),
  ),
});

/** Every section is optional, so a user with no settings file loads no schema. */
export type Settings = v.InferOutput<typeof settingsSchema>;
