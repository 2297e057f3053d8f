// The user's toolchains in a scratch home: their versions are there to use, and the choice among them is the job's own.
import { cpSync, existsSync, linkSync, lstatSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readText, writeText } from "../../system/files.ts";
import { listed, MOVED_BY, startOf, statOf, userPath, words } from "../../system/user-paths.ts";
import { link, moveVariables } from "./folders.ts";
import { MAVEN_REPOSITORY } from "./jvm-installs.ts";

/** Linked, where the user has them. */
const LINKED = words(`
  .rustup/toolchains .rustup/update-hashes .rustup/downloads .rustup/tmp .jdks .rvm .rubies .local/share/aquaproj-aqua
  .docker/cli-plugins .docker/contexts .local/share/containers Library/Developer Library/Java Library/Android Android
`);

/** Used where they are. They keep their settings elsewhere, and a wrapper stops what would change a version. */
const IN_PLACE = words("MISE_DATA_DIR ASDF_DATA_DIR");

const MISE_SETTINGS = ".config/mise/conf.d";

/** rbenv and the managers that were made after it. */
const RBENV_FAMILY = words("pyenv rbenv nodenv goenv jenv");

/** Folders of links to the user's, but for the paths named. Those are copied or, with `/*`, hold links in their turn. */
const MIRRORED: Record<string, string> = {
  ...Object.fromEntries(RBENV_FAMILY.map((name) => [`.${name}`, "version versions/* plugins/*"])),
  // nvm takes no link for a version.
  ".nvm": "alias current versions/*/*/*",
  ".local/share/fnm": "aliases node-versions/*",
  ".volta": "bin/* tools/user tools/shared/* tools/image/packages/*",
  ".sdkman": "etc var candidates/*/*",
  ".proto": ".prototools",
  ".ghcup": "config.yaml bin/*",
  ".opam": "config",
  ".local/share/swiftly": "config.json",
  ".swiftly": "config.json",
  ".dotnet": "tools/* tools/.store/*",
};

/** Whether a path, from a scratch home, is among links to the user's tools. */
export function leadsToToolchains(path: string): boolean {
  const folders = [...LINKED, ...Object.keys(MIRRORED), MAVEN_REPOSITORY, ".rustup", ".local/share/uv/python"];
  return folders.some((folder) => path.startsWith(folder));
}

function mirror(source: string, target: string, own: string[][], skipped: string[] = []): void {
  mkdirSync(target, { recursive: true });
  for (const name of listed(source).filter((one) => !skipped.includes(one))) {
    const [from, to] = [join(source, name), join(target, name)];
    const below = own.filter(([first, ...rest]) => (first === name || first === "*") && rest.length > 0);
    if (own.some((path) => path.join("/") === name) && statOf(from)) copy(from, to);
    else if (below.length > 0 && statOf(from)?.isDirectory())
      mirror(
        from,
        to,
        below.map((path) => path.slice(1)),
      );
    else symlinkSync(from, to);
  }
}

/** A setting may be a link into the user's dotfiles, which a write would follow. An alias of fnm's is one to a version. */
function copy(source: string, target: string): void {
  if (statOf(source)?.isFile()) cpSync(source, target, { dereference: true });
  else if (lstatSync(source).isSymbolicLink() && existsSync(join(source, "bin"))) symlinkSync(source, target);
  else {
    mkdirSync(target, { recursive: true });
    for (const name of listed(source).filter((one) => statOf(join(source, one))))
      copy(join(source, name), join(target, name));
  }
}

/** Every shim is the same script, which names the root. */
function rewriteShims(source: string, target: string): void {
  const [from, to] = [join(source, "shims"), join(target, "shims")];
  const shims = listed(from).filter((name) => !name.startsWith("."));
  const first = shims.find((name) => startOf(join(from, name)).startsWith("#!"));
  if (!first) return;
  const script = (readText(join(from, first)) ?? "").replace(/(?<=_ROOT=").*(?=")/, () => target);
  writeText(
    join(to, first),
    script.replaceAll(`"${from}"`, () => `"${to}"`),
    0o755,
  );
  for (const name of shims) if (name !== first) linkSync(join(to, first), join(to, name));
}

/** A virtualenv records its Python's path, and one in a shared cache outlasts the scratch home. */
function runByRealPath(manager: string, target: string, env: Env): Env {
  const prefix = manager.toUpperCase();
  const [hooks, variable] = [join(target, "drover.d"), `${prefix}_HOOK_PATH`];
  const hook = `case $X_BIN_PATH in "$X_ROOT"/versions/*)
  X_COMMAND_PATH=$(cd -P "\${X_COMMAND_PATH%/*}" && pwd)/\${X_COMMAND_PATH##*/}
  X_BIN_PATH=\${X_COMMAND_PATH%/*}
  export PATH=$X_BIN_PATH:$PATH
esac\n`;
  writeText(join(hooks, "exec/real-path.bash"), hook.replaceAll("X_", `${prefix}_`));
  return { [variable]: [hooks, env[variable]].filter(Boolean).join(":") };
}

/** `fnm use` points this link elsewhere, and the user's shell finds Node through it. */
function ownFnmLink(home: string, env: Env): Env {
  const [users, own] = [env.FNM_MULTISHELL_PATH, join(home, ".local/state/fnm_multishells/job")];
  if (!users || !existsSync(users)) return { PATH: env.PATH };
  link(realpathSync(users), own);
  return moveVariables({ PATH: env.PATH, FNM_MULTISHELL_PATH: users }, [users], own);
}

/** Puts the user's toolchains in an empty home. Returns what that changes in `env`. */
export function reachToolchains(home: string, env: Env): Env {
  const has = (path: string): boolean => existsSync(userPath(env, path));
  for (const path of LINKED.filter(has)) link(userPath(env, path), join(home, path));
  if (has(MISE_SETTINGS)) copy(userPath(env, MISE_SETTINGS), join(home, MISE_SETTINGS));
  const changes = ownFnmLink(home, env);
  for (const name of IN_PLACE) if (has(MOVED_BY[name] ?? "")) changes[name] = userPath(env, MOVED_BY[name] ?? "");
  for (const [path, own] of Object.entries(MIRRORED).filter(([folder]) => has(folder))) {
    const [source, target] = [userPath(env, path), join(home, path)];
    const manager = RBENV_FAMILY.find((name) => path === `.${name}`);
    const ownPaths = words(own).map((one) => one.split("/"));
    mirror(source, target, ownPaths, manager ? ["shims"] : []);
    if (manager) {
      rewriteShims(source, target);
      Object.assign(changes, runByRealPath(manager, target, env));
    }
    for (const [name, usual] of Object.entries(MOVED_BY)) if (usual === path) changes[name] = target;
    // Not the versions' own folders, whose paths end up in what is cached.
    for (const part of ["shims", "bin"])
      Object.assign(changes, moveVariables({ PATH: changes.PATH }, [join(source, part)], join(target, part)));
  }
  return changes;
}
