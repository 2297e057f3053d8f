// What drover knows of package managers.

import { join } from "node:path";
import { ancestorsOf } from "../../git/tree.ts";
import type { Plan, PlannedCheck } from "../config/plan.ts";

const LOCKFILES: Record<string, string[]> = {
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  deno: ["deno.lock"],
  uv: ["uv.lock"],
  poetry: ["poetry.lock"],
  pipenv: ["Pipfile.lock"],
  pdm: ["pdm.lock"],
  bundle: ["Gemfile.lock", "gems.locked"],
  composer: ["composer.lock"],
  cargo: ["Cargo.lock"],
  go: ["go.sum"],
  swift: ["Package.resolved"],
};

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(`(^|/)(${patterns.map((one) => one.source).join("|")})$`, "i");

const LOCKFILE = new RegExp(`(^|/)(${Object.values(LOCKFILES).flat().map(RegExp.escape).join("|")})$`);
const MANIFEST_OR_SETTING = anyOf(
  /package\.(json5?|yaml)|pnpm-workspace\.yaml|\.?pnpmfile\.[cm]?js|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|deno\.jsonc?/,
  /\.yarn\/.*|patches\/.*|binding\.gyp|[^/]*\.prisma/,
  /pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.toml|Pipfile|pip\.conf|[^/]*(requirements|constraints)[^/]*\.(txt|in)/,
  /Gemfile|gems\.rb|[^/]*\.gemspec|\.bundle\/config|composer\.json|Cargo\.toml|\.cargo\/config(\.toml)?|go\.(mod|work)|Package\.swift/,
  /\.(nvmrc|tool-versions|(node|python|ruby)-version)|\.?mise\.toml|rust-toolchain(\.toml)?/,
);
const BUILDS_THE_PROJECT = anyOf(/pyproject\.toml|setup\.py|binding\.gyp|composer\.json|package\.(json5|yaml)/);
const INSTALL_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall)$/;
const ONLY_SETS_HOOKS = /^(npx )?(husky|lefthook|simple-git-hooks)( install)?$/;
const PLAIN_INSTALL =
  /^(npm|pnpm|bun) (ci|install|i)( --((no-)?(frozen-lockfile|audit|fund|progress|package-lock)|(prefer-)?offline|ignore-scripts|legacy-peer-deps))*$/;
// A package that the command itself names is not in the lockfile.
const NAMES_A_PACKAGE = /\b(pip[3x]?|gem|add|update|upgrade|npx|dlx)\b|\b(install|i)( +-\S+)* +[\w@.'"$]/;

export function isKnownLockfile(path: string): boolean {
  return LOCKFILE.test(path);
}

export function steersInstalls(path: string): boolean {
  return isKnownLockfile(path) || MANIFEST_OR_SETTING.test(path);
}

export function isPackageJson(path: string): boolean {
  return path === "package.json" || path.endsWith("/package.json");
}

/** Those of a package.json's scripts that an install runs. */
export function installScriptsOf(scripts: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(scripts ?? {}).filter(([name]) => INSTALL_SCRIPT.test(name)));
}

/** Whether npm, pnpm or Bun installs all of a project's dependencies, and does nothing else. */
export function isPlainInstall(command: readonly string[]): boolean {
  return PLAIN_INSTALL.test(command.join(" "));
}

/** Whether a check installs dependencies: by its `inputs`, by its command, or by where its outputs are. */
export function installsPackages({ inputs, command = [], outputs }: PlannedCheck): boolean {
  const fetches =
    isOnlyAManager(command) && /^(ci|install|i|sync|fetch|mod download)\b/.test(command.slice(1).join(" "));
  const holdsPackages = (path: string): boolean => /(^|\/)(node_modules|\.?venv|vendor)(\/(\*\*|bundle)?)?$/.test(path);
  return inputs === "install" || fetches || (Array.isArray(outputs) && outputs.some(holdsPackages));
}

/** Only an install that has a key can be made in one workspace and used in another. */
export function withKeyedInstalls(plan: Plan): Plan {
  const lacksKey = (check: PlannedCheck): boolean => !check.inputs && installsPackages(check);
  if (!plan.checks.some(lacksKey)) return plan;
  const keyed = (check: PlannedCheck): PlannedCheck => ({
    ...check,
    inputs: "install",
    outputs: check.outputs ?? "auto",
  });
  return { ...plan, checks: plan.checks.map((check) => (lacksKey(check) ? keyed(check) : check)) };
}

/** Whether this file makes an install look at the repository's other files. `text` is a package.json's. */
export function looksFurther(path: string, text: string | undefined): boolean {
  if (!isPackageJson(path)) return BUILDS_THE_PROJECT.test(path);
  try {
    const { scripts, bin } = JSON.parse(text?.trim() ?? "");
    const runsScripts = Object.values(installScriptsOf(scripts)).some(
      (script) => !ONLY_SETS_HOOKS.test(String(script)),
    );
    const linksPrograms = bin !== undefined && path !== "package.json";
    return runsScripts || linksPrograms || /"(file|link|portal):/.test(text ?? "");
  } catch {
    return true;
  }
}

/** Whether a package manager is all that the command runs. */
export function isOnlyAManager([program = ""]: readonly string[]): boolean {
  return Object.hasOwn(LOCKFILES, program);
}

/** Two of these at once corrupt the cache that they share, if it is Yarn 1. */
export function installsWithYarn(command: readonly string[] = []): boolean {
  return /(^|[\s;&|(])yarn( +-\S+)*( +(install|add|upgrade|remove|global)\b| *($|[;&|)]))/m.test(command.join(" "));
}

/** Whether the manager has a lockfile in this folder, or in one above. */
export function isLocked(manager: string, cwd: string, hasFile: (path: string) => boolean): boolean {
  const folders = ["", ...ancestorsOf(`${join(cwd)}/`)];
  return LOCKFILES[manager]?.some((name) => folders.some((at) => hasFile(join(at, name)))) ?? false;
}

/** Whether lockfiles decide all that a command installs. */
export function isPinned(command: string, cwd: string, hasFile: (path: string) => boolean): boolean {
  const managers = Object.keys(LOCKFILES).filter((name) => new RegExp(`(^|[\\s;&|(/])${name}(\\s|$)`).test(command));
  const staysPut = !/(^|[\s;&|(])(cd|pushd)\s| --(prefix|cwd|dir|no-(package-lock|lockfile))\b| -C /.test(command);
  return (
    managers.length > 0 &&
    staysPut &&
    !NAMES_A_PACKAGE.test(command) &&
    managers.every((name) => isLocked(name, cwd, hasFile))
  );
}
