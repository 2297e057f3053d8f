// mise's global settings choose the user's versions, and may hold variables and tokens besides.
import { join } from "node:path";
import { readText } from "../files.ts";
import { listed, userPath, words } from "../user-paths.ts";

type Table = Record<string, unknown>;

export const MISE_CONFIG = ".config/mise/config.toml";

const TOOL_OPTIONS = words("version os exe bin bin_path");
const SETTINGS = words(`
  idiomatic_version_file_enable_tools legacy_version_file disable_tools enable_tools disable_backends experimental
`);

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;

function only(keys: string[], table: Table): Table {
  return Object.fromEntries(Object.entries(table).filter(([key]) => keys.includes(key)));
}

function versionOf(tool: unknown): unknown {
  if (Array.isArray(tool)) return tool.map(versionOf);
  return isTable(tool) ? only(TOOL_OPTIONS, tool) : tool;
}

function parsed(path: string): Table {
  try {
    return Bun.TOML.parse(readText(path) ?? "") as Table;
  } catch {
    // mise says what is wrong with it in the user's own run.
    return {};
  }
}

/** A config with the user's choice of versions alone. Nothing when they have made none. */
export function miseVersions(): string | undefined {
  const path = (usual: string): string => userPath(process.env, usual);
  const parts = listed(path(".config/mise/conf.d")).filter((name) => name.endsWith(".toml"));
  const files = [
    ...parts.map((name) => join(".config/mise/conf.d", name)),
    ...[MISE_CONFIG, ".config/mise/mise.toml", ".config/mise.toml", "mise.toml", ".mise.toml"],
  ];
  const configs = files.map((usual) => parsed(path(usual)));
  const merged = (key: string): Table => Object.assign({}, ...configs.map((config) => config[key]).filter(isTable));
  const tools = Object.fromEntries(Object.entries(merged("tools")).map(([name, tool]) => [name, versionOf(tool)]));
  const settings = only(SETTINGS, merged("settings"));
  return Object.keys({ ...tools, ...settings }).length > 0 ? Bun.TOML.stringify({ tools, settings }) : undefined;
}
