// Whose a pull request's head is. Only the forge's word counts for it: anyone can write any name into a commit.

import { unless } from "../../forge/http/failures.ts";
import type { PullRequest } from "../../forge/pulls.ts";
import { sameRepo } from "../../forge/rest-forge.ts";
import type { Commit } from "../../git/clone.ts";
import { listCommits } from "../../git/history.ts";
import { Tree } from "../../git/tree.ts";
import type { HostedRepo } from "../../repo/hosted.ts";

/** `replaced`: its branch has moved on, and the pull request has yet to follow. */
export type Trust = "vouched" | "stranger" | "replaced";

/** The forge's "Update branch" merges, and drover repairs, in the name of a writer who need not have read a line. */
async function isMadeUnread(hosted: HostedRepo, pull: PullRequest): Promise<boolean> {
  const head = await hosted.fetchCommit("pull", pull.number, pull.head.sha);
  const [commit] = await listCommits(hosted.clone, ["--max-count=1", head.sha]);
  return !commit || commit.isMerge || commit.byDrover;
}

/** A checkout fetches submodules with the user's login, so a stranger could have it hand over any private repository. */
export async function namesOtherSubmodules({ clone }: HostedRepo, commit: Commit, root: Commit): Promise<boolean> {
  const [theirs, ours] = await Promise.all(
    [commit, root].map(async ({ tree }) => (await new Tree(clone.git, tree).at([".gitmodules"]))[0]?.oid),
  );
  return theirs !== undefined && theirs !== ours;
}

export async function trustIn(hosted: HostedRepo, pull: PullRequest): Promise<Trust> {
  const { forge } = hosted;
  const { repo, branch, sha } = pull.head;
  // On Gitea a reader can push to refs/for/, which opens a pull request from the repository itself, with no branch.
  const tip = branch && sameRepo(forge.address, repo) ? await forge.branchTip(branch) : undefined;
  if (tip) return tip === sha ? "vouched" : "replaced";
  // The token may not see the fork.
  const last = (await unless([403, 404], forge.pushes(pull)))?.at(-1);
  if (last?.sha !== sha || !(await forge.canWrite(last.login))) return "stranger";
  return (await forge.canWrite(pull.author)) || !(await isMadeUnread(hosted, pull)) ? "vouched" : "stranger";
}
