import { closeSync, existsSync, fstatSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Clone } from "../git/clone.ts";
import type { Store } from "../store/store.ts";
import { FolderDeleted } from "../system/errors.ts";
import { physical } from "../system/files.ts";
import { cacheDir, isInside, stateDir } from "../system/paths.ts";
import { eventually, isBeingWalked } from "../system/processes.ts";
import { holderFile, type Workspace } from "./workspace.ts";

const WATCH_MS = 200;
const DELETING_MS = 30_000;
/** An older process that has a folder open is an editor or the like. */
const DELETER_AGE_MS = 120_000;

/** The files and folders of drover's own that a run stands on. If one is deleted, the run says nothing about the commit. */
export class Landmarks implements Disposable {
  /** Each is held open, so that one that is made in its place cannot get its inode. */
  private readonly held = new Map<string, number>();
  private readonly wasStoreDeleted: () => boolean;
  private readonly aborter = new AbortController();
  private readonly timer = setInterval(() => this.deletion(), WATCH_MS).unref();
  /** Those that are slow to delete. */
  private readonly large = new Set<string>();

  constructor(
    private readonly store: Store,
    /** Of the run's own processes. */
    private readonly marker: string,
  ) {
    this.wasStoreDeleted = store.watchForDeletion();
  }

  /** Fires soon after a deletion, so that work stops, and stays out of the folders that the next run makes. */
  get signal(): AbortSignal {
    return this.aborter.signal;
  }

  /** Passes over those that do not exist. */
  add(...paths: string[]): void {
    for (const path of paths) if (!this.held.has(path) && existsSync(path)) this.held.set(path, openSync(path, "r"));
  }

  addWorkspace(workspace: Workspace): void {
    this.add(workspace.dir, holderFile(workspace.dir));
    this.large.add(workspace.dir);
  }

  /** Before another run can take it. */
  leave(workspace: Workspace): void {
    this.large.delete(workspace.dir);
    this.release((path) => isInside(path, workspace.dir));
  }

  /** Passes over a clone of the user's own. */
  addMirror({ commonDir }: Clone): void {
    if (!isInside(commonDir, stateDir())) return;
    this.add(commonDir, join(commonDir, "HEAD"));
    // Not the whole of it, which other runs hold open.
    this.large.add(physical(join(commonDir, "objects")));
  }

  deletion(): FolderDeleted | undefined {
    if (this.signal.aborted) return this.signal.reason;
    const isGone = ([path, file]: [string, number]): boolean =>
      statSync(path, { throwIfNoEntry: false })?.ino !== fstatSync(file).ino;
    const path = this.wasStoreDeleted() ? this.store.path : [...this.held].find(isGone)?.[0];
    if (!path) return undefined;
    const isCache = isInside(physical(path), physical(cacheDir()));
    this.aborter.abort(isCache ? new FolderDeleted("cache", cacheDir()) : new FolderDeleted("state", stateDir()));
    return this.signal.reason;
  }

  /** `rm -r` takes a folder last, long after the files that a check needs. So this first lets one that is at work finish. */
  async lateDeletion(): Promise<FolderDeleted | undefined> {
    await eventually(() => !isBeingWalked([...this.large], Date.now() - DELETER_AGE_MS, this.marker), DELETING_MS);
    return this.deletion();
  }

  /** Starts no work after a deletion, and throws one that came meanwhile in place of whatever the work made of it. */
  async guard<Result>(work: () => Promise<Result>): Promise<Result> {
    const refuse = async (): Promise<void> => {
      const deletion = await this.lateDeletion();
      if (deletion) throw deletion;
    };
    await refuse();
    return work().finally(refuse);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.release(() => true);
  }

  private release(isMeant: (path: string) => boolean): void {
    for (const [path, file] of this.held) {
      if (!isMeant(path)) continue;
      closeSync(file);
      this.held.delete(path);
    }
  }
}
