import * as v from "valibot";
import { typedObject } from "../../config/schema.ts";

const globs = v.array(v.string());
const judge = v.optional(typedObject({ always: v.optional(v.boolean()), paths: v.optional(globs) }));

const count = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

export const policyKeys = {
  merge: v.optional(typedObject({ method: v.optional(v.picklist(["merge", "squash", "rebase"])) })),
  babysit: v.optional(
    typedObject({
      protected: v.optional(globs),
      bots: v.optional(v.array(v.string())),
      label: v.optional(v.string()),
      maxLines: count,
      maxFiles: count,
      tries: count,
      rounds: count,
    }),
  ),
  review: v.optional(
    typedObject({
      instructions: v.optional(v.array(typedObject({ paths: globs, text: v.string() }))),
      judges: v.optional(typedObject({ review: judge, security: judge, maintenance: judge })),
    }),
  ),
};
