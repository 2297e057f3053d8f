import { dirname, join } from "node:path";
import { INSTALL_SCRIPTS, readManifest } from "../manifest.ts";
import type { RepoFiles } from "../repo-files.ts";
import type { Words } from "./commands.ts";

export const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|node|npm-run-all2?|run-[sp]|concurrently|turbo|lerna|nx)$/;
const OTHER_PACKAGES =
  /^(turbo|lerna|nx|workspaces?|recursive|-(r|w|ws|F|C)|--(workspaces?|recursive|filter|prefix|cwd|dir))(=|$)/;

export interface Script {
  name: string;
  text: string;
  folder: string;
}

function nearestManifest(files: RepoFiles, folder: string): string[] {
  const path = join(folder, "package.json");
  if (files.has(path)) return [path];
  return dirname(folder) === folder ? [] : nearestManifest(files, dirname(folder));
}

function namesIn(files: RepoFiles, [runner, ...args]: Words, installs: boolean): string[] {
  if (runner === "node") return args.includes("--run") ? args : [];
  const names = args.flatMap((arg) => arg.replace(/^(npm|pnpm|yarn|bun):|^--targets?=/, "").split(","));
  if (installs) names.push(...INSTALL_SCRIPTS);
  if (args.includes("pack")) names.push("prepare");
  if (args.includes("publish")) names.push("prepublishOnly", "pack", "prepare");
  if (args[0] === "t" || args[0] === "it" || args[0] === "cit") names.push("test");
  if (runner === "turbo" || runner === "nx") {
    const lists = files.text(`${runner}.json`).match(/"dependsOn"\s*:\s*\[[^\]]*/g) ?? [];
    names.push(...lists.flatMap((list) => list.match(/(?<![\w:-])[\w:-]+(?=")/g) ?? []));
  }
  return names.flatMap((name) => [`pre${name}`, name, `post${name}`]);
}

/** The package.json scripts that a package manager's or a monorepo tool's command could start. */
export function scriptsRunBy(files: RepoFiles, words: Words, folder: string): Script[] {
  const installs = /^(\w+ (.* )?(ci|i|it|cit|install|clean-install|add|rebuild)( |$)|yarn( -|$))/.test(words.join(" "));
  const nearest = nearestManifest(files, folder);
  const hasWorkspaces =
    files.has("pnpm-workspace.yaml") || nearest.some((path) => readManifest(files, path)?.workspaces);
  const everywhere = words.some((word) => OTHER_PACKAGES.test(word)) || (installs && hasWorkspaces);
  const names = namesIn(files, words, installs);
  const patterns = names.filter((name) => name.includes("*")).map((name) => new Bun.Glob(name));
  return (everywhere ? files.named("package.json") : nearest).flatMap((path) =>
    Object.entries(readManifest(files, path)?.scripts ?? {})
      .filter(([name]) => names.includes(name) || patterns.some((pattern) => pattern.match(name)))
      .map(([name, text]) => ({ name, text, folder: dirname(path) })),
  );
}
