import { lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILE, LOCAL_CHECK_CONFIG_FILE } from "../../check/names.ts";
import { detect } from "./detect/detect.ts";
import type { Draft } from "./draft.ts";
import { needsVirtualEnvironment, renderConfig } from "./render.ts";
import { RepoFiles } from "./repo-files.ts";
import { isInstall, onlyPrints } from "./shell/kinds.ts";
import type { Platform } from "./workflows/scope.ts";
import { fromWorkflows } from "./workflows/workflows.ts";

export interface Proposal extends Draft {
  /** The config; there is none when no check was found. */
  text?: string;
  /** Programs that the checks start and that are not on the PATH. */
  missing: string[];
}

/** A new config would take the place of a local-check one, so that counts too. */
export function existingConfig(root: string): string | undefined {
  return [CONFIG_FILE, LOCAL_CHECK_CONFIG_FILE].find((name) => lstatSync(join(root, name), { throwIfNoEntry: false }));
}

function missingPrograms(files: RepoFiles, draft: Draft): string[] {
  const programs = new Set(draft.checks.map(({ argv }) => argv[0] ?? ""));
  const inEnvironment = needsVirtualEnvironment(files, draft) ? /^(pip3?|python|pytest|ruff)$/ : undefined;
  return [...programs].filter((program) => !inEnvironment?.test(program) && !Bun.which(program));
}

/** Works out a config from the repository's files, and runs none of them. */
export async function propose(root: string, platform: Platform): Promise<Proposal> {
  const files = await RepoFiles.open(root);
  let draft = fromWorkflows(files, platform);
  // A workflow whose real work was all left out would otherwise pass every commit.
  if (draft.checks.every(({ script }) => isInstall(script) || onlyPrints(script))) {
    const detected = await detect(files);
    const omissions = [...draft.omissions, ...detected.omissions];
    if (detected.checks.length > 0 || draft.checks.length === 0) draft = { ...detected, omissions };
  }
  const text = draft.checks.length > 0 ? renderConfig(files, draft) : undefined;
  return { ...draft, text, missing: missingPrograms(files, draft) };
}

export function writeConfig(root: string, text: string): void {
  writeFileSync(join(root, CONFIG_FILE), text, { flag: "wx" });
}
