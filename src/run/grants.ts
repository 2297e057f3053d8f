// What the user's settings let one repository's sandboxed checks have.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { relative } from "node:path";
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { secret, storedSecrets } from "../config/secrets.ts";
import { repoSettings, settingsPath } from "../config/settings.ts";
import { forgeTokenVariables } from "../forge/traits.ts";
import type { JobRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { physical, readText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { cacheDir, configDir, expandHome, isInside, stateDir } from "../system/paths.ts";
import { globalNpmrc, isFile, REGISTRY_SETTINGS, userPath } from "../system/user-paths.ts";

export interface GrantedFile {
  path: string;
  /** Where a home has it, if it belongs in one. */
  inHome?: string;
  /** The home gets a copy, which a step such as `npm config set` can change. */
  copied?: boolean;
}

export interface Grants {
  env: Env;
  files: GrantedFile[];
}

/** Those by which package managers are told a registry, or a login to it. */
const REGISTRY_VARIABLE =
  /^(NPM_TOKEN|NODE_AUTH_TOKEN|p?npm_config_(.*registry|.*_(auth|authToken|password)|.*username)|YARN_NPM_\w+|COREPACK_NPM_\w+|BUN_CONFIG_(REGISTRY|TOKEN)|PIP_(EXTRA_)?INDEX_URL|UV_\w*INDEX\w*|POETRY_HTTP_BASIC_\w+|CARGO_REGISTR(Y|IES)_\w+|BUNDLE_\w*__\w+|GOPROXY|COMPOSER_AUTH|(HTTPS?|ALL)_PROXY)$/i;

/** The table in the settings that is about this repository, and the file. */
export function settingsPlaceOf({ id }: Pick<JobRepo, "id">): string {
  return `under [repos."${id.replace(/\/\.git$/, "")}"] in ${settingsPath()}`;
}

export function ungrantable({ settings }: Pick<JobRepo, "settings">): string[] {
  return [...forgeTokenVariables(settings), "SLACK_BOT_TOKEN", "LINEAR_API_KEY"];
}

function valuesOf(names: string[]): Env {
  return Object.fromEntries(names.map((name) => [name, secret(name)]).filter(([, value]) => value));
}

function grantedFile(repo: JobRepo, written: string): GrantedFile {
  const path = expandHome(written);
  if ([configDir(), stateDir(), cacheDir()].some((own) => isInside(physical(path), physical(own))))
    throw new DroverError(
      `grant_files cannot show drover's own folders. Remove "${written}" ${settingsPlaceOf(repo)}.`,
    );
  return { path, inHome: isInside(path, homedir()) ? relative(homedir(), path) || undefined : undefined };
}

export function grantsOf(repo: JobRepo): Grants {
  const { grant_env = [], grant_files = [] } = repoSettings(repo.settings, repo.id) ?? {};
  const token = grant_env.find((name) => ungrantable(repo).includes(name));
  if (token)
    throw new DroverError(
      `${token} is drover's own token, which no sandbox gets. Remove it from grant_env ${settingsPlaceOf(repo)}.`,
    );
  const files = grant_files.map((written) => grantedFile(repo, written));
  return { env: valuesOf(grant_env), files: files.filter(({ path }) => existsSync(path)) };
}

export function hasRegistryLogin({ settings, id }: JobRepo): boolean {
  return repoSettings(settings, id)?.registry_login ?? SETTINGS_DEFAULTS.repos.registry_login;
}

/** The user's registry settings, and the variables that package managers or those files take a login from. */
export function registryLogin(repo: Pick<JobRepo, "settings">): Grants {
  const all = REGISTRY_SETTINGS.map((inHome) => ({ path: userPath(process.env, inHome), inHome, copied: true }));
  const npmrc = globalNpmrc(process.env);
  const files = [...all.filter(({ path }) => isFile(path)), ...(npmrc ? [{ path: npmrc }] : [])];
  const referred = files.flatMap(({ path }) => [...(readText(path) ?? "").matchAll(/\$\{?(?:env\.)?(\w+)/g)]);
  const usual = Object.keys({ ...process.env, ...storedSecrets() }).filter((name) => REGISTRY_VARIABLE.test(name));
  const names = [...usual, ...referred.map(([, name = ""]) => name)];
  const env = valuesOf(names.filter((name) => name !== "HOME" && !ungrantable(repo).includes(name)));
  return { env: { ...env, ...(npmrc && { npm_config_globalconfig: npmrc }) }, files };
}

/** Changes with what the repository's sandbox is given. */
export function grantsDigest(repo: JobRepo): string {
  const { sandbox, registry_login } = repoSettings(repo.settings, repo.id) ?? {};
  const { env, files } = grantsOf(repo);
  return digest(sandbox, registry_login, Object.keys(env), files).slice(0, 12);
}
