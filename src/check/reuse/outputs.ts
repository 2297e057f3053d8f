import { existsSync, lstatSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { ancestorsOf, type Tree } from "../../git/tree.ts";
import { namesIn, readCached, remove, writeText } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { type Manifest, revertToManifest, takeManifest } from "./manifest.ts";

interface Produced {
  key: string;
  paths: string[];
}

/**
 * The outputs that checks left in one checkout. Between runs they are set aside, and each comes back only at its own
 * check's turn, so that no check sees a file that a full run would not have shown it.
 */
export class Outputs {
  constructor(
    private readonly worktree: string,
    private readonly folder: string,
    private readonly tree: Tree,
  ) {}

  /** `rivals` may run at the same time, so in a path that they share nobody can tell whose files are whose. */
  async record(check: PlannedCheck, key: string, rivals: PlannedCheck[]): Promise<void> {
    const shelf = this.shelfOf(check);
    remove(shelf);
    const matches = (check.outputs ?? []).map((pattern) => this.expand(pattern));
    if (matches.length === 0 || matches.some((paths) => paths.length === 0)) return;
    const all = new Set(matches.flat());
    const paths = [...all].filter((path) => !ancestorsOf(path).some((folder) => all.has(folder)));
    const theirs = rivals.flatMap((rival) => rival.outputs ?? []).flatMap((pattern) => this.expand(pattern));
    const overlap = (one: string, other: string): boolean => `${one}/`.startsWith(`${other}/`);
    if (paths.some((path) => theirs.some((other) => overlap(path, other) || overlap(other, path)))) return;
    writeText(join(shelf, "manifest.json"), JSON.stringify(await takeManifest(this.worktree, paths)));
    writeText(join(shelf, "produced.json"), JSON.stringify({ key, paths } satisfies Produced));
  }

  /** Call it before the checkout is cleaned. What `keep` matches stays where it is. */
  async setAside(keep: readonly string[]): Promise<void> {
    const shelves = namesIn(this.folder).map((name) => join(this.folder, name));
    if (shelves.length === 0) return;
    const kept = (await import("ignore")).default({ ignorecase: false }).add(keep);
    for (const shelf of shelves) {
      const paths = readCached<Produced>(join(shelf, "produced.json"))?.paths ?? [];
      for (const [at, path] of paths.entries()) {
        const stays =
          kept.ignores(path) || kept.ignores(`${path}/`) || keep.some((pattern) => pattern.includes(`${path}/`));
        if (stays || !this.stands(path) || existsSync(join(shelf, `${at}`))) continue;
        renameSync(join(this.worktree, path), join(shelf, `${at}`));
      }
    }
  }

  /** Puts the check's outputs in the checkout exactly as it made them on this key, or returns false. */
  async restore(check: PlannedCheck, key: string): Promise<boolean> {
    if (check.outputs?.length === 0) return true;
    const shelf = this.shelfOf(check);
    const produced = readCached<Produced>(join(shelf, "produced.json"));
    const manifest = produced?.key === key ? readCached<Manifest>(join(shelf, "manifest.json")) : undefined;
    if (!produced || !manifest || !produced.paths.every((path) => this.isInside(path))) return false;
    if ((await this.tree.files(produced.paths)).length > 0) return false;
    const moved = produced.paths.filter((path, at) => {
      if (this.stands(path) || !lstatSync(join(shelf, `${at}`), { throwIfNoEntry: false })) return false;
      mkdirSync(dirname(join(this.worktree, path)), { recursive: true });
      renameSync(join(shelf, `${at}`), join(this.worktree, path));
      return true;
    });
    if (revertToManifest(this.worktree, produced.paths, manifest)) return true;
    for (const path of moved) remove(join(this.worktree, path));
    return false;
  }

  /** Drops the outputs of checks that the config no longer has. */
  keepOnly(checks: PlannedCheck[]): void {
    const wanted = new Set(checks.map((check) => this.shelfOf(check)));
    for (const name of namesIn(this.folder)) if (!wanted.has(join(this.folder, name))) remove(join(this.folder, name));
  }

  private shelfOf({ name, outputs }: PlannedCheck): string {
    return join(this.folder, digest(name, outputs).slice(0, 16));
  }

  private expand(pattern: string): string[] {
    const root = pattern.replace(/(\/\*\*(\/\*)?|\/+)$/, "");
    if (this.stands(root)) return [root];
    const found = new Bun.Glob(root).scanSync({ cwd: this.worktree, dot: true, onlyFiles: false });
    return [...found].filter((path) => this.stands(path));
  }

  /** Whether moving or removing the path can only touch the checkout: no link leads to it. */
  private isInside(path: string): boolean {
    if (path.split("/").some((part) => ["", ".", "..", ".git"].includes(part))) return false;
    return ancestorsOf(path).every(
      (folder) => lstatSync(join(this.worktree, folder), { throwIfNoEntry: false })?.isDirectory() ?? true,
    );
  }

  private stands(path: string): boolean {
    return this.isInside(path) && lstatSync(join(this.worktree, path), { throwIfNoEntry: false }) !== undefined;
  }
}
