// Stacks: pull requests whose base is the branch of another.

import type { PullRequest } from "../forge/pulls.ts";
import type { Commit } from "../git/clone.ts";
import { GitError } from "../git/git.ts";
import type { HostedRepo } from "./hosted.ts";

/** Such a branch is merged into another at each release, and lives on. Protection is no sign: a rule may cover every branch. */
const LASTING =
  /^(main|master|trunk|dev(el(op(ment)?)?)?|next|beta|canary|qa|uat|integration|staging|stable|prod(uction)?|(release|support)s?([/-].*)?|v?\d+(\.(\d+|x))+)$/i;

/** The branch's open pull request, or one that ended at its tip. A branch that has had a commit since is in use. */
async function pullOf(hosted: HostedRepo, branch: string, knownTip?: string): Promise<PullRequest | undefined> {
  const { forge } = hosted;
  const at = (pull: PullRequest, sha: string): PullRequest => ({ ...pull, head: { ...pull.head, sha } });
  const open = await forge.findOpen(forge.address, branch);
  if (open) return at(open, knownTip ?? open.head.sha);
  const tip = knownTip ?? (await hosted.fetchBranch(branch)).sha;
  const pulls = await forge.pullsFrom(branch, [tip]);
  const ended = pulls.find(({ state }) => state === "merged") ?? pulls[0];
  return ended && at(ended, tip);
}

/** The pull requests under one whose base is `branch`, nearest first, and the root: the branch that they all end up in. */
export async function stackOn(
  hosted: HostedRepo,
  branch: string,
  tip?: string,
): Promise<{ below: PullRequest[]; root: string }> {
  const below: PullRequest[] = [];
  let root = branch;
  if (LASTING.test(root)) return { below, root };
  const main = await hosted.forge.defaultBranch();
  while (root !== main && !LASTING.test(root)) {
    // A ring has no root, and none of its branches may set the policy.
    if (below.some(({ head }) => head.branch === root)) return { below, root: main };
    const pull = await pullOf(hosted, root, below.length === 0 ? tip : undefined).catch((error) => {
      if (error instanceof GitError && below.some(({ state }) => state !== "open")) return "deleted" as const;
      throw error;
    });
    // A pull request that has ended can outlive its base.
    if (pull === "deleted") return { below, root: main };
    if (!pull) break;
    below.push(pull);
    root = pull.base.branch;
  }
  return { below, root };
}

/** The commit whose config is the policy for a pull request into `branch`, which is at `base`. */
export async function rootCommit(hosted: HostedRepo, branch: string, base: Commit): Promise<Commit> {
  const { root } = await stackOn(hosted, branch, base.sha);
  return root === branch ? base : hosted.fetchBranch(root);
}
