import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { physical, readText } from "../../system/files.ts";
import { expandHome, isInside } from "../../system/paths.ts";
import { listed, userPath } from "../../system/user-paths.ts";
import { inCheckout } from "./folders.ts";

interface MiseSettings {
  paranoid?: boolean;
  trusted_config_paths?: string[];
}

function settingsOf(env: Env): MiseSettings {
  try {
    const config = Bun.TOML.parse(readText(userPath(env, ".config/mise/config.toml")) ?? "");
    return (config as { settings?: MiseSettings }).settings ?? {};
  } catch {
    return {};
  }
}

/** mise trusts by path. This extends what the user trusts in their clone to the same places in the checkout. */
export function miseTrust(env: Env, folders: string[], checkout: string): Env {
  const settings = settingsOf(env);
  const written = env.MISE_TRUSTED_CONFIG_PATHS?.split(":") ?? [settings.trusted_config_paths ?? []].flat();
  const roots = written.filter(Boolean).map((path) => physical(expandHome(String(path), userPath(env, ""))));
  const records = userPath(env, ".local/state/mise/trusted-configs");
  // In paranoid mode a record vouches for one content, which the commit's need not be.
  const paranoid = settings.paranoid || /^(1|true|yes)$/i.test(env.MISE_PARANOID ?? "");
  const recorded = paranoid ? [] : listed(records).map((name) => join(records, name));
  const trusted = [...roots, ...recorded].flatMap((path) => inCheckout(path, folders, checkout) ?? []);
  if (roots.some((root) => folders.some((folder) => isInside(folder, root)))) trusted.push(checkout);
  // The variable replaces the setting.
  return trusted.length > 0 ? { MISE_TRUSTED_CONFIG_PATHS: [...new Set([...roots, ...trusted])].join(":") } : {};
}
