import { join, resolve } from "node:path";
import { repoSettings, settingsPath } from "../config/settings.ts";
import type { JobRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import * as sandbox from "../system/sandbox/sandbox.ts";
import type { Workspace } from "./workspace.ts";

export type Sandbox = Pick<typeof sandbox, "confine" | "confinedEnvironment">;

export function recordsOfSubmodules(workspace: Workspace): string[] {
  return ["submodules", "jobs"].map((name) => join(workspace.path("records"), name));
}

/** The sandbox for code that drover starts by itself; nothing when the user has turned it off for this repository. */
export function sandboxFor({ settings, id }: JobRepo): Sandbox | undefined {
  if (repoSettings(settings, id)?.sandbox === false) return undefined;
  const problem = sandbox.sandboxProblem();
  if (!problem) return sandbox;
  const key = id.replace(/\/\.git$/, "");
  throw new DroverError(
    `drover runs this repository's code only in a sandbox. ${problem}\n` +
      `To run it as you instead, set sandbox = false under [repos."${key}"] in ${settingsPath()}.`,
  );
}

/** A clone that was made with `--reference` or `--shared` has objects in other clones too. */
function withAlternates(objects: string): string[] {
  const folders = new Set([objects]);
  for (const folder of folders)
    for (const line of readText(join(folder, "info/alternates"))?.match(/^[^#\n].*/gm) ?? [])
      folders.add(resolve(folder, line));
  return [...folders];
}

/** The folders outside a checkout that git, inside it, reads. */
export function borrowedBy(repo: JobRepo, workspace: Workspace): string[] {
  return [...withAlternates(join(repo.clone.commonDir, "objects")), ...recordsOfSubmodules(workspace)];
}
