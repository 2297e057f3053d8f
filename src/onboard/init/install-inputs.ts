import { join } from "node:path";
import type { Task } from "./draft.ts";
import { INSTALL_SCRIPTS, readManifest } from "./manifest.ts";
import type { RepoFiles } from "./repo-files.ts";

const PLAIN_INSTALL = /^npm ci( --(no-audit|no-fund|prefer-offline|ignore-scripts|legacy-peer-deps|silent))*$/;
// A dependency's own install script can read the project too, as Prisma's does.
const READS_THE_PROJECT =
  /"(file|link|workspace|portal|patch|git\+file):|"(link|hasInstallScript)":\s*true|"(workspaces|patchedDependencies)"|patch-package/;
const NAMES_A_FILE = /^\s*(\w*file|\w*config|script-shell|node-options|prefix|workspaces?)\b|\$\{/m;

/** What an install reads and leaves, where that is certain. Only npm's lockfile says which packages run scripts. */
export function installInputs(files: RepoFiles, task: Task): { inputs: string[]; outputs: string[] } | undefined {
  const at = (name: string): string => join(task.cwd, name);
  const [manifestPath, lockPath] = [at("package.json"), at("package-lock.json")];
  const manifest = readManifest(files, manifestPath);
  const lock = files.text(lockPath);
  const certain =
    PLAIN_INSTALL.test(task.script.trim()) &&
    /^[\w./-]+$/.test(task.cwd) &&
    (task.cwd === "." || !files.has("package.json")) &&
    [manifestPath, lockPath].every((path) => files.isTracked(path)) &&
    /"lockfileVersion":\s*[23]\b/.test(lock) &&
    manifest !== undefined &&
    !INSTALL_SCRIPTS.some((name) => name in manifest.scripts) &&
    !files.first(task.cwd, "binding.gyp", "npm-shrinkwrap.json") &&
    !READS_THE_PROJECT.test(files.text(manifestPath) + lock) &&
    !NAMES_A_FILE.test(files.text(at(".npmrc"))) &&
    !Object.keys(task.env).some((name) => /^(npm_config_|NODE_OPTIONS)/i.test(name));
  if (!certain) return undefined;
  // A glob must match something, so the braces let an .npmrc count from the day that it is added.
  return { inputs: [manifestPath, at("{package-lock.json,.npmrc}")], outputs: [at("node_modules")] };
}
