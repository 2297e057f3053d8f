import type { Settings } from "../config/settings.ts";
import { forgeTokenVariables } from "../forge/traits.ts";
import { outsideAnyRepository, withoutVariables } from "../git/git.ts";
import type { Env } from "../system/exec.ts";
import type { Account } from "./account.ts";
import { knownProviders } from "./providers.ts";

const NEVER =
  /^((SLACK|LINEAR)_.*|(.*_)?(GH|GITHUB|GITEA|FORGEJO|GITLAB|SLACK|LINEAR)_.*(TOKEN|PAT|KEY|SECRET)|(SSH|GIT)_ASKPASS|SSH_AUTH_SOCK|GIT_CONFIG_(COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)|(OLD)?PWD|CLAUDECODE)$/;
/** Such a token under any other name, as in `NODE_AUTH_TOKEN` or a registry's address. */
const TOKEN_SHAPE = /\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|lin_(api|oauth)_)[\w-]{20}/;
const OTHER_KEYS: readonly string[] = ["ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY"];

/** Whatever would send a request, or a login, somewhere other than the chosen provider. */
const ROUTING = /^(ANTHROPIC_.*|OPENAI_.*|CLAUDE_CODE_(USE_.*|OAUTH_.*|SUBAGENT_MODEL))$/;

function accountVariables({ api, key, base_url }: Account, model?: string): Env {
  if (api === "openai") return { OPENAI_API_KEY: key, OPENAI_BASE_URL: base_url };
  if (!base_url) return { ANTHROPIC_API_KEY: key };
  // Compatible endpoints differ in the header that they read, and know none of Anthropic's model names.
  const models = ["", "DEFAULT_OPUS_", "DEFAULT_SONNET_", "DEFAULT_HAIKU_"].map((tier) => `ANTHROPIC_${tier}MODEL`);
  return {
    ANTHROPIC_API_KEY: key,
    ANTHROPIC_AUTH_TOKEN: key,
    ANTHROPIC_BASE_URL: base_url,
    ...Object.fromEntries(models.map((name) => [name, model])),
  };
}

/** The user's environment with no token of a forge, Slack or Linear, and no provider's key but the account's. */
export function agentEnvironment(settings: Settings, account: Account | undefined, model?: string): Env {
  const env = withoutVariables(outsideAnyRepository(), NEVER);
  for (const [name, value] of Object.entries(env)) if (TOKEN_SHAPE.test(value ?? "")) delete env[name];
  // The address goes with its key, or the user's own login would be sent there.
  if (env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN) {
    for (const name of Object.keys(env))
      if (env.ANTHROPIC_BASE_URL && /^ANTHROPIC_.*MODEL$/.test(name)) delete env[name];
    delete env.ANTHROPIC_BASE_URL;
  }
  if (env.OPENAI_API_KEY) delete env.OPENAI_BASE_URL;
  const keys = knownProviders(settings).map(({ key_env }) => key_env);
  for (const name of [...forgeTokenVariables(settings), ...OTHER_KEYS, ...keys]) delete env[name];
  return account ? { ...withoutVariables(env, ROUTING), ...accountVariables(account, model) } : env;
}

/** The values in `env` that a log or a comment must not show. */
export function secretsIn(env: Env): string[] {
  const named = Object.entries(env).filter(([name]) => /(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/.test(name));
  return [...new Set(named.flatMap(([, value]) => (value && value.length >= 8 ? [value] : [])))];
}
