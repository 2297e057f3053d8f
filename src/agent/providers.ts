import { type ProviderSettings, runsCommand } from "../config/agent-settings.ts";
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { type Settings, settingsPath } from "../config/settings.ts";
import { DroverError } from "../system/errors.ts";

export interface Provider extends ProviderSettings {
  name: string;
  api: "anthropic" | "openai";
  key_env: string;
}

/** Stands for no provider: the agent uses the login that it already has. */
export const OWN_LOGIN = "login";

// The prices are estimates, for the money caps.
const BUILT_IN: Record<string, ProviderSettings> = {
  anthropic: {},
  deepseek: {
    base_url: "https://api.deepseek.com/anthropic",
    model: "deepseek-v4-pro",
    cheap_model: "deepseek-v4-flash",
    prices: { input: 1.74, output: 3.48, cache_read: 0.15 },
  },
  minimax: {
    base_url: "https://api.minimax.io/anthropic",
    model: "MiniMax-M3[1m]",
    prices: { input: 0.6, output: 2.4, cache_read: 0.12 },
  },
  openai: { api: "openai" },
};

/** The built-in providers and the user's, whose settings may also change a built-in one. */
export function knownProviders(settings: Settings): Provider[] {
  return Object.keys({ ...BUILT_IN, ...settings.providers }).map((name) => ({
    name,
    api: SETTINGS_DEFAULTS.providers.api,
    key_env: `${name.toUpperCase().replaceAll("-", "_")}_API_KEY`,
    ...BUILT_IN[name],
    ...settings.providers?.[name],
  }));
}

/** The provider that `source` asked for, if the user's agent can use it. */
export function providerNamed(settings: Settings, name: string, source: string): Provider {
  const known = knownProviders(settings);
  const provider = known.find((candidate) => candidate.name === name);
  if (!provider) {
    const names = [...known.map((candidate) => candidate.name), OWN_LOGIN].join(", ");
    throw new DroverError(
      `Unknown provider "${name}" (from ${source}). Use one of ${names}, or add it to ${settingsPath()}.`,
    );
  }
  // Without an address, its key would go to the agent's default one.
  if (!provider.base_url && !Object.hasOwn(BUILT_IN, name)) {
    throw new DroverError(`${settingsPath()}: providers.${name}.base_url: is required`);
  }
  const kind = settings.agent?.kind ?? SETTINGS_DEFAULTS.agent.kind;
  if (!runsCommand(kind) && provider.api !== (kind === "codex" ? "openai" : "anthropic")) {
    throw new DroverError(
      `The provider "${name}" (from ${source}) speaks the ${provider.api} API, which ${kind} cannot use.`,
    );
  }
  return provider;
}
