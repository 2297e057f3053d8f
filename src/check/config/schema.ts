import * as v from "valibot";
import { duration } from "../../config/duration.ts";
import { meantBy, parseWith, typedObject } from "../../config/schema.ts";
import { LOCAL_CHECK_CONFIG_FILE, REVIEW_CONTEXT } from "../names.ts";
import { ConfigError } from "./plan.ts";
import { policyKeys } from "./policy-schema.ts";

const MOST_CHECKS = 200;

const text = v.pipe(v.string(), v.regex(/\S/, "expected some text"));
const list = <Item extends v.GenericSchema>(item: Item): v.OptionalSchema<v.ArraySchema<Item, undefined>, undefined> =>
  v.optional(v.array(item));

const repoPath = v.pipe(
  text,
  v.transform((path) => path.replace(/^(!?)(\.\/)+/, "$1")),
  v.check(
    (path) => !/^!?(\/|$)|(^!?|\/)(\.\.|\.git)(\/|$)/.test(path),
    (issue) => `expected a path inside the repository, relative to its root, got ${issue.received}`,
  ),
);

const command = v.pipe(
  v.array(v.string(), (issue) => `expected a function or a command such as ["npm", "test"], got ${issue.received}`),
  v.nonEmpty("expected a command with at least a program"),
);

const checkKeys = {
  name: text,
  run: v.lazy((run) => (typeof run === "function" ? v.function() : command)),
  skip: v.optional(v.function()),
  needs: list(text),
  timeout: v.optional(duration),
  inputs: v.optional(
    v.pipe(
      v.array(repoPath),
      v.check((globs) => globs.some((glob) => !glob.startsWith("!")), "expected at least one glob that includes files"),
    ),
  ),
  outputs: list(v.pipe(repoPath, v.regex(/^[^!]/, "expected a path or a glob, without !"))),
  env: list(text),
  key: v.optional(v.function()),
};

type ObjectSchema = <Entries extends v.ObjectEntries>(
  entries: Entries,
) => v.GenericSchema<unknown, v.InferOutput<v.ObjectSchema<Entries, undefined>>>;

/** local-check ignores keys of its users' own, so in its file only a near miss of a real key is an error. */
const tolerantObject: ObjectSchema = (entries) =>
  v.pipe(
    v.unknown(),
    v.transform((input) => {
      if (typeof input !== "object" || input === null) return input;
      const known = Object.keys(entries);
      const keys = [...known.filter((key) => key in input), ...Object.keys(input).filter((key) => meantBy(key, known))];
      return Object.fromEntries(keys.map((key) => [key, Reflect.get(input, key)]));
    }),
    typedObject(entries),
  );

function configSchema(object: ObjectSchema) {
  return object({
    checks: v.pipe(
      v.array(object(checkKeys)),
      v.nonEmpty("expected at least one check"),
      v.maxLength(MOST_CHECKS, `expected at most ${MOST_CHECKS} checks`),
    ),
    context: v.optional(
      v.pipe(
        text,
        v.maxLength(255, "expected at most 255 characters"),
        v.check(
          (name) => name.trim().toLowerCase() !== REVIEW_CONTEXT.toLowerCase(),
          "expected any name but the review's",
        ),
      ),
    ),
    ...policyKeys,
    setup: list(v.function()),
    worktree: v.optional(object({ keep: list(text) })),
  });
}

export type ValidConfig = v.InferOutput<ReturnType<typeof configSchema>>;

export function validateConfig(config: unknown, file: string): ValidConfig {
  const parsed = parseWith(configSchema(file === LOCAL_CHECK_CONFIG_FILE ? tolerantObject : typedObject), config, file);
  if (!parsed.ok) throw new ConfigError(parsed.problem);
  return parsed.value;
}
