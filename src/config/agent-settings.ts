import * as v from "valibot";
import { SETTINGS_DEFAULTS as DEFAULTS } from "./defaults.ts";
import { described, httpUrl, secretVariable, typedObject } from "./schema.ts";

const text = v.pipe(v.string(), v.nonEmpty("must not be empty"));
const dollars = v.pipe(v.number(), v.minValue(0));

const prices = typedObject({
  input: described(dollars, "For a million input tokens."),
  output: described(dollars, "For a million output tokens."),
  cache_read: described(v.optional(dollars), "For a million tokens read from the cache.", { unset: "As `input`" }),
  cache_write: described(v.optional(dollars), "For a million tokens written to the cache.", { unset: "As `input`" }),
});

/** Dollars per million tokens. */
export type Prices = v.InferOutput<typeof prices>;

const pricesKey = described(v.optional(prices), "What the model costs, in dollars, for counting against your limits.", {
  see: "agents.md#what-every-job-gets",
});

export const AGENT_KINDS = ["claude", "codex", "acp", "command"] as const;

export type AgentKind = (typeof AGENT_KINDS)[number];

/** Whether an agent of this kind is the program that `command` names, and runs in drover's own sandbox. */
export function runsCommand(kind: AgentKind | undefined): boolean {
  return kind === "acp" || kind === "command";
}

export const agentSettings = v.pipe(
  typedObject({
    kind: described(v.optional(v.picklist(AGENT_KINDS)), "Which agent does the work that needs a model.", {
      default: DEFAULTS.agent.kind,
    }),
    path: described(v.optional(text), "Where `claude` or `codex` is. A relative path starts at the settings folder.", {
      unset: "Found on the `PATH`",
    }),
    command: described(
      v.optional(v.pipe(v.array(v.string()), v.nonEmpty("must name a program"))),
      "The program and arguments of an `acp` or `command` agent, which must have one. It runs in the checkout, so give a script's absolute path.",
      { see: "agents.md#an-acp-agent" },
    ),
    model: described(v.optional(text), "The model.", { unset: "The agent's own", see: "agents.md#providers" }),
    cheap_model: described(v.optional(text), "The model that decides which judges to skip.", {
      unset: "`haiku` for `claude` at Anthropic, else `model`",
      see: "review.md#skipping-judges",
    }),
    prices: pricesKey,
    pass_env: described(
      v.optional(v.array(v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "expected the name of a variable")))),
      "The names of further variables for the agent's program.",
      { see: "agents.md#its-variables" },
    ),
    sandbox: described(
      v.optional(v.boolean()),
      "`false` runs an `acp` or `command` agent unconfined. It still gets only its own variables.",
      { default: DEFAULTS.agent.sandbox, see: "agents.md#the-sandbox" },
    ),
    grant_files: described(
      v.optional(v.array(v.pipe(v.string(), v.regex(/^~?\/./, "must start with / or ~/")))),
      "Files and folders that a confined `acp` or `command` agent may read. Each starts with `/` or `~/`.",
      { see: "agents.md#the-sandbox" },
    ),
    allow_commands: described(
      v.optional(v.array(text)),
      'More commands that `claude` may run, by prefix, such as `["bazel", "./ci.sh"]`. They still run in its sandbox.',
      { see: "agents.md#what-every-job-gets" },
    ),
    allow_hosts: described(
      v.optional(v.array(text)),
      "Hosts that the commands of `claude` or `codex` may reach while it edits.",
      { see: "agents.md#what-every-job-gets" },
    ),
  }),
  v.check(
    ({ kind, command }) => !runsCommand(kind) || command !== undefined,
    ({ input }) => `kind = "${input.kind}" needs a command`,
  ),
  v.check(
    ({ kind, command }) => kind !== undefined || command === undefined,
    'a command needs kind = "command" or "acp"',
  ),
  v.check(({ kind, grant_files }) => runsCommand(kind) || !grant_files, 'grant_files needs kind = "command" or "acp"'),
);

export type AgentSettings = v.InferOutput<typeof agentSettings>;

export function wantsSandbox({ sandbox }: AgentSettings): boolean {
  return sandbox ?? DEFAULTS.agent.sandbox;
}

const provider = typedObject({
  base_url: described(v.optional(httpUrl), "The address of its API. A provider that is not built in must have one."),
  api: described(
    v.optional(v.picklist(["anthropic", "openai"])),
    "The API that it speaks: `anthropic` for `claude`, or `openai`, the Responses API, for `codex`.",
    { default: DEFAULTS.providers.api },
  ),
  key_env: described(v.optional(secretVariable), "The name of the variable that holds its key.", {
    unset: "`NAME_API_KEY`",
  }),
  model: described(
    v.optional(text),
    "The model. If the provider has one, `cheap_model` and `prices` under `[agent]` are not used either.",
    { unset: "As under `[agent]`" },
  ),
  cheap_model: described(v.optional(text), "The model that decides which judges to skip.", {
    see: "review.md#skipping-judges",
  }),
  prices: pricesKey,
});

export type ProviderSettings = v.InferOutput<typeof provider>;

export const providersSettings = v.record(
  v.pipe(v.string(), v.regex(/^(?!login$)[a-z][a-z\d_-]*$/, 'expected a name in lower case, other than "login"')),
  provider,
);
