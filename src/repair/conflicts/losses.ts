import type { Clone } from "../../git/clone.ts";
import { type ChangedFile, changedFiles } from "../../git/diff.ts";
import { isLockfile } from "../../git/lockfile/lockfile.ts";
import { Tree } from "../../git/tree.ts";
import { someOf } from "../../system/text.ts";
import { lockfileLosses, writeBlob } from "./locked.ts";
import { editsOf, lostLines } from "./lost-lines.ts";
import type { Sides } from "./lost-packages.ts";

export interface Loss {
  /** What the merge does to that side's file. */
  file: ChangedFile;
  reason: string;
}

/** An object id of zeros stands for no file. */
function present(oid: string): string | undefined {
  return /[^0]/.test(oid) ? oid : undefined;
}

async function lineLosses({ git }: Clone, path: string, blobs: Sides<string>, mayRewrite: boolean): Promise<string[]> {
  if (blobs.merged === blobs.ours) return [];
  const flags = ["-U0", "--inter-hunk-context=0", "--histogram", "--no-color", "--no-ext-diff", "--no-textconv"];
  const [ours = "", theirs = "", merged = ""] = await Promise.all(
    [blobs.ours, blobs.theirs, blobs.merged].map((oid) => git.run(["diff", ...flags, blobs.ancestor, oid])),
  );
  if ([ours, merged].some((patch) => /^Binary files /m.test(patch))) return [dropped(path)];
  const lines = lostLines({ ours: editsOf(ours), theirs: editsOf(theirs), merged: editsOf(merged) }, mayRewrite);
  return lines.length > 0 ? [`${dropped(path)} at line ${someOf(lines.map(String))}`] : [];
}

function dropped(path: string): string {
  return `the merge drops the pull request's change to ${path}`;
}

/** `own` leads from the ancestor to the pull request, and `after` from there to the merge. */
async function lossesIn(
  clone: Clone,
  { own, after, theirs }: { own: ChangedFile; after: ChangedFile; theirs: string | undefined },
  { isEmptied, mayRewrite }: { isEmptied: boolean; mayRewrite: boolean },
): Promise<string[]> {
  const { path } = own;
  if (own.status === "deleted") return [`the merge brings back ${path}, which the pull request deletes`];
  if (after.status === "deleted") return [`the merge drops ${path}, which the pull request changes`];
  if (own.status === "renamed" && after.path === own.oldPath) return [`the merge undoes the move to ${path}`];
  if (own.mode !== own.oldMode && after.mode !== own.mode) return [`${dropped(path)}'s mode`];
  if (own.oid === own.oldOid) return [];
  if (![own.mode, after.mode].every((mode) => mode.startsWith("100")))
    return own.oid === after.oid ? [] : [dropped(path)];
  const ancestor = own.oldMode.startsWith("100") ? own.oldOid : await writeBlob(clone, "");
  const blobs = { ancestor, ours: own.oid, theirs: theirs ?? ancestor, merged: after.oid };
  return (await lockfileLosses(clone, path, blobs, isEmptied)) ?? lineLosses(clone, path, blobs, mayRewrite);
}

async function lossesSince(
  clone: Clone,
  { ancestor, ours, theirs, merged }: Sides<string>,
  mayRewrite: boolean,
): Promise<Loss[]> {
  const [owns, others, afters, left] = await Promise.all([
    changedFiles(clone, ancestor, ours),
    changedFiles(clone, ancestor, theirs),
    changedFiles(clone, ours, merged),
    changedFiles(clone, theirs, merged),
  ]);
  const onBase = new Map(others.map((file) => [file.oldPath, file]));
  const inMerge = new Map(afters.flatMap((file) => [[file.path, file] as const, [file.oldPath, file] as const]));
  const losses: Loss[] = [];
  for (const own of owns) {
    const other = onBase.get(own.oldPath) ?? onBase.get(own.path);
    let after = inMerge.get(own.path);
    // A lockfile that stays as the pull request has it may lack the base's change.
    if (other && own.status !== "deleted") after ??= { ...own, oldPath: own.path, oldMode: own.mode, oldOid: own.oid };
    if (!after) continue;
    // With both sides' edits, a file that the base moved may no longer look like the pull request's.
    const moved = after.status === "deleted" && other && (await new Tree(clone.git, merged).entry(other.path));
    if (moved) after = { ...after, ...moved, status: "renamed" };
    const reasons = await lossesIn(
      clone,
      { own, after, theirs: other && present(other.oid) },
      { isEmptied: left.length === 0, mayRewrite },
    );
    for (const reason of reasons) losses.push({ file: after, reason });
  }
  return losses;
}

/** What the resolution of conflicts in `paths` undoes of the base's change. Lockfiles are checked for both sides already. */
export async function lostOfBase(
  clone: Clone,
  { ours, theirs, merged }: Omit<Sides<string>, "ancestor">,
  paths: string[],
): Promise<Loss[]> {
  const resolved = paths.filter((path) => !isLockfile(path));
  const losses = resolved.length > 0 ? await lostInMerge(clone, { ours: theirs, theirs: ours, merged }) : [];
  return losses
    .filter(({ file }) => resolved.includes(file.path))
    .map(({ file, reason }) => ({ file, reason: reason.replace("the pull request", "the base") }));
}

/** What the tree `merged` lacks of the change that the commit `ours` makes to `theirs`, however it was merged. */
export async function lostInMerge(
  clone: Clone,
  sides: Omit<Sides<string>, "ancestor">,
  { mayRewrite = false }: { mayRewrite?: boolean } = {},
): Promise<Loss[]> {
  const ancestors = (await clone.git.run(["merge-base", "--all", sides.ours, sides.theirs])).split("\n");
  const [losses = [], ...others] = await Promise.all(
    ancestors.map((ancestor) => lossesSince(clone, { ...sides, ancestor }, mayRewrite)),
  );
  // With several ancestors, a change is the pull request's own only if none of them has it.
  return losses.filter(({ file }) => others.every((found) => found.some((loss) => loss.file.path === file.path)));
}
