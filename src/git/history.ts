import { join } from "node:path";
import { DroverError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import type { Clone, Commit } from "./clone.ts";
import type { TreeEntry } from "./tree.ts";

const TRAILER = "Made-by: drover";

export async function isAncestor({ git }: Clone, ancestor: string, of: string): Promise<boolean> {
  return ancestor === of || (await git.attempt(["merge-base", "--is-ancestor", ancestor, of])).exitCode === 0;
}

/** A commit by the user, signed if they sign, and marked as drover's. A ref keeps it from being collected. */
export async function makeCommit({ git }: Clone, tree: string, parents: string[], message: string): Promise<Commit> {
  const signs = (await git.attempt(["config", "--type=bool", "commit.gpgsign"])).stdout.trim() === "true";
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  const sha = await git.run(args, { stdin: `${message.replaceAll("\0", "").trim()}\n\n${TRAILER}\n` });
  await git.run(["update-ref", keptRef(sha), sha]);
  return { sha, tree };
}

function keptRef(sha: string): string {
  return `refs/drover/kept/${sha}`;
}

/** A commit that only serves to check a tree out. */
export async function scratchCommit({ git }: Clone, tree: string, parents: string[]): Promise<Commit> {
  const identity = ["-c", "user.name=drover", "-c", "user.email=drover@localhost"];
  const sha = await git.run([
    ...identity,
    "commit-tree",
    ...parents.flatMap((parent) => ["-p", parent]),
    "-m",
    "Work in progress",
    tree,
  ]);
  return { sha, tree };
}

export interface Conflict {
  path: string;
  base?: TreeEntry;
  ours?: TreeEntry;
  theirs?: TreeEntry;
}

/** Merges with no checkout. In the tree, a conflicted file holds its markers. */
export async function mergeTrees(
  { git }: Clone,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: Conflict[] }> {
  const args = ["-c", "merge.conflictStyle=diff3", "merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs];
  const { exitCode, stdout, stderr } = await git.attempt(args);
  const [tree = "", ...stages] = stdout.split("\0").filter(Boolean);
  if (exitCode > 1 || !/^[0-9a-f]+$/.test(tree)) {
    throw new DroverError(
      /write-tree|usage/.test(stderr) ? "Merging needs git 2.38 or later." : `git merge-tree failed: ${stderr.trim()}`,
    );
  }
  const conflicts = new Map<string, Conflict>();
  for (const line of stages) {
    const [, mode = "", oid = "", stage, path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
    const side = stage === "1" ? "base" : stage === "2" ? "ours" : "theirs";
    conflicts.set(path, { ...conflicts.get(path), path, [side]: { mode, oid, path } });
  }
  // Some conflicts, such as a folder renamed two ways, belong to no one file.
  if (exitCode === 1 && conflicts.size === 0) conflicts.set(".", { path: "." });
  return { tree, conflicts: [...conflicts.values()] };
}

export async function withEntries({ git, commonDir }: Clone, tree: string, entries: TreeEntry[]): Promise<string> {
  if (entries.length === 0) return tree;
  const env = { GIT_INDEX_FILE: join(commonDir, `index-${newId()}`) };
  try {
    await git.run(["read-tree", tree], { env });
    const stdin = entries.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`).join("");
    await git.run(["update-index", "-z", "--index-info"], { env, stdin });
    return await git.run(["write-tree", "--missing-ok"], { env });
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
}
