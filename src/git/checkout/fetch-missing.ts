import type { Clone } from "../clone.ts";
import type { RunOptions } from "../git.ts";

/**
 * Asks the source, which has the user's remotes and logins, for what it holds only a promise of: a partial clone's
 * file contents and LFS objects. Returns what went wrong, to explain a checkout that fails again.
 */
export async function fetchMissing({ git }: Clone, sha: string, options: RunOptions): Promise<string> {
  const emptyTree = await git.run(["hash-object", "-t", "tree", "/dev/null"]);
  // Counting lines makes git fetch every absent blob, in one batch.
  const blobs = await git.attempt(["diff-tree", "-r", "--shortstat", emptyTree, sha], options);
  if (blobs.exitCode !== 0) return blobs.stderr || "No remote gave its files.";
  const attributes = await git.attempt(
    ["grep", "-q", "filter=lfs", sha, "--", ":(top,glob)**/.gitattributes"],
    options,
  );
  if (attributes.exitCode !== 0) return "";
  if (!Bun.which("git-lfs")) return "This commit has Git LFS files, so install git-lfs.";
  for (const remote of (await git.run(["remote"])).split("\n").filter(Boolean)) {
    const lfs = await git.attempt(["lfs", "fetch", "--include=", "--exclude=", remote, sha], options);
    if (lfs.exitCode === 0) return "";
  }
  return "No remote gave its Git LFS files.";
}
