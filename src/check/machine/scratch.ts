// A throwaway home and prefix, for steps that were written for a machine that is thrown away.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { writeText } from "../../system/files.ts";
import {
  COREPACK_HOME,
  isFile,
  listed,
  MOVED_BY,
  PNPM_HOME,
  userPath,
  VERSION_CHOICES,
  words,
} from "../../system/user-paths.ts";
import { link, scratchFolders } from "./folders.ts";
import { copySettings, globalNpmrcIn, setYarnFolder } from "./scratch-settings.ts";
import { forgetUndatedBuilds } from "./stale-builds.ts";
import { reachToolchains } from "./toolchains.ts";
import { writeWrappers } from "./wrappers.ts";

export { removeCopiedSettings } from "./scratch-settings.ts";

/** Linked to the user's, or to one of drover's where they have none. Not all of .npm: two jobs' npx would install into one folder. */
const DOWNLOADS = words(`
  .npm/_cacache .npm/_prebuilds .bun/install/cache .cargo/registry .cargo/git .gradle/caches .gradle/wrapper .gradle/jdks
  .m2/wrapper .ivy2/cache .nuget/packages .bundle/cache .local/share/uv/python ${PNPM_HOME}/store ${PNPM_HOME}/.tools
`);

/** The same in the user's cache folder, which also holds what is no cache, such as models and virtualenvs. */
const CACHES = words(`
  pip pip-tools pipenv pdm pypoetry/cache pypoetry/artifacts pre-commit yarn pnpm node-gyp deno ms-playwright Cypress
  puppeteer electron electron-builder prisma go-build golangci-lint staticcheck composer coursier ccache sccache zig
  org.swift.swiftpm bazelisk mise
`);
const CACHE_FOLDERS = [".cache", ...(process.platform === "darwin" ? ["Library/Caches"] : [])];

/** Cargo's locks have to be shared along with what they protect. */
const CARGO_LOCKS = [".package-cache", ".package-cache-mutate"];

/** Left to themselves, these would lead an install out of the scratch folders. */
const REDIRECTS =
  /^(p?npm_config_(prefix|global_prefix|userconfig|globalconfig|global_dir|global_bin_dir)|PREFIX|YARN_(PREFIX|GLOBAL_FOLDER)|BUN_INSTALL_(BIN|GLOBAL_DIR)|PIP_(USER|PREFIX|TARGET)|UV_SYSTEM_PYTHON|UV_(TOOL|PYTHON_BIN)_DIR|PIPX_(HOME|MAN_DIR)|XDG_BIN_HOME|BASH_ENV)$/i;

/** The sandbox has caches of its own, which these name. */
const SANDBOX_CACHES = words("COREPACK_HOME CARGO_HOME GRADLE_USER_HOME BUNDLE_USER_HOME YARN_GLOBAL_FOLDER");

/** Tools that `pip install --user` put there go on working. */
function reachUserPackages(home: string, env: Env): void {
  const inLib = listed(userPath(env, ".local/lib")).filter((name) => name.startsWith("python"));
  for (const name of inLib) {
    const packages = `.local/lib/${name}/site-packages`;
    writeText(join(home, packages, "user.pth"), `${userPath(env, packages)}\n`);
  }
}

function copyVersionChoices(home: string, env: Env): void {
  for (const path of VERSION_CHOICES.filter((choice) => isFile(userPath(env, choice))))
    writeText(join(home, path.replace(COREPACK_HOME, ".corepack")), readFileSync(userPath(env, path), "utf8"), 0o600);
}

function shareWithUser(scratchDir: string, env: Env, downloadsDir: string): Env {
  const { home } = scratchFolders(scratchDir);
  const downloadsAt = (path: string): string => {
    if (existsSync(userPath(env, path))) return userPath(env, path);
    mkdirSync(join(downloadsDir, path), { recursive: true });
    return join(downloadsDir, path);
  };
  const caches = CACHE_FOLDERS.flatMap((folder) => CACHES.map((name) => `${folder}/${name}`));
  for (const path of [...DOWNLOADS, ...caches]) link(downloadsAt(path), join(home, path));
  for (const name of CARGO_LOCKS) link(join(dirname(downloadsAt(".cargo/registry")), name), join(home, ".cargo", name));
  setYarnFolder(scratchDir, downloadsAt(".yarn/berry"));
  // `corepack prepare --activate` writes the default version beside the downloads.
  link(downloadsAt(`${COREPACK_HOME}/v1`), join(home, ".corepack/v1"));
  return {
    XDG_CACHE_HOME: join(home, ".cache"),
    COREPACK_HOME: join(home, ".corepack"),
    GOMODCACHE: downloadsAt("go/pkg/mod"),
    // uv records its cache's path in the cache, so that must not lead through a scratch home.
    UV_CACHE_DIR: env.UV_CACHE_DIR || downloadsAt(".cache/uv"),
  };
}

/** This runs in the sandbox, where `env` leads to the confined home. */
function shareWithSandbox(scratchDir: string, env: Env): Env {
  const { home } = scratchFolders(scratchDir);
  const pythons = ".local/share/uv/python";
  if (existsSync(userPath(env, pythons))) link(userPath(env, pythons), join(home, pythons));
  const kept = [...SANDBOX_CACHES, "XDG_CACHE_HOME"].map((name) => [name, env[name]]);
  return { ...Object.fromEntries(kept), GOMODCACHE: userPath(env, "go/pkg/mod") };
}

function gemPath(env: Env): string {
  const roots = [".gem/ruby", ".local/share/gem/ruby"].map((path) => userPath(env, path));
  const own = roots.flatMap((root) => listed(root).map((version) => join(root, version)));
  // The empty last entry stands for Ruby's own folders.
  return `${[env.GEM_HOME, env.GEM_PATH, ...own].filter(Boolean).join(":")}:`;
}

function installVariables(scratchDir: string, env: Env): Env {
  const { home, prefix, wrappers } = scratchFolders(scratchDir);
  const bin = join(prefix, "bin");
  const inHome = [".local/bin", "go/bin", ".cargo/bin", PNPM_HOME, `${PNPM_HOME}/bin`, ".bun/bin", ".deno/bin"];
  return {
    PATH: [bin, ...inHome.map((path) => join(home, path)), wrappers, env.PATH].join(":"),
    npm_config_prefix: prefix,
    npm_config_globalconfig: globalNpmrcIn(scratchDir),
    PNPM_HOME: join(home, PNPM_HOME),
    BUN_INSTALL: join(home, ".bun"),
    DENO_INSTALL_ROOT: join(home, ".deno"),
    // Otherwise Volta takes over global installs.
    VOLTA_UNSAFE_GLOBAL: "1",
    COREPACK_ENABLE_AUTO_PIN: "0",
    GOPATH: join(home, "go"),
    GOBIN: join(home, "go/bin"),
    CARGO_INSTALL_ROOT: join(home, ".cargo"),
    GEM_HOME: prefix,
    GEM_PATH: gemPath(env),
    PYTHONUSERBASE: join(home, ".local"),
    PIPX_BIN_DIR: bin,
    UV_TOOL_BIN_DIR: bin,
    PIP_REQUIRE_VIRTUALENV: "1",
    // Poetry keeps its environments in the cache, beside the user's own.
    POETRY_VIRTUALENVS_PATH: join(prefix, "virtualenvs"),
  };
}

/**
 * Builds a home and a prefix in an empty folder. Returns what changes in `env`, where `undefined` removes a variable.
 * `downloadsDir` is for the caches that the user has none of. A sandboxed run has no such folder.
 */
export function prepareScratch(scratchDir: string, env: Env, downloadsDir?: string): Env {
  const { home, prefix, temp, wrappers } = scratchFolders(scratchDir);
  for (const folder of [home, join(prefix, "bin"), join(prefix, "lib"), temp, wrappers])
    mkdirSync(folder, { recursive: true });
  const toolchains = reachToolchains(home, env);
  reachUserPackages(home, env);
  writeWrappers(wrappers, env);
  copySettings(scratchDir, env);
  copyVersionChoices(home, env);
  const removed = Object.keys(env).filter((name) => Object.hasOwn(MOVED_BY, name) || REDIRECTS.test(name));
  const shared = downloadsDir ? shareWithUser(scratchDir, env, downloadsDir) : shareWithSandbox(scratchDir, env);
  forgetUndatedBuilds({ ...env, ...shared });
  return {
    ...Object.fromEntries(removed.map((name) => [name, undefined])),
    ...toolchains,
    ...shared,
    ...installVariables(scratchDir, { ...env, PATH: toolchains.PATH }),
    HOME: home,
    // The checkout may lie below the user's home, where mise would take their settings for a project's, and distrust them.
    MISE_IGNORED_CONFIG_PATHS: [env.MISE_IGNORED_CONFIG_PATHS, userPath(env, ".config/mise")].filter(Boolean).join(":"),
  };
}
