import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { checkoutsDir } from "../../run/workspace.ts";
import type { Env } from "../../system/exec.ts";
import { digest } from "../../system/hash.ts";
import { isInside } from "../../system/paths.ts";
import {
  globalNpmrc,
  isFile,
  listed,
  REGISTRY_SETTINGS,
  statOf,
  userPath,
  VERSION_CHOICES,
} from "../../system/user-paths.ts";
import { sitesIn, userSites } from "./python-sites.ts";

const SELECTS_A_VERSION =
  /^((PYENV|RBENV|NODENV|GOENV|JENV|(ASDF|MISE)_\w+)_VERSION|MISE_ENV|RUSTUP_TOOLCHAIN|GO(TOOLCHAIN|ROOT)|JAVA_HOME|DEVELOPER_DIR|TOOLCHAINS)$/;

const CHANGES_RESULTS = new RegExp(
  `^(${[
    "CI|TZ|LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)|SOURCE_DATE_EPOCH",
    String.raw`NODE_(ENV|OPTIONS|PATH)|BABEL_ENV|(p?npm_config|P?NPM_CONFIG)_.+|(YARN|BUN_CONFIG|COREPACK)_\w+`,
    "GO(FLAGS|OS|ARCH|AMD64|ARM|ARM64|EXPERIMENT|DEBUG|WORK|PROXY|PRIVATE|NOSUMDB|111MODULE)",
    String.raw`CGO_\w+|RUST(FLAGS|DOCFLAGS|C|C_\w+)|CARGO_(BUILD|PROFILE|TARGET|ENCODED)_\w+`,
    String.raw`CC|CXX|AR|LD|(C|CXX|CPP|LD)FLAGS|CPATH|(LD_|DYLD_)?LIBRARY_PATH|LD_PRELOAD|PKG_CONFIG_\w+|CMAKE_\w+|SDKROOT`,
    String.raw`PYTHON\w+|PYTEST_\w+|(PIP|UV|POETRY|TOX)_\w+|TOXENV|MYPYPATH|DJANGO_SETTINGS_MODULE|SKIP`,
    String.raw`RUBY(OPT|LIB)|(RAILS|RACK)_ENV|BUNDLE_\w+|GEM_(HOME|PATH)|CLASSPATH|_?JAVA_(TOOL_)?OPTIONS|(JAVA|GRADLE|MAVEN)_OPTS`,
  ].join("|")})$`,
);

/** What a package manager tells its scripts about itself, and about how it was started. */
const ABOUT_THE_CALLER =
  /^(p?npm_config_(user_agent|(local_|global_)?prefix|(user|global)config|cache|init_module|node_gyp|noproxy|npm_version|loglevel|argv|call|package|yes|frozen_lockfile|verify_deps_before_run|allow_scripts)|COREPACK_(ROOT|ENABLE_DOWNLOAD_PROMPT)|YARN_(WRAP_OUTPUT|IGNORE_PATH)|UV_RUN_RECURSION_DEPTH|PYTHON(STARTUP|UNBUFFERED|_BASIC_REPL)|BUNDLE_(BIN_PATH|GEMFILE))$/i;

const DEFAULT_VERSIONS = [
  ...VERSION_CHOICES,
  ...[".pyenv", ".rbenv", ".nodenv", ".goenv", ".jenv"].map((folder) => `${folder}/version`),
  ...[".python-version", ".ruby-version", ".node-version", ".volta/tools/user/platform.json"],
];

/** Folders whose entries change when a toolchain is installed or updated behind a shim. */
const INSTALLS = [
  ...[".pyenv", ".rbenv", ".nodenv", ".goenv"].map((folder) => `${folder}/versions`),
  ...[".asdf/installs", ".local/share/mise/installs", ".config/mise/conf.d", ".rustup/update-hashes"],
  ".local/share/uv/python",
];

/** Changes when the file that a path leads to is replaced or written. */
export function fileIdentity(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

function contents(paths: string[]): string[] {
  return paths.map((path) => (isFile(path) ? readFileSync(path, "latin1") : ""));
}

function variables(env: Env, wanted: (name: string) => boolean): string[] {
  const names = Object.keys(env).filter((name) => env[name] && wanted(name));
  // Which of the clone's checkouts a run was given makes no difference.
  const slot = new RegExp(`${RegExp.escape(checkoutsDir())}/[^/]+/\\d+`, "g");
  return names.sort().map((name) => `${name}=${env[name]?.replace(slot, "")}`);
}

/** What the version managers' shims would run. */
export function selectionIdentity(env: Env): string {
  const installs = INSTALLS.map((path) => userPath(env, path)).map((folder) =>
    listed(folder).map((name) => `${name} ${fileIdentity(join(folder, name))}`),
  );
  return digest(
    variables(env, (name) => SELECTS_A_VERSION.test(name)),
    contents(DEFAULT_VERSIONS.map((path) => userPath(env, path))),
    installs,
    ["/var/db/xcode_select_link", "/Library/Java/JavaVirtualMachines"].map(fileIdentity),
  );
}

/** What a package manager or git puts on the PATH for the scripts and hooks that it runs. */
function isPassing(folder: string): boolean {
  const ofCaller = /\/(node-gyp-bin|git-core|yarn--[\d.-]+|xfs-[0-9a-f]+|bun-node-\w+)\/?$/.test(folder);
  return ofCaller || !isAbsolute(folder) || isInside(folder, checkoutsDir());
}

function programs(env: Env): string[] {
  const found = new Map<string, string>();
  const seen = new Set<string | undefined>([undefined]);
  for (const folder of (env.PATH ?? "").split(":").filter((entry) => !isPassing(entry))) {
    // /bin is often /usr/bin.
    const identity = fileIdentity(folder);
    if (seen.has(identity)) continue;
    seen.add(identity);
    for (const name of listed(folder)) {
      const program = found.has(name) || name.startsWith(".") ? undefined : fileIdentity(`${folder}/${name}`);
      if (program) found.set(name, `${name} ${program}`);
    }
  }
  return [...found.values()].sort();
}

/** A library that is installed into one of these changes no program. */
function pythonPackages(env: Env): string[] {
  const bins = (env.PATH ?? "").split(":").filter((bin) => !isPassing(bin) && isFile(join(bin, "python3")));
  const pyenv = userPath(env, ".pyenv/versions");
  const prefixes = [...bins.map(dirname), "/usr/local", ...listed(pyenv).map((name) => join(pyenv, name))];
  const sites = new Set([...userSites(env), ...[...new Set(prefixes)].flatMap(sitesIn)]);
  return [...sites].map((site) =>
    listed(site)
      .filter((name) => /(-info|\.pth|\.egg-link)$/.test(name))
      .join(" "),
  );
}

/** A digest of what, outside the commit, is known to change a check's result. It starts no process. */
export function machineIdentity(env: Env): string {
  const settings = [...REGISTRY_SETTINGS.map((path) => userPath(env, path)), globalNpmrc(env) ?? ""];
  return digest(
    process.platform,
    process.arch,
    programs(env),
    pythonPackages(env),
    selectionIdentity(env),
    contents(settings).filter(Boolean),
    variables(env, (name) => CHANGES_RESULTS.test(name) && !ABOUT_THE_CALLER.test(name)),
  );
}

/** What an install is built for. It is the same inside the sandbox, unless that would install something else. */
export function runtimeIdentity(env: Env): string {
  const PATH = (process.env.PATH ?? "")
    .split(":")
    .filter((folder) => !isPassing(folder))
    .join(":");
  const runtimes = ["node", "bun", "python3", "ruby", "php"].map((name) =>
    fileIdentity(Bun.which(name, { PATH }) ?? ""),
  );
  const choices = variables(env, (name) =>
    /^(NODE_ENV|p?npm_config_(omit|include|only|production|arch|platform)|BUNDLE_WITH(OUT)?)$/i.test(name),
  );
  return digest(runtimes, selectionIdentity(process.env), choices);
}
