// Stacks: pull requests whose base is the branch of another.

import type { PullRequest } from "../forge/pulls.ts";
import type { Commit } from "../git/clone.ts";
import { GitError } from "../git/git.ts";
import type { HostedRepo } from "./hosted.ts";

/** Such a branch is merged into another at each release, and lives on. Protection is no sign: a rule may cover every branch. */
const LASTING =
  /^(main|master|trunk|dev(el(op(ment)?)?)?|next|beta|canary|qa|uat|integration|staging|stable|prod(uction)?|releases?((\/|-v?\d).*)?|support(\/.*)?|v?\d+(\.(\d+|x))+)$/i;

interface Known {
  /** The branch's tip. */
  tip?: string;
  /** The pull request whose base it is. */
  child?: number;
}

function belowKey({ id }: HostedRepo, number: number): string {
  return `below ${id}#${number}`;
}

/** So that they stay below it when they have ended, whatever is pushed to their branches afterwards. */
export function rememberBelow(hosted: HostedRepo, number: number, below: PullRequest[]): void {
  const branches = below.map((pull) => [pull.head.branch, pull.number]);
  hosted.store.memos.keep(belowKey(hosted, number), branches);
}

/**
 * The branch's open pull request, one that ended at its tip, or the one that was last seen below `child`. Otherwise a
 * branch that has had a commit since is in use.
 */
async function pullOf(
  hosted: HostedRepo,
  branch: string,
  { tip: knownTip, child }: Known,
): Promise<PullRequest | undefined> {
  const { forge } = hosted;
  const at = (pull: PullRequest, sha: string): PullRequest => ({ ...pull, head: { ...pull.head, sha } });
  const open = await forge.findOpen(forge.address, branch);
  if (open) return at(open, knownTip ?? open.head.sha);
  const tip = knownTip ?? (await hosted.fetchBranch(branch)).sha;
  const pulls = await forge.pullsFrom(branch, [tip]);
  const ended = pulls.find(({ state }) => state === "merged") ?? pulls[0];
  if (ended) return at(ended, tip);
  const last = child ? hosted.store.memos.get<[string, number][]>(belowKey(hosted, child)) : undefined;
  const number = new Map(last).get(branch);
  // Only a snapshot has the head that it ended with: Gitea goes on showing the branch's tip.
  return number ? (await forge.snapshot(number)).pull : undefined;
}

/** The pull requests under one whose base is `branch`, nearest first, and the root: the branch that they all end up in. */
export async function stackOn(
  hosted: HostedRepo,
  branch: string,
  { tip, child }: Known = {},
): Promise<{ below: PullRequest[]; root: string }> {
  const below: PullRequest[] = [];
  let root = branch;
  if (LASTING.test(root)) return { below, root };
  const main = await hosted.forge.defaultBranch();
  while (root !== main && !LASTING.test(root)) {
    // A ring has no root, and none of its branches may set the policy.
    if (below.some(({ head }) => head.branch === root)) return { below, root: main };
    const pull = await pullOf(hosted, root, { tip: below.length === 0 ? tip : undefined, child }).catch((error) => {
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

/** The commit whose config is the policy for the pull request `child` into `branch`, which is at `base`. */
export async function rootCommit(hosted: HostedRepo, branch: string, base: Commit, child?: number): Promise<Commit> {
  const { root } = await stackOn(hosted, branch, { tip: base.sha, child });
  return root === branch ? base : hosted.fetchBranch(root);
}
