// Copies of the user's settings, which a check can change to no effect.
import { readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readText, remove, writeText } from "../../system/files.ts";
import { globalNpmrc, isFile, REGISTRY_SETTINGS, userPath } from "../../system/user-paths.ts";
import { scratchFolders } from "./folders.ts";

const COPIED: string[] = [...REGISTRY_SETTINGS, ".git-credentials", ".docker/config.json"];

// Not signing, hooks or defaults, which CI's machine does not have either.
const GIT_KEYS = String.raw`^(user\.(name|email)$|(url|http|credential|safe|filter\.lfs)\.|core\.sshcommand$)`;

export function globalNpmrcIn(scratchDir: string): string {
  return join(scratchFolders(scratchDir).prefix, "etc/npmrc");
}

function gitSettings(env: Env): string {
  const command = ["git", "config", "--global", "--includes", "--null", "--get-regexp", GIT_KEYS];
  const entries = Bun.spawnSync(command, { cwd: "/", env }).stdout.toString().split("\0");
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = entries.filter(Boolean).map((entry) => {
    const [, section, subsection, key, value] = /^([^.]+)\.(?:([^\n]*)\.)?([^.\n]+)(?:\n(.*))?$/s.exec(entry) ?? [];
    const header = subsection === undefined ? section : `${section} ${quote(subsection)}`;
    return `[${header}]\n\t${key}${value === undefined ? "" : ` = ${quote(value)}`}\n`;
  });
  return lines.join("");
}

/** A path such as `cafile=~/ca.pem` has to go on meaning the user's home. */
function withRealHome(text: string, env: Env): string {
  return text.replace(/([=:] *["']?)(?:~|\$\{HOME\})\//g, (_, before) => `${before}${userPath(env, "")}/`);
}

export function copySettings(scratchDir: string, env: Env): void {
  const { home } = scratchFolders(scratchDir);
  const save = (target: string, text: string): void => writeText(target, withRealHome(text, env), 0o600);
  for (const path of COPIED) {
    const source = userPath(env, path);
    if (isFile(source)) save(join(home, path), readFileSync(source, "utf8"));
  }
  const npmrc = globalNpmrc(env);
  if (npmrc) save(globalNpmrcIn(scratchDir), readFileSync(npmrc, "utf8"));
  save(join(home, ".gitconfig"), gitSettings(env));
}

/** Yarn records its cache's path in the project and does not follow a link to it. */
export function setYarnFolder(scratchDir: string, folder: string): void {
  const path = join(scratchFolders(scratchDir).home, ".yarnrc.yml");
  const text = readText(path) ?? "";
  if (!/^globalFolder:/m.test(text)) writeText(path, `${text}\nglobalFolder: ${JSON.stringify(folder)}\n`, 0o600);
}

/** Removes the copies, which may hold credentials. */
export function removeCopiedSettings(scratchDir: string): void {
  const { home } = scratchFolders(scratchDir);
  for (const path of [...[...COPIED, ".gitconfig"].map((name) => join(home, name)), globalNpmrcIn(scratchDir)]) {
    // A check may have replaced a folder with a link to the user's own.
    if (
      isFile(path) &&
      realpathSync(dirname(path)) === join(realpathSync(scratchDir), relative(scratchDir, dirname(path)))
    )
      remove(path);
  }
}
