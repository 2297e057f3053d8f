import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { JsonSchema } from "@valibot/to-json-schema";
import { DroverError, messageOf } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import type { Account } from "../account.ts";

export type CodexConfig = Record<string, unknown>;

function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const set = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${set.map(([name, field]) => `${JSON.stringify(name)}=${toml(field)}`).join(",")}}`;
}

export function configFlags(config: CodexConfig): string[] {
  return Object.entries(config).flatMap(([key, value]) => (value === undefined ? [] : ["-c", `${key}=${toml(value)}`]));
}

export interface CodexLogin extends CodexConfig {
  model?: string;
  model_provider?: string;
  model_providers?: Record<string, CodexConfig | undefined>;
}

export function codexHome(): string {
  return process.env.CODEX_HOME ?? join(homedir(), ".codex");
}

function readConfig(home: string): CodexLogin {
  const path = join(home, "config.toml");
  try {
    return Bun.TOML.parse(readText(path) ?? "") as CodexLogin;
  } catch (error) {
    throw new DroverError(`Could not read ${path}: ${messageOf(error)}`);
  }
}

/** The part of the user's own config that says which model to use and how to reach it. The rest is left out. */
export function ownLogin(home: string): CodexLogin {
  const own = readConfig(home);
  const { model, model_provider, model_reasoning_effort, cli_auth_credentials_store, openai_base_url } = own;
  const provider = model_provider && own.model_providers?.[model_provider];
  const model_providers = provider ? { [model_provider]: provider } : undefined;
  return {
    model,
    model_provider,
    model_providers,
    model_reasoning_effort,
    cli_auth_credentials_store,
    openai_base_url,
  };
}

export function accountLogin({ name, base_url = "https://api.openai.com/v1" }: Account): CodexLogin {
  const retries = { request_max_retries: 2, stream_max_retries: 1 };
  const provider = { name, base_url, env_key: "OPENAI_API_KEY", wire_api: "responses", ...retries };
  return { model_provider: "drover", model_providers: { drover: provider } };
}

/** A worktree inherits its clone's trust, and a trusted one's config may start programs. */
export function distrust(worktree: string): CodexConfig {
  return { projects: { [realpathSync(worktree)]: { trust_level: "untrusted" } } };
}

export const UNATTENDED: CodexConfig = {
  approval_policy: "never",
  project_doc_max_bytes: 0,
  web_search: "disabled",
  check_for_update_on_startup: false,
  allow_login_shell: false,
  "analytics.enabled": false,
  "skills.include_instructions": false,
  // A snapshot of the user's shell would bring back the variables that its commands must not get.
  "features.shell_snapshot": false,
  "features.hooks": false,
  "features.apps": false,
  "features.plugins": false,
  "features.multi_agent": false,
};

/** OpenAI's strict mode wants every field required and every object closed, so an optional field may be null instead. */
export function strictSchema(schema: JsonSchema | boolean): JsonSchema {
  if (typeof schema === "boolean") return {};
  const { default: _default, oneOf, anyOf = oneOf, items, properties, ...strict }: JsonSchema = schema;
  const [item] = [items ?? []].flat();
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, JsonSchema] => [
    name,
    schema.required?.includes(name) ? strictSchema(field) : { anyOf: [strictSchema(field), { type: "null" }] },
  ]);
  return {
    ...strict,
    ...(anyOf && { anyOf: anyOf.map(strictSchema) }),
    ...(item && { items: strictSchema(item) }),
    ...(properties && {
      properties: Object.fromEntries(fields),
      required: Object.keys(properties),
      additionalProperties: false,
    }),
  };
}
