import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { ensureFolder } from "../../system/files.ts";
import type { Sandbox } from "../../run/confinement.ts";
import type { Project } from "../../repo/repo.ts";
import type { Slot } from "../../run/workspace.ts";
import { Runner } from "./client.ts";
import { awayFromWorkingFolders, checkEnvironment } from "./environment.ts";
import type { Site } from "./protocol.ts";

type Confine = (command: string[]) => string[];

/** What a runner needs of the run that it serves. */
export interface RunHandle {
  id: string;
  logDir: string;
  guard?: { remember(groups: number[]): void };
}

function recordsOfSubmodules(slot: Slot): string[] {
  return ["submodules", "jobs"].map((name) => join(slot.path("records"), name));
}

/** The folders outside a checkout that git, inside it, reads. */
export function borrowedBy(project: Project, slot: Slot): string[] {
  return [join(project.clone.commonDir, "objects"), ...recordsOfSubmodules(slot)];
}

/** The environment that the runner has. */
export function runnerEnvironment(project: Project, slot: Slot, sandbox?: Sandbox): Env {
  if (!sandbox) return checkEnvironment(project, slot.path("worktree"));
  ensureFolder(slot.path("tools"));
  return awayFromWorkingFolders(sandbox.confinedEnvironment(slot.path("tools")), project, slot.path("worktree"));
}

/** Puts a command in the slot's sandbox, where the main checkout and the jobs' `folders` are writable. */
export function confinerFor(project: Project, slot: Slot, sandbox: Sandbox, folders: string[]): Confine {
  // An agent may go on to use the main checkout. A job's .git stays writable, or no read of it could be seen.
  const gitDir = join(slot.path("worktree"), ".git");
  const writable = [slot.path("worktree"), slot.path("cache"), slot.path("tools"), ...folders];
  const records = recordsOfSubmodules(slot);
  const readable = [gitDir, slot.path("config"), ...borrowedBy(project, slot)];
  // The sandbox mounts these as it starts, before the checkouts have filled them. Outer ones first: any may be a link.
  for (const folder of [...writable, gitDir, slot.path("config"), ...records].sort()) ensureFolder(folder);
  return (command) => sandbox.confine(command, { writable, readable, hidden: project.privatePaths });
}

/** Starts the runner as the user or, given a sandbox, inside it, where it can write to the jobs' `folders`. */
export function launchRunner(
  project: Project,
  slot: Slot,
  site: Site,
  run: RunHandle,
  sandbox?: Sandbox,
  folders: string[] = [],
): Runner {
  for (const folder of [site.stateDir, site.logDir]) mkdirSync(folder, { recursive: true });
  const onGroups = (groups: number[]): void => run.guard?.remember(groups);
  const common = { runId: run.id, logDir: run.logDir, onGroups, env: runnerEnvironment(project, slot, sandbox) };
  if (!sandbox) return new Runner({ ...common, cwd: slot.dir });
  const confine = confinerFor(project, slot, sandbox, [site.stateDir, site.logDir, ...folders]);
  // Not the worktree: Bun would take settings from files that the last run left there.
  return new Runner({ ...common, cwd: "/", confine });
}
