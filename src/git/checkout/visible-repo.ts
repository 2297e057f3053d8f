import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { emptyFolder } from "../../system/files.ts";
import type { Clone } from "../clone.ts";
import { copyIndex } from "./capture.ts";
import type { PrivateRepo } from "./private-repo.ts";

export interface NamedUrl {
  name: string;
  url: string;
}

// Overrides the user's own settings, so that a check's `git diff` reads the files the way that they were written.
// Watching a file moves its change time, and rounds its modification time.
const SETTINGS = `[core]
autocrlf = false
attributesFile = /dev/null
excludesFile = /dev/null
fsmonitor = false
trustctime = false
checkStat = minimal
[filter "lfs"]
process = git-lfs filter-process
[gc]
auto = 0
`;

export function listRefs(source: Clone): Promise<string> {
  return source.git.run([
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    "refs/heads",
    "refs/tags",
    "refs/remotes",
  ]);
}

function remoteSection({ name, url }: NamedUrl): string {
  const quote = JSON.stringify;
  return `[remote ${quote(name)}]\nurl = ${quote(url)}\nfetch = ${quote(`+refs/heads/*:refs/remotes/${name}/*`)}\n`;
}

/**
 * Writes the `.git` that checks see: a throwaway with the source's history and refs, so that `git describe` works
 * and nothing that a check does with git reaches the user's repository or the next run.
 */
export function writeVisibleRepo(from: PrivateRepo, sha: string, refs: string, remotes: readonly NamedUrl[]): void {
  const gitDir = join(from.worktree, ".git");
  emptyFolder(gitDir);
  for (const name of ["refs", "hooks", "info"]) mkdirSync(join(gitDir, name));
  from.borrowObjects(gitDir);
  writeFileSync(join(gitDir, "HEAD"), `${sha}\n`);
  writeFileSync(join(gitDir, "packed-refs"), refs && `${refs}\n`);
  const base = readFileSync(join(from.gitDir, "config"), "utf8");
  writeFileSync(join(gitDir, "config"), base + SETTINGS + remotes.map(remoteSection).join(""));
  copyIndex(join(from.gitDir, "index"), join(gitDir, "index"));
}
