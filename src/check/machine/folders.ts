import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";

export interface ScratchFolders {
  home: string;
  /** Where global installs go. */
  prefix: string;
  temp: string;
  /** Small programs that stand before the machine's own. */
  wrappers: string;
}

export function scratchFolders(scratchDir: string): ScratchFolders {
  const below = (name: string): string => join(scratchDir, name);
  return { home: below("home"), prefix: below("prefix"), temp: below("temp"), wrappers: below("wrappers") };
}

export function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** Makes every path into one of `folders` lead to the same place in `target`, also within a list or among flags. */
export function moveVariables(env: Env, folders: string[], target: string): Env {
  const choices = folders.toSorted((a, b) => b.length - a.length).map((folder) => RegExp.escape(folder));
  const paths = new RegExp(`(?<=^|[\\s:;,="']|-[IL]|file://)(?:${choices.join("|")})(?=$|[/:;,"']|\\s+[-/])`, "g");
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.replace(paths, () => target)]));
}
