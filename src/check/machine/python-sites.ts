// Finds Python's installed packages without starting Python.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { physical, readText } from "../../system/files.ts";
import { isFile, listed, userPath } from "../../system/user-paths.ts";
import { inCheckout } from "./folders.ts";

/** Each holds a folder for every Python or environment. */
const COLLECTIONS = [
  ...[".pyenv/versions", ".asdf/installs/python", ".local/share/mise/installs/python", ".local/share/uv/python"],
  ...[".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs", ".virtualenvs"],
];

export function sitesIn(prefix: string): string[] {
  const versions = listed(join(prefix, "lib")).filter((name) => /^(python|pypy)/.test(name));
  const sites = versions.flatMap((name) =>
    ["site", "dist"].map((kind) => join(prefix, "lib", name, `${kind}-packages`)),
  );
  return [...new Set(sites.filter(existsSync).map(physical))];
}

export function userSites(env: Env): string[] {
  const onMac = userPath(env, "Library/Python");
  return [userPath(env, ".local"), ...listed(onMac).map((version) => join(onMac, version))].flatMap(sitesIn);
}

/** Whether `bin` is that of a virtualenv, or of a conda environment with a Python. */
export function isEnvironment(bin: string): boolean {
  const marks = ["pyvenv.cfg", "conda-meta"].map((name) => join(dirname(bin), name));
  return bin.startsWith("/") && basename(bin) === "bin" && marks.some(existsSync) && isFile(join(bin, "python"));
}

/** Those of every Python that a check is likely to start. */
export function knownSites(env: Env): string[] {
  const bins = (env.PATH ?? "").split(":").filter((bin) => bin.startsWith("/") && existsSync(join(bin, "python3")));
  const onPath = bins.flatMap((bin) => [dirname(bin), dirname(dirname(physical(join(bin, "python3"))))]);
  const roots = COLLECTIONS.map((path) => userPath(env, path));
  const collected = roots.flatMap((root) => listed(root).map((name) => join(root, name)));
  const ofConda = readText(userPath(env, ".conda/environments.txt"))?.split("\n").filter(Boolean) ?? [];
  const prefixes = new Set([...onPath, "/usr/local", ...collected, ...ofConda]);
  return [...new Set([...userSites(env), ...[...prefixes].flatMap(sitesIn)])];
}

/** Whether an editable install in `site` leads into one of the folders. */
export function leadsInto(site: string, folders: string[]): boolean {
  const files = listed(site).filter((name) => /\.pth$|^_.*editable.*\.py$/.test(name) && isFile(join(site, name)));
  const paths = files.flatMap(
    (name) => readFileSync(join(site, name), "utf8").match(/^[/.].*|(?<=["'])\/[^"'\n]+/gm) ?? [],
  );
  return paths.some((path) => inCheckout(path.startsWith("/") ? path.trim() : join(site, path.trim()), folders, "/"));
}
