// What a check can learn from git beyond the commit's files.
import { listRefs } from "../git/checkout/visible-repo.ts";
import { digest } from "../system/hash.ts";
import type { Project } from "./project.ts";

export async function historyDigest({ clone }: Project, sha: string): Promise<string> {
  return digest(sha, await listRefs(clone));
}

/** Where the commit left the default branch; its parent when it is on that branch. */
export async function baseOf({ clone, remotes }: Project, sha: string): Promise<string> {
  const ask = async (...args: string[]): Promise<string> => (await clone.git.attempt(args)).stdout.trim();
  const remote = remotes.base
    ? ["HEAD", "main", "master"].map((name) => `refs/remotes/${remotes.base?.name}/${name}`)
    : [];
  for (const branch of [...remote, "refs/heads/main", "refs/heads/master"]) {
    const base = await ask("merge-base", branch, sha);
    if (base === sha) break;
    if (base) return base;
  }
  return (await ask("rev-parse", "--quiet", "--verify", `${sha}^`)) || sha;
}
