import type { Agent } from "../../agent/agent.ts";
import type { PullRequest } from "../../forge/pulls.ts";
import { type Commit, resolveCommit } from "../../git/clone.ts";
import { currentBranch } from "../../repo/branch.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import type { Repo } from "../../repo/repo.ts";
import { rootCommit } from "../../repo/stack.ts";
import type { Brief, ReviewJob } from "../../review/brief.ts";
import { prepareBrief } from "../../review/brief.ts";
import type { Subject } from "../../store/subject.ts";
import { pullSubject, storedName } from "../../store/subject.ts";
import { DroverError } from "../../system/errors.ts";
import { readReviewPolicy } from "../base-config.ts";

export interface Target extends Pick<ReviewJob, "head" | "base" | "since" | "description"> {
  repo: Repo;
  baseName: string;
  /** The commit whose config is the policy: the base, or in a stack the root's tip. */
  root: Commit;
  subject: Subject;
  /** Set when the review may be posted. */
  on?: { hosted: HostedRepo; pull: PullRequest };
}

export async function pullTarget(hosted: HostedRepo, pull: PullRequest, baseAt?: string): Promise<Target> {
  if (pull.state !== "open") throw new DroverError(`#${pull.number} is ${pull.state}, so there is nothing to review.`);
  const commits = await hosted.fetchPull(pull, baseAt);
  return {
    repo: hosted,
    ...commits,
    root: await rootCommit(hosted, pull.base.branch, commits.base, pull.number),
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
    root: base,
    baseName,
    subject: { kind: "branch", repo: repo.id, name: branch ?? "HEAD" },
    description,
  };
}

export type TargetBrief = Brief & { target: Target };

/** Makes the job, with the base's policy, and reads the change. */
export async function briefOn(target: Target, agent: Agent, dryRun: boolean = false): Promise<TargetBrief> {
  const { repo, head, base, root, since, description } = target;
  const job: ReviewJob = {
    ...{ repo: repo.id, subject: storedName(target.subject), head, base, root, since, description },
    policy: await readReviewPolicy(repo, root, dryRun),
    agent: agent.identity.fingerprint,
  };
  return { ...(await prepareBrief(job, repo.clone, repo.store.memos)), target };
}
