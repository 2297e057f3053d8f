import { dirname, join } from "node:path";
import { readManifest } from "./manifest.ts";
import type { RepoFiles } from "./repo-files.ts";

export const LOCKFILES: Record<string, string[]> = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

export function managerOf(files: RepoFiles, folder: string): string {
  const declared = readManifest(files, join(folder, "package.json"))?.packageManager.split("@")[0];
  const names = Object.keys(LOCKFILES);
  return (
    names.find((name) => name === declared) ??
    names.find((name) => files.first(folder, ...(LOCKFILES[name] ?? []))) ??
    "npm"
  );
}

/** Whether the project's yarn is version 2 or later. */
export function isBerry(files: RepoFiles, folder: string): boolean {
  if (/^yarn@(?!1\.)/.test(readManifest(files, join(folder, "package.json"))?.packageManager ?? "")) return true;
  if (files.first(folder, ".yarnrc.yml") || files.text(join(folder, "yarn.lock")).includes("__metadata:")) return true;
  return folder !== "." && !files.first(folder, "yarn.lock") && isBerry(files, dirname(folder));
}
