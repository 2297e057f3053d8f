import { join } from "node:path";
import { isBerry, LOCKFILES, managerOf } from "../../../scripts/managers.ts";
import { dependenciesOf, INSTALL_SCRIPTS, type Manifest, readManifest } from "../../../scripts/manifest.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { unsuitable } from "../../../scripts/shell/kinds.ts";
import { reach } from "../../../scripts/shell/reach.ts";
import { command, type ShellTask } from "../../../scripts/shell-task.ts";
import { readWorkspace } from "../../../scripts/split/workspace.ts";
import type { Omission } from "../draft.ts";
import { commitsLockfile, type Found } from "./found.ts";

/** Each check, and the scripts that can serve as it, best first. */
const SCRIPTS: Record<string, string[]> = {
  Format: ["format:check", "format-check", "fmt:check", "check:format", "prettier:check"],
  Lint: ["lint:ci", "lint:check", "lint"],
  Types: ["typecheck", "type-check", "check-types", "check:types", "types"],
  Check: ["check"],
  Build: ["build"],
  Tests: ["test:ci", "test", "test:run", "test:unit"],
};

/** An install that leaves the lockfile as it is. */
export function installCommand(files: RepoFiles, folder: string): string[] {
  const manager = managerOf(files, folder);
  const lockfile = files.first(folder, ...(LOCKFILES[manager] ?? []));
  const locked = commitsLockfile(files, lockfile, join(folder, "package.json"));
  if (manager === "npm") return locked ? ["npm", "ci"] : ["npm", "install", "--no-package-lock"];
  if (manager === "yarn" && isBerry(files, folder))
    return [manager, "install", locked ? "--immutable" : "--no-immutable"];
  if (!locked) return [manager, "install", ...(manager === "pnpm" ? ["--no-frozen-lockfile"] : [])];
  return [manager, "install", "--frozen-lockfile"];
}

/** The command that runs a script in each of a workspace's packages that has it. */
function inEachPackage(files: RepoFiles, folder: string, manager: string, script: string): string[] {
  if (manager === "pnpm") return ["pnpm", "-r", "run", script];
  if (manager === "bun") return ["bun", "run", "--filter", "*", script];
  if (manager === "yarn" && isBerry(files, folder)) return ["yarn", "workspaces", "foreach", "-At", "run", script];
  // The first yarn has no way to pass over a package that lacks the script.
  return ["npm", "run", script, "--workspaces", "--if-present"];
}

function commitsItsBuild(files: RepoFiles, folder: string, script: string): boolean {
  const outDir = /"outDir"\s*:\s*"([^"]+)"/.exec(files.text(join(folder, "tsconfig.json")))?.[1];
  const named = /(?:-o|-d|--out-?(?:dir|file)|>)[ =]*([\w./-]+)/i.exec(script)?.[1];
  return ["dist", "out", outDir, named].some((output) => {
    const path = output && join(folder, output, ".");
    return path && files.paths.some((file) => `${file}/`.startsWith(`${path}/`) && files.isTracked(file));
  });
}

export function detectNode(files: RepoFiles, folder: string): Found | undefined {
  const from = join(folder, "package.json");
  if (!files.has(from)) return undefined;
  const manifest = readManifest(files, from);
  if (!manifest)
    return { from, tasks: [], omissions: [{ kind: "unreadable", where: from, reason: "it is not valid JSON" }] };
  const manager = managerOf(files, folder);
  const packages = readWorkspace(files, folder, manager)?.packages ?? [];
  const has = ({ scripts }: Manifest, name: string): boolean => !/^$|no test specified/.test(scripts[name] ?? "");
  const tasks: ShellTask[] = [];
  const omissions: Omission[] = [];
  for (const [name, candidates] of Object.entries(SCRIPTS)) {
    const own = candidates
      .filter((script) => has(manifest, script))
      .map((script) => (manager === "npm" && script === "test" ? ["npm", "test"] : [manager, "run", script]));
    const theirs = candidates
      .filter((script) => packages.some((one) => has(one.manifest, script)))
      .map((script) => inEachPackage(files, folder, manager, script));
    const options = (own.length > 0 ? own : theirs).map((argv) => command(name, argv, folder));
    const task = options.find((option) => !reach(files, option).some(({ words }) => unsuitable(words))) ?? options[0];
    if (task && name === "Build" && commitsItsBuild(files, folder, manifest.scripts.build ?? "")) {
      omissions.push({ kind: "unsuitable", where: `${from} › Build`, reason: "it writes to tracked files" });
    } else if (task) tasks.push(task);
  }

  const hasTestFiles = files.below(folder).some((path) => /[._](test|spec)\.[jt]sx?$/.test(path));
  if (manager === "bun" && hasTestFiles && !tasks.some(({ name }) => name === "Tests")) {
    tasks.push(command("Tests", ["bun", "test"], folder));
  }
  const installs =
    packages.length > 0 ||
    Object.keys(dependenciesOf(manifest)).length > 0 ||
    INSTALL_SCRIPTS.some((name) => name in manifest.scripts) ||
    files.first(folder, ...(LOCKFILES[manager] ?? []));
  // A package's lint and type check read the builds of those that it depends on.
  const isBuild = ({ name }: ShellTask): number => Number(name === "Build");
  if (packages.some(({ uses }) => uses.size > 0)) tasks.sort((a, b) => isBuild(b) - isBuild(a));
  if (installs && tasks.length > 0) tasks.unshift(command("Install", installCommand(files, folder), folder));
  return { from, tasks, omissions };
}
