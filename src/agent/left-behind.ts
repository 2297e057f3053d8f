// A unit holds no secret, so the service may lack part of the login of the shell that installed it. The unit names
// that part, and no agent runs without it: it would fall back on another account.
import { secretsPath, storedSecret } from "../config/secrets.ts";
import { type Settings, settingsPath } from "../config/settings.ts";
import { forgeTokenVariables } from "../forge/traits.ts";
import type { Env } from "../system/exec.ts";
import { digest } from "../system/hash.ts";
import type { Account } from "./account.ts";
import { agentLogin } from "./login.ts";

/** The unit's variable for that. Its words are `NAME`, or `NAME:mark` where the secrets file had another value. */
export const LEFT_BEHIND = "DROVER_LEFT_BEHIND";

/** Enough to see that a value has changed, and too little to find it by. */
function markOf(value: string): string {
  return digest(value).slice(0, 4);
}

/** The name for a provider's address that was exported beside its key, and so goes with no key from a file. */
export function addressSetting(provider: string): string {
  return `providers.${provider}.base_url`;
}

export function describeLeftBehind(names: string[]): string {
  const words = names.map((name) => {
    const stored = storedSecret(name);
    return stored ? `${name}:${markOf(stored)}` : name;
  });
  return words.join(" ");
}

/** Each name in a unit's environment, with its mark. */
export function leftBehind(env: Env): Map<string, string | undefined> {
  const words = [...(env[LEFT_BEHIND] ?? "").matchAll(/([^\s:]+)(?::(\S+))?/g)];
  return new Map(words.map(([, name = "", mark]) => [name, mark]));
}

/** Whatever the user has put in the secrets file since is their choice. */
function stillLeftBehind(env: Env): string[] {
  return [...leftBehind(env)].flatMap(([name, mark]) => {
    const stored = storedSecret(name);
    return stored && markOf(stored) !== mark ? [] : [name];
  });
}

/** Those of these variables that an agent's work would use, if `env` had them. */
export function partOfLogin(names: string[], settings: Settings, account: Account | undefined, env: Env): string[] {
  // With a provider, an agent needs no more of the environment than a command does.
  const agent = account ? { ...settings.agent, kind: "command" as const } : settings.agent;
  const login = agentLogin({ ...settings, agent }, { ...Object.fromEntries(names.map((name) => [name, "-"])), ...env });
  return names.filter((name) => name in login || name === account?.key_env);
}

/** Why no agent may run in `env`, if that is so. Outside the service nothing is left behind. */
export function whyAnotherLogin(
  settings: Settings,
  account: Account | undefined,
  env: Env = process.env,
): string | undefined {
  const left = stillLeftBehind(env);
  if (left.length === 0) return undefined;
  const refusal = "The service runs no agent, since it would not have the login of the shell that installed it.";
  const orElse = 'or run "drover service install" from a shell without';
  const tokens = forgeTokenVariables(settings).filter((name) => left.includes(name));
  const lacking = [...partOfLogin(left, settings, account, env), ...tokens];
  if (lacking.length > 0) {
    const them = lacking.length > 1 ? "them" : "it";
    return `${refusal} Put that shell's ${lacking.join(", ")} in ${secretsPath()}, ${orElse} ${them}.`;
  }
  if (account && !settings.providers?.[account.name]?.base_url && left.includes(addressSetting(account.name))) {
    const variable = `${account.name.toUpperCase()}_BASE_URL`;
    return `${refusal} Set base_url under [providers.${account.name}] in ${settingsPath()} to that shell's ${variable}, ${orElse} it.`;
  }
  return undefined;
}
