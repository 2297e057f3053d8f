// The home of confined code: writable, and with links to the user's toolchains.

import { chmodSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { Env } from "../exec.ts";
import { ensureFolder, linkTo, readText, remove } from "../files.ts";
import { isInside } from "../paths.ts";
import { COREPACK_HOME, listed, MOVED_BY, npmRegistries, userPath } from "../user-paths.ts";
import { MISE_CONFIG, miseVersions } from "./mise.ts";
import { corepackDownloads, installedToolchains } from "./toolchains.ts";

const XDG_FOLDERS: string[] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/**
 * Makes real folders of all that leads from `toolsDir` to `path`, and returns the whole path. Confined code may have
 * left a link anywhere on the way, which a write would follow.
 */
function withRealFolders(toolsDir: string, path: string): string {
  const parent = dirname(path) === "." ? toolsDir : withRealFolders(toolsDir, dirname(path));
  ensureFolder(parent);
  chmodSync(parent, 0o700);
  return join(parent, basename(path));
}

function writeInto(toolsDir: string, place: string, text: string | undefined): void {
  if (!text) return;
  const path = withRealFolders(toolsDir, place);
  remove(path);
  writeFileSync(path, text, { flag: "wx" });
}

/** Version by version, so that corepack can still fetch others. */
function lendPackageManagers(toolsDir: string): void {
  for (const folder of corepackDownloads())
    for (const name of ["npm", "pnpm", "yarn"])
      for (const version of listed(join(folder, name)))
        linkTo(join(folder, name, version), withRealFolders(toolsDir, join("corepack/v1", name, version)));
  const defaults = readText(userPath(process.env, `${COREPACK_HOME}/lastKnownGood.json`));
  writeInto(toolsDir, "corepack/lastKnownGood.json", defaults);
}

/** Lets confined code find, in its own home, those of the `paths` that lie in the user's. They must be readable. */
export function linkIntoHome(toolsDir: string, paths: string[]): void {
  const home = homedir();
  const xdg = XDG_FOLDERS.map((name) => [process.env[name], MOVED_BY[name]]);
  // Longest first, so that a folder's link takes the place of those to what it holds.
  for (const path of paths.toSorted((a, b) => b.length - a.length)) {
    const [folder, usual = ""] = [...xdg, [home]].find(([one]) => one && one !== path && isInside(path, one)) ?? [];
    if (folder) linkTo(path, withRealFolders(toolsDir, join("home", usual, relative(folder, path))));
  }
}

/** Makes `<toolsDir>/home`, and returns the variables that lead to it and to the toolchains. */
export function makeHome(toolsDir: string): Env {
  const home = withRealFolders(toolsDir, "home");
  ensureFolder(home);
  const toolchains = installedToolchains();
  for (const [usual, path] of toolchains) linkTo(path, withRealFolders(toolsDir, join("home", usual)));
  writeInto(toolsDir, join("home", MISE_CONFIG), miseVersions());
  lendPackageManagers(toolsDir);
  // Or a private scope's package would be asked of the public registry, where anyone may have put one.
  const scoped = npmRegistries().flatMap(([scope, url]) => (scope ? `${scope}:registry=${url}\n` : []));
  writeInto(toolsDir, "home/.npmrc", scoped.join(""));
  // A version manager tells its own shims on the PATH by its root, so that must not lead through a link.
  const roots = Object.entries(MOVED_BY).map(([name, usual]) => [name, toolchains.get(usual)]);
  const moved = XDG_FOLDERS.filter((name) => process.env[name]);
  return {
    ...Object.fromEntries(roots.filter(([, path]) => path)),
    ...Object.fromEntries(moved.map((name) => [name, join(home, MOVED_BY[name] ?? "")])),
    HOME: home,
  };
}
