// The parts of the user's home that hold programs, and no settings or logins.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDir } from "../paths.ts";
import { COREPACK_HOME, globalNpmrc, isFile, listed, PNPM_HOME, userPath, words } from "../user-paths.ts";

/** By their usual paths in the home. Any other is found through the PATH. */
const TOOLCHAINS = [
  ...words(`
    .nvm .volta .nodenv .local/share/fnm .fnm .pyenv .local/share/uv/python .local/lib .local/libexec Library/Python
    .rustup .goenv .rbenv .rvm .rubies .gem/ruby .local/share/gem/ruby .jenv .sdkman .jdks Library/Java
    Library/Android/sdk Android/Sdk .asdf .local/share/mise .proto .local/share/aquaproj-aqua .tfenv .ghcup .opam
    .swiftly .local/share/swiftly Library/Developer/Toolchains
    .tool-versions .asdfrc .nvmrc .node-version .python-version .ruby-version
  `),
  "Library/Application Support/fnm",
];

/** What scripts on the PATH run, by its real path. Confined code has folders of its own at these. */
const BEHIND_SCRIPTS = [`${PNPM_HOME}/global`, `${PNPM_HOME}/.tools`, ".dotnet/tools/.store"];

/** Variables that name a toolchain or certificates. */
const NAMED_BY = words(`
  JAVA_HOME GOROOT ANDROID_HOME ANDROID_SDK_ROOT DOTNET_ROOT MAVEN_HOME GEM_HOME CONDA_PREFIX SDKROOT SSL_CERT_FILE
  NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO NIX_SSL_CERT_FILE PIP_CERT CARGO_HTTP_CAINFO
  NPM_CONFIG_CAFILE npm_config_cafile PNPM_CONFIG_CAFILE pnpm_config_cafile
`);

/** Lists of folders to search, among which may be another project. */
const LISTED_BY = words("GEM_PATH CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH SSL_CERT_DIR");

/** Where version managers keep their installations. */
const VERSIONS = words(`
  .nvm/versions/*/* .nodenv/versions/* .pyenv/versions/* .pyenv/versions/*/envs/* .rbenv/versions/*
  .volta/tools/image/*/* .local/share/fnm/node-versions/*/installation .fnm/node-versions/*/installation
  .asdf/installs/*/* .local/share/mise/installs/*/* .proto/tools/*/* .sdkman/candidates/*/* .proto
`).concat("Library/Application Support/fnm/node-versions/*/installation");

/** In an installation: where people keep variables of their own. */
const VARIABLE_FILES = words(".env .envrc bin/postactivate conda-meta/state etc/conda/activate.d/env_vars.sh");

/** In an installation: settings that a tool needs, and that only some people put a login in. */
const SETTINGS = words(`
  etc/npmrc lib/node_modules/npm/npmrc pip.conf pipx_metadata.json uv-receipt.toml .condarc bin/activate etc/gemrc
  conf/settings.xml .prototools
`);
const LOGIN = /(auth|token|password|passphrase|secret|_key)\w*["']?\s*[=:>]|:\/\/[^/\s]*@|^\[env\b/im;

/** Where this user has each toolchain, by its usual path. */
export function installedToolchains(): Map<string, string> {
  const places = TOOLCHAINS.map((usual): [string, string] => [usual, userPath(process.env, usual)]);
  return new Map(places.filter(([, path]) => existsSync(path)));
}

/** The package managers that corepack has fetched for the user, or for their own runs. That may have taken a login. */
export function corepackDownloads(): string[] {
  const homes = [userPath(process.env, COREPACK_HOME), join(cacheDir(), "downloads", COREPACK_HOME)];
  return homes.map((folder) => join(folder, "v1"));
}

/** The installed toolchains, and what the user's variables name. Some may be missing. */
export function knownToolchains(): string[] {
  const { env } = process;
  return [
    ...installedToolchains().values(),
    ...BEHIND_SCRIPTS.map((usual) => userPath(env, usual)),
    ...NAMED_BY.map((name) => env[name] ?? ""),
    ...LISTED_BY.flatMap((name) => env[name]?.split(":") ?? []).filter((path) => !existsSync(join(path, ".git"))),
    // Xcode's programs use the whole bundle.
    ...(env.DEVELOPER_DIR ? [env.DEVELOPER_DIR.replace(/\/Contents\/Developer\/?$/, "")] : []),
  ].filter((path) => path.startsWith("/"));
}

function matching(pattern: string): string[] {
  const [first = "", ...rest] = pattern.split("/*");
  const below = (folders: string[], part: string): string[] =>
    folders.flatMap((folder) => listed(folder).map((name) => join(folder, name, part)));
  return rest.reduce(below, [userPath(process.env, first)]);
}

function holdsLogin(path: string): boolean {
  try {
    return isFile(path) && LOGIN.test(readFileSync(path, "latin1").replace(/<!--.*?-->/gs, ""));
  } catch {
    return false;
  }
}

/** The files with secrets in these installations, in the version managers' and in the Node on the PATH. */
export function secretsInToolchains(installations: string[]): string[] {
  const ofConda = installations.flatMap((root) => listed(join(root, "envs")).map((name) => join(root, "envs", name)));
  const all = [...installations, ...ofConda, ...VERSIONS.flatMap(matching)];
  const inEach = (names: string[]): string[] => all.flatMap((folder) => names.map((name) => `${folder}/${name}`));
  const settings = [...inEach(SETTINGS), globalNpmrc(process.env) ?? ""];
  return [...inEach(VARIABLE_FILES).filter(isFile), ...settings.filter(holdsLogin)];
}
