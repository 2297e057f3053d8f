import * as v from "valibot";
import { duration } from "../../config/duration.ts";
import { LOCAL_CHECK_CONFIG_FILE, REVIEW_CONTEXT, TOML_CONFIG_FILE } from "../../config/names.ts";
import { machineLabel, meantBy, parseWith, typedObject } from "../../config/schema.ts";
import { KeyError } from "./plan.ts";
import { policyKeys } from "./policy-schema.ts";

export const MOST_CHECKS = 200;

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

const commandOr = (expected: string): v.GenericSchema<unknown, string[]> =>
  v.pipe(
    v.array(v.string(), (issue) => `expected ${expected}, got ${issue.received}`),
    v.nonEmpty("expected a command with at least a program"),
  );
const A_COMMAND = 'a command such as ["npm", "test"]';
const command = commandOr(A_COMMAND);
const functionOrCommand = v.lazy((run) =>
  typeof run === "function" ? v.function() : commandOr(`a function or ${A_COMMAND}`),
);

// These name folders and stand in placeholders.
const label = v.pipe(v.string(), v.regex(/^\w[\w-]{0,79}$/, "expected a name of letters, digits, _ and -"));
const variableName = v.pipe(v.string(), v.regex(/^[^=\0]+$/, "expected a variable's name"));
const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()], "expected text"), v.transform(String));
const variables = v.optional(v.record(variableName, scalar));
// As a number, Python's 3.10 would be 3.1.
const tools = v.optional(v.record(label, v.pipe(v.string('expected a version in quotes, such as "22"'), text)));
const ignore = list(repoPath);
const runs_on = v.optional(
  v.array(machineLabel, (issue) => `expected labels such as ["darwin"], got ${issue.received}`),
);

const inputGlobs = v.pipe(
  v.array(repoPath, (issue) => `expected "auto", "install" or a list of globs, got ${issue.received}`),
  v.check((globs) => globs.some((glob) => !glob.startsWith("!")), "expected at least one glob that includes files"),
);
const outputGlobs = v.array(
  v.pipe(repoPath, v.regex(/^[^!]/, "expected a path or a glob, without !")),
  (issue) => `expected "auto" or a list of paths, got ${issue.received}`,
);

const checkKeys = {
  name: text,
  script: v.optional(text),
  job: v.optional(label),
  id: v.optional(label),
  cwd: v.optional(text),
  variables,
  services: list(label),
  runs_on,
  skip: v.optional(v.function()),
  needs: list(text),
  after: list(text),
  timeout: v.optional(duration),
  inputs: v.optional(
    v.lazy((inputs) => (inputs === "auto" || inputs === "install" ? v.picklist(["auto", "install"]) : inputGlobs)),
  ),
  ignore,
  outputs: v.optional(v.lazy((outputs) => (outputs === "auto" ? v.literal("auto") : outputGlobs))),
  env: list(text),
  key: v.optional(v.function()),
};

const jobKeys = {
  rewrites: v.optional(v.boolean()),
  keep: list(text),
  variables,
  tools,
  services: list(label),
  ignore,
  runs_on,
};

const serviceKeys = {
  run: command,
  ready: v.optional(command),
  stop: v.optional(command),
  port: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65_535))),
  variables,
  timeout: v.optional(duration),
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

function configSchema(file: string) {
  const object: ObjectSchema = file === LOCAL_CHECK_CONFIG_FILE ? tolerantObject : typedObject;
  const run = file === TOML_CONFIG_FILE ? commandOr(`${A_COMMAND}, or shell text under script`) : functionOrCommand;
  return object({
    checks: v.pipe(
      v.array(object({ ...checkKeys, run: v.optional(run) })),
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
    report: v.optional(v.boolean()),
    scratch: v.optional(v.boolean()),
    variables,
    tools,
    ignore,
    jobs: v.optional(v.record(label, object(jobKeys))),
    services: v.optional(v.record(label, object(serviceKeys))),
    split: v.optional(v.boolean()),
    setup: list(v.function()),
    worktree: v.optional(object({ keep: list(text) })),
  });
}

export type ValidConfig = v.InferOutput<ReturnType<typeof configSchema>>;

export function validateConfig(config: unknown, file: string): ValidConfig {
  const parsed = parseWith(configSchema(file), config, file);
  if (!parsed.ok) throw new KeyError(file, parsed.mistakes ?? []);
  return parsed.value;
}
