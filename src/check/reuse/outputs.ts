import { copyFileSync, existsSync, lstatSync, mkdirSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import type { Checkout } from "../../git/checkout/checkout.ts";
import { ancestorsOf, type Tree } from "../../git/tree.ts";
import { namesIn, readCached, remove, writeText } from "../../system/files.ts";
import { digest, newId } from "../../system/hash.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { addedSince, armFiles, type FileManifest, takeManifest } from "./manifest.ts";
import { projectsInstalledBy } from "./python-projects.ts";
import type { Offer, Produced, Shared } from "./shelf.ts";
import { holdsFiles, producedOn } from "./shelf.ts";

/** All that lay outside git's files when a check began. */
export interface Before {
  roots: string[];
  manifest: FileManifest;
}

export interface Leavings {
  before?: Before;
  /** The tracked files that it changed. */
  changed: string[];
  offer?: Offer;
  /** Nothing is known of the check that would keep other workspaces from taking its outputs. */
  mayShare?: boolean;
}

export interface OutputPlaces {
  workspace: string;
  /** Where outputs wait between runs. */
  shelves: string;
  /** The job's other folders, which are emptied for each run. One may hold the checkout. */
  beside: string[];
  /** The job's folder that is kept between runs. */
  cache: string;
}

/**
 * The outputs that checks left in one checkout. Between runs they are set aside, and each comes back only at its own
 * check's turn, so that no check sees a file that a full run would not have shown it.
 */
export class Outputs {
  private readonly base: string;
  /** The checkout, from the workspace. */
  private readonly home: string;
  private keep: readonly string[] = [];

  constructor(
    private readonly checkout: Checkout,
    private readonly places: OutputPlaces,
    private readonly tree: Tree,
  ) {
    this.base = places.workspace;
    this.home = relative(this.base, checkout.worktree);
  }

  /** For a check whose outputs are all that it adds. */
  async survey(): Promise<Before> {
    const roots = await this.roots();
    return { roots, manifest: await takeManifest(this.base, roots) };
  }

  /** `rivals` may run at the same time, so in a path that they share nobody can tell whose files are whose. */
  async record(
    check: PlannedCheck,
    key: string,
    rivals: PlannedCheck[],
    { before, changed, offer, mayShare }: Leavings,
  ): Promise<void> {
    const paths = before ? await this.addedAfter(before) : this.declaredBy(check, rivals);
    const rewritten = changed.map((path) => join(this.home, path));
    this.forget(check);
    if (!paths || !rewritten.every((path) => this.isFile(path))) return;
    const shelf = this.shelfOf(check);
    const manifest = await takeManifest(this.base, paths);
    const projects = projectsInstalledBy(this.base, Object.keys(manifest));
    writeText(join(shelf, "manifest.json"), JSON.stringify(manifest));
    for (const [at, path] of rewritten.entries()) copyFileSync(join(this.base, path), join(shelf, `rewritten-${at}`));
    const shared = mayShare && (await this.areWhole(check, paths, before)) ? await this.sharing(paths) : undefined;
    this.label(check, { key, paths, projects, rewritten, offer, shared });
  }

  /** The checkout, the scratch folder and any folder around the checkout, from the workspace. */
  get folders(): string[] {
    return [this.home, ...this.places.beside.map((folder) => relative(this.base, folder))];
  }

  get workspace(): string {
    return this.base;
  }

  /** Shelves outputs that were made elsewhere. `fill` lays them out in a folder as in a workspace, or returns false. */
  async shelve(check: PlannedCheck, produced: Produced, fill: (stage: string) => Promise<boolean>): Promise<boolean> {
    const stage = join(this.places.shelves, `new-${newId()}`);
    using _stage = { [Symbol.dispose]: () => remove(stage) };
    mkdirSync(stage, { recursive: true });
    if (!(await fill(stage))) return false;
    const manifest = await takeManifest(stage, produced.paths);
    const projects = projectsInstalledBy(stage, Object.keys(manifest));

    this.forget(check);
    const shelf = this.shelfOf(check);
    writeText(join(shelf, "manifest.json"), JSON.stringify(manifest));
    for (const [at, path] of produced.paths.entries()) renameSync(join(stage, path), join(shelf, `${at}`));
    for (const at of produced.rewritten?.keys() ?? [])
      renameSync(join(stage, `rewritten-${at}`), join(shelf, `rewritten-${at}`));
    this.label(check, { ...produced, projects });
    return true;
  }

  shelfInWorkspace(check: PlannedCheck): string {
    return relative(this.base, this.shelfOf(check));
  }

  /** Whether nothing stands where these would go. */
  hasRoomFor(paths: string[]): boolean {
    return paths.every((path) => this.isInside(path) && !this.stands(path));
  }

  /** For outputs that are in place. The result tells whether one has been opened since. Nothing if none are on record. */
  watch(check: PlannedCheck): (() => boolean) | undefined {
    const file = join(this.shelfOf(check), "manifest.json");
    const [produced, manifest] = [this.producedBy(check), readCached<FileManifest>(file)];
    if (!produced || !manifest) return undefined;
    const roots = produced.paths.filter((path) => this.isInside(path));
    const { restamped, wasOpened } = armFiles(this.base, roots, manifest);
    if (restamped) writeText(file, JSON.stringify(manifest));
    return wasOpened;
  }

  projectsOf(check: PlannedCheck, key: string | undefined): string[] {
    const produced = this.producedBy(check);
    return (produced?.key === key && produced?.projects) || [];
  }

  /** Deleting an install takes most of a second, so the run goes on meanwhile. `keepOnly` clears what is left of that. */
  forget(check: PlannedCheck): void {
    const [shelf, old] = [this.shelfOf(check), join(this.places.shelves, `old-${newId()}`)];
    if (!existsSync(shelf)) return;
    remove(join(shelf, "shelf.json"));
    renameSync(shelf, old);
    rm(old, { recursive: true, force: true }).catch(() => {});
  }

  /** Call it before the checkout is cleaned. What `keep` matches stays where it is. */
  async setAside(keep: readonly string[]): Promise<void> {
    this.keep = keep;
    const items = namesIn(this.places.shelves).flatMap((name) => {
      const shelf = join(this.places.shelves, name);
      const paths = producedOn(shelf)?.paths ?? [];
      return paths.map((path, at) => ({ path, to: join(shelf, `${at}`) }));
    });
    if (items.length === 0) return;
    const stays = await this.keptTest();
    // One check's outputs may lie inside another's.
    for (const { path, to } of items.sort((a, b) => b.path.length - a.path.length)) {
      if (this.inCheckout([path]).some(stays) || !this.stands(path) || existsSync(to)) continue;
      renameSync(join(this.base, path), to);
    }
  }

  /** Puts the check's outputs in place exactly as it made them on this key, or returns false. */
  async restore(check: PlannedCheck, key: string): Promise<boolean> {
    const shelf = this.shelfOf(check);
    const produced = this.producedBy(check);
    const manifest = produced?.key === key ? readCached<FileManifest>(join(shelf, "manifest.json")) : undefined;
    if (!produced || !manifest || !produced.paths.every((path) => this.isInside(path))) return false;
    const copies = (produced.rewritten ?? []).map((path, at) => ({ path, copy: join(shelf, `rewritten-${at}`) }));
    if (!copies.every(({ path, copy }) => this.isFile(path) && existsSync(copy))) return false;
    const inCheckout = this.inCheckout(produced.paths);
    if (inCheckout.length > 0 && (await this.tree.files(inCheckout)).length > 0) return false;
    const moved = produced.paths.filter((path, at) => {
      if (this.stands(path) || !lstatSync(join(shelf, `${at}`), { throwIfNoEntry: false })) return false;
      mkdirSync(dirname(join(this.base, path)), { recursive: true });
      renameSync(join(shelf, `${at}`), join(this.base, path));
      return true;
    });
    const added = addedSince(this.base, produced.paths, manifest);
    for (const path of added ?? moved) remove(join(this.base, path));
    if (added) for (const { path, copy } of copies) copyFileSync(copy, join(this.base, path));
    return added !== undefined;
  }

  /** Makes room for what has just been shelved, where `keep` has left an older one in place. */
  async clear(check: PlannedCheck): Promise<void> {
    const standing = (this.producedBy(check)?.paths ?? []).filter((path) => this.stands(path));
    const inCheckout = this.inCheckout(standing);
    if (inCheckout.length > 0 && (await this.tree.files(inCheckout)).length === 0)
      for (const path of inCheckout) remove(join(this.checkout.worktree, path));
  }

  /** Drops the outputs of checks that the config no longer has. */
  keepOnly(checks: PlannedCheck[]): void {
    const wanted = new Set(checks.map((check) => this.shelfOf(check)));
    const shelves = namesIn(this.places.shelves).map((name) => join(this.places.shelves, name));
    for (const shelf of shelves) if (!wanted.has(shelf)) remove(shelf);
  }

  /** Tells whether a path in the checkout is kept, or holds what is. */
  private async keptTest(): Promise<(path: string) => boolean> {
    const { keep } = this;
    const kept = (await import("ignore")).default({ ignorecase: false }).add(keep);
    return (path) =>
      kept.ignores(path) || kept.ignores(`${path}/`) || keep.some((pattern) => pattern.includes(`${path}/`));
  }

  /** What a check added is not all that it would leave elsewhere, if it may count on what this workspace keeps. */
  private async areWhole({ inputs }: PlannedCheck, paths: string[], before: Before | undefined): Promise<boolean> {
    if (!before) return true;
    if (namesIn(this.places.cache).length > 0 || (inputs === "install" && !holdsFiles(paths))) return false;
    return this.keep.length === 0 || !this.inCheckout(Object.keys(before.manifest)).some(await this.keptTest());
  }

  private async sharing(paths: string[]): Promise<Shared | undefined> {
    const { hashOfFile } = await import("./copy-exact.ts");
    const files = paths.filter((path) => this.isFile(path));
    try {
      const hashes = Object.fromEntries(files.map((path) => [path, hashOfFile(join(this.base, path))]));
      return { folders: this.folders, hashes };
    } catch {
      // One cannot be read, or is another user's, as a container leaves them.
      return undefined;
    }
  }

  /** Last, since it makes the shelf count. */
  private label(check: PlannedCheck, produced: Produced): void {
    writeText(join(this.shelfOf(check), "shelf.json"), JSON.stringify(produced), 0o600);
  }

  private async roots(): Promise<string[]> {
    const untracked = (await this.checkout.untrackedRoots()).map((path) => join(this.home, path));
    const beside = this.places.beside.flatMap((dir) =>
      namesIn(dir).map((name) => relative(this.base, join(dir, name))),
    );
    return [...untracked, ...beside.filter((path) => path !== this.home)];
  }

  /** Nothing when it has also changed what was there, which could not be done again without running it. */
  private async addedAfter({ roots, manifest }: Before): Promise<string[] | undefined> {
    return addedSince(this.base, [...new Set([...roots, ...(await this.roots())])], manifest);
  }

  private declaredBy(check: PlannedCheck, rivals: PlannedCheck[]): string[] | undefined {
    const globsOf = ({ outputs }: PlannedCheck): string[] => (Array.isArray(outputs) ? outputs : []);
    const matches = globsOf(check).map((pattern) => this.expand(pattern));
    if (check.outputs === undefined || matches.some((paths) => paths.length === 0)) return undefined;
    const all = new Set(matches.flat());
    const paths = [...all].filter((path) => !ancestorsOf(path).some((folder) => all.has(folder)));
    const theirs = rivals.flatMap(globsOf).flatMap((pattern) => this.expand(pattern));
    const overlap = (one: string, other: string): boolean => `${one}/`.startsWith(`${other}/`);
    const isShared = paths.some((path) => theirs.some((other) => overlap(path, other) || overlap(other, path)));
    return isShared ? undefined : paths;
  }

  /** Those of these paths that lie in the checkout, from its root. */
  private inCheckout(paths: string[]): string[] {
    return paths.filter((path) => path.startsWith(`${this.home}/`)).map((path) => path.slice(this.home.length + 1));
  }

  private producedBy(check: PlannedCheck): Produced | undefined {
    return producedOn(this.shelfOf(check));
  }

  private shelfOf({ name, outputs }: PlannedCheck): string {
    return join(this.places.shelves, digest("shelf", name, outputs).slice(0, 16));
  }

  private expand(pattern: string): string[] {
    const root = pattern.replace(/(\/\*\*(\/\*)?|\/+)$/, "");
    if (this.stands(`${this.home}/${root}`)) return [`${this.home}/${root}`];
    const found = new Bun.Glob(root).scanSync({ cwd: this.checkout.worktree, dot: true, onlyFiles: false });
    return [...found].map((path) => `${this.home}/${path}`).filter((path) => this.stands(path));
  }

  /** Whether moving or removing the path can only touch the workspace: no link leads to it. */
  private isInside(path: string): boolean {
    if (path.split("/").some((part) => ["", ".", "..", ".git"].includes(part))) return false;
    return ancestorsOf(path).every(
      (folder) => lstatSync(join(this.base, folder), { throwIfNoEntry: false })?.isDirectory() ?? true,
    );
  }

  private isFile(path: string): boolean {
    return this.stands(path) && lstatSync(join(this.base, path)).isFile();
  }

  private stands(path: string): boolean {
    return this.isInside(path) && lstatSync(join(this.base, path), { throwIfNoEntry: false }) !== undefined;
  }
}
