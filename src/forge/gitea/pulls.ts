import { numberIn } from "../comment-id.ts";
import { ForgeError } from "../forge.ts";
import { answered, unless } from "../http/failures.ts";
import type { Discussion, NewReview, PullRequest, Review, Thread, Withdrawn } from "../pulls.ts";
import { PULLS, type PullJson, RestPulls } from "../rest-pulls.ts";
import { listReviews, placeOf, readDiscussion } from "./discussion.ts";

const DRAFT_PREFIX = /^(WIP:|\[WIP\])\s*/i;

export class GiteaPulls extends RestPulls {
  discussion(number: number): Promise<Discussion> {
    return this.about(number, readDiscussion(this.gateway, number));
  }

  override async addComment(number: number, body: string): Promise<void> {
    try {
      await super.addComment(number, body);
    } catch (error) {
      // Gitea answers an unknown number with a bare 500. Reading the pull request tells that from a fault.
      if (answered(error, 500)) await this.get(number);
      throw error;
    }
  }

  async addReview(number: number, { sha, event, body, comments }: NewReview): Promise<void> {
    await this.refuseIfDrafting(number);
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
    const [place] = await Promise.all([placeOf(this.gateway, number, thread), this.refuseIfDrafting(number)]);
    const review = { event: "COMMENT", body: "", comments: [{ ...place, body }] };
    await this.gateway.request(`POST ${PULLS}/{number}/reviews`, { number, ...review });
  }

  protected candidates(): Promise<PullJson[]> {
    return this.gateway.list(`GET ${PULLS}`, { state: "open", sort: "oldest" });
  }

  override toPull(json: PullJson): PullRequest {
    const pull = super.toPull(json);
    return {
      ...pull,
      title: pull.title.replace(DRAFT_PREFIX, ""),
      draft: pull.draft || DRAFT_PREFIX.test(pull.title),
      // `ref` turns into refs/pull/N/head when the branch is deleted.
      head: { ...pull.head, branch: json.head.label },
    };
  }

  /** Gitea would publish the user's unsubmitted comments along with the new review. GitHub refuses by itself. */
  private async refuseIfDrafting(number: number): Promise<void> {
    const [reviews, viewer] = await Promise.all([this.about(number, listReviews(this.gateway, number)), this.viewer()]);
    if (!reviews.some(({ state, user }) => state === "PENDING" && user?.login === viewer)) return;
    throw new ForgeError("refused", `You have a pending review on #${number}. Submit or discard it, then try again.`);
  }
}
