import * as v from "valibot";
import { httpUrl, secretVariable, typedObject } from "./schema.ts";

const text = v.pipe(v.string(), v.nonEmpty("must not be empty"));
const dollars = v.pipe(v.number(), v.minValue(0));

const prices = typedObject({
  input: dollars,
  output: dollars,
  cache_read: v.optional(dollars),
  cache_write: v.optional(dollars),
});

/** Dollars per million tokens. */
export type Prices = v.InferOutput<typeof prices>;

const models = { model: v.optional(text), cheap_model: v.optional(text), prices: v.optional(prices) };

export const AGENT_KINDS = ["claude", "codex", "acp", "command"] as const;

export type AgentKind = (typeof AGENT_KINDS)[number];

/** Whether an agent of this kind is the program that `command` names, and runs in drover's own sandbox. */
export function runsCommand(kind: AgentKind | undefined): boolean {
  return kind === "acp" || kind === "command";
}

export const agentSettings = v.pipe(
  typedObject({
    kind: v.optional(v.picklist(AGENT_KINDS)),
    command: v.optional(v.pipe(v.array(v.string()), v.nonEmpty("must name a program"))),
    sandbox: v.optional(v.boolean()),
    grant_files: v.optional(v.array(v.pipe(v.string(), v.regex(/^~?\/./, "must start with / or ~/")))),
    path: v.optional(text),
    allow_commands: v.optional(v.array(text)),
    allow_hosts: v.optional(v.array(text)),
    pass_env: v.optional(v.array(v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "expected the name of a variable")))),
    ...models,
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

const provider = typedObject({
  api: v.optional(v.picklist(["anthropic", "openai"])),
  base_url: v.optional(httpUrl),
  key_env: v.optional(secretVariable),
  ...models,
});

export type ProviderSettings = v.InferOutput<typeof provider>;

export const providersSettings = v.record(
  v.pipe(v.string(), v.regex(/^(?!login$)[a-z][a-z\d_-]*$/, 'expected a name in lower case, other than "login"')),
  provider,
);
