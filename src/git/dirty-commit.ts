// A commit of the working tree as it is. It lives in a repository of drover's own, which borrows the user's objects.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { DroverError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import { borrowing, type Clone, type Commit, resolveCommit } from "./clone.ts";
import { configEnvironment, Git, inGitFolder } from "./git.ts";
import { Mode } from "./tree.ts";
import type { WorktreePlace } from "./uncommitted.ts";
import { ABSENT, gitForLooking, pathOf, placeInside, readStatus, type Uncommitted } from "./uncommitted.ts";

export interface DirtyPlace {
  /** The bare repository that takes the new objects. It is made if it is not there. */
  gitDir: string;
  /** For files that nobody needs afterwards. */
  scratchDir: string;
  signal: AbortSignal;
}

export interface DirtyCommit extends Commit {
  /** The commit that the work is on top of. It is `sha` itself when nothing is uncommitted. */
  head?: string;
}

// In the form that linters of commit messages ask for.
const MESSAGE = "chore: uncommitted work";
// A split index would leave its shared part in the user's repository. Large files are streamed, and none is compressed.
const WRITING = [
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.ignoreStat=false",
  "core.bigFileThreshold=32m",
  "core.looseCompression=0",
  "pack.compression=0",
].flatMap((setting) => ["-c", setting]);

const isRepository = (change: Uncommitted): boolean =>
  change.modeOnDisk === Mode.submodule || pathOf(change).endsWith("/");

/** One worktree: the clone's, or that of a repository inside it. */
class Worktree {
  private readonly git: Git;

  constructor(
    private readonly source: WorktreePlace,
    private readonly place: DirtyPlace,
  ) {
    this.git = gitForLooking(source);
  }

  /** Its HEAD, and the commit of its uncommitted work if there is any. */
  async commit(): Promise<{ head?: string; made?: Commit }> {
    const { git, place } = this;
    const [{ head, changes }, paths, time] = await Promise.all([
      readStatus(this.source, "all", { signal: place.signal }),
      git.run([
        "rev-parse",
        "--show-object-format",
        "--path-format=absolute",
        "--git-path",
        "objects",
        "--git-path",
        "MERGE_HEAD",
      ]),
      git.attempt(["rev-list", "--max-count=1", "--timestamp", "HEAD", "--"]),
    ]);
    if (head && changes.length === 0) return { head };
    const [format, objects = "", mergeHead = ""] = paths.split("\n");
    const own = new Git(
      place.gitDir,
      borrowing([objects], configEnvironment({ "core.ignoreCase": "false" }, inGitFolder(place.gitDir))),
    );
    if (!existsSync(join(place.gitDir, "objects")))
      await own.run(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);

    const merged = readText(mergeHead)?.match(/^[\da-f]+$/gm) ?? [];
    const script = [
      "commit refs/dirty\nmark :1",
      // With its parent's time, the same work always makes the same commit.
      `committer drover <drover@localhost> ${Number.parseInt(time.stdout, 10) || Math.floor(Date.now() / 1000)} +0000`,
      `data ${MESSAGE.length}\n${MESSAGE}`,
      ...(head ? [`from ${head}`, ...merged.map((sha) => `merge ${sha}`)] : []),
      // All go first, since a file may have become a folder.
      ...changes.filter(({ modeOnDisk }) => modeOnDisk !== "untracked").map(({ quoted }) => `D ${quoted}`),
      ...(await this.entriesOf(changes, objects)).map((entry) => `M ${entry}`),
      // The reset leaves no ref behind.
      '\nget-mark :1\nls :1 ""\nreset refs/dirty\n',
    ];
    const write = (): Promise<string> =>
      own.run([...WRITING, "fast-import", "--quiet"], { stdin: script.join("\n"), signal: place.signal });
    const answer = await write().catch(async () => {
      // A partial clone may have staged what it holds only a promise of. Counting lines fetches that.
      await git.attempt(["diff-index", "--cached", "--shortstat", "HEAD", "--"], { signal: place.signal });
      return write();
    });
    const [sha = "", tree = ""] = answer.match(/[\da-f]{40,}/g) ?? [];
    return { head, made: { sha, tree } };
  }

  /** Each as its mode, its id and its path. */
  private async entriesOf(changes: Uncommitted[], objects: string): Promise<string[]> {
    const entries = changes.flatMap(({ modeOnDisk, staged, quoted }) =>
      staged && !modeOnDisk ? `${staged.mode} ${staged.oid} ${quoted}` : [],
    );
    const onDisk = changes.filter(({ modeOnDisk = ABSENT }) => modeOnDisk !== ABSENT);
    for (const change of onDisk.filter(isRepository)) {
      const sha = await this.commitIn(change);
      if (sha) entries.push(`${Mode.submodule} ${sha} ${change.quoted.replace(/\/("?)$/, "$1")}`);
    }
    return entries.concat(
      await this.store(
        onDisk.filter((change) => !isRepository(change)),
        objects,
      ),
    );
  }

  /** As with `git add`, a repository that is no submodule stands for its HEAD, and its files are not looked at. */
  private async commitIn(change: Uncommitted): Promise<string | undefined> {
    const inner = new Worktree(placeInside(this.source, change), this.place);
    if (change.hasChangesInside) return inner.commit().then(({ made, head }) => made?.sha ?? head);
    return (await inner.git.attempt(["rev-parse", "--quiet", "--verify", "HEAD"])).stdout.trim() || change.staged?.oid;
  }

  /** Through an index of these files alone. Git takes line endings, and modes where the disk has none, from the old entry. */
  private async store(files: Uncommitted[], objects: string): Promise<string[]> {
    if (files.length === 0) return [];
    const { gitDir, scratchDir, signal } = this.place;
    const env = borrowing([objects], {
      GIT_INDEX_FILE: join(scratchDir, newId()),
      GIT_OBJECT_DIRECTORY: join(gitDir, "objects"),
    });
    const git = (args: string[], stdin?: string): Promise<string> =>
      this.git.run([...WRITING, ...args], { env, stdin, signal });
    const old = files.flatMap(({ staged, quoted }) => (staged ? `${staged.mode} ${staged.oid}\t${quoted}\n` : []));
    if (old.length > 0) await git(["update-index", "--index-info"], old.join(""));
    await git(
      ["update-index", "--add", "--remove", "--replace", "--stdin"],
      files.map(({ quoted }) => `${quoted}\n`).join(""),
    );
    const listed = await git(["ls-files", "--stage"]);
    return listed
      .split("\n")
      .filter(Boolean)
      .map((line) => line.replace(" 0\t", " "));
  }
}

/** What `git add --all && git commit` would commit, and the uncommitted work in submodules too. */
export async function commitWorktree(clone: Clone, place: DirtyPlace): Promise<DirtyCommit> {
  if (!clone.worktree) throw new DroverError("There is no working tree here to check.");
  const source = { dir: clone.worktree, gitDir: clone.gitDir, lfsDir: join(place.gitDir, "lfs") };
  const { head, made } = await new Worktree(source, place).commit();
  return { ...(made ?? (await resolveCommit(clone, head ?? "HEAD"))), head };
}
