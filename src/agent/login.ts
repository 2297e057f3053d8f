// The variables by which an agent program reaches its model. Its commands get none that could hold a secret.
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { storedSecrets } from "../config/secrets.ts";
import { type Settings, settingsPath } from "../config/settings.ts";
import { forgeTokenVariables } from "../forge/traits.ts";
import { withoutVariables } from "../git/git.ts";
import { DroverError } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { claudeSettings } from "./claude/settings.ts";
import { codexHome, ownLogin } from "./codex/config.ts";
import { knownProviders } from "./providers.ts";

const NETWORK = [
  "(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy",
  "SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|(REQUESTS|CURL)_CA_BUNDLE|DO_NOT_TRACK",
];
const CLAUDE = [
  "ANTHROPIC_(?!ADMIN_).*|CLAUDE_CONFIG_DIR|API_TIMEOUT_MS|MAX_THINKING_TOKENS|DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING.*)",
  "CLAUDE_CODE_(USE_.*|SKIP_.*_AUTH|OAUTH_(TOKEN|REFRESH_TOKEN|SCOPES)|API_KEY_HELPER_TTL_MS|SUBAGENT_MODEL|MAX_.*)",
  "CLAUDE_CODE_(CLIENT_(CERT|KEY|KEY_PASSPHRASE)|CERT_STORE|PROXY_.*|ENABLE_PROXY_AUTH_HELPER)",
  "CLAUDE_CODE_DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS|1M_CONTEXT|(ADAPTIVE_)?THINKING|LEGACY_MODEL_REMAP)",
];
// Its login may be in the desktop's keyring, which is on the session bus.
const CODEX = [
  "OPENAI_(?!ADMIN_).*|CODEX_(HOME|SQLITE_HOME|ACCESS_TOKEN|CA_CERTIFICATE|OSS_(BASE_URL|PORT))",
  "DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR",
];
const BY_KIND: Record<string, string[]> = { claude: CLAUDE, codex: CODEX };
const AWS = "AWS_.*";

/** A cloud's credentials are part of claude's login only where it is switched to that cloud. */
const CLOUDS: Record<string, string> = {
  BEDROCK: AWS,
  MANTLE: AWS,
  ANTHROPIC_AWS: AWS,
  VERTEX:
    "CLOUD_ML_.*|VERTEX_REGION_.*|CLOUDSDK_.*|GCE_METADATA_.*|GCLOUD_PROJECT|" +
    "GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_(QUOTA_)?PROJECT|EXTERNAL_ACCOUNT_.*)",
  FOUNDRY:
    "AZURE_(CLIENT_.*|TENANT_ID|AUTHORITY_HOST|CONFIG_DIR|FEDERATED_TOKEN_FILE|TOKEN_CREDENTIALS|USERNAME|PASSWORD)|" +
    "IDENTITY_(ENDPOINT|HEADER|SERVER_THUMBPRINT)|MSI_(ENDPOINT|SECRET)",
};

const OTHER_KEYS: readonly string[] = ["ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY"];
const TOKEN_NAME = /^(.*_)?(GH|GITHUB|GITEA|FORGEJO|GITLAB|SLACK|LINEAR)_.*(TOKEN|PAT|KEY|SECRET)$/;
/** Such a token under any other name, as in `NODE_AUTH_TOKEN` or a registry's address. */
const TOKEN_SHAPE = /\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|lin_(api|oauth)_)[\w-]{20}/;

/** Whether a variable holds a token of a forge, Slack or Linear. */
export function holdsToken(settings: Settings, name: string, value: string = ""): boolean {
  const variables = forgeTokenVariables(settings);
  if (variables.includes(name) || TOKEN_NAME.test(name) || TOKEN_SHAPE.test(value)) return true;
  const tokens = [process.env, storedSecrets()].flatMap((env) => variables.map((variable) => env[variable]?.trim()));
  return tokens.some((token) => token && (token === value.trim() || (token.length >= 20 && value.includes(token))));
}

function claudeClouds(env: Record<string, unknown>): string[] {
  return Object.keys(CLOUDS).filter((cloud) => /^(1|true|yes|on)$/i.test(String(env[`CLAUDE_CODE_USE_${cloud}`])));
}

/** The variables that the provider in the user's Codex settings reads. */
function codexProviderVariables(): string[] {
  const { model_provider = "", model_providers } = ownLogin(codexHome());
  const { env_key, env_http_headers } = model_providers?.[model_provider] ?? {};
  return [env_key ?? [], Object.values(env_http_headers ?? {})].flat().map(String);
}

function cloudPatterns(kind: string, env: Env): string[] {
  if (kind === "claude") return claudeClouds({ ...env, ...claudeSettings().env }).flatMap((name) => CLOUDS[name] ?? []);
  return kind === "codex" && ownLogin(codexHome()).model_provider?.startsWith("amazon-bedrock") ? [AWS] : [];
}

/** Whether a variable is part of the login of the user's kind of agent. A provider's account needs no cloud. */
function loginRule({ agent }: Settings, env: Env, isOwn: boolean): (name: string) => boolean {
  const kind = agent?.kind ?? SETTINGS_DEFAULTS.agent.kind;
  const patterns = [...NETWORK, ...(BY_KIND[kind] ?? []), ...(isOwn ? cloudPatterns(kind, env) : [])];
  const pattern = new RegExp(`^(${patterns.join("|")})$`);
  return (name) => pattern.test(name);
}

/** An address goes with the key that was set beside it, or the user's own login would be sent there. */
function withoutProviders(settings: Settings, given: Env, named: string[]): Env {
  const keys = [...knownProviders(settings).map(({ key_env }) => key_env), ...OTHER_KEYS];
  const isLeftOut = (name: string): boolean => Boolean(given[name]) && keys.includes(name) && !named.includes(name);
  let env: Env = Object.fromEntries(Object.entries(given).filter(([name]) => !isLeftOut(name)));
  if (given.ANTHROPIC_BASE_URL && ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"].some(isLeftOut))
    env = withoutVariables(env, /^ANTHROPIC_(BASE_URL|.*MODEL)$/);
  return isLeftOut("OPENAI_API_KEY") ? withoutVariables(env, /^OPENAI_BASE_URL$/) : env;
}

function namedVariables({ agent: { kind, pass_env = [] } = {} }: Settings): string[] {
  return [...pass_env, ...(kind === "codex" ? codexProviderVariables() : [])];
}

/** What the environment holds that could be part of a login, whichever agent or cloud is chosen later. */
export function exportedLogins(settings: Settings): Env {
  const named = namedVariables(settings);
  const pattern = new RegExp(`^(${[...NETWORK, ...CLAUDE, ...CODEX, ...Object.values(CLOUDS)].join("|")})$`);
  const exported = Object.entries(withoutProviders(settings, process.env, named));
  return Object.fromEntries(exported.filter(([name]) => pattern.test(name) || named.includes(name)));
}

/**
 * The variables that make up the agent's own login, and those that `pass_env` names, from the environment or else the
 * secrets file. Throws when `pass_env` names a token of a forge, Slack or Linear.
 */
export function agentLogin(settings: Settings, exported: Env = process.env, isOwn: boolean = true): Env {
  const passed = settings.agent?.pass_env ?? [];
  const named = isOwn ? namedVariables(settings) : passed;
  // A key in the secrets file does not take away an address that was exported.
  const sources = [{ ...storedSecrets(), ...exported }, exported];
  const env: Env = Object.assign({}, ...sources.map((source) => withoutProviders(settings, source, named)));
  const token = passed.find((name) => holdsToken(settings, name, env[name]));
  if (token) {
    const problem = `${token} holds a token of a forge, Slack or Linear, which no agent may have`;
    throw new DroverError(`${settingsPath()}: agent.pass_env: ${problem}`);
  }
  const isLogin = loginRule(settings, env, isOwn);
  const chosen = Object.entries(env).filter(([name]) => isLogin(name) || named.includes(name));
  return Object.fromEntries(chosen.filter(([name, value]) => !holdsToken(settings, name, value)));
}

/** The same of the `env` in the user's Claude settings, where a key is the login. */
export function claudeSettingsLogin(settings: Settings, isOwn: boolean): Env {
  const isLogin = loginRule(settings, { ...storedSecrets(), ...process.env }, isOwn);
  const all = Object.entries(claudeSettings().env ?? {}).map(([name, value]) => [name, String(value)] as const);
  const isWanted = (name: string): boolean => isLogin(name) || (settings.agent?.pass_env ?? []).includes(name);
  return Object.fromEntries(all.filter(([name, value]) => isWanted(name) && !holdsToken(settings, name, value)));
}
