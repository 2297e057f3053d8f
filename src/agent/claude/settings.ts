import { homedir } from "node:os";
import { join } from "node:path";
import { readCached } from "../../system/files.ts";

export interface ClaudeSettings extends Record<string, unknown> {
  model?: string;
  env?: Record<string, unknown>;
}

/** The user's own settings for claude. */
export function claudeSettings(): ClaudeSettings {
  const folder = process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude");
  return readCached<ClaudeSettings>(join(folder, "settings.json")) ?? {};
}
