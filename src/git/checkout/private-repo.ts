import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readText, remove, writeText } from "../../system/files.ts";
import type { Clone } from "../clone.ts";
import { configEnvironment, Git, withoutVariables } from "../git.ts";

export const REFRESH: readonly string[] = ["update-index", "-q", "--ignore-submodules", "--refresh"];

/**
 * The repository through which drover writes and inspects a checkout. It lies outside the checkout, borrows the
 * source's objects and reads none of the user's git settings, so neither they nor a check can change what it sees.
 */
export class PrivateRepo {
  readonly git: Git;
  readonly gitDir: string;
  /** For commands that compare files: Git LFS stores each one, and a check's edits do not belong in the user's store. */
  readonly lfsApart: string[];
  private restamped = false;

  constructor(
    folder: string,
    readonly worktree: string,
    private readonly source: Pick<Clone, "commonDir" | "dirty">,
    extraEnv: Env,
    inert: boolean,
  ) {
    this.gitDir = join(folder, ".git");
    this.lfsApart = ["-c", `lfs.storage=${join(this.gitDir, "lfs")}`];
    const settings = configEnvironment({
      "core.attributesFile": "/dev/null",
      "core.excludesFile": "/dev/null",
      "core.hooksPath": "/dev/null",
      "core.logAllRefUpdates": "false",
      "checkout.workers": "0",
      "filter.lfs.process": "git-lfs filter-process",
      "filter.lfs.required": "true",
      // A commit's .lfsconfig could otherwise leave pointers in place of files.
      "lfs.fetchinclude": "",
      "lfs.fetchexclude": "",
      "lfs.skipdownloaderrors": "false",
      // Git LFS finds the user's own files beside the objects that are borrowed.
      "lfs.storage": join(source.dirty?.current ?? source.commonDir, "lfs"),
      ...(inert && { "core.symlinks": "false", "filter.lfs.process": "", "filter.lfs.required": "false" }),
    });
    this.git = new Git(worktree, {
      ...withoutVariables(process.env, /^GIT_(?!EXEC_PATH$)/),
      ...extraEnv,
      ...settings,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      // Git finds the user's settings through these two; GIT_CONFIG_GLOBAL needs a newer git.
      HOME: folder,
      XDG_CONFIG_HOME: folder,
      GIT_OPTIONAL_LOCKS: "0",
      GIT_DIR: this.gitDir,
      GIT_WORK_TREE: worktree,
    });
  }

  /** Starts afresh. With no index, the next checkout writes every file again. */
  async create(sha: string): Promise<void> {
    const folder = dirname(this.gitDir);
    remove(folder);
    mkdirSync(folder, { recursive: true });
    const format = sha.length === 64 ? "sha256" : "sha1";
    await this.git.run(["init", "--quiet", "--template=", `--object-format=${format}`, folder], {
      env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined },
    });
  }

  get exists(): boolean {
    return existsSync(join(this.gitDir, "index"));
  }

  /** Some files' times were set, and their content was not touched. */
  noteRestamped(): void {
    if (!this.restamped) writeText(join(this.gitDir, "restamped"), "");
    this.restamped = true;
  }

  /** Without this a checkout would write those files again, and build tools would take them for edited. */
  async acceptRestamped(): Promise<void> {
    const note = join(this.gitDir, "restamped");
    if (existsSync(note)) await this.git.attempt([...this.lfsApart, ...REFRESH]);
    remove(note);
    this.restamped = false;
  }

  /** Lets the repository at `gitDir` read the source's objects. */
  borrowObjects(gitDir: string = this.gitDir): void {
    const { commonDir, dirty } = this.source;
    // Only drover's own needs the earlier uncommitted work, to move on from it.
    const more = (gitDir === this.gitDir ? dirty?.all : dirty?.current && [dirty.current]) || [];
    const lines = [commonDir, ...more].map((lender) => `${join(lender, "objects")}\n`);
    writeText(join(gitDir, "objects/info/alternates"), lines.join(""));
    const shallow = readText(join(commonDir, "shallow"));
    if (shallow) writeText(join(gitDir, "shallow"), shallow);
    else remove(join(gitDir, "shallow"));
  }
}
