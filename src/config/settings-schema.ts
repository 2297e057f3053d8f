import * as v from "valibot";
import { typedObject } from "./schema.ts";

const httpUrl = v.pipe(
  v.string(),
  v.regex(/^https?:\/\/[^\s/@]+(\/\S*)?$/, "expected an http or https URL with no login in it"),
  v.transform((url) => url.replace(/\/+$/, "")),
);

const forge = typedObject({ kind: v.picklist(["github", "gitea"]), api: v.optional(httpUrl) });

export const settingsSchema = typedObject({
  forges: v.optional(v.record(v.string(), forge)),
  check: v.optional(
    typedObject({ pass_env: v.optional(v.array(v.string())), cache_gb: v.optional(v.pipe(v.number(), v.minValue(0))) }),
  ),
});

/** Every section is optional, so a user with no settings file loads no schema. */
export type Settings = v.InferOutput<typeof settingsSchema>;
