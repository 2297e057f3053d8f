import { join } from "node:path";
import { command, type Omission, type Task } from "../draft.ts";
import { dependenciesOf, INSTALL_SCRIPTS, readManifest } from "../manifest.ts";
import type { RepoFiles } from "../repo-files.ts";
import { unsuitable } from "../shell/kinds.ts";
import { reach } from "../shell/reach.ts";
import { type Found, isLocked } from "./found.ts";

const LOCKFILES: Record<string, string[]> = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

/** Each check, and the scripts that can serve as it, best first. */
const SCRIPTS: Record<string, string[]> = {
  Format: ["format:check", "format-check", "fmt:check", "check:format", "prettier:check"],
  Lint: ["lint:ci", "lint:check", "lint"],
  Types: ["typecheck", "type-check", "check-types", "check:types"],
  Check: ["check"],
  Build: ["build"],
  Tests: ["test:ci", "test", "test:run", "test:unit"],
};

function managerOf(files: RepoFiles, folder: string): string {
  const declared = readManifest(files, join(folder, "package.json"))?.packageManager.split("@")[0];
  const names = Object.keys(LOCKFILES);
  return (
    names.find((name) => name === declared) ??
    names.find((name) => files.first(folder, ...(LOCKFILES[name] ?? []))) ??
    "npm"
  );
}

/** An install that leaves the lockfile as it is. */
export function installCommand(files: RepoFiles, folder: string): string[] {
  const manager = managerOf(files, folder);
  const lockfile = files.first(folder, ...(LOCKFILES[manager] ?? []));
  const locked = isLocked(files, lockfile, join(folder, "package.json"));
  if (manager === "npm") return locked ? ["npm", "ci"] : ["npm", "install", "--no-package-lock"];
  if (!locked) return [manager, "install", ...(manager === "pnpm" ? ["--no-frozen-lockfile"] : [])];
  const isBerry =
    manager === "yarn" && (files.first(folder, ".yarnrc.yml") || files.text(lockfile).includes("__metadata:"));
  return [manager, "install", isBerry ? "--immutable" : "--frozen-lockfile"];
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
  const tasks: Task[] = [];
  const omissions: Omission[] = [];
  for (const [name, candidates] of Object.entries(SCRIPTS)) {
    const scripts = candidates.filter(
      (script) => manifest.scripts[script] && !/no test specified/.test(manifest.scripts[script]),
    );
    const options = scripts.map((script) =>
      command(name, manager === "npm" && script === "test" ? ["npm", "test"] : [manager, "run", script], folder),
    );
    const task = options.find((option) => !reach(files, option).some(({ words }) => unsuitable(words))) ?? options[0];
    if (task && name === "Build" && commitsItsBuild(files, folder, manifest.scripts.build ?? "")) {
      omissions.push({ kind: "unsuitable", where: `${from} › Build`, reason: "it writes to tracked files" });
    } else if (task) tasks.push(task);
  }

  const isMonorepo = Boolean(manifest.workspaces || files.first(folder, "pnpm-workspace.yaml"));
  if (!tasks.some(({ name }) => name === "Tests")) {
    const inPackages =
      isMonorepo &&
      files.named("package.json").some((path) => path !== from && readManifest(files, path)?.scripts.test);
    if (inPackages && manager === "npm")
      tasks.push(command("Tests", ["npm", "test", "--workspaces", "--if-present"], folder));
    else if (inPackages && manager === "pnpm") tasks.push(command("Tests", ["pnpm", "-r", "run", "test"], folder));
    else if (inPackages)
      omissions.push({ kind: "unsuitable", where: from, reason: "no script runs its workspaces' tests" });
    else if (manager === "bun" && files.below(folder).some((path) => /[._](test|spec)\.[jt]sx?$/.test(path))) {
      tasks.push(command("Tests", ["bun", "test"], folder));
    }
  }
  const installs =
    isMonorepo ||
    Object.keys(dependenciesOf(manifest)).length > 0 ||
    INSTALL_SCRIPTS.some((name) => name in manifest.scripts) ||
    files.first(folder, ...(LOCKFILES[manager] ?? []));
  if (installs && tasks.length > 0) tasks.unshift(command("Install", installCommand(files, folder), folder));
  return { from, tasks, omissions };
}
