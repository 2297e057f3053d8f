import { chooseAccount } from "../agent/account.ts";
import { findProgram } from "../agent/run.ts";
import { secret, secretsPath, storedSecrets } from "../config/secrets.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { forgeTokenVariables } from "../forge/traits.ts";
import { SERVICE_NAMES, SERVICES } from "../notify/services.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../system/errors.ts";
import { sandboxProblem } from "../system/sandbox/sandbox.ts";

function notifierVariables(settings: Settings): string[] {
  return SERVICE_NAMES.filter((name) => SERVICES[name].target(settings)).map((name) => SERVICES[name].variable);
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
    const { kind = "claude", command = [], path = kind } = settings.agent ?? {};
    const program = kind === "command" ? command[0] : path;
    if (!findProgram({ program: program ?? "" })) problems.push(`The agent, ${program}, was not found.`);
    for (const name of notifierVariables(settings))
      if (!secret(name)) problems.push(`${name} is not in ${secretsPath()}.`);
    await chooseAccount({ store, settings });
  } catch (error) {
    problems.push(messageOf(error));
  }
  return problems;
}

/** A unit holds no secret, so a token that only this shell has will not reach the service. */
export async function tokenWarnings(store: Store, settings: Settings): Promise<string[]> {
  const choice = await chooseAccount({ store, settings }).catch(() => undefined);
  const providers = choice?.account ? [choice.account.key_env] : [];
  const stored = storedSecrets();
  const warnings = [...forgeTokenVariables(settings), ...notifierVariables(settings), ...providers]
    .filter((name) => process.env[name] && !stored[name])
    .map((name) => `${name} is set only in this shell, so the service will not have it. Put it in ${secretsPath()}.`);
  if (process.env.CLAUDE_CODE_OAUTH_TOKEN && !choice?.account) {
    warnings.push("The service will not have CLAUDE_CODE_OAUTH_TOKEN. Log in with claude itself.");
  }
  return warnings;
}
