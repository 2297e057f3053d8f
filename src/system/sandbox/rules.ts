import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { physical } from "../files.ts";
import { cacheDir, configDir, foldersAbove, isInside, packageRoot, stateDir } from "../paths.ts";
import { coveredFolders, privatePaths, SYSTEM_TEMPS } from "./private-paths.ts";
import { ProgramSearch } from "./programs.ts";
import { tempFoldersOf } from "./temp.ts";
import { corepackDownloads, knownToolchains, secretsInToolchains } from "./toolchains.ts";

/**
 * Besides these, the system and the toolchains are read-only, and homes and the like are hidden. The most specific path
 * wins; of two entries for one path, the stricter.
 */
export interface PathRules {
  writable: string[];
  readable: string[];
  hidden: string[];
}

export type SandboxAccess = keyof PathRules;

export interface SandboxRule {
  /** Exists, and holds no symbolic link. */
  path: string;
  access: SandboxAccess;
}

export interface SandboxLink {
  path: string;
  target: string;
}

export interface SandboxLayout {
  /** A later rule overrides an earlier one. */
  rules: SandboxRule[];
  /** The symbolic links in hidden folders that lead to what is shown. */
  links: SandboxLink[];
}

type Rules = Map<string, SandboxAccess>;

function existing(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map(physical);
}

function ruledAbove(rules: Rules, path: string): string | undefined {
  return foldersAbove(path).find((folder) => rules.has(folder));
}

function inherited(rules: Rules, path: string): SandboxAccess | undefined {
  return rules.get(ruledAbove(rules, path) ?? "");
}

/** Not the package's whole folder: in a clone of drover, that is the user's worktree. */
function runtimePaths(): string[] {
  return [
    process.execPath,
    ...["bin", "src", "prompts", "package.json", "tsconfig.json"].map((name) => join(packageRoot, name)),
    ...[packageRoot, ...foldersAbove(packageRoot)].map((folder) => join(folder, "node_modules")),
    ...corepackDownloads(),
    // WSL keeps the first in /mnt, and Xcode may be on another volume.
    "/etc/resolv.conf",
    ...existing(["/var/db/xcode_select_link"]).map((folder) => folder.replace(/\/Contents\/Developer$/, "")),
  ];
}

/** The links that are followed on the way to paths that exist. */
function linksOnTheWay(paths: string[]): SandboxLink[] {
  const links: SandboxLink[] = [];
  const resolved = new Map([["/", "/"]]);
  const follow = (from: string, way: string): string => way.split("/").reduce(step, way.startsWith("/") ? "/" : from);
  const step = (folder: string, name: string): string => {
    const path = join(folder, name);
    if (!resolved.has(path)) {
      const target = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(path);
      if (target) links.push({ path, target });
      resolved.set(path, target ? follow(folder, target) : path);
    }
    return resolved.get(path) ?? path;
  };
  for (const path of paths) if (existsSync(path)) follow("/", path);
  return links;
}

/** Opens the toolchains in the `covered` folders, but in none that is `sealed`. Returns the paths that lead to them. */
function showToolchains(rules: Rules, covered: string[], sealed: string[], programs: string[]): string[] {
  const isHidden = (path: string): boolean =>
    (rules.get(path) ?? inherited(rules, path)) === "hidden" && !sealed.some((folder) => isInside(path, folder));
  const show = (paths: string[]): void => {
    for (const path of paths.sort((a, b) => a.length - b.length)) if (isHidden(path)) rules.set(path, "readable");
  };
  const search = new ProgramSearch(covered, isHidden);
  const known = knownToolchains().filter((path) => search.isToolchain(path));
  show(existing(known));

  search.addPath(process.env.PATH ?? "");
  for (const program of programs) search.addProgram(program);
  const needed = existing([...search.needed]);
  for (const path of search.beside) if (!rules.has(path) && !needed.includes(path)) rules.set(path, "hidden");
  show(needed);
  for (const path of existing(secretsInToolchains([...search.installations, ...known])))
    if (!rules.has(path)) rules.set(path, "hidden");
  return [...known, ...search.needed];
}

/** The policy and what always holds. `programs` have to start, like those on the PATH. */
export function layoutFor(policy: PathRules, programs: string[] = []): SandboxLayout {
  const covered = existing(coveredFolders(policy.hidden));
  const secret = existing(privatePaths());
  const hidden = existing([...policy.hidden, configDir(), stateDir(), cacheDir()]);
  const writable = [...policy.writable, ...policy.writable.flatMap(tempFoldersOf)];
  const rules: Rules = new Map();
  for (const path of [...covered, ...secret]) rules.set(path, "hidden");
  for (const path of existing(writable)) rules.set(path, "writable");
  for (const path of existing(policy.readable)) rules.set(path, "readable");
  for (const path of hidden) rules.set(path, "hidden");

  // A repository of dotfiles has the whole home as its worktree.
  const sealed = [...secret, ...hidden].filter((folder) => !isInside(physical(homedir()), folder));
  const toolchains = showToolchains(rules, covered, sealed, programs);
  const runtime = runtimePaths();
  for (const path of existing(runtime)) {
    if (!rules.has(path) && inherited(rules, path) === "hidden") rules.set(path, "readable");
  }
  // A folder with a rule of its own cannot be renamed, which would carry a protected path away with it.
  for (const [path, access] of [...rules]) {
    if (access === "writable" || inherited(rules, path) !== "writable") continue;
    for (let folder = dirname(path); !rules.has(folder); folder = dirname(folder)) rules.set(folder, "writable");
  }
  const addsNothing = (path: string): boolean =>
    inherited(rules, path) === "hidden" && !SYSTEM_TEMPS.includes(ruledAbove(rules, path) ?? "");
  const links = linksOnTheWay([...writable, ...policy.readable, ...toolchains, ...runtime]);
  return {
    rules: [...rules]
      .filter(([path, access]) => access !== "hidden" || !addsNothing(path))
      .map(([path, access]) => ({ path, access }))
      .sort((a, b) => a.path.length - b.path.length),
    links: links.filter(({ path }) => inherited(rules, path) === "hidden"),
  };
}
