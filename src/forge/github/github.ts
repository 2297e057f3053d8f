import * as v from "valibot";
import { CHECK_RUNS, ListWatch, STATUSES } from "../check-watch.ts";
import type { CommitStatus, Forge, ProtectRequest, ProtectResult } from "../forge.ts";
import { answered, unless } from "../http/failures.ts";
import { incomplete } from "../http/graphql.ts";
import type {
  CheckWatch,
  HostedCheck,
  JobFailure,
  MergeMethod,
  MergeOutcome,
  NewPull,
  Rules,
  Snapshot,
} from "../progress.ts";
import type {
  Discussion,
  NewReview,
  PullRequest,
  Push,
  QueuedCommit,
  RepoName,
  Review,
  Thread,
  Withdrawn,
} from "../pulls.ts";
import { numberIn } from "../pulls.ts";
import { fewAtOnce } from "../requests.ts";
import { outcomeAfter, PULLS, type PullJson, pullJson, RestForge, sameRepo } from "../rest-forge.ts";
import { lacksCommit } from "../statuses.ts";
import { insteadOfBypass } from "./bypass.ts";
import { readChecks } from "./checks.ts";
import { readPullNode } from "./connection.ts";
import { readDiscussion } from "./discussion.ts";
import { readJobFailure } from "./job-failure.ts";
import { postStatus } from "./post-status.ts";
import { protect } from "./protect.ts";
import { readPushes } from "./pushes.ts";
import { readBranchTip, readQueuedCommits } from "./refs.ts";
import { readRules } from "./rules.ts";
import { listPullsFrom, readFormerBase, readSnapshot } from "./snapshot.ts";
import { actsAsWriter } from "./writers.ts";

const PAGE = 100;

const stateNode = v.object({
  id: v.string(),
  state: v.string(),
  isDraft: v.boolean(),
  headRefOid: v.string(),
  mergeable: v.string(),
  mergeStateStatus: v.string(),
  isInMergeQueue: v.boolean(),
});
type StateNode = v.InferOutput<typeof stateNode>;

const STATE = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { id state isDraft headRefOid mergeable mergeStateStatus isInMergeQueue }
  }
}`;

function stillComputing({ state, mergeable }: StateNode): boolean {
  return state === "OPEN" && mergeable === "UNKNOWN";
}

/** The state may have caught up since the refusal, so its words count too. */
function wasBlocked(error: unknown, { mergeStateStatus }: StateNode): boolean {
  const words = /rule violations|status check/i;
  return mergeStateStatus === "BLOCKED" || answered(error, 405, words) || answered(error, 200, words);
}

/** github.com, GitHub Enterprise Cloud and Enterprise Server. */
export class GitHub extends RestForge implements Forge {
  readonly can = { rerun: true, resolveThreads: true, markBots: true, suggest: true };

  postStatus(sha: string, status: CommitStatus): Promise<void> {
    return postStatus(this.gateway, sha, status);
  }

  protect(request: ProtectRequest): Promise<ProtectResult> {
    return protect(this.gateway, request);
  }

  discussion(number: number): Promise<Discussion> {
    return this.about(number, readDiscussion(this.gateway, number));
  }

  async addReview(number: number, { sha, event, body, comments }: NewReview): Promise<void> {
    const review = {
      commit_id: sha,
      event: event === "approve" ? "APPROVE" : "COMMENT",
      body,
      comments: comments.map(({ path, line, endLine, body }) => ({
        ...{ path, body, side: "RIGHT", line: endLine ?? line },
        ...(endLine && { start_line: line, start_side: "RIGHT" }),
      })),
    };
    await this.about(number, this.gateway.request(`POST ${PULLS}/{number}/reviews`, { number, ...review }));
  }

  /** A protected branch can restrict who dismisses reviews, but anyone's newest verdict replaces their earlier ones. */
  async withdrawApprovals(number: number, approvals: Review[], message: string): Promise<Withdrawn> {
    const route = `PUT ${PULLS}/{number}/reviews/{id}/dismissals` as const;
    for (const approval of approvals) {
      const id = numberIn(approval.id, "review");
      if (await unless([403, 404, 422], this.gateway.request(route, { number, id, message }))) continue;
      await this.gateway.request(`POST ${PULLS}/{number}/reviews`, { number, event: "REQUEST_CHANGES", body: message });
      return "overruled";
    }
    return "dismissed";
  }

  protected candidates({ owner }: RepoName, branch: string): Promise<PullJson[]> {
    return this.gateway.list(v.array(pullJson), `GET ${PULLS}`, { state: "open", head: `${owner}:${branch}` });
  }

  /** A push counts as an update, so the first page has those from forks too, unless a hundred others have changed since. */
  protected async openAround(branches: string[]): Promise<PullJson[]> {
    const newest = { state: "open", sort: "updated", direction: "desc", per_page: PAGE };
    const recent = await this.gateway.read(v.array(pullJson), `GET ${PULLS}`, newest);
    if (recent.length < PAGE) return recent;
    const others = await fewAtOnce(branches, (branch) => this.candidates(this.address, branch));
    return [...new Map([...recent, ...others.flat()].map((json) => [json.number, json])).values()];
  }

  protected async branchesAt({ owner, name }: RepoName, sha: string): Promise<string[] | undefined> {
    const route = "GET /repos/{owner}/{repo}/commits/{sha}/branches-where-head";
    const asking = this.gateway.read(v.array(v.object({ name: v.string() })), route, { owner, repo: name, sha });
    const branches = await unless([403, 404], asking).catch((error) => {
      if (lacksCommit(error)) return [];
      throw error;
    });
    return branches?.map((branch) => branch.name);
  }

  snapshot(number: number): Promise<Snapshot> {
    return this.about(number, readSnapshot(this.gateway, number));
  }

  checksOn(sha: string): Promise<HostedCheck[]> {
    return readChecks(this.gateway, sha);
  }

  watchChecks(sha: string): CheckWatch {
    return new ListWatch(this.gateway, sha, [STATUSES, CHECK_RUNS]);
  }

  rules(branch: string): Promise<Rules> {
    return readRules(this.gateway, branch);
  }

  jobFailure(check: HostedCheck): Promise<JobFailure> {
    return readJobFailure(this.gateway, check);
  }

  async rerunFailedJobs(run: string): Promise<void> {
    try {
      await this.gateway.request("POST /repos/{owner}/{repo}/actions/runs/{run}/rerun-failed-jobs", { run });
    } catch (error) {
      // Its success may come without a body.
      if (!answered(error, 201)) throw error;
    }
  }

  reply(_number: number, thread: Thread, body: string): Promise<void> {
    return this.mutate("addPullRequestReviewThreadReply", { pullRequestReviewThreadId: thread.id, body });
  }

  resolve(thread: Thread): Promise<void> {
    return this.mutate("resolveReviewThread", { threadId: thread.id });
  }

  formerBase(number: number): Promise<string | undefined> {
    return readFormerBase(this.gateway, number);
  }

  pushes(pull: PullRequest): Promise<Push[]> {
    return readPushes(this.gateway, pull);
  }

  async pullsFrom(branch: string, heads: string[]): Promise<PullRequest[]> {
    return (await listPullsFrom(this.gateway, branch, heads)).map((json) => this.toPull(json));
  }

  branchTip(branch: string): Promise<string | undefined> {
    return readBranchTip(this.gateway, branch);
  }

  async markReady(number: number): Promise<void> {
    const { id, isDraft } = await this.state(number);
    if (!isDraft) return;
    await this.mutate("markPullRequestReadyForReview", { pullRequestId: id }).catch(async (error) => {
      if ((await this.state(number)).isDraft) throw error;
    });
  }

  async merge(number: number, sha: string, method: MergeMethod): Promise<MergeOutcome> {
    const held = await this.about(number, insteadOfBypass(this.gateway, number, sha));
    if (held) return held;
    try {
      await this.gateway.request(`PUT ${PULLS}/{number}/merge`, { number, sha, merge_method: method });
      return { outcome: "accepted" };
    } catch (error) {
      const now = await this.state(number);
      const moved = answered(error, 409) || answered(error, 405, /Base branch was modified|already in progress/i);
      const [passing, blocked] = [moved || stillComputing(now), wasBlocked(error, now)];
      return outcomeAfter(error, sha, { sha: now.headRefOid, done: now.state === "MERGED", passing, blocked });
    }
  }

  async enqueue(number: number, sha: string): Promise<MergeOutcome> {
    const { id } = await this.state(number);
    try {
      await this.mutate("enqueuePullRequest", { pullRequestId: id, expectedHeadOid: sha });
      return { outcome: "accepted" };
    } catch (error) {
      const now = await this.state(number);
      const done = now.isInMergeQueue || now.state === "MERGED";
      const [passing, blocked] = [stillComputing(now), wasBlocked(error, now)];
      return outcomeAfter(error, sha, { sha: now.headRefOid, done, passing, blocked });
    }
  }

  async dequeue(number: number): Promise<void> {
    const { id, isInMergeQueue } = await this.state(number);
    if (!isInMergeQueue) return;
    await this.mutate("dequeuePullRequest", { id }).catch(async (error) => {
      if ((await this.state(number)).isInMergeQueue) throw error;
    });
  }

  queuedCommits(): Promise<QueuedCommit[]> {
    return readQueuedCommits(this.gateway);
  }

  protected async openDraft(pull: NewPull): Promise<PullRequest> {
    const { owner, name } = pull.head.repo;
    const base = this.gateway.address;
    // `owner:branch` cannot tell a fork from its parent when one organization has both.
    const sibling = owner.toLowerCase() === base.owner.toLowerCase() && !sameRepo(base, pull.head.repo);
    const fork = sibling && { head_repo: `${owner}/${name}` };
    try {
      return await this.create(pull, { ...fork, draft: true });
    } catch (error) {
      if (!answered(error, 422, /Draft pull requests are not supported/i)) throw error;
      return this.create(pull, { ...fork, draft: false });
    }
  }

  protected async seemsToWrite(login: string, wasTold: boolean): Promise<boolean> {
    return !wasTold && actsAsWriter(this.gateway, login);
  }

  private state(number: number): Promise<StateNode> {
    return this.about(number, readPullNode(this.gateway, stateNode, STATE, number));
  }

  /** Every mutation takes one input, whose type is named after it. */
  private async mutate(name: string, input: object): Promise<void> {
    const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
    const mutation = `mutation ($input: ${type}!) { result: ${name}(input: $input) { clientMutationId } }`;
    const { result } = await this.gateway.graphql(v.object({ result: v.nullable(v.object({})) }), mutation, { input });
    if (!result) throw incomplete(this.gateway.address);
  }
}
