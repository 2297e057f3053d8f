import { outsideAnyRepository, withoutVariables } from "../../git/git.ts";
import type { JobRepo } from "../../repo/repo.ts";
import { ungrantable } from "../../run/grants.ts";
import type { Env } from "../../system/exec.ts";
import { physical, readText } from "../../system/files.ts";
import { isInside } from "../../system/paths.ts";
import { inCheckout, moveVariables, workingFolders } from "../machine/folders.ts";
import { miseTrust } from "../machine/mise-trust.ts";

// A package manager or git sets the first few for the folder that drover was started in. With the rest, a tool would
// restore or update an environment that the user has activated.
const ABOUT_THE_USERS_FOLDER = new RegExp(
  `^(${[
    "npm_package_.*|npm_lifecycle_.*|npm_config_local_prefix|INIT_CWD|PWD|OLDPWD",
    "DIRENV_(DIR|FILE|DIFF|WATCHES)|__MISE_.*|MISE_(PROJECT_ROOT|CONFIG_ROOT|ORIGINAL_CWD)",
    "_OLD_VIRTUAL_.*|PYENV_VIRTUAL_ENV|(POETRY|PIPENV|HATCH_ENV)_ACTIVE|PIXI_(IN_SHELL|(PROJECT|ENVIRONMENT)_.*)",
  ].join("|")})$`,
);

/** These must name a folder that exists, so in the checkout they would only do harm. */
const DROPPED_IF_INSIDE = ["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME", "UV_PYTHON", "TMPDIR"];
/** Outside the clone, these name something that is tied to the working folder. */
const DROPPED_IF_OUTSIDE = ["UV_PROJECT_ENVIRONMENT", "GOWORK"];

/** `npm run` puts the installed tools of every folder above on the PATH. The checkout's take their place. */
function withoutCallersTools(path: string, checkout: string): string {
  const cwd = `${process.cwd()}/`;
  const folders = path.split(":").map((folder) => {
    const owner = /^(.*\/)node_modules\/\.bin\/?$/.exec(folder)?.[1];
    return owner && cwd.startsWith(owner) ? `${checkout}/node_modules/.bin` : folder;
  });
  return [...new Set(folders)].join(":");
}

/** `npm run` repeats its settings files as variables, the working folder's too, which would outrank the commit's. */
function withoutEchoedSettings(env: Env): Env {
  if (!env.npm_config_local_prefix) return env;
  const files = [`${env.npm_config_local_prefix}/.npmrc`, env.npm_config_userconfig, env.npm_config_globalconfig];
  const lines = files.flatMap((file) => [
    ...((file && readText(file)) || "").matchAll(/^[^\S\r\n]*([\w-]+)\s*=(.*)/gm),
  ]);
  const rest = { ...env };
  for (const [, key = "", written = ""] of lines) {
    const name = `npm_config_${key.replaceAll("-", "_")}`;
    const value = written.trim().replace(/^(["'])(.*)\1$/, "$2");
    if (env[name] === value || (env[name] === "" && value === "false")) delete rest[name];
  }
  return rest;
}

/** Follows links: one may lead into a working folder, or out of it, as a Nix profile's does. */
function followed(value: string, folders: string[], checkout: string): string {
  const entries = value.split(":").map((entry) => {
    if (!/^\/[^/]/.test(entry) || entry.length > 1024) return entry;
    const leadsOut = folders.some((folder) => isInside(entry, folder));
    return inCheckout(entry, folders, checkout) ?? (leadsOut ? physical(entry) : entry);
  });
  return entries.join(":");
}

/** Makes what leads into the user's working folders lead to the same place in the checkout. */
export function awayFromWorkingFolders(given: Env, repo: JobRepo, checkout: string): Env {
  const folders = workingFolders(repo.clone);
  const env = withoutVariables(given, ABOUT_THE_USERS_FOLDER);
  const leadsIn = (name: string): boolean => inCheckout(env[name] ?? "", folders, checkout) !== undefined;
  const isWritten = (name: string): boolean => folders.some((folder) => isInside(env[name] ?? "", folder));
  for (const name of DROPPED_IF_INSIDE) if (leadsIn(name) || isWritten(name)) delete env[name];
  for (const name of DROPPED_IF_OUTSIDE) if (env[name]?.startsWith("/") && !leadsIn(name)) delete env[name];
  // Listing the checkout keeps it from being moved twice, where drover's cache lies in a working folder.
  const sources = [checkout, ...folders];
  for (const [name, value] of Object.entries(env))
    env[name] = value && followed(name === "PATH" ? withoutCallersTools(value, checkout) : value, sources, checkout);
  return { ...moveVariables(env, sources, checkout), ...miseTrust(process.env, folders, checkout) };
}

/** The user's environment, less drover's tokens and what would lead a tool back to their own checkout. */
export function checkEnvironment(repo: JobRepo, checkout: string): Env {
  const user = outsideAnyRepository();
  const env = awayFromWorkingFolders(withoutEchoedSettings(user), repo, checkout);
  for (const name of ungrantable(repo)) delete env[name];
  for (const name of repo.settings.check?.pass_env ?? []) if (name in user) env[name] = user[name];
  return env;
}
