import { currentBranch } from "../repo/branch.ts";
import type { Hosted } from "../repo/hosted.ts";
import type { Project } from "../repo/repo.ts";
import type { PullRequest } from "../forge/pulls.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { pullSubject } from "../store/spend.ts";
import { DroverError } from "../system/errors.ts";

/** What is reviewed: `head`, as a change to `base`. */
export interface Target {
  project: Project;
  head: Commit;
  base: Commit;
  baseName: string;
  /** Where the diff starts, if not at the merge base. */
  since?: string;
  /** Rounds and open findings belong to this: `#12`, or a branch. */
  subject: string;
  description: string;
  /** Set when the review may be posted. */
  on?: { hosted: Hosted; pull: PullRequest };
}

export async function pullTarget(hosted: Hosted, pull: PullRequest, baseAt?: string): Promise<Target> {
  if (pull.state !== "open") throw new DroverError(`#${pull.number} is ${pull.state}, so there is nothing to review.`);
  return {
    project: hosted.project,
    ...(await hosted.fetchPull(pull, baseAt)),
    baseName: pull.base.branch,
    subject: pullSubject(pull.number),
    description: `${pull.title}\n\n${pull.body}`,
    on: { hosted, pull },
  };
}

/** HEAD against any ref. It is never posted, because the user could have picked a base that hides the change. */
export async function localTarget(project: Project, baseName: string): Promise<Target> {
  const { clone } = project;
  const [head, base, branch] = await Promise.all([
    resolveCommit(clone, "HEAD"),
    resolveCommit(clone, baseName),
    currentBranch(clone),
  ]);
  const description = await clone.git.run(["rev-list", "-20", "--format=%B", `${base.sha}..${head.sha}`]);
  return { project, head, base, baseName, subject: branch ?? "HEAD", description };
}
