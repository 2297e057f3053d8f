import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import type { Clone } from "../../git/clone.ts";
import { isLockfile, readLockfile } from "../../git/lockfile/lockfile.ts";
import { capture } from "../../system/exec.ts";
import { remove } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import { type Locked, lostPackages, movedPackages, type Sides } from "./lost-packages.ts";

const LIMIT_MS = 30_000;
const MOST_NAMED = 20;

export function isBinaryLockfile(path: string): boolean {
  return posix.basename(path) === "bun.lockb";
}

export function writeBlob({ git }: Clone, text: string): Promise<string> {
  return git.run(["hash-object", "-w", "--stdin"], { stdin: text });
}

/** Bun prints its binary lockfile in Yarn's format. */
async function printed(bytes: Buffer): Promise<string | undefined> {
  const cwd = mkdtempSync(join(tmpdir(), "drover-lockfile-"));
  try {
    await Bun.write(join(cwd, "bun.lockb"), bytes);
    const { exitCode, stdout } = await capture([process.execPath, "bun.lockb"], { cwd, env: {}, timeout: LIMIT_MS });
    return exitCode === 0 ? stdout : undefined;
  } finally {
    remove(cwd);
  }
}

async function readLocked({ git }: Clone, path: string, oid: string): Promise<Locked | undefined> {
  const bytes = await git.bytes(["cat-file", "blob", oid], "");
  if (bytes.length === 0) return { text: "", packages: [] };
  const text = isBinaryLockfile(path) ? await printed(bytes) : bytes.toString();
  const packages = text && readLockfile(isBinaryLockfile(path) ? "yarn.lock" : path, text);
  return packages ? { text, packages } : undefined;
}

/** What a merged lockfile lacks of either side's changes. Nothing when its packages cannot tell, and its lines must. */
export async function lockfileLosses(
  clone: Clone,
  path: string,
  blobs: Sides<string>,
  isEmptied = false,
): Promise<string[] | undefined> {
  if (!isLockfile(path) && !isBinaryLockfile(path)) return undefined;
  const [ancestor, ours, theirs, merged] = await Promise.all(
    [blobs.ancestor, blobs.ours, blobs.theirs, blobs.merged].map((oid) => readLocked(clone, path, oid)),
  );
  if (!ancestor || !ours || !theirs) return undefined;
  if (!merged) return [`the merge leaves ${path} unreadable`];
  // It records sums and chooses nothing. The versions are in go.mod.
  if (posix.basename(path) === "go.sum" && !isEmptied) return [];
  if (blobs.merged === blobs.theirs && Bun.deepEquals(ancestor.packages, ours.packages)) return undefined;
  const files = { ancestor, ours, theirs, merged };
  const found: [string, string[]][] = [
    [`drops the pull request's change to ${path}`, lostPackages(files, isEmptied)],
    [`drops the base's change to ${path}`, lostPackages({ ...files, ours: theirs, theirs: ours })],
    [`moves what neither side moved in ${path}`, movedPackages(files)],
  ];
  return found.flatMap(([what, names]) => (names.length > 0 ? `the merge ${what}: ${someOf(names, MOST_NAMED)}` : []));
}
