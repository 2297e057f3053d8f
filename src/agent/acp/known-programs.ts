// What particular agents have to be told. Every agent gets all of it, and takes no notice of what is for the others.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";
import type { Account } from "../account.ts";
import type { AgentAttempt, AgentSetup } from "../adapter.ts";

export interface Briefing extends Pick<AgentSetup, "account" | "model" | "prices">, Pick<AgentAttempt, "access"> {
  /** Holds the agent's home, and lasts for one try. */
  folder: string;
  /** All else that it gets. */
  env: Env;
}

function saved(path: string, settings: object | string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof settings === "string" ? settings : JSON.stringify(settings));
  return path;
}

function gemini({ model, folder }: Briefing): Env {
  // The user's own settings take this file's place if they are granted.
  saved(join(folder, "home/.gemini/settings.json"), {
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false },
  });
  return { GEMINI_CLI_NO_RELAUNCH: "true", ...(model && { GEMINI_MODEL: model }) };
}

function addressOf({ api, base_url }: Account): string {
  return base_url?.replace(/\/$/, "") ?? (api === "openai" ? "https://api.openai.com/v1" : "https://api.anthropic.com");
}

function copilot({ account, model, env }: Briefing): Env {
  return {
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_ALLOW_ALL: "false",
    // It looks for its shell neither on the PATH nor in SHELL.
    COPILOT_BASH_PATH: env.SHELL?.endsWith("/bash") ? env.SHELL : undefined,
    ...(model && { COPILOT_MODEL: model }),
    ...((account || env.COPILOT_PROVIDER_BASE_URL) && { COPILOT_OFFLINE: "true" }),
    ...(account && {
      COPILOT_PROVIDER_TYPE: account.api,
      COPILOT_PROVIDER_BASE_URL: addressOf(account),
      COPILOT_PROVIDER_API_KEY: account.key,
      COPILOT_PROVIDER_API_KEY_COMMAND: undefined,
      COPILOT_PROVIDER_BEARER_TOKEN: undefined,
      COPILOT_PROVIDER_WIRE_API: account.api === "openai" ? "responses" : undefined,
    }),
  };
}

/** It reports no cost for a model whose size it does not know. */
const OPENCODE_LIMIT = { context: 200_000, output: 32_000 };

/** It counts the cost itself, given the prices. The tokens that it reports are only its last request's. */
function opencodeProvider(account: Account, { model, prices }: Briefing): object {
  const { api } = account;
  const baseURL = addressOf(account) + (api === "anthropic" ? "/v1" : "");
  const models = model && { [model.replace(`${api}/`, "")]: prices ? { cost: prices, limit: OPENCODE_LIMIT } : {} };
  return {
    enabled_providers: [api],
    provider: { [api]: { options: { baseURL, apiKey: `{env:${account.key_env}}` }, models } },
  };
}

function opencode(briefing: Briefing): Env {
  const { account, access, folder } = briefing;
  const change = access === "write" ? "ask" : "deny";
  // Or it would download its kit for plugins into each new home.
  saved(join(folder, "home/.config/opencode/.npmrc"), "offline=true\n");
  return {
    // It serves its tools and its settings on loopback, which every check can reach.
    OPENCODE_SERVER_PASSWORD: crypto.randomUUID(),
    // Its own login would come first, and go to the provider's address.
    ...(account && { OPENCODE_AUTH_CONTENT: "{}" }),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    // By default it asks for nothing. Each tool is named, or the user's own rule for it would come first.
    OPENCODE_PERMISSION: JSON.stringify({
      ...{ "*": "ask", read: "ask", grep: "ask", glob: "ask", external_directory: "ask", todowrite: "allow" },
      ...{ edit: change, bash: change, task: "deny", skill: "deny", webfetch: "deny", websearch: "deny" },
    }),
    OPENCODE_CONFIG: saved(join(folder, "opencode.json"), {
      // These two would run the checkout's own programs, with the key.
      formatter: false,
      lsp: false,
      share: "disabled",
      snapshot: false,
      agent: { title: { disable: true } },
      experimental: { continue_loop_on_deny: true },
      ...(account && opencodeProvider(account, briefing)),
    }),
  };
}

/** Writes their settings, and returns their variables. */
export function briefKnownPrograms(briefing: Briefing): Env {
  return { ...gemini(briefing), ...copilot(briefing), ...opencode(briefing) };
}

/** With no login, opencode sends the work to a free service of its makers'. */
export function isFallbackModel(name: string): boolean {
  return name.startsWith("opencode/");
}
