import { lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Checkout, type SyncOptions } from "../git/checkout/checkout.ts";
import type { Clone } from "../git/clone.ts";
import type { Tree } from "../git/tree.ts";
import { repositoryName, type Workspace } from "../run/workspace.ts";
import type { Env } from "../system/exec.ts";
import { emptyFolder, ensureFolder } from "../system/files.ts";
import { Outputs } from "./reuse/outputs.ts";
import { PythonProjects } from "./reuse/python-projects.ts";

/** The folder of the checks that name no job. No job can have this name. */
export function jobFolderName(job: string): string {
  return job || "-";
}

/** One job's checkout in a workspace, with the folders around it. */
export class JobCheckout {
  readonly checkout: Checkout;
  readonly outputs: Outputs;
  readonly pythonProjects: PythonProjects = new PythonProjects();
  readonly cacheDir: string;
  readonly scratchDir: string;
  readonly shelves: string;
  /** The folders that its checks may write to. */
  readonly folders: string[];
  /** Emptied for each run, but for the checkout. */
  private readonly beside: string[];
  /** How each tracked file that differs from the commit was last found. */
  private changed = new Map<string, string>();

  constructor(job: string, workspace: Workspace, source: Clone, tree: Tree, env: Env) {
    const own = join(workspace.path("jobs"), jobFolderName(job));
    // As on a CI runner, where steps build in `..`.
    const worktree = job ? join(own, "work", repositoryName(source.commonDir)) : workspace.path("worktree");
    const recordsDir = job ? join(workspace.path("records"), "jobs", job) : workspace.path("records");
    this.cacheDir = job ? join(own, "cache") : workspace.path("cache");
    this.scratchDir = join(own, "scratch");
    this.beside = [this.scratchDir, ...(job ? [dirname(worktree)] : [])];
    this.folders = [...this.beside, this.cacheDir, worktree];
    this.checkout = new Checkout({ source, worktree, recordsDir, env });
    this.shelves = job ? join(own, "outputs") : workspace.path("outputs");
    this.outputs = new Outputs(
      this.checkout,
      { workspace: workspace.dir, shelves: this.shelves, beside: this.beside, cache: this.cacheDir },
      tree,
    );
  }

  /** Leaves the commit, and nothing else but what is kept. */
  async sync(sha: string, options: SyncOptions): Promise<void> {
    const { worktree } = this.checkout;
    await this.outputs.setAside(options.keep);
    for (const folder of this.beside)
      emptyFolder(folder, folder === dirname(worktree) ? basename(worktree) : undefined);
    ensureFolder(this.cacheDir);
    await this.checkout.sync(sha, options);
    await this.pythonProjects.findIn(this.checkout);
  }

  /** The tracked files that have changed since this was last asked. */
  async newChanges(): Promise<string[]> {
    const before = this.changed;
    this.changed = new Map((await this.checkout.changes()).map((path) => [path, this.stampOf(path)]));
    const paths = new Set([...before.keys(), ...this.changed.keys()]);
    return [...paths].filter((path) => before.get(path) !== this.changed.get(path));
  }

  private stampOf(path: string): string {
    try {
      const { ino, size, mode, mtimeMs } = lstatSync(join(this.checkout.worktree, path));
      return `${ino} ${size} ${mode} ${mtimeMs}`;
    } catch {
      return "gone";
    }
  }
}
