import type { Settings } from "../config/settings.ts";
import { withoutVariables } from "../git/git.ts";
import type { Env } from "../system/exec.ts";
import { isHarmless } from "../system/sandbox/harmless.ts";
import type { Account } from "./account.ts";
import { agentLogin, holdsToken } from "./login.ts";

/** What a program needs outside the sandbox, besides what confined code gets. */
const UNCONFINED = /^(TMPDIR|XDG_(CACHE|STATE)_HOME|COLORTERM|TERM_PROGRAM|TERMINFO(_DIRS)?|EDITOR|VISUAL)$/;

/** Whatever would send a request, or a login, somewhere other than the chosen provider. */
const ROUTING = /^(ANTHROPIC_.*|OPENAI_.*|CODEX_ACCESS_TOKEN|CLAUDE_CODE_(USE_.*|OAUTH_.*|SUBAGENT_MODEL))$/;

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

/**
 * All that an agent program gets: the harmless variables, those that `pass_env` names, and its own login or else the
 * account's key. `configured` are the variables in the program's own settings.
 */
export function agentEnvironment(settings: Settings, account?: Account, model?: string, configured: Env = {}): Env {
  const harmless = Object.entries(process.env).filter(
    ([name, value = ""]) => (isHarmless(name, value) || UNCONFINED.test(name)) && !holdsToken(settings, name, value),
  );
  const env = { ...Object.fromEntries(harmless), ...agentLogin(settings, process.env, !account), ...configured };
  return account ? { ...withoutVariables(env, ROUTING), ...accountVariables(account, model) } : env;
}
