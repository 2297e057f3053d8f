import { secret, secretsPath, storedSecret } from "../config/secrets.ts";
import { loadSettings, type Settings, settingsPath } from "../config/settings.ts";
import { capture } from "../system/exec.ts";
import { ForgeError, type ForgeHost } from "./forge.ts";
import { entryOf, knownHosts } from "./hosts.ts";
import { once } from "./requests.ts";
import { FORGE_TRAITS, forgeTokenVariables, isGitHubCloud } from "./traits.ts";

export interface Login {
  token: string;
  /** Tells the user how to replace the token. */
  renewal: string;
}

// A locked keychain can keep gh waiting for a password that nobody is there to type.
const GH_TIMEOUT_MS = 8000;

const fromGh = new Map<string, Promise<string | undefined>>();

/** Makes the next `findLogin` ask gh again, so that a long-running process notices a new login. */
export function forgetLogin(host: string): void {
  fromGh.delete(host);
}

async function runGh(host: string, settings: Settings): Promise<string | undefined> {
  // gh would answer with a variable's token, whichever host that belongs to.
  const env = { ...process.env };
  for (const name of forgeTokenVariables(settings)) delete env[name];
  const argv = ["gh", "auth", "token", "--hostname", host];
  const { exitCode, stdout } = await capture(argv, { env, timeout: GH_TIMEOUT_MS });
  return exitCode === 0 ? stdout.trim() : undefined;
}

async function askGh(host: string, settings: Settings): Promise<string | undefined> {
  const token = await once(fromGh, host, () => runGh(host, settings));
  if (!token) forgetLogin(host);
  return token;
}

/** The other servers that would read the same variables. Two names for one API are one server. */
function rivalsOf({ kind, host, api }: ForgeHost, settings: Settings): string[] {
  if (isGitHubCloud(host)) return [];
  return knownHosts(settings)
    .filter((other) => other.kind === kind && !isGitHubCloud(other.host) && other.host !== host && other.api !== api)
    .map((other) => other.host);
}

/** The variables that may hold this host's token, in order of precedence. */
export function tokenVariablesOf(forge: ForgeHost, settings: Settings): string[] {
  const own = entryOf(forge.host, settings)?.token_env;
  if (own) return [own];
  if (rivalsOf(forge, settings).length > 0) return [];
  const taken = Object.values(settings.forges ?? {}).map(({ token_env }) => token_env);
  return FORGE_TRAITS[forge.kind].tokenVariables(forge.host).filter((name) => !taken.includes(name));
}

function howToSetToken(forge: ForgeHost, settings: Settings): string {
  const { kind, host } = forge;
  const where = `in the environment or in ${secretsPath()}`;
  const [variable] = tokenVariablesOf(forge, settings);
  if (variable) return `Set ${variable} ${where} to a valid access token.`;
  const [shared] = FORGE_TRAITS[kind].tokenVariables(host);
  const rivals = rivalsOf(forge, settings).join(" or ") || "the host that names it";
  const suggested = `TOKEN_${host.toUpperCase().replace(/[^A-Z\d]+/g, "_")}`;
  const lines = `${entryOf(host, settings) ? "" : `kind = "${kind}" and `}token_env = "${suggested}"`;
  return (
    `${shared} is not sent there, since it may belong to ${rivals}. ` +
    `Add ${lines} under [forges."${host}"] in ${settingsPath()}, and set that variable ${where}.`
  );
}

/** Looks only at this host's login, so another host's expired one does no harm. */
export function findLogin(forge: ForgeHost): Promise<Login> {
  return loginFrom(forge, secret);
}

/** The login of a process that has no token in its environment, such as the service. */
export function findStoredLogin(forge: ForgeHost): Promise<Login> {
  return loginFrom(forge, storedSecret);
}

async function loginFrom(forge: ForgeHost, read: typeof secret): Promise<Login> {
  const { kind, host } = forge;
  const { hasGhLogin } = FORGE_TRAITS[kind];
  const settings = await loadSettings();
  const setToken = howToSetToken(forge, settings);
  const ghLogin = `Run \`gh auth login --hostname ${host}\``;

  const fromVariable = read(...tokenVariablesOf(forge, settings));
  const token = fromVariable ?? (hasGhLogin ? await askGh(host, settings) : undefined);
  if (!token) {
    const fix = hasGhLogin ? `${ghLogin}, or use a variable. ${setToken}` : setToken;
    throw new ForgeError("no-login", `There is no login for ${host}. ${fix}`);
  }
  const renewal = fromVariable ? setToken : `${ghLogin}.`;
  // fetch would reject such a header with an error that quotes it.
  if (/[^!-~]/.test(token)) {
    throw new ForgeError("no-login", `The token for ${host} holds a space or an unusual character. ${renewal}`);
  }
  return { token, renewal };
}
