import { mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { JobRepo } from "../repo/repo.ts";
import { namesIn, physical, readCached, readText, remove, writeText } from "../system/files.ts";
import { isForAgent } from "../system/for-agent.ts";
import { digest } from "../system/hash.ts";
import { tryLock } from "../system/lock.ts";
import { cacheDir } from "../system/paths.ts";
import { markedProcesses } from "../system/processes.ts";

export interface WorkspaceRecord {
  /** The git folder of the clone that it serves. */
  clone: string;
  /** The last config's `worktree.keep`. */
  keep: readonly string[];
  /** The last config that was code had a check with `inputs`. */
  reuses?: boolean;
  usedAt: number;
}

/** Each use has workspaces of its own, so nothing that sandboxed code wrote is ever run as the user. */
export type WorkspaceUse =
  "check" | "confined" | "login" | "review" | "dirty" | "agent" | `agent-${string}` | `stranger-${string}`;

export function checkoutsDir(): string {
  return join(cacheDir(), "checkouts");
}

/** What the clone's own folder is called, less anything awkward in a path. */
export function repositoryName(commonDir: string): string {
  const name = basename(basename(commonDir) === ".git" ? dirname(commonDir) : commonDir);
  return name.replace(/[^\w.-]/g, "_").slice(0, 40) || "repository";
}

/** A folder name for a clone: the same from each of its worktrees, and one that a person can recognise. */
export function cloneName(commonDir: string, use: WorkspaceUse = "check"): string {
  return `${repositoryName(commonDir)}-${digest(commonDir).slice(0, 8)}${use === "check" ? "" : `-${use}`}`;
}

/** While a run holds the workspace, this file has the marker of its processes. */
export function holderFile(dir: string): string {
  return join(dir, "holder");
}

export function lockWorkspace(dir: string): Disposable | undefined {
  // Beside the workspace, so that it also binds runs that have another state folder.
  const lock = tryLock(`${dir}.lock`);
  // A killed run loses its lock at once, while its checks and teardowns are still at work.
  const marker = lock && readText(holderFile(dir));
  if (!marker || markedProcesses(marker).length === 0) return lock;
  lock[Symbol.dispose]();
  return undefined;
}

export function workspacesIn(cloneDir: string): string[] {
  return namesIn(cloneDir)
    .filter((name) => /^\d+$/.test(name))
    .map((name) => join(cloneDir, name));
}

/** Those of every clone in which checks run as the user, the last used first. Never a sandbox's or an agent's. */
export function usersWorkspaces(): string[] {
  return allWorkspaces()
    .filter(({ dir, clone }) => basename(dirname(dir)) === cloneName(clone))
    .map(({ dir }) => physical(dir));
}

/** The last used first. */
export function allWorkspaces(): { dir: string; clone: string; usedAt: number }[] {
  return namesIn(checkoutsDir())
    .flatMap((name) => workspacesIn(join(checkoutsDir(), name)))
    .map((dir) => ({ dir, usedAt: 0, clone: "", ...readWorkspaceRecord(dir) }))
    .sort((a, b) => b.usedAt - a.usedAt);
}

function readWorkspaceRecord(dir: string): WorkspaceRecord | undefined {
  return readCached<WorkspaceRecord>(join(dir, "slot.json"));
}

/** Empties the clone's workspaces, but for those in use. */
export function emptyWorkspaces(commonDir: string, use?: WorkspaceUse): void {
  for (const dir of workspacesIn(join(checkoutsDir(), cloneName(commonDir, use)))) {
    using lock = lockWorkspace(dir);
    if (lock) remove(dir);
  }
}

/** One of a clone's checkouts with its caches, held by one run at a time. */
export class Workspace {
  readonly dir: string;
  readonly number: number;
  readonly isAgents: boolean;
  private record: WorkspaceRecord;
  private readonly lock: Disposable;

  /** Takes the first that is free, so runs in turn share a warm checkout and runs at once never share one. */
  constructor(commonDir: string, marker: string, use: WorkspaceUse) {
    const cloneDir = join(checkoutsDir(), cloneName(commonDir, use));
    let number = 0;
    let lock = lockWorkspace(join(cloneDir, "0"));
    while (!lock) lock = lockWorkspace(join(cloneDir, String(++number)));
    using onFailure = new DisposableStack();
    this.lock = onFailure.use(lock);
    this.number = number;
    this.isAgents = use.startsWith("agent");
    this.dir = join(realpathSync(cloneDir), String(number));
    mkdirSync(this.path("cache"), { recursive: true });
    writeText(holderFile(this.dir), marker);
    this.record = { keep: [], ...readWorkspaceRecord(this.dir), clone: commonDir, usedAt: Date.now() };
    this.remember({});
    onFailure.move();
  }

  path(part: "worktree" | "cache" | "records" | "jobs" | "outputs" | "config" | "tools"): string {
    return join(this.dir, part);
  }

  get keep(): readonly string[] {
    return this.record.keep;
  }

  get reuses(): boolean {
    return this.record.reuses ?? true;
  }

  remember(facts: Partial<Pick<WorkspaceRecord, "keep" | "reuses">>): void {
    this.record = { ...this.record, ...facts };
    writeText(join(this.dir, "slot.json"), JSON.stringify(this.record));
  }

  [Symbol.dispose](): void {
    remove(holderFile(this.dir));
    this.lock[Symbol.dispose]();
  }
}

export function recordsOfSubmodules(workspace: Workspace): string[] {
  return ["submodules", "jobs"].map((name) => join(workspace.path("records"), name));
}

function holdsObjects(folder: string): boolean {
  return basename(physical(folder)) === "objects";
}

/** A clone that was made with `--reference` or `--shared` has objects in other clones too. */
function withAlternates(objects: string): string[] {
  const folders = new Set([objects]);
  for (const folder of folders)
    for (const line of readText(join(folder, "info/alternates"))?.match(/^[^#\n].*/gm) ?? [])
      folders.add(resolve(folder, line));
  // A sandbox is shown these, and an agent can write any path there.
  return [...folders].filter((folder) => !isForAgent() || holdsObjects(folder));
}

/** The folders outside a checkout that git, inside it, reads. */
export function borrowedBy(repo: JobRepo, workspace: Workspace): string[] {
  const { commonDir, dirty } = repo.clone;
  const uncommitted = dirty?.current ? [join(dirty.current, "objects")] : [];
  return [...withAlternates(join(commonDir, "objects")), ...uncommitted, ...recordsOfSubmodules(workspace)];
}
