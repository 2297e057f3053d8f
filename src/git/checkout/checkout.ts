import { basename, join } from "node:path";
import { DroverError, messageOf } from "../../system/errors.ts";
import type { Env } from "../../system/exec.ts";
import { emptyFolder, ensureFolder, readCached, remove, writeText } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import type { Clone } from "../clone.ts";
import type { Git, RunOptions } from "../git.ts";
import { emptyTreeFor } from "../git.ts";
import type { TreeEntry } from "../tree.ts";
import { captureTree, untrackedFiles } from "./capture.ts";
import { changedPaths } from "./changes.ts";
import { type Layout, readLayout } from "./layout.ts";
import { PrivateRepo } from "./private-repo.ts";
import { findStrays, removeStrays, repairFolders, stampFolders, touchedFolders } from "./strays.ts";
import { describeSubmodules, keepWithin, sourceOf } from "./submodules.ts";
import { listRefs, type NamedUrl, writeVisibleRepo } from "./visible-repo.ts";
import { Watch } from "./watch.ts";

export interface CheckoutPlace {
  source: Clone;
  worktree: string;
  /** For drover's own records of the checkout; outside the worktree. */
  recordsDir: string;
  /** Added to the environment of its git processes. */
  env?: Env;
  /** For reading a stranger's change: no submodules or LFS files to fetch, and links written as plain text. */
  inert?: boolean;
}

export interface SyncOptions {
  /** Gitignore patterns of untracked files that stay. */
  keep: readonly string[];
  remotes: readonly NamedUrl[];
  signal?: AbortSignal;
}

/** A folder that drover can bring to exactly one commit, again and again. The caller holds a lock on it. */
export class Checkout {
  readonly worktree: string;
  /** Of the files as the last `sync` left them. */
  watch: Watch;
  /** The commit's files that mark a project whose builds may be cached. */
  manifests: string[] = [];
  submodules: Map<string, Checkout> = new Map();
  private readonly repo: PrivateRepo;
  private readonly layoutFile: string;
  /** The files that differed when that was last asked. The watch takes each as it then was. */
  private changed: string[] = [];

  constructor(private readonly place: CheckoutPlace) {
    this.worktree = place.worktree;
    this.repo = new PrivateRepo(
      join(place.recordsDir, "repo"),
      place.worktree,
      place.source,
      place.env ?? {},
      place.inert ?? false,
    );
    this.layoutFile = join(place.recordsDir, "layout.json");
    this.watch = new Watch(this.repo);
  }

  async sync(sha: string, options: SyncOptions): Promise<void> {
    this.watch = new Watch(this.repo);
    this.changed = [];
    const layout = await this.write(sha, options).catch(() => this.tryHarder(sha, options));
    this.manifests = layout.manifests;
    await this.syncSubmodules(sha, layout.gitlinks, options);
  }

  /** The tracked files that have changed since `sync`. */
  async changes(): Promise<string[]> {
    const inSubmodules = [...this.submodules].map(async ([path, submodule]) =>
      (await submodule.changes().catch(() => [""])).map((file) => join(path, file)),
    );
    const own = this.watch.suspects().then((paths) => changedPaths(this.repo, paths && [...paths, ...this.changed]));
    const changes = (await Promise.all([own, ...inSubmodules])).flat();
    // Git's record of file times can be fooled, by a moved folder for one, so stop relying on it.
    if (changes.length > 0) remove(this.layoutFile);
    this.changed = await own;
    return changes;
  }

  /** The commit that it was last brought to, by this process or another. None after a sync that was cut short. */
  get sha(): string | undefined {
    return this.repo.exists ? readCached<Layout>(this.layoutFile)?.sha : undefined;
  }

  /** The tracked files that a glob matches. */
  async tracked(glob: string): Promise<string[]> {
    const { stdout } = await this.repo.git.attempt(["ls-files", "-z", "--", `:(glob)${glob}`]);
    return stdout.split("\0").filter(Boolean);
  }

  /** The untracked files that git would add. */
  untracked(): Promise<string[]> {
    return untrackedFiles(this.repo);
  }

  /** Every untracked file and outermost untracked folder, ignored or not. */
  async untrackedRoots(): Promise<string[]> {
    const paths = await this.repo.git.list(["ls-files", "-z", "--others", "--directory"]);
    return paths.map((path) => path.replace(/\/$/, ""));
  }

  /** Stores the edits that `wanted` accepts among the source's objects, on top of those stored so far, as a tree. */
  capture(wanted: (path: string) => boolean): Promise<string> {
    return captureTree(this.repo, this.place.source.commonDir, wanted);
  }

  /** Fetches what the source lacks and writes every file again. Only if that fails too do the kept files go. */
  private async tryHarder(sha: string, options: SyncOptions): Promise<Layout> {
    const { signal } = options;
    signal?.throwIfAborted();
    const problem = await fetchMissing(this.place.source, sha, { signal, env: this.place.env });
    const fromNothing = (error: unknown): Promise<Layout> => {
      if (signal?.aborted) throw error;
      emptyFolder(this.worktree, ".git");
      return this.write(sha, options);
    };
    return this.write(sha, options)
      .catch(fromNothing)
      .catch((error) => {
        throw new DroverError(`Could not check out ${sha}: ${messageOf(error)}\n${problem}`.trim());
      });
  }

  private async write(sha: string, options: SyncOptions, mayRepeat: boolean = true): Promise<Layout> {
    const { repo } = this;
    // The record is absent while files are being written, so an interrupted sync is followed by a full one.
    const recorded = repo.exists ? readCached<Layout>(this.layoutFile) : undefined;
    const before = recorded?.manifests && recorded;
    remove(this.layoutFile);
    ensureFolder(this.worktree);
    if (!before) await repo.create(sha);
    for (const leftover of ["index.lock", "HEAD.lock", "lfs", "captured", "captured.lock"])
      remove(join(repo.gitDir, leftover));
    repo.borrowObjects();
    await repo.acceptRestamped();

    const checkout = repo.git.run(["checkout", "--quiet", "--force", "--detach", sha], { signal: options.signal });
    const survey = readLayout(repo.git, sha, before).then((found) => {
      const stamps = stampFolders(this.worktree, found.folders);
      const trusted = new Map(before?.stamps.filter(([folder]) => !found.changed.has(folder)));
      return { ...found, stamps, touched: touchedFolders(trusted, stamps) };
    });
    const refs = listRefs(this.place.source);
    await Promise.allSettled([checkout, survey, refs]);
    await checkout;
    const { stamps, touched, gitlinks, manifests, attributesChanged, onlyRustEdited } = await survey;

    const filesLost = repairFolders(this.worktree, touched);
    const strays = await findStrays(repo, sha, touched, stamps);
    await removeStrays(repo, strays, options.keep);
    // Git does not rewrite an unchanged file whose attributes have changed.
    const strayAttributes = strays.some((path) => basename(path) === ".gitattributes");
    if (mayRepeat && (filesLost || strayAttributes || (before && attributesChanged)))
      return this.write(sha, options, false);

    if (options.keep.length > 0 && manifests.length > 0) {
      const { pruneKeptBuilds } = await import("./kept-builds.ts");
      pruneKeptBuilds(this.worktree, manifests, (folder) => stamps.has(folder), onlyRustEdited);
    }
    writeVisibleRepo(repo, sha, await refs, options.remotes);
    const layout: Layout = { sha, gitlinks, manifests, stamps: [...stamps] };
    writeText(this.layoutFile, JSON.stringify(layout));
    return layout;
  }

  private async syncSubmodules(sha: string, gitlinks: TreeEntry[], options: SyncOptions): Promise<void> {
    const described = this.place.inert ? [] : await describeSubmodules(this.repo.git, sha, gitlinks);
    this.submodules = new Map();
    for (const { path } of gitlinks) {
      const worktree = join(this.worktree, path);
      const submodule = described.find(({ entry }) => entry.path === path);
      if (!submodule) {
        emptyFolder(worktree);
        continue;
      }
      const recordsDir = join(this.place.recordsDir, "submodules", digest(path).slice(0, 16));
      const fetching = { signal: options.signal, env: this.place.env };
      const source = await sourceOf(this.place.source, submodule, join(recordsDir, "mirror"), fetching);
      const checkout = new Checkout({ ...this.place, source, worktree, recordsDir });
      this.submodules.set(path, checkout);
      await checkout.sync(submodule.entry.oid, { ...options, keep: keepWithin(path, options.keep), remotes: [] });
    }
  }
}

export async function usesLfs(git: Git, sha: string, options: RunOptions = {}): Promise<boolean> {
  const search = ["grep", "-q", "filter=lfs", sha, "--", ":(top,glob)**/.gitattributes"];
  return (await git.attempt(search, options)).exitCode === 0;
}

/**
 * Asks the source, which has the user's remotes and logins, for what it holds only a promise of: a partial clone's
 * file contents and LFS objects. Returns what went wrong, to explain a checkout that fails again.
 */
export async function fetchMissing({ git }: Clone, sha: string, options: RunOptions): Promise<string> {
  // Counting lines makes git fetch every absent blob, in one batch.
  const blobs = await git.attempt(["diff-tree", "-r", "--shortstat", emptyTreeFor(sha), sha], options);
  if (blobs.exitCode !== 0) return blobs.stderr || "No remote gave its files.";
  if (!(await usesLfs(git, sha, options))) return "";
  if (!Bun.which("git-lfs")) return "This commit has Git LFS files, so install git-lfs.";
  for (const remote of (await git.run(["remote"])).split("\n").filter(Boolean)) {
    const lfs = await git.attempt(["lfs", "fetch", "--include=", "--exclude=", remote, sha], options);
    if (lfs.exitCode === 0) return "";
  }
  return "No remote gave its Git LFS files.";
}
