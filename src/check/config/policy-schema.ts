import * as v from "valibot";
import { CONFIG_DEFAULTS as DEFAULTS } from "../../config/defaults.ts";
import { described, typedObject } from "../../config/schema.ts";

const globs = v.array(v.string());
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

const commit = typedObject({
  template: described(
    template,
    "The message of a repair or a task's commit. It may hold `{subject}`, `{Subject}`, `{summary}`, `{type}` and `{ticket}`.",
    { unset: "The branch's convention" },
  ),
  mergeTemplate: described(template, "The same, for a merge of the base.", { unset: "The branch's convention" }),
  hook: described(v.optional(v.boolean()), "`false` leaves out the `commit-msg` hook.", {
    default: DEFAULTS.commit.hook,
  }),
});

const merge = typedObject({
  method: described(
    v.optional(v.picklist(["merge", "squash", "rebase"])),
    "How `drover merge` merges, unless it is given `--method`.",
    { unset: "The first of these that the forge allows" },
  ),
});

const GATE = "babysit.md#the-gate-before-every-push";

const babysit = typedObject({
  tries: described(count, "How often the agent may try to mend one failure.", { default: DEFAULTS.babysit.tries }),
  rounds: described(count, "How many rounds of repairs may follow one push of yours.", {
    default: DEFAULTS.babysit.rounds,
  }),
  maxLines: described(count, "A repair that changes more lines is held for you.", {
    default: DEFAULTS.babysit.maxLines,
    see: GATE,
  }),
  maxFiles: described(count, "A repair that changes more files is held for you.", {
    default: DEFAULTS.babysit.maxFiles,
    see: GATE,
  }),
  protected: described(
    v.optional(globs),
    "Globs, besides the built-in ones. An agent's change to such a path is held for you.",
    { see: GATE },
  ),
  label: described(v.optional(v.string()), "A pull request with this label is left alone.", {
    unset: DEFAULTS.babysit.labels.map((label) => `\`${label}\``).join(" or "),
    see: "babysit.md",
  }),
  bots: described(
    v.optional(v.array(v.string())),
    "The review bots whose comments are acted on. Your list replaces the default one.",
    { default: DEFAULTS.babysit.bots, see: "babysit.md#comments" },
  ),
});

function judge(about: string, unset?: string) {
  const keys = typedObject({
    always: described(v.optional(v.boolean()), "`true` never skips it.", { default: DEFAULTS.review.always }),
    paths: described(v.optional(globs), "Globs. It is not skipped when such a file has changed.", { unset }),
  });
  return described(v.optional(keys), `The judge of ${about}.`);
}

const instruction = typedObject({
  paths: described(globs, "Globs of the files that it is about."),
  text: described(v.string(), "What the judges are told."),
});

const review = typedObject({
  cutoff: described(
    v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(100))),
    "A finding that scores under this is folded away and does not block, unless it is among the gravest.",
    { default: DEFAULTS.review.cutoff, see: "review.md#the-editor" },
  ),
  instructions: described(
    v.optional(v.array(instruction)),
    "Instructions that the judges get when a changed file matches.",
  ),
  judges: described(
    v.optional(
      typedObject({
        review: judge("correctness and design", "Every file"),
        security: judge("security", "Every file"),
        maintenance: judge("maintenance"),
      }),
    ),
    "When `--dynamic-skip` may not skip a judge.",
    { see: "review.md#skipping-judges" },
  ),
});

export const policyKeys = {
  commit: described(v.optional(commit), "The messages of drover's own commits. Read from the base branch.", {
    see: "babysit.md#commit-messages",
  }),
  merge: described(v.optional(merge), "How pull requests are merged. Read from the base branch.", {
    see: "merge.md#what-it-waits-for",
  }),
  babysit: described(v.optional(babysit), "What repairs may do. Read from the base branch.", {
    see: "babysit.md#caps-and-settings",
  }),
  review: described(v.optional(review), "How changes are reviewed. Read from the base branch.", {
    see: "review.md#guidelines",
  }),
};
