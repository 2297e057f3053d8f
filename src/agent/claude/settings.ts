import { homedir } from "node:os";
import { join } from "node:path";
import { DroverError, messageOf } from "../../system/errors.ts";
import { readSaved } from "../../system/files.ts";

export interface ClaudeSettings extends Record<string, unknown> {
  model?: string;
  env?: Record<string, unknown>;
}

const NETWORK_KEYS = ["proxyAuthHelper"];
const LOGIN_KEYS = [
  ...["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"],
  ...["modelOverrides", "forceLoginMethod", "forceLoginOrgUUID"],
];
const COMMAND_KEY = /(Helper|Refresh|Export)$/;

/** The user's own settings for claude. To pass over ones that cannot be read could bill another account. */
export function claudeSettings(): ClaudeSettings {
  const path = join(process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude"), "settings.json");
  const text = readSaved(path)?.trim();
  try {
    return (text && (Bun.JSONC.parse(text) as ClaudeSettings)) || {};
  } catch (error) {
    throw new DroverError(`Could not read ${path}: ${messageOf(error)}`);
  }
}

/** `--restricted` drops the user's own settings too, so those by which claude reaches its model are passed on. */
export function loginSettings(own: ClaudeSettings, isOwnLogin: boolean): Record<string, unknown> {
  const keys = [...NETWORK_KEYS, ...(isOwnLogin ? LOGIN_KEYS : [])].filter((key) => own[key]);
  // claude runs these commands unconfined and in the checkout, where `npx` or `./login.sh` would be the branch's code.
  return Object.fromEntries(keys.map((key) => [key, COMMAND_KEY.test(key) ? `cd || exit\n${own[key]}` : own[key]]));
}
