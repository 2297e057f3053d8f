import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentSettings } from "../../config/agent-settings.ts";
import { readText } from "../../system/files.ts";
import { type Access, rulesFor } from "../../system/sandbox/rules.ts";
import { confinedEnvironment } from "../../system/sandbox/sandbox.ts";
import type { Account } from "../account.ts";
import { type Attempt, policyOf } from "../adapter.ts";

export type Config = Record<string, unknown>;

function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const set = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${set.map(([name, field]) => `${JSON.stringify(name)}=${toml(field)}`).join(",")}}`;
}

export function configFlags(config: Config): string[] {
  return Object.entries(config).flatMap(([key, value]) => (value === undefined ? [] : ["-c", `${key}=${toml(value)}`]));
}

export interface Login extends Config {
  model?: string;
  model_provider?: string;
  model_providers?: Record<string, Config | undefined>;
}

/** The part of the user's own config that says which model to use and how to reach it. The rest is left out. */
export function ownLogin(home: string): Login {
  const own = Bun.TOML.parse(readText(join(home, "config.toml")) ?? "") as Login;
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

export function accountLogin({ name, base_url = "https://api.openai.com/v1" }: Account): Login {
  const retries = { request_max_retries: 2, stream_max_retries: 1 };
  const provider = { name, base_url, env_key: "OPENAI_API_KEY", wire_api: "responses", ...retries };
  return { model_provider: "drover", model_providers: { drover: provider } };
}

/** A worktree inherits its clone's trust, and a trusted one's config may start programs. */
export function distrust(worktree: string): Config {
  return { projects: { [realpathSync(worktree)]: { trust_level: "untrusted" } } };
}

export const UNATTENDED: Config = {
  approval_policy: "never",
  project_doc_max_bytes: 0,
  web_search: "disabled",
  check_for_update_on_startup: false,
  allow_login_shell: false,
  "analytics.enabled": false,
  "skills.include_instructions": false,
  // A snapshot of the user's shell would bring back the variables that are withheld below.
  "features.shell_snapshot": false,
  "features.hooks": false,
  "features.apps": false,
  "features.plugins": false,
  "features.multi_agent": false,
};

const ACCESS: Record<Access, string> = { writable: "write", readable: "read", hidden: "deny" };

/**
 * drover's sandbox rules as a permission profile. Wrapping codex itself would leave its login readable to its
 * commands, and macOS allows no sandbox inside another.
 */
export function confinement(attempt: Attempt, agent: AgentSettings): Config {
  const policy = policyOf(attempt);
  // codex starts its commands through its own program.
  const readable = [...policy.readable, dirname(realpathSync(attempt.program))];
  const rules = rulesFor({ ...policy, readable }).map(({ path, access }) => [path, ACCESS[access]]);
  const writes = attempt.access === "write";
  const hosts = (writes && agent.allow_hosts) || [];
  const network = { enabled: hosts.length > 0, domains: Object.fromEntries(hosts.map((host) => [host, "allow"])) };
  const set = confinedEnvironment((writes && attempt.caches) || attempt.scratch);
  return {
    default_permissions: "drover",
    permissions: { drover: { filesystem: { ":root": "read", ...Object.fromEntries(rules) }, network } },
    // Without the proxy, an enabled network is open to every host.
    "features.network_proxy": network.enabled,
    shell_environment_policy: { include_only: [...Object.keys(set), "DROVER_*", attempt.marker.split("=")[0]], set },
  };
}
