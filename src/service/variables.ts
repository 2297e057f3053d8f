// Which of this shell's variables the service gets. Those that choose an account, region, proxy, certificates or host
// go into its unit. Whatever could be a secret stays out.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { addressSetting } from "../agent/left-behind.ts";
import { exportedLogins, holdsToken } from "../agent/login.ts";
import { knownProviders } from "../agent/providers.ts";
import { storedSecret, storedSecrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { SECRET_NAME, withheldFrom } from "../config/withheld.ts";
import type { ForgeHost } from "../forge/forge.ts";
import { knownHosts } from "../forge/hosts.ts";
import { findLogin, findStoredLogin, tokenVariablesOf } from "../forge/login.ts";

/** Folders and files that need not exist yet. */
const PLACES = [
  ...["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "LOCAL_CHECK_CACHE_DIR"],
  ...["GH_CONFIG_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"],
  ...["GIT_CONFIG_GLOBAL", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_CERT", "GIT_SSL_KEY", "GNUPGHOME"],
];
const PLAIN = ["LANG", "TZ", "CI_REVIEW_PROVIDER", "GH_HOST", "NO_PROXY", "no_proxy"];
const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
/** The service manager sets its own, and this shell's end with its session. */
const OF_THE_SESSION = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

const NAMES_A_PATH = /(FILE|DIR|HOME|CONFIG|CREDENTIALS|CERT|CERTIFICATE|BUNDLE|CLIENT_KEY|PATH)$/;
const OF_A_VENDOR = /^(ANTHROPIC|CLAUDE_CODE|OPENAI|AWS|AZURE|GOOGLE|GCLOUD|GCE|CLOUDSDK|CLOUD_ML|VERTEX)_/;
/** A vendor's values for these may look as random as a key. */
const NAMES_A_CHOICE = /_(PROFILE|REGION|PROJECT|ORGANIZATION|MODEL|ID|ARN|RESOURCE|ACCOUNT|HOST)(_|$)/;
const NAMES_A_SWITCH = /^CLAUDE_CODE_(USE|SKIP|ENABLE|DISABLE)_|_MS$/;

function isPlainAddress(value: string): boolean {
  const path = value.replace(/^(\w+:\/\/)?[^/]*/, "");
  // A proxy or a gateway may take its key in the login, the query or the path.
  return !/[@?#\s;=]/.test(value) && withheldFrom({ ADDRESS: `https://host${path}` }).length === 0;
}

function isNoSecret(name: string, value: string): boolean {
  const found = withheldFrom({ [name]: value });
  if (NAMES_A_SWITCH.test(name)) return /^(\d+|true|false|yes|no|on|off)$/i.test(value);
  if (NAMES_A_PATH.test(name) && isAbsolute(value)) return found.length === 0;
  if (SECRET_NAME.test(name)) return false;
  // Another program, such as sshpass, may take a password.
  if (name === "GIT_SSH_COMMAND") return /^(\S*\/)?ssh /.test(value) && !found.some(({ certain }) => certain);
  if (PROXIES.includes(name) || value.includes("://")) return isPlainAddress(value);
  return found.length === 0 || (OF_A_VENDOR.test(name) && (NAMES_A_CHOICE.test(name) || /^[a-z-]+$/.test(value)));
}

/** The value as a unit holds it, or nothing if it could be a secret. */
export function forUnit(name: string, value: string): string | undefined {
  if (PLACES.includes(name)) return resolve(value);
  if (PLAIN.includes(name)) return value;
  if (/\p{Cc}/u.test(value)) return undefined;
  if (NAMES_A_PATH.test(name) && existsSync(value)) return resolve(value);
  return isNoSecret(name, value) ? value : undefined;
}

export interface ShellVariables {
  carried: Record<string, string>;
  /** The names of those that the secrets file does not make up for. */
  left: string[];
}

function isOnlyInShell(name: string): boolean {
  const value = process.env[name]?.trim();
  return Boolean(value) && value !== storedSecret(name);
}

export function shellVariables(settings: Settings): ShellVariables {
  const names = [...PLACES, ...PLAIN, "GIT_SSH_COMMAND", ...Object.keys(exportedLogins(settings))];
  const variables: ShellVariables = { carried: {}, left: [] };
  for (const name of new Set(names)) {
    const given = process.env[name];
    if (!given || OF_THE_SESSION.includes(name)) continue;
    const value = holdsToken(settings, name, given) ? undefined : forUnit(name, given);
    if (value !== undefined) variables.carried[name] = value;
    else if (isOnlyInShell(name)) variables.left.push(name);
  }
  for (const { name, key_env, base_url } of knownProviders(settings)) {
    if (isOnlyInShell(key_env)) variables.left.push(key_env);
    if (!base_url && process.env[key_env] && process.env[`${name.toUpperCase()}_BASE_URL`])
      variables.left.push(addressSetting(name));
  }
  return { ...variables, left: [...new Set(variables.left)] };
}

/** Whether the service would find a login there that is not known to be this shell's user's. */
async function fallsBack(forge: ForgeHost): Promise<boolean> {
  const logins = await Promise.all([findLogin(forge), findStoredLogin(forge)]).catch(() => undefined);
  if (!logins || logins[0].token === logins[1].token) return false;
  const { userOn } = await import("../forge/repository.ts");
  const [mine, its] = await Promise.all(logins.map((login) => userOn(forge, login).catch(() => undefined)));
  return mine === undefined || mine.login !== its?.login;
}

/** The forge tokens of this shell in whose place the service would use another account's. */
export async function forgeTokensLeft(settings: Settings): Promise<string[]> {
  const found = knownHosts(settings).map(async (forge) => {
    const name = tokenVariablesOf(forge, settings).find((variable) => process.env[variable]?.trim());
    return name && (await fallsBack(forge)) ? [name] : [];
  });
  return (await Promise.all(found)).flat();
}

/** A proxy's address with a login in it cannot be in the unit, and drover and git need it as the agent does. */
export function useStoredProxies(): void {
  const stored = storedSecrets();
  for (const name of PROXIES) if (stored[name]) process.env[name] ||= stored[name];
}
