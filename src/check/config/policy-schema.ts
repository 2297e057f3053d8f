import * as v from "valibot";
import { typedObject } from "../../config/schema.ts";

const globs = v.array(v.string());
const judge = v.optional(typedObject({ always: v.optional(v.boolean()), paths: v.optional(globs) }));

export const policyKeys = {
  review: v.optional(
    typedObject({
      instructions: v.optional(v.array(typedObject({ paths: globs, text: v.string() }))),
      judges: v.optional(typedObject({ review: judge, security: judge, maintenance: judge })),
    }),
  ),
};
