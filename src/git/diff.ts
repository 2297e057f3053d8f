import { DroverError } from "../system/errors.ts";
import type { Clone } from "./clone.ts";
import type { Git, RunOptions } from "./git.ts";

export interface ChangedFile {
  path: string;
  oldPath: string;
  status: "added" | "deleted" | "modified" | "renamed";
  oldMode: string;
  mode: string;
  oldOid: string;
  oid: string;
}

export interface FileDiff extends ChangedFile {
  /** From its `diff --git` line on. */
  patch: string;
  binary: boolean;
}

const MOST_DIFF_BYTES = 100 << 20;
const MOST_DIFF_FILES = 20_000;

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** Runs with no worktree, because a change's own `.gitattributes` could mark its code as not worth showing. */
function diffTree(clone: Clone, args: string[], options: RunOptions = {}): ReturnType<Clone["git"]["attempt"]> {
  const settings = ["core.bare=true", "core.attributesFile=/dev/null", "core.quotePath=false", "attr.tree="];
  const start = ["-C", clone.commonDir, "--git-dir=.", ...settings.flatMap((setting) => ["-c", setting])];
  return clone.git.attempt(
    [...start, "--literal-pathspecs", "diff-tree", "-r", "-M", "--ignore-submodules=none", ...args],
    options,
  );
}

export async function changedFiles(clone: Clone, from: string, to: string): Promise<ChangedFile[]> {
  const { exitCode, stdout, stderr } = await diffTree(clone, ["--raw", "-z", from, to]);
  if (exitCode !== 0) throw new DroverError(`git diff-tree failed: ${stderr.trim()}`);
  const fields = stdout.split("\0");
  const files: ChangedFile[] = [];
  for (let at = 0; fields[at]; ) {
    const [oldMode = "", mode = "", oldOid = "", oid = "", letter = ""] = (fields[at++] ?? "").slice(1).split(" ");
    const status = STATUSES[letter.charAt(0)] ?? "modified";
    const oldPath = fields[at++] ?? "";
    files.push({
      oldPath,
      path: status === "renamed" ? (fields[at++] ?? "") : oldPath,
      status,
      oldMode,
      mode,
      oldOid,
      oid,
    });
  }
  return files;
}

function tooLarge(what: string): DroverError {
  return new DroverError(`This change is too large: its diff has over ${what}. Split it into smaller ones.`);
}

export async function patchText(clone: Clone, from: string, to: string, extra: string[] = []): Promise<string> {
  const flags = ["-p", "-U3", "--no-ext-diff", "--no-textconv", from, to, ...extra];
  const { exitCode, stdout, stderr } = await diffTree(clone, flags, { maxBuffer: MOST_DIFF_BYTES });
  if (exitCode === 0) return stdout;
  throw stderr ? new DroverError(`git diff-tree failed: ${stderr.trim()}`) : tooLarge(`${MOST_DIFF_BYTES >> 20} MB`);
}

export async function readDiff(clone: Clone, from: string, to: string): Promise<FileDiff[]> {
  const files = await changedFiles(clone, from, to);
  if (files.length > MOST_DIFF_FILES) throw tooLarge(`${MOST_DIFF_FILES} files`);
  // Every line of content starts with a sign or a space, so this can only be a header.
  const patches = (await patchText(clone, from, to))
    .split("\ndiff --git ")
    .map((part, at) => (at > 0 ? `diff --git ${part}` : part));
  let at = 0;
  return files.map((file) => {
    // A file that becomes a link, or the reverse, is shown as a deletion and then an addition.
    const retyped = file.status === "modified" && file.mode.slice(0, 2) !== file.oldMode.slice(0, 2);
    const patch = (retyped ? `${patches[at++]}\n${patches[at++]}` : (patches[at++] ?? "")).replace(/\n$/, "");
    return { ...file, patch, binary: !patch.includes("\n@@ ") && patch.includes("\nBinary files ") };
  });
}

/** The line ranges that a patch shows of the new file. */
export function hunksOf(patch: string): { first: number; last: number }[] {
  return [...patch.matchAll(/\n@@ -\S+ \+(\d+)(?:,(\d+))? @@/g)].map(([, start, count = "1"]) => ({
    first: Number(start),
    last: Number(start) + Number(count) - 1,
  }));
}

/** The lines that a patch adds (`+`) or removes (`-`), without the sign. */
export function linesOf(patch: string, sign: "+" | "-"): string[] {
  const start = patch.indexOf("\n@@ ");
  const lines = start < 0 ? [] : patch.slice(start).split("\n");
  return lines.filter((line) => line[0] === sign).map((line) => line.slice(1));
}

/** The newest commit that both have, if they have one. */
export async function sharedCommit(git: Git, one: string, other: string): Promise<string | undefined> {
  return (await git.attempt(["merge-base", one, other])).stdout.trim() || undefined;
}

export async function mergeBase({ git }: Clone, one: string, other: string): Promise<string> {
  const shared = await sharedCommit(git, one, other);
  if (shared) return shared;
  throw new DroverError(
    `${one.slice(0, 7)} and ${other.slice(0, 7)} share no history here. In a shallow clone, run "git fetch --unshallow".`,
  );
}
