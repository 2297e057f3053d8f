import type { PullRequest } from "../forge/pulls.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { currentBranch } from "../repo/branch.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import type { Subject } from "../store/subject.ts";
import { pullSubject } from "../store/subject.ts";
import { DroverError } from "../system/errors.ts";

/** What is reviewed: `head`, as a change to `base`. */
export interface Target {
  repo: Repo;
  head: Commit;
  base: Commit;
  baseName: string;
  /** Where the diff starts, if not at the merge base. */
  since?: string;
  /** Rounds and open findings belong to this. */
  subject: Subject;
  description: string;
  /** Set when the review may be posted. */
  on?: { hosted: HostedRepo; pull: PullRequest };
}

export async function pullTarget(hosted: HostedRepo, pull: PullRequest, baseAt?: string): Promise<Target> {
  if (pull.state !== "open") throw new DroverError(`#${pull.number} is ${pull.state}, so there is nothing to review.`);
  return {
    repo: hosted,
    ...(await hosted.fetchPull(pull, baseAt)),
    baseName: pull.base.branch,
    subject: pullSubject(hosted.id, pull.number),
    description: `${pull.title}\n\n${pull.body}`,
    on: { hosted, pull },
  };
}

/** HEAD against any ref. It is never posted, because the user could have picked a base that hides the change. */
export async function localTarget(repo: Repo, baseName: string): Promise<Target> {
  const { clone } = repo;
  const [head, base, branch] = await Promise.all([
    resolveCommit(clone, "HEAD"),
    resolveCommit(clone, baseName),
    currentBranch(clone),
  ]);
  const description = await clone.git.run(["rev-list", "-20", "--format=%B", `${base.sha}..${head.sha}`]);
  return {
    repo,
    head,
    base,
    baseName,
    subject: { kind: "branch", repo: repo.id, name: branch ?? "HEAD" },
    description,
  };
}
