import { lstatSync, lutimesSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capture } from "../../system/exec.ts";
import { remove } from "../../system/files.ts";
import { copyIndex } from "./capture.ts";
import { type PrivateRepo, REFRESH } from "./private-repo.ts";

/** Stands among paths for git's objects, refs and index. */
export const HISTORY = ".git";

// Git opens one of these to learn anything about a commit, and none of them to find its folder or change a setting.
const HISTORY_FILES = [".git/objects/info/alternates", ".git/packed-refs", ".git/index"];
const [HEAD, SETTINGS] = [".git/HEAD", ".git/config"];
// The access time of a file that has been read since it was modified, but not since it was armed.
export const LONG_AGO: Date = new Date(1000);
const CLOCK_TICK_MS = 20;

function signatureOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
}

export const fileStateOf = (stats: Stats | undefined): string => `${signatureOf(stats)} ${stats?.atimeMs}`;

// Linux also moves an access time that equals the modification time, as a new file's does.
export const isArmed = ({ atimeMs, mtimeMs }: Stats): boolean =>
  process.platform === "linux" ? atimeMs <= mtimeMs : atimeMs < mtimeMs;

/**
 * Sees which tracked files are opened, without touching the processes that do it: a file system moves an access time
 * that is older than the modification time. Such a file is "armed".
 */
export class Watch {
  /** As each file was when it was known to be the commit's. */
  private readonly signatures = new Map<string, string>();
  private readonly armedAt = new Map<string, string>();
  /** An index of the files that are not watched. */
  private readonly otherFiles: string;
  private newestMs = 0;

  constructor(private readonly repo: PrivateRepo) {
    this.otherFiles = join(repo.gitDir, "unwatched");
  }

  /** Whether reading moves access times here. `cp` is the test, as it may clone a file without reading it. */
  async canSee(): Promise<boolean> {
    const [probe, copy] = ["probe", "probe-copy"].map((name) => join(this.repo.gitDir, name)) as [string, string];
    writeFileSync(probe, "probe");
    lutimesSync(probe, LONG_AGO, new Date(2500));
    await capture(["cp", probe, copy]);
    const { atimeMs, mtimeMs } = lstatSync(probe);
    // Times in whole seconds would hide a read of a new file.
    const sees = atimeMs > mtimeMs && mtimeMs === 2500;
    for (const file of [probe, copy]) remove(file);
    return sees;
  }

  /** Takes files over from git, whose own comparisons would read them. No check may be running. */
  async cover(paths: Iterable<string>): Promise<void> {
    const fresh = [...paths].filter((path) => path !== HISTORY && !this.signatures.has(path) && this.stats(path));
    if (fresh.length === 0) return;
    if (this.signatures.size === 0) copyIndex(join(this.repo.gitDir, "index"), this.otherFiles);
    for (const path of fresh) this.signatures.set(path, signatureOf(this.stats(path)));
    remove(`${this.otherFiles}.lock`);
    const stdin = fresh.map((path) => `${path}\0`).join("");
    const env = { GIT_INDEX_FILE: this.otherFiles };
    await this.repo.git.run(["update-index", "--force-remove", "-z", "--stdin"], { env, stdin });
  }

  /** The tracked files that may have changed, found without reading one that is watched. Nothing if any may have. */
  async suspects(): Promise<string[] | undefined> {
    if (this.signatures.size === 0) return undefined;
    const args = [...this.repo.lfsApart, "diff-files", "--name-only", "-z", "--ignore-submodules=all"];
    const others = this.repo.git.attempt(args, { env: { GIT_INDEX_FILE: this.otherFiles } });
    const touched = [...this.signatures].filter(([path, known]) => signatureOf(this.stats(path)) !== known);
    const { exitCode, stdout } = await others;
    return exitCode === 0 ? [...touched.map(([path]) => path), ...stdout.split("\0").filter(Boolean)] : undefined;
  }

  /**
   * With `renew`, a file that anything has read also gets a new modification time, so that no cache can take it for
   * one that it knows, and has to open it.
   */
  async arm(paths: readonly string[], renew: boolean): Promise<void> {
    const files = paths.filter((path) => path !== HISTORY);
    const isUnread = (stats: Stats): boolean => isArmed(stats) && stats.atimeMs > LONG_AGO.getTime();
    const now = new Date();
    const renewed = renew ? files.filter((path) => this.setTimes(path, isUnread, () => [LONG_AGO, now])) : [];
    if (renewed.length > 0) await this.refreshVisibleIndex();
    const isRenewed = new Set(renewed);
    for (const path of files) {
      const keepsTimes = (stats: Stats): boolean => !isRenewed.has(path) && isArmed(stats);
      this.setTimes(path, keepsTimes, ({ mtime }) => [renew ? new Date(mtime.getTime() - 1000) : LONG_AGO, mtime]);
    }
    if (paths.includes(HISTORY))
      for (const path of [...HISTORY_FILES, HEAD, SETTINGS])
        this.setTimes(path, isArmed, ({ mtime }) => [LONG_AGO, mtime]);
    // A read within the clock tick of the last write would leave the two times equal.
    await Bun.sleep(Math.max(0, this.newestMs + CLOCK_TICK_MS - Date.now()));
  }

  /** Moves the change time of files that it covers, and no other time. */
  touch(paths: readonly string[]): void {
    for (const path of paths) {
      const wasOpened = this.wasOpened(path);
      this.setTimes(
        path,
        () => false,
        ({ atime, mtime }) => [atime, mtime],
      );
      if (wasOpened) this.armedAt.delete(path);
    }
  }

  /** Whether it has been read or changed since it was armed. In doubt, it has. */
  wasOpened(path: string): boolean {
    if (path === HISTORY) {
      const readsHeadItself = this.wasOpened(HEAD) && !this.wasOpened(SETTINGS);
      return readsHeadItself || HISTORY_FILES.some((file) => this.wasOpened(file));
    }
    const stats = this.stats(path);
    return !stats || this.armedAt.get(path) !== fileStateOf(stats);
  }

  private stats(path: string): Stats | undefined {
    try {
      return lstatSync(`${this.repo.worktree}/${path}`, { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  }

  /** Returns whether it set them. A file that a check has changed stays suspect. */
  private setTimes(path: string, isFine: (stats: Stats) => boolean, times: (stats: Stats) => [Date, Date]): boolean {
    const before = this.stats(path);
    if (!before) return false;
    if (isFine(before)) {
      this.newestMs = Math.max(this.newestMs, Math.min(before.mtimeMs, Date.now()));
      this.armedAt.set(path, fileStateOf(before));
      return false;
    }
    lutimesSync(`${this.repo.worktree}/${path}`, ...times(before));
    const after = this.stats(path);
    if (this.signatures.get(path) === signatureOf(before)) {
      this.signatures.set(path, signatureOf(after));
      this.repo.noteRestamped();
    }
    this.armedAt.set(path, fileStateOf(after));
    return true;
  }

  /** Or a check's `git diff-index` would take a new modification time for an edit. */
  private async refreshVisibleIndex(): Promise<void> {
    if (!this.stats(".git")?.isDirectory() || !this.stats(".git/index")?.isFile()) return;
    const env = { GIT_INDEX_FILE: join(this.repo.worktree, ".git/index") };
    await this.repo.git.attempt([...this.repo.lfsApart, "-c", "core.trustctime=false", ...REFRESH], { env });
  }
}
