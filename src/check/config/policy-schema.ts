import * as v from "valibot";
import { typedObject } from "../../config/schema.ts";

const globs = v.array(v.string());
const judge = v.optional(typedObject({ always: v.optional(v.boolean()), paths: v.optional(globs) }));

const count = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

const template = v.optional(
  v.pipe(
    v.string(),
    v.regex(/^\s*(?!.*\{summary\})\S/, "expected a first line that has text, and no {summary}"),
    v.check(
      (text) => !/\{(?!([sS]ubject|summary|type|ticket)\})\w*\}/.test(text),
      "expected no placeholder but {subject}, {Subject}, {summary}, {type} and {ticket}",
    ),
    v.check(
      (text) => !/signed-off-by/i.test(text),
      "cannot sign off for anyone; drover repeats the user's own sign-off",
    ),
  ),
);

export const policyKeys = {
  commit: v.optional(typedObject({ template, mergeTemplate: template, hook: v.optional(v.boolean()) })),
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
      cutoff: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(100))),
      instructions: v.optional(v.array(typedObject({ paths: globs, text: v.string() }))),
      judges: v.optional(typedObject({ review: judge, security: judge, maintenance: judge })),
    }),
  ),
};
