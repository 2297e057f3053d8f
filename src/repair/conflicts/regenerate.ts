import { dirname } from "node:path";
import type { Clone } from "../../git/clone.ts";
import { scratchCommit, withEntries } from "../../git/history.ts";
import { mergeLockfiles } from "../../git/lockfile/merge.ts";
import { Tree, type TreeEntry } from "../../git/tree.ts";
import type { RepairJob, RepairTools } from "../job.ts";
import { TryFailed } from "../job.ts";
import { isBinaryLockfile, lockfileLosses, writeBlob } from "./locked.ts";
import type { Regenerator } from "./lockfiles.ts";

export interface Lockfile extends Regenerator {
  /** None when both sides added the file. */
  ancestor?: TreeEntry;
  ours: TreeEntry;
  theirs: TreeEntry;
}

/** What the package manager may start from, the best first. */
async function startsFor(clone: Clone, { ancestor, ours, theirs }: Lockfile): Promise<TreeEntry[]> {
  if (isBinaryLockfile(theirs.path)) return [theirs, ours];
  const read = async (entry?: TreeEntry): Promise<string> =>
    entry ? clone.git.run(["cat-file", "blob", entry.oid]) : "";
  const merged = mergeLockfiles(theirs.path, await read(ancestor), await read(ours), await read(theirs));
  return [...(merged ? [{ ...theirs, oid: await writeBlob(clone, merged) }] : []), theirs, ours];
}

/** The tree with a lockfile that fits its manifest: one that keeps both sides' changes, or else the first made. */
export async function regenerate(
  { head, base }: RepairJob,
  tools: RepairTools,
  tree: string,
  lockfile: Lockfile,
): Promise<string> {
  const { clone } = tools;
  const { command, env, ours, theirs } = lockfile;
  const { path } = theirs;
  const ancestor = lockfile.ancestor?.oid ?? (await writeBlob(clone, ""));
  let first: string | undefined;
  let output = "";
  for (const start of await startsFor(clone, lockfile)) {
    const commit = await scratchCommit(clone, await withEntries(clone, tree, [start]), [head.sha, base.sha]);
    const paths = [path, path.replace(/go\.sum$/, "go.mod")];
    const { tree: made, ...ran } = await tools.run(commit, { command, folder: dirname(path), env }, paths);
    output = ran.output.slice(-4000);
    if (!made) continue;
    first ??= made;
    const merged = (await new Tree(clone.git, made).entry(path))?.oid;
    const losses =
      merged && (await lockfileLosses(clone, path, { ancestor, ours: ours.oid, theirs: theirs.oid, merged }));
    if (losses?.length === 0) return made;
  }
  if (first) return first;
  throw new TryFailed(`"${command.join(" ")}" could not regenerate ${path}`, output, { gaveUp: true });
}
