// What a check can learn from git beyond the commit's files.

import { listRefs } from "../git/checkout/visible-repo.ts";
import { emptyTreeFor } from "../git/git.ts";
import type { JobRepo } from "../repo/repo.ts";
import { digest } from "../system/hash.ts";

export async function historyDigest({ clone }: JobRepo, sha: string): Promise<string> {
  return digest(sha, await listRefs(clone));
}

const USUAL_BRANCHES = ["main", "master", "develop", "trunk"];

/** The refs that may be the default branch, the likeliest first. */
export function usualBranches({ base }: JobRepo["remotes"]): string[] {
  const remote = base ? ["HEAD", ...USUAL_BRANCHES].map((name) => `refs/remotes/${base.name}/${name}`) : [];
  return [...remote, ...USUAL_BRANCHES.map((name) => `refs/heads/${name}`)];
}

/**
 * Where the commit left the default branch; its parent when it is on that branch. Where neither is to be found it is the
 * empty tree, against which every file has changed.
 */
export async function baseOf({ clone, remotes }: JobRepo, sha: string): Promise<string> {
  const ask = async (...args: string[]): Promise<string> => (await clone.git.attempt(args)).stdout.trim();
  const branches = usualBranches(remotes);
  const existing = (await ask("for-each-ref", "--format=%(refname)", ...branches)).split("\n");
  const branch = branches.find((name) => existing.includes(name));
  const fork = branch && (await ask("merge-base", branch, sha));
  const base = fork === sha ? await ask("rev-parse", "--quiet", "--verify", `${sha}^`) : fork;
  return base || emptyTreeFor(sha);
}
