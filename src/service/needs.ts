import { chooseAccount } from "../agent/account.ts";
import { LEFT_BEHIND, leftBehind, partOfLogin, whyAnotherLogin } from "../agent/left-behind.ts";
import { findProgram } from "../agent/run.ts";
import { runsCommand } from "../config/agent-settings.ts";
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { secret, secretsPath, storedSecret, storedSecrets } from "../config/secrets.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { forgeTokenVariables } from "../forge/traits.ts";
import { SERVICE_NAMES, SERVICES } from "../notify/services.ts";
import { registryLogin } from "../run/grants.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { sandboxProblem } from "../system/sandbox/sandbox.ts";
import type { Unit } from "./units/unit.ts";
import { shellVariables } from "./variables.ts";

function notifierVariables(settings: Settings): string[] {
  return SERVICE_NAMES.filter((name) => SERVICES[name].target(settings)).map((name) => SERVICES[name].variable);
}

/** Each variable that `grant_env` names, with the key of its entry under `[repos]`. */
function grantedVariables({ repos = {} }: Settings): { repo: string; name: string }[] {
  return Object.entries(repos).flatMap(([repo, { grant_env = [] }]) => grant_env.map((name) => ({ repo, name })));
}

function registryVariables(settings: Settings): string[] {
  if (!Object.values(settings.repos ?? {}).some(({ registry_login }) => registry_login)) return [];
  // That one is a path, which the service finds for itself.
  const { npm_config_globalconfig: _path, ...login } = registryLogin({ settings }).env;
  return Object.keys(login);
}

/** What the service would lack in this process's environment. */
export async function unmetNeeds(store: Store): Promise<string[]> {
  const sandbox = sandboxProblem();
  const problems = [
    ...(Bun.which("git") ? [] : ["git was not found."]),
    ...(sandbox ? [`No sandbox: ${sandbox}`] : []),
  ];
  try {
    const settings = await loadSettings();
    const { kind = SETTINGS_DEFAULTS.agent.kind, command = [], path = kind } = settings.agent ?? {};
    const program = runsCommand(kind) ? command[0] : path;
    if (!findProgram({ program: program ?? "" })) problems.push(`The agent, ${program}, was not found.`);
    for (const name of notifierVariables(settings))
      if (!secret(name)) problems.push(`${name} is not in ${secretsPath()}.`);
    for (const { repo, name } of grantedVariables(settings))
      if (!secret(name)) problems.push(`${name}, which is granted to ${repo}, is not in ${secretsPath()}.`);
    await chooseAccount({ store, settings });
    problems.push(...(await loginRefusal(store, settings)));
  } catch (error) {
    problems.push(messageOf(error));
  }
  return problems;
}

/** Why a service with this environment runs no agent, if that is for want of the installing shell's login. */
export async function loginRefusal(store: Store, settings: Settings, env: Env = process.env): Promise<string[]> {
  if (!env[LEFT_BEHIND]) return [];
  const choice = await chooseAccount({ store, settings }).catch(() => undefined);
  const refusal = choice && whyAnotherLogin(settings, choice.account, env);
  return refusal ? [refusal] : [];
}

/** A unit holds no secret, so one that only this shell has will not reach the service. */
export async function installWarnings(store: Store, settings: Settings, { env }: Unit): Promise<string[]> {
  const stored = storedSecrets();
  const granted = [...grantedVariables(settings).map(({ name }) => name), ...registryVariables(settings)];
  const warnings = [...new Set([...forgeTokenVariables(settings), ...notifierVariables(settings), ...granted])]
    .filter((name) => process.env[name] && !stored[name] && !env[name])
    .map((name) => `${name} is set only in this shell, so the service will not have it. Put it in ${secretsPath()}.`);
  if (process.env.GIT_SSH_COMMAND && !env.GIT_SSH_COMMAND)
    warnings.push("GIT_SSH_COMMAND may hold a secret, so the service will not have it. Set core.sshCommand in git.");
  return [...warnings, ...(await loginRefusal(store, settings, env))];
}

/** What this shell's login has that an installed unit knows nothing of. */
export async function newInShell(store: Store, { env }: Unit): Promise<string[]> {
  const settings = await loadSettings();
  const { account } = await chooseAccount({ store, settings });
  const { carried, left } = shellVariables(settings);
  const known = [...Object.keys(env), ...leftBehind(env).keys()];
  const unknown = [...Object.keys(carried).filter((name) => carried[name] !== storedSecret(name)), ...left].filter(
    (name) => !known.includes(name),
  );
  const names = [
    ...partOfLogin(unknown, settings, account, process.env),
    ...unknown.filter((name) => name === "GH_HOST"),
  ];
  if (names.length === 0) return [];
  return [
    `This shell sets ${names.join(", ")}, which the installed service lacks. Run "drover service install" again.`,
  ];
}
