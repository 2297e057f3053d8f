import * as v from "valibot";
import { CONFIG_DEFAULTS as DEFAULTS } from "../../config/defaults.ts";
import { duration } from "../../config/duration.ts";
import { DEFAULT_CONTEXT, LOCAL_CHECK_CONFIG_FILE, REVIEW_CONTEXT, TOML_CONFIG_FILE } from "../../config/names.ts";
import { described, machineLabel, meantBy, parseWith, typedObject, wordOr } from "../../config/schema.ts";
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

const VARIABLES = "machine.md#variables";
const SERVICES = "machine.md#services";
const TOOLS = "machine.md#tools";
const AUTO = "reuse.md#auto";
const LABELS = "pool.md#where-a-check-runs";
const KEPT = "reuse.md#what-is-kept-between-runs";
const FUNCTIONS = "config.md#in-typescript";

const checkName = described(text, "Shown in the output and the status.");

const checkKeys = {
  script: described(v.optional(text), "In place of `run`: shell text, for `bash -e`.", {
    see: "machine.md#placeholders",
  }),
  job: described(v.optional(label), "The job that it is part of.", { see: "config.md#jobs" }),
  id: described(v.optional(label), "A name by which later checks can use what this one writes to `$GITHUB_OUTPUT`.", {
    see: "machine.md#placeholders",
  }),
  cwd: described(v.optional(text), "The folder that it runs in, from the checkout's root.", {
    unset: "The root",
    see: "machine.md",
  }),
  variables: described(variables, "Environment variables for its command.", { see: VARIABLES }),
  services: described(list(label), "The names of the services that it uses.", { see: SERVICES }),
  runs_on: described(
    runs_on,
    'Labels that its machine must have, such as `["darwin"]`. If this machine lacks any, a worker runs it.',
    { see: LABELS },
  ),
  skip: described(
    v.optional(v.function()),
    "Returns a reason to skip the check, or nothing. The status counts the skips.",
    { see: FUNCTIONS },
  ),
  needs: described(
    list(text),
    "Names of checks, of any job. It starts once they have passed or been skipped; `[]` starts it at once.",
    { unset: "Every check before it in its job" },
  ),
  after: described(
    list(text),
    "Names of checks that only have to end first, as a linter must before a build whose files it would see. Their failure does not hold it back. Nor does a change to them rerun it, unless it opens their outputs.",
    { see: "reuse.md#outputs-that-a-check-does-not-ask-for" },
  ),
  timeout: described(v.optional(duration), "How long it may run.", {
    unset: "No limit",
    see: "machine.md#many-runs-at-once",
  }),
  inputs: described(
    v.optional(wordOr(["auto", "install"], inputGlobs)),
    'The files that its result depends on, so that a pass can be reused: `"auto"` to have drover work them out, `"install"` for a package manager\'s install, or globs.',
    { unset: "It always runs", see: "reuse.md" },
  ),
  ignore: described(
    ignore,
    'Beside `inputs = "auto"`: globs of files whose content does not count, unless the check is seen to open them.',
    { see: AUTO },
  ),
  outputs: described(
    v.optional(wordOr(["auto"], outputGlobs)),
    'The untracked files that later checks need from it: paths or globs, `[]` for none, or `"auto"` for all that it adds.',
    { unset: '`"auto"` for an install. Any other check runs whenever one that needs it does', see: "reuse.md#outputs" },
  ),
  env: described(
    list(text),
    "The names of variables whose values its result depends on. To set one, use `variables`.",
    { see: "reuse.md#written-inputs" },
  ),
  key: described(v.optional(v.function()), "Returns anything else that its result depends on.", {
    see: "reuse.md#written-inputs",
  }),
};

const jobKeys = {
  rewrites: described(
    v.optional(v.boolean()),
    "`true` lets its checks change tracked files, which elsewhere fails the run. The output names the files.",
    { default: DEFAULTS.jobs.rewrites, see: "check.md#what-the-checks-see" },
  ),
  keep: described(list(text), "Like `worktree.keep`, for this job's checkout.", { see: KEPT }),
  variables: described(variables, "Environment variables for its checks.", { see: VARIABLES }),
  tools: described(tools, "Like `tools` at the top level, for its checks.", { see: TOOLS }),
  services: described(list(label), "The names of the services that all its checks use.", { see: SERVICES }),
  ignore: described(ignore, "Like `ignore` at the top level, for its checks.", { see: AUTO }),
  runs_on: described(runs_on, "Labels that all its checks need.", { see: LABELS }),
};

const serviceKeys = {
  run: described(command, "The command, which stays in the foreground. It runs in the checkout."),
  ready: described(v.optional(command), "A command that is tried until it succeeds.", {
    unset: "The port has to take a connection",
  }),
  stop: described(
    v.optional(command),
    "A command that ends a server that outlives `run`, as a container does. It runs even if drover is killed.",
  ),
  port: described(
    v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65_535))),
    "A fixed port, for checks that know no other. Jobs that share one take turns, in order.",
    { unset: "A free one" },
  ),
  variables: described(
    variables,
    "Environment variables for these three commands. They keep your real home, and get no other `variables`.",
  ),
  timeout: described(v.optional(duration), "How long it may take to become ready.", {
    default: DEFAULTS.services.timeout,
  }),
};

const worktreeKeys = {
  keep: described(
    list(text),
    "Gitignore patterns of untracked files that survive between runs, in every checkout. drover still removes what could be stale.",
  ),
};

const context = v.pipe(
  text,
  v.maxLength(255, "expected at most 255 characters"),
  v.check((name) => name.trim().toLowerCase() !== REVIEW_CONTEXT.toLowerCase(), "expected any name but the review's"),
);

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

export function configSchema(file: string) {
  const object: ObjectSchema = file === LOCAL_CHECK_CONFIG_FILE ? tolerantObject : typedObject;
  const run = described(
    v.optional(file === TOML_CONFIG_FILE ? commandOr(`${A_COMMAND}, or shell text under script`) : functionOrCommand),
    'A command such as `["make", "lint"]`, with no shell. A check has either this or `script`.',
    { see: "machine.md" },
  );
  const checks = v.pipe(
    v.array(object({ name: checkName, run, ...checkKeys })),
    v.nonEmpty("expected at least one check"),
    v.maxLength(MOST_CHECKS, `expected at most ${MOST_CHECKS} checks`),
  );
  return object({
    checks: described(checks, `What a commit has to pass: from 1 to ${MOST_CHECKS} checks.`, { see: "check.md" }),
    context: described(v.optional(context), "The name of the status on the forge.", {
      default: DEFAULT_CONTEXT,
      see: "forges.md#drover-protect",
    }),
    ...policyKeys,
    report: described(
      v.optional(v.boolean()),
      "`true` keeps one comment on the pull request with each check's result. The status links to it.",
      { default: DEFAULTS.report, see: "check.md#the-report" },
    ),
    scratch: described(
      v.optional(v.boolean()),
      "`true` gives each job a new home, a place for global installs and a CI runner's variables, at each run.",
      { default: DEFAULTS.scratch, see: "machine.md#scratch" },
    ),
    variables: described(variables, "Environment variables for every check.", { see: VARIABLES }),
    tools: described(
      tools,
      'The programs that the checks use, each with a version such as `"22"`, a range, `"*"`, or the file that pins it.',
      { see: TOOLS },
    ),
    ignore: described(ignore, 'Like a check\'s `ignore`, for every check with `inputs = "auto"`.', { see: AUTO }),
    jobs: described(
      v.optional(v.record(label, object(jobKeys))),
      "Sets of checks that have a checkout of their own, by name.",
      { see: "config.md#jobs" },
    ),
    services: described(
      v.optional(v.record(label, object(serviceKeys))),
      "Servers that checks need, such as a database, by name.",
      { see: SERVICES },
    ),
    split: described(
      v.optional(v.boolean()),
      "`true` lets each commit's scripts decide which checks run side by side, and in which parts.",
      { default: DEFAULTS.split, see: "init.md#order-and-parts" },
    ),
    setup: described(list(v.function()), "They run first, in order, and each may return a teardown.", {
      see: FUNCTIONS,
    }),
    worktree: described(v.optional(object(worktreeKeys)), "What drover's checkouts keep.", { see: KEPT }),
  });
}

export type ValidConfig = v.InferOutput<ReturnType<typeof configSchema>>;

export function validateConfig(config: unknown, file: string): ValidConfig {
  const parsed = parseWith(configSchema(file), config, file);
  if (!parsed.ok) throw new KeyError(file, parsed.mistakes ?? []);
  return parsed.value;
}
