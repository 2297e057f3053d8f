// The home of confined code: writable, and with links to the user's toolchains.
import { chmodSync, lstatSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Env } from "../exec.ts";
import { ensureFolder, remove } from "../files.ts";
import { MOVED_BY } from "../user-paths.ts";
import { installedToolchains } from "./toolchains.ts";

/**
 * Makes real folders of all that leads from `toolsDir` to `path`, and returns the whole path. Confined code may have
 * left a link anywhere on the way, which a write would follow.
 */
export function withRealFolders(toolsDir: string, path: string): string {
  const parent = dirname(path) === "." ? toolsDir : withRealFolders(toolsDir, dirname(path));
  ensureFolder(parent);
  chmodSync(parent, 0o700);
  return join(parent, basename(path));
}

function linkTo(target: string, path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(path) === target) return;
  remove(path);
  symlinkSync(target, path);
}

/** Makes `<toolsDir>/home`, and returns the variables that lead to it and to the toolchains. */
export function makeHome(toolsDir: string): Env {
  const home = withRealFolders(toolsDir, "home");
  ensureFolder(home);
  const toolchains = installedToolchains();
  for (const [usual, path] of toolchains) linkTo(path, withRealFolders(toolsDir, join("home", usual)));
  // A version manager tells its own shims on the PATH by its root, so that must not lead through a link.
  const roots = Object.entries(MOVED_BY).map(([name, usual]) => [name, toolchains.get(usual)]);
  const moved = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"].filter((name) => process.env[name]);
  return {
    ...Object.fromEntries(roots.filter(([, path]) => path)),
    ...Object.fromEntries(moved.map((name) => [name, join(home, MOVED_BY[name] ?? "")])),
    HOME: home,
  };
}
