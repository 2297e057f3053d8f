import { constants, copyFileSync, existsSync, renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../../system/files.ts";
import type { PrivateRepo } from "./private-repo.ts";

/** A kill or a full disk leaves the whole copy or none. */
export function copyIndex(from: string, to: string): void {
  const draft = `${to}.tmp`;
  copyFileSync(from, draft, constants.COPYFILE_FICLONE);
  // Git compares file times with the index's own to tell which entries it cannot trust.
  const { atime, mtime } = statSync(from);
  utimesSync(draft, atime, mtime);
  renameSync(draft, to);
}

export async function untrackedFiles({ git }: PrivateRepo): Promise<string[]> {
  // A nested repository is listed with a final slash.
  return (await git.list(["ls-files", "-z", "--others", "--exclude-standard"])).filter((path) => !path.endsWith("/"));
}

/** Not `git add`: it runs git inside nested repositories, whose settings the checkout's last user may have written. */
export async function captureTree(
  repo: PrivateRepo,
  sourceDir: string,
  wanted: (path: string) => boolean,
): Promise<string> {
  const index = join(repo.gitDir, "captured");
  // A git that was killed leaves this, and a task's edits are captured again with no sync in between.
  remove(`${index}.lock`);
  if (!existsSync(index)) copyIndex(join(repo.gitDir, "index"), index);
  const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(sourceDir, "objects") };
  const edited = repo.git.list(["diff-files", "-z", "--name-only", "--ignore-submodules=all"], { env });
  const paths = (await Promise.all([edited, untrackedFiles(repo)])).flat().filter(wanted);
  const stdin = paths.map((path) => `${path}\0`).join("");
  await repo.git.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { env, stdin });
  return repo.git.run(["write-tree", "--missing-ok"], { env });
}
