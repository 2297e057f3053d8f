// What the runner sends back. The repository's own code runs there, and can send anything.
import * as v from "valibot";
import type { CallName } from "./protocol.ts";

const [text, id] = [v.string(), v.number()];
const [texts, indexes] = [v.array(text), v.array(id)];
const nothing = v.optional(v.null());

export const fromRunnerSchema = v.variant("type", [
  v.object({ type: v.literal("answer"), id, value: v.optional(v.unknown()) }),
  v.object({ type: v.literal("failure"), id, message: text, invalidConfig: v.boolean() }),
  // The process groups of the commands that are alive. Signalling 0 or 1 would reach far more than a group.
  v.object({ type: v.literal("groups"), groups: v.array(v.pipe(id, v.integer(), v.minValue(2))) }),
]);
export type FromRunner = v.InferOutput<typeof fromRunnerSchema>;

/** The parts of a plan that decide what runs and where. A job's name becomes a folder's. */
const plan = v.looseObject({
  context: text,
  jobs: v.array(v.looseObject({ name: v.pipe(text, v.regex(/^(?!\.\.?$)[^/]*$/)), keep: texts })),
  checks: v.array(
    v.looseObject({ index: id, name: text, job: text, requires: indexes, waitsFor: indexes, after: indexes }),
  ),
  policy: v.looseObject({}),
  loadedFiles: texts,
});

export const ANSWERS: Record<CallName, v.GenericSchema> = {
  load: plan,
  adopt: nothing,
  prepare: v.array(v.tuple([text, v.nullable(text)])),
  setup: nothing,
  key: text,
  skip: v.nullish(text),
  serve: nothing,
  run: texts,
  ping: nothing,
  teardown: nothing,
};
