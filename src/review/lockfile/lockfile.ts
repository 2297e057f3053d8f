import type { FileDiff } from "../../git/diff.ts";
import type { Git } from "../../git/git.ts";
import { type LockedPackage, readLockfile } from "../../git/lockfile/lockfile.ts";
import { describePackages, missingFrom } from "./packages.ts";
import { remainingLines } from "./remainder.ts";

async function packagesIn(git: Git, path: string, mode: string, oid: string): Promise<LockedPackage[] | undefined> {
  if (Number(mode) === 0) return [];
  return mode.startsWith("100") ? readLockfile(path, await git.run(["cat-file", "blob", oid])) : undefined;
}

/** What a judge reads in place of a lockfile's diff. Nothing when either side cannot be parsed. */
export async function summariseLockfile(git: Git, file: FileDiff): Promise<string | undefined> {
  const hunksAt = file.patch.indexOf("\n@@ ");
  if (hunksAt < 0) return undefined;
  const [before, after] = await Promise.all([
    packagesIn(git, file.oldPath, file.oldMode, file.oldOid),
    packagesIn(git, file.path, file.mode, file.oid),
  ]);
  if (!before || !after) return undefined;
  const remainder = remainingLines(file.patch.slice(hunksAt), missingFrom(after, before), missingFrom(before, after));
  return [
    file.patch.slice(0, hunksAt),
    "(a lockfile, as drover's summary of what changed)",
    ...describePackages(before, after),
    ...(remainder.length > 0 ? ["(what else changed in it, by line number)", ...remainder] : []),
  ].join("\n");
}
