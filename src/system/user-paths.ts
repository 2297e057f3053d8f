// Where tools keep a user's settings, toolchains and downloads.
import {
  closeSync,
  type Dirent,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Env } from "./exec.ts";

const onMac: boolean = process.platform === "darwin";
const APP_SUPPORT: string = onMac ? "Library/Application Support" : ".config";

export const PNPM_HOME: string = onMac ? "Library/pnpm" : ".local/share/pnpm";
export const COREPACK_HOME = ".cache/node/corepack";

/** Variables that move a folder or a file from its usual place in the home. */
export const MOVED_BY: Record<string, string> = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  XDG_CACHE_HOME: ".cache",
  npm_config_userconfig: ".npmrc",
  NPM_CONFIG_USERCONFIG: ".npmrc",
  PNPM_HOME,
  COREPACK_HOME,
  BUN_INSTALL: ".bun",
  NETRC: ".netrc",
  GIT_CONFIG_GLOBAL: ".gitconfig",
  PIP_CONFIG_FILE: ".config/pip/pip.conf",
  UV_CONFIG_FILE: ".config/uv/uv.toml",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  PYTHONUSERBASE: ".local",
  POETRY_CONFIG_DIR: `${APP_SUPPORT}/pypoetry`,
  CONDARC: ".condarc",
  CARGO_HOME: ".cargo",
  RUSTUP_HOME: ".rustup",
  GOENV: `${APP_SUPPORT}/go/env`,
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GRADLE_USER_HOME: ".gradle",
  BUNDLE_USER_HOME: ".bundle",
  BUNDLE_USER_CONFIG: ".bundle/config",
  GEMRC: ".gemrc",
  COMPOSER_HOME: ".config/composer",
  DOCKER_CONFIG: ".docker",
  MISE_CONFIG_DIR: ".config/mise",
  MISE_GLOBAL_CONFIG_FILE: ".config/mise/config.toml",
  MISE_STATE_DIR: ".local/state/mise",
  MISE_DATA_DIR: ".local/share/mise",
  ASDF_DATA_DIR: ".asdf",
  NVM_DIR: ".nvm",
  FNM_DIR: ".local/share/fnm",
  VOLTA_HOME: ".volta",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  NODENV_ROOT: ".nodenv",
  GOENV_ROOT: ".goenv",
  JENV_ROOT: ".jenv",
  PROTO_HOME: ".proto",
  SDKMAN_DIR: ".sdkman",
  SDKMAN_CANDIDATES_DIR: ".sdkman/candidates",
};

export const words = (text: string): string[] => text.trim().split(/\s+/);

/** Which registries to use, and how to log in to them. */
export const REGISTRY_SETTINGS: string[] = [
  ...words(`
    .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/.bunfig.toml .config/pnpm/rc .config/pnpm/config.yaml
    .config/pnpm/auth.ini .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc .cargo/config
    .cargo/config.toml .cargo/credentials .cargo/credentials.toml .bundle/config .gemrc .m2/settings.xml
    .m2/settings-security.xml .m2/toolchains.xml .gradle/gradle.properties .gradle/init.gradle .gradle/init.gradle.kts
    .config/composer/config.json .config/composer/auth.json .nuget/NuGet/NuGet.Config .netrc
  `),
  ...words("go/env pypoetry/config.toml pypoetry/auth.toml").map((path) => `${APP_SUPPORT}/${path}`),
  ...(onMac ? ["Library/Preferences/pnpm/rc", `${APP_SUPPORT}/pip/pip.conf`] : []),
];

/** Which version a version manager's shims run, where a repository does not say. */
export const VERSION_CHOICES: string[] = words(`
  .tool-versions .asdfrc .config/mise/config.toml .config/mise/settings.toml .rustup/settings.toml
  ${COREPACK_HOME}/lastKnownGood.json
`);

/** Where this user has what is usually at `path` in the home. */
export function userPath(env: Env, path: string): string {
  const moves = Object.entries(MOVED_BY).filter(([name, usual]) => env[name] && `${path}/`.startsWith(`${usual}/`));
  const [name, usual] = moves.sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  if (!name || !usual) return join(env.HOME || homedir(), path);
  // GOPATH is a list.
  return join(env[name]?.split(":")[0] ?? "", path.slice(usual.length));
}

/** npm's second settings file, which lies in the prefix that Node is installed in. Debian has it in /etc. */
export function globalNpmrc(env: Env): string | undefined {
  const chosen = env.npm_config_globalconfig || env.NPM_CONFIG_GLOBALCONFIG;
  if (chosen) return [chosen].find(isFile);
  const node = Bun.which("node", { PATH: env.PATH ?? "" });
  const prefix = env.npm_config_prefix || env.NPM_CONFIG_PREFIX || (node && dirname(dirname(realpathSync(node))));
  if (!prefix) return undefined;
  return [join(prefix, "etc/npmrc"), ...(prefix === "/usr" ? ["/etc/npmrc"] : [])].find(isFile);
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() ?? false;
}

/** Nothing for a path that is missing or out of reach. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The same for what a folder holds. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export function listed(folder: string): string[] {
  return entriesOf(folder)
    .map(({ name }) => name)
    .sort();
}

/** The first bytes of a file, which are enough for a `#!` line. Empty for anything that can't be read. */
export function startOf(path: string): string {
  if (!isFile(path)) return "";
  try {
    const [file, start] = [openSync(path, "r"), Buffer.alloc(512)];
    const length = readSync(file, start);
    closeSync(file);
    return start.toString("utf8", 0, length);
  } catch {
    return "";
  }
}

/** The addresses in npm's settings, each with its scope or "". Confined code has to find them, but none with a login. */
export function npmRegistries(): [scope: string, url: string][] {
  const files = [userPath(process.env, ".npmrc"), globalNpmrc(process.env) ?? ""].filter(isFile);
  const text = files.map((file) => readFileSync(file, "utf8")).join("\n");
  const lines = text.matchAll(/^[^\S\r\n]*(?:(@[\w.-]+):)?registry\s*=\s*["']?(https?:\/\/[^\s@?"']+)["']?\s*$/gm);
  return [...lines].map(([, scope = "", url = ""]) => [scope, url]);
}
