import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageRoot } from "../paths.ts";
import { privatePaths } from "./private-paths.ts";
import { TEMP_ROOT, tempFolderOf } from "./temp.ts";

/** Everything else is read-only. The most specific path wins; of two entries for one path, the stricter. */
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

export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

function existing(paths: string[]): string[] {
  return paths
    .filter((path) => existsSync(path))
    .flatMap((path) => {
      try {
        return [realpathSync(path)];
      } catch {
        return [];
      }
    });
}

/** Not the package's whole folder: in a clone of drover, that is the user's worktree. */
function runtimePaths(): string[] {
  const { XDG_RUNTIME_DIR } = process.env;
  return [
    process.execPath,
    ...["bin", "src", "prompts", "package.json", "tsconfig.json"].map((name) => join(packageRoot, name)),
    ...[packageRoot, ...foldersAbove(packageRoot)].map((folder) => join(folder, "node_modules")),
    // fnm puts Node on the PATH through this folder.
    ...(XDG_RUNTIME_DIR ? [join(XDG_RUNTIME_DIR, "fnm_multishells")] : []),
  ];
}

/** The policy and what always holds, ordered so that a later rule overrides an earlier one. */
export function rulesFor(policy: PathRules): SandboxRule[] {
  const rules = new Map<string, SandboxAccess>();
  for (const path of existing([...policy.writable, ...policy.writable.map(tempFolderOf)])) rules.set(path, "writable");
  for (const path of existing(policy.readable)) rules.set(path, "readable");
  for (const path of existing([...policy.hidden, ...privatePaths(), TEMP_ROOT])) rules.set(path, "hidden");
  const inherited = (path: string): SandboxAccess | undefined =>
    foldersAbove(path)
      .map((folder) => rules.get(folder))
      .find(Boolean);

  for (const path of existing(runtimePaths())) {
    if (!rules.has(path) && inherited(path) === "hidden") rules.set(path, "readable");
  }
  // A folder with a rule of its own cannot be renamed, which would carry a protected path away with it.
  for (const [path, access] of [...rules]) {
    if (access === "writable" || inherited(path) !== "writable") continue;
    for (let folder = dirname(path); !rules.has(folder); folder = dirname(folder)) rules.set(folder, "writable");
  }
  return [...rules]
    .filter(([path, access]) => access !== "hidden" || inherited(path) !== "hidden")
    .map(([path, access]) => ({ path, access }))
    .sort((a, b) => a.path.length - b.path.length);
}
