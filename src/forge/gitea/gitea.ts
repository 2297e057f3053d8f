import * as v from "valibot";
import { ListWatch, STATUSES } from "../check-watch.ts";
import type { CommitStatus, Forge, ProtectRequest, ProtectResult } from "../forge.ts";
import { ForgeError } from "../forge.ts";
import { answered, unless } from "../http/failures.ts";
import type {
  CheckWatch,
  HostedCheck,
  JobFailure,
  MergeMethod,
  MergeOutcome,
  NewPull,
  PullEdit,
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
import { noSuchBranch } from "../repository.ts";
import { outcomeAfter, PULLS, type PullJson, pullJson, RestForge, sameRepo } from "../rest-forge.ts";
import { readChecks, readJobFailure } from "./checks.ts";
import { makeWayForReview, placeOf, readDiscussion } from "./discussion.ts";
import { postStatus } from "./post-status.ts";
import { protect } from "./protect.ts";
import { readBranch } from "./rules.ts";
import { numbersAt, readBranchesAt, readRef, realHead, snapshotOf } from "./snapshot.ts";
import { readFormerBase, readPushes } from "./timeline.ts";
import { isListedWriter } from "./writers.ts";

const DRAFT_PREFIX = /^(WIP:|\[WIP\])\s*/i;

const NOTICES_A_BRANCH_WITHIN_MS = 4000;

/** Gitea and Forgejo. */
export class Gitea extends RestForge implements Forge {
  readonly can = { rerun: false, resolveThreads: false, markBots: false, suggest: false };

  postStatus(sha: string, status: CommitStatus): Promise<void> {
    return postStatus(this.gateway, sha, status);
  }

  protect(request: ProtectRequest): Promise<ProtectResult> {
    return protect(this.gateway, request);
  }

  discussion(number: number): Promise<Discussion> {
    return this.about(number, readDiscussion(this.gateway, number));
  }

  override async addComment(number: number, body: string): Promise<void> {
    try {
      await super.addComment(number, body);
    } catch (error) {
      // Gitea answers an unknown number with a bare 500. Reading the pull request tells that from a fault.
      if (answered(error, 500)) await this.pull(number);
      throw error;
    }
  }

  async addReview(number: number, { sha, event, body, comments }: NewReview): Promise<void> {
    await this.makeWayForReview(number);
    await this.gateway.request(`POST ${PULLS}/{number}/reviews`, {
      number,
      commit_id: sha,
      // Gitea takes GitHub's `APPROVE` for a pending review, and says nothing.
      event: event === "approve" ? "APPROVED" : "COMMENT",
      body,
      comments: comments.map(({ path, line, body }) => ({ path, body, new_position: line })),
    });
  }

  /** Only a repository's admin may dismiss a review, but anyone may delete their own. */
  async withdrawApprovals(number: number, approvals: Review[], message: string): Promise<Withdrawn> {
    const review = `${PULLS}/{number}/reviews/{id}` as const;
    let how: Withdrawn = "dismissed";
    for (const approval of approvals) {
      const which = { number, id: numberIn(approval.id, "review") };
      if (await unless([403], this.gateway.request(`POST ${review}/dismissals`, { ...which, message }))) continue;
      await this.gateway.request(`DELETE ${review}`, which);
      how = "deleted";
    }
    return how;
  }

  /** Gitea has no replies, but shows a new review's comment at the same line as one. */
  async reply(number: number, thread: Thread, body: string): Promise<void> {
    const [place] = await Promise.all([placeOf(this.gateway, number, thread), this.makeWayForReview(number)]);
    const review = { event: "COMMENT", body: "", comments: [{ ...place, body }] };
    await this.gateway.request(`POST ${PULLS}/{number}/reviews`, { number, ...review });
  }

  protected candidates(): Promise<PullJson[]> {
    return this.gateway.list(v.array(pullJson), `GET ${PULLS}`, { state: "open", sort: "oldest" });
  }

  protected openAround(): Promise<PullJson[]> {
    return this.candidates();
  }

  protected branchesAt(repo: RepoName, sha: string): Promise<string[] | undefined> {
    return readBranchesAt(this.gateway, repo, sha);
  }

  override toPull(json: PullJson): PullRequest {
    const pull = super.toPull(json);
    return {
      ...pull,
      title: pull.title.replace(DRAFT_PREFIX, ""),
      draft: pull.draft || DRAFT_PREFIX.test(pull.title),
      // `ref` turns into refs/pull/N/head when the branch is deleted.
      head: { ...pull.head, branch: json.head.label ?? json.head.ref },
    };
  }

  private async makeWayForReview(number: number): Promise<void> {
    await this.about(number, makeWayForReview(this.gateway, number, await this.viewer()));
  }

  async snapshot(number: number): Promise<Snapshot> {
    return snapshotOf(this.gateway, this, await this.json(number));
  }

  watchChecks(sha: string): CheckWatch {
    return new ListWatch(this.gateway, sha, [STATUSES]);
  }

  checksOn(sha: string): Promise<HostedCheck[]> {
    return readChecks(this.gateway, sha);
  }

  async rules(branch: string): Promise<Rules> {
    const { tip, rules } = await readBranch(this.gateway, branch);
    if (!tip) throw noSuchBranch(this.gateway.address, branch);
    return rules;
  }

  jobFailure(check: HostedCheck): Promise<JobFailure> {
    return readJobFailure(this.gateway, check);
  }

  async rerunFailedJobs(): Promise<void> {
    throw new ForgeError("refused", `${this.gateway.address.host} has no API to re-run a job. Use the job's page.`);
  }

  async resolve(): Promise<void> {
    throw new ForgeError("refused", `${this.gateway.address.host} has no API to resolve a thread. Use its page.`);
  }

  formerBase(number: number): Promise<string | undefined> {
    return readFormerBase(this.gateway, number);
  }

  pushes(pull: PullRequest): Promise<Push[]> {
    return readPushes(this.gateway, pull);
  }

  async pullsFrom(branch: string, heads: string[]): Promise<PullRequest[]> {
    const pulls = await Promise.all((await numbersAt(this.gateway, heads)).map((number) => this.pull(number)));
    return pulls.filter(({ head }) => head.branch === branch && sameRepo(this.gateway.address, head.repo));
  }

  branchTip(branch: string): Promise<string | undefined> {
    return readRef(this.gateway, `heads/${branch}`);
  }

  override async editPull(number: number, edit: PullEdit): Promise<void> {
    const staysDraft = edit.title !== undefined && (await this.pull(number)).draft;
    await super.editPull(number, staysDraft ? { ...edit, title: `WIP: ${edit.title}` } : edit);
  }

  async markReady(number: number): Promise<void> {
    const { draft, title } = await this.pull(number);
    if (!draft) return;
    const data = await this.gateway.read(v.object({ draft: v.nullish(v.boolean()) }), `PATCH ${PULLS}/{number}`, {
      number,
      title,
    });
    // A server can have draft prefixes of its own.
    if (data.draft) throw new ForgeError("refused", `#${number} is still a draft. Take the prefix off its title.`);
  }

  async merge(number: number, sha: string, method: MergeMethod): Promise<MergeOutcome> {
    // Its success has no body, which the gateway reports as an error, so the state decides either way.
    const error = await this.gateway
      .request(`POST ${PULLS}/{number}/merge`, { number, Do: method, head_commit_id: sha })
      .catch((thrown: unknown) => thrown);
    const pull = await this.pull(number);
    const done = pull.state === "merged";
    if (done && answered(error, 200)) return { outcome: "accepted" };
    const passing = answered(error, 405, /try again later/i) || answered(error, 409, /out of date/i);
    return outcomeAfter(error, sha, { sha: await realHead(this.gateway, pull), done, passing });
  }

  async enqueue(): Promise<MergeOutcome> {
    return { outcome: "refused", reason: `${this.gateway.address.host} has no merge queue.` };
  }

  /** With no queue, nothing is ever in it. */
  async dequeue(): Promise<void> {}

  async queuedCommits(): Promise<QueuedCommit[]> {
    return [];
  }

  /** Gitea learns of a pushed branch a moment after the push has ended. */
  protected async openDraft(pull: NewPull): Promise<PullRequest> {
    const deadline = Date.now() + NOTICES_A_BRANCH_WITHIN_MS;
    for (;;) {
      try {
        return await this.create(pull, { title: `WIP: ${pull.title}` });
      } catch (error) {
        if (!answered(error, 404) || Date.now() > deadline) throw error;
        await Bun.sleep(200);
      }
    }
  }

  protected seemsToWrite(login: string): Promise<boolean> {
    return isListedWriter(this.gateway, login);
  }
}
