import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ensureFolder } from "../../system/files.ts";
import type { Sandbox } from "../confinement.ts";
import type { Project } from "../project.ts";
import type { Slot } from "../slot.ts";
import { Runner } from "./client.ts";
import { checkEnvironment } from "./environment.ts";
import type { Site } from "./protocol.ts";

/** What a runner needs of the run that it serves. */
export interface RunHandle {
  id: string;
  logDir: string;
  guard?: { remember(groups: number[]): void };
}

/** The folders outside a checkout that git, inside it, reads. */
export function borrowedBy(project: Project, slot: Slot): string[] {
  return [join(project.clone.commonDir, "objects"), join(slot.path("records"), "submodules")];
}

/** Starts the runner as the user or, given a sandbox, inside it. */
export function launchRunner(project: Project, slot: Slot, site: Site, run: RunHandle, sandbox?: Sandbox): Runner {
  for (const folder of [site.stateDir, site.logDir]) mkdirSync(folder, { recursive: true });
  const common = { runId: run.id, logDir: run.logDir, onGroups: (groups: number[]) => run.guard?.remember(groups) };
  if (!sandbox) return new Runner({ ...common, cwd: slot.dir, env: checkEnvironment(project.settings, site.worktree) });

  const gitDir = join(site.worktree, ".git");
  const readable = [gitDir, slot.path("config"), ...borrowedBy(project, slot)];
  // The sandbox mounts these now, before the checkout has filled them.
  for (const folder of [site.worktree, gitDir, slot.path("config"), join(slot.path("records"), "submodules")])
    ensureFolder(folder);
  const writable = [site.worktree, site.cacheDir, site.stateDir, site.logDir, slot.path("tools")];
  ensureFolder(slot.path("tools"));
  return new Runner({
    ...common,
    // Not the worktree: Bun would take settings from files that the last run left there.
    cwd: "/",
    env: sandbox.confinedEnvironment(slot.path("tools")),
    confine: (command) => sandbox.confine(command, { writable, readable, hidden: project.privatePaths }),
  });
}
