import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { JobRepo } from "../../repo/repo.ts";
import type { Sandbox } from "../../run/confinement.ts";
import type { Landmarks } from "../../run/landmarks.ts";
import type { Workspace } from "../../run/workspace.ts";
import { borrowedBy, recordsOfSubmodules } from "../../run/workspace.ts";
import type { Env } from "../../system/exec.ts";
import { ensureFolder } from "../../system/files.ts";
import { Runner } from "./client.ts";
import { awayFromWorkingFolders, checkEnvironment } from "./environment.ts";
import type { Site } from "./protocol.ts";

/** `shown` are more paths to read, for this command alone. */
type Confine = (command: string[], shown?: string[]) => string[];

/** What a runner needs of the run that it serves. */
export interface RunHandle {
  id: string;
  logDir: string;
  landmarks?: Landmarks;
  watchdog?: { remember(groups: number[]): void };
}

/** The environment that the runner has. */
export function runnerEnvironment(repo: JobRepo, workspace: Workspace, sandbox?: Sandbox): Env {
  if (!sandbox) return checkEnvironment(repo, workspace.path("worktree"));
  ensureFolder(workspace.path("tools"));
  return awayFromWorkingFolders(sandbox.confinedEnvironment(workspace.path("tools")), repo, workspace.path("worktree"));
}

/** Puts a command in the workspace's sandbox, where the main checkout and the jobs' `folders` are writable. */
export function confinerFor(repo: JobRepo, workspace: Workspace, sandbox: Sandbox, folders: string[]): Confine {
  // An agent goes on to use its checkout. Any other's .git is writable, as checks expect, and so that reads of it show.
  const gitDir = join(workspace.path("worktree"), ".git");
  const writable = [workspace.path("worktree"), workspace.path("cache"), workspace.path("tools"), ...folders];
  const records = recordsOfSubmodules(workspace);
  const readable = [...(workspace.isAgents ? [gitDir] : []), workspace.path("config"), ...borrowedBy(repo, workspace)];
  // The sandbox mounts these as it starts, before the checkouts have filled them. Outer ones first: any may be a link.
  for (const folder of [...writable, gitDir, workspace.path("config"), ...records].sort()) ensureFolder(folder);
  return (command, shown = []) =>
    sandbox.confine(command, { writable, readable: [...readable, ...shown], hidden: repo.privatePaths });
}

/** Starts the runner as the user or, given a sandbox, inside it, where it can write to the jobs' `folders`. */
export function launchRunner(
  repo: JobRepo,
  workspace: Workspace,
  site: Site,
  run: RunHandle,
  sandbox?: Sandbox,
  folders: string[] = [],
): Runner {
  for (const folder of [site.stateDir, site.logDir]) mkdirSync(folder, { recursive: true });
  const onGroups = (groups: number[]): void => run.watchdog?.remember(groups);
  const common = { runId: run.id, logDir: run.logDir, onGroups, env: runnerEnvironment(repo, workspace, sandbox) };
  if (!sandbox) return new Runner({ ...common, cwd: workspace.dir });
  const confine = confinerFor(repo, workspace, sandbox, [site.stateDir, site.logDir, ...folders]);
  // Not the worktree: Bun would take settings from files that the last run left there.
  return new Runner({ ...common, cwd: "/", confine });
}
