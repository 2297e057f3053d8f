// Which open pull request a branch of the user's is built on.

import type { PullRequest } from "../../forge/pulls.ts";
import type { Clone, Commit } from "../../git/clone.ts";
import { sharedCommit } from "../../git/diff.ts";
import { Git, outsideAnyRepository } from "../../git/git.ts";
import { madeHere } from "../../git/history.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import type { Repo } from "../../repo/repo.ts";

/** Each costs a question to the forge. */
const MOST_CANDIDATES = 20;

export interface Branch {
  /** Its name in the clone, and on the forge. */
  names: [local: string, published: string];
  head: Commit;
}

/** The user's clone, reading drover's mirror too. It gains no object. */
export function withMirror(hosted: HostedRepo, { clone }: Repo): Clone {
  const mirror = JSON.stringify(`${hosted.clone.commonDir}/objects`);
  const git = new Git(clone.git.cwd, { ...outsideAnyRepository(), GIT_ALTERNATE_OBJECT_DIRECTORIES: mirror });
  return { ...clone, git };
}

async function lines(git: Git, args: string[]): Promise<string[]> {
  return (await git.run(args)).split("\n").filter(Boolean);
}

/** The branches that share a commit with `head` that `base` lacks: first those that it holds whole. */
async function branchesSharing(git: Git, remote: string, base: Commit, head: Commit): Promise<string[]> {
  const oldest = (await lines(git, ["rev-list", "--first-parent", `${base.sha}..${head.sha}`])).at(-1);
  if (!oldest) return [];
  const folders = ["refs/heads/", `refs/remotes/${remote}/`];
  const list = (...filter: string[]): Promise<string[]> =>
    lines(git, ["for-each-ref", "--format=%(refname)", "--sort=-committerdate", ...filter, ...folders]);
  const refs = await Promise.all([
    list(`--merged=${head.sha}`, `--no-merged=${base.sha}`),
    list(`--contains=${oldest}`),
  ]);
  return [...new Set(refs.flat().map((ref) => ref.slice(folders.find((folder) => ref.startsWith(folder))?.length)))];
}

/** How many commits the branch adds to this pull request; nothing unless it is built on it. */
async function distanceFrom(
  hosted: HostedRepo,
  git: Git,
  pull: PullRequest,
  { names, head }: Branch,
): Promise<number | undefined> {
  if (names.includes(pull.base.branch)) return undefined;
  const theirs = await hosted.fetchPull(pull);
  const own = await lines(git, ["rev-list", `${theirs.base.sha}..${theirs.head.sha}`]);
  const fork = await sharedCommit(git, head.sha, theirs.head.sha);
  // Otherwise it is beside this branch, or above it.
  if (!fork || fork === head.sha || !own.includes(fork)) return undefined;
  if (fork !== theirs.head.sha) {
    // Both have gone on from that commit, and it belongs to the branch on which it was made.
    if ((await madeHere(git, [`refs/heads/${names[0]}`])).includes(fork)) return undefined;
  }
  return Number(await git.run(["rev-list", "--count", `${fork}..${head.sha}`]));
}

/** The nearest open pull request whose own commits the branch is built on. */
export async function builtOn(
  hosted: HostedRepo,
  repo: Repo,
  branch: Branch,
  defaultBranch: string,
): Promise<PullRequest | undefined> {
  const { forge } = hosted;
  const { git } = withMirror(hosted, repo);
  const base = await hosted.fetchBranch(defaultBranch);
  const candidates = (await branchesSharing(git, repo.remotes.base?.name ?? "origin", base, branch.head))
    .filter((name) => ![...branch.names, defaultBranch, "HEAD"].includes(name))
    .slice(0, MOST_CANDIDATES);
  let nearest: { pull: PullRequest; distance: number } | undefined;
  for (const name of candidates) {
    const pull = await forge.findOpen(forge.address, name);
    const distance = pull && (await distanceFrom(hosted, git, pull, branch));
    if (pull && distance && distance < (nearest?.distance ?? Infinity)) nearest = { pull, distance };
  }
  return nearest?.pull;
}
