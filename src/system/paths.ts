import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

function folder(variable: string, onLinux: string, onMac: string): string {
  const base = process.env[variable] || join(homedir(), process.platform === "darwin" ? onMac : onLinux);
  return resolve(base, "drover");
}

export function configDir(): string {
  return folder("XDG_CONFIG_HOME", ".config", ".config");
}

export function stateDir(): string {
  return folder("XDG_STATE_HOME", ".local/state", "Library/Application Support");
}

export function cacheDir(): string {
  const chosen = process.env.LOCAL_CHECK_CACHE_DIR;
  return chosen ? resolve(chosen, "drover") : folder("XDG_CACHE_HOME", ".cache", "Library/Caches");
}

/** The installed package: `bin/`, `src/` and `prompts/` are below it. */
export const packageRoot: string = resolve(import.meta.dir, "../..");

export function expandHome(path: string, home: string = homedir()): string {
  return path.replace(/^~(?=\/|$)/, () => home);
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Nearest first. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}
