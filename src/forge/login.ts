import { secret, secretsPath } from "../config/secrets.ts";
import { capture } from "../system/exec.ts";
import { ForgeError, type ForgeHost } from "./forge.ts";
import { once } from "./requests.ts";
import { FORGE_TRAITS } from "./traits.ts";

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

async function runGh(host: string): Promise<string | undefined> {
  const { exitCode, stdout } = await capture(["gh", "auth", "token", "--hostname", host], { timeout: GH_TIMEOUT_MS });
  return exitCode === 0 ? stdout.trim() : undefined;
}

async function askGh(host: string): Promise<string | undefined> {
  const token = await once(fromGh, host, () => runGh(host));
  if (!token) forgetLogin(host);
  return token;
}

/** Looks only at this host's login, so another host's expired one does no harm. */
export async function findLogin({ kind, host }: ForgeHost): Promise<Login> {
  const { tokenVariables, hasGhLogin } = FORGE_TRAITS[kind];
  const variables = tokenVariables(host);
  const setVariable = `${variables[0]} in the environment or in ${secretsPath()}`;
  const ghLogin = `Run \`gh auth login --hostname ${host}\``;

  const fromVariable = secret(...variables);
  const token = fromVariable ?? (hasGhLogin ? await askGh(host) : undefined);
  if (!token) {
    const fix = hasGhLogin ? `${ghLogin}, or set ${setVariable}.` : `Set ${setVariable} to an access token.`;
    throw new ForgeError("no-login", `There is no login for ${host}. ${fix}`);
  }
  const renewal = fromVariable ? `Set ${setVariable} to a valid token.` : `${ghLogin}.`;
  // fetch would reject such a header with an error that quotes it.
  if (/[^!-~]/.test(token)) {
    throw new ForgeError("no-login", `The token for ${host} holds a space or an unusual character. ${renewal}`);
  }
  return { token, renewal };
}
