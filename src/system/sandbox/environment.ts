import { join } from "node:path";
import type { Env } from "../exec.ts";
import { readText } from "../files.ts";
import { MOVED_BY, npmRegistries, userPath } from "../user-paths.ts";
import { isHarmless } from "./harmless.ts";
import { makeHome } from "./home.ts";
import { macVariables } from "./macos.ts";
import { makeTempFolder, tempNameOf } from "./temp.ts";

const CACHES: Record<string, string> = {
  XDG_CACHE_HOME: "cache",
  XDG_STATE_HOME: "state",
  npm_config_cache: "npm",
  npm_config_store_dir: "pnpm",
  pnpm_config_store_dir: "pnpm",
  COREPACK_HOME: "corepack",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-global",
  BUN_INSTALL_CACHE_DIR: "bun",
  DENO_DIR: "deno",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  NUGET_PACKAGES: "nuget",
  DOTNET_CLI_HOME: "dotnet",
  BUNDLE_USER_HOME: "bundler",
  COMPOSER_CACHE_DIR: "composer",
  CP_HOME_DIR: "cocoapods",
  CLANG_MODULE_CACHE_PATH: "clang",
  CCACHE_DIR: "ccache",
};

/** What `go env -w` has saved. */
function goVariables(): Env {
  const lines = (readText(userPath(process.env, MOVED_BY.GOENV ?? "")) ?? "").matchAll(/^(GO\w+)=(.*)/gm);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
}

/**
 * The part of the user's environment that holds no secret, with the home and every cache below `toolsDir`. Call it
 * before `confine`, which makes TMPDIR writable where `toolsDir` is.
 */
export function confinedEnvironment(toolsDir: string): Env {
  const home = makeHome(toolsDir);
  const temp = makeTempFolder(toolsDir);
  const registry =
    process.env.NPM_CONFIG_REGISTRY ||
    process.env.npm_config_registry ||
    npmRegistries().find(([scope]) => !scope)?.[1];
  // Newer pnpm reads only variables of its own.
  const user = { npm_config_registry: registry, pnpm_config_registry: registry, ...goVariables(), ...process.env };
  const kept = Object.entries(user).filter(([name, value]) => value !== undefined && isHarmless(name, value));
  const caches = Object.entries(CACHES).map(([name, folder]) => [name, join(toolsDir, folder)]);
  // Java takes no notice of HOME or TMPDIR.
  const java = `-Duser.home=${home.HOME} -Djava.io.tmpdir=${temp}`;
  return {
    ...Object.fromEntries([...kept, ...caches]),
    ...home,
    ...macVariables(tempNameOf(toolsDir), join(toolsDir, "home")),
    TMPDIR: temp,
    MAVEN_OPTS: `${java} -Dmaven.repo.local=${join(toolsDir, "maven")}`,
    SBT_OPTS: java,
    GRADLE_OPTS: java,
  };
}
