import { numberIn } from "../comment-id.ts";
import { unless } from "../http/failures.ts";
import type { Discussion, NewReview, RepoName, Review, Withdrawn } from "../pulls.ts";
import { PULLS, type PullJson, RestPulls } from "../rest-pulls.ts";
import { readDiscussion } from "./discussion.ts";

export class GitHubPulls extends RestPulls {
  discussion(number: number): Promise<Discussion> {
    return this.about(number, readDiscussion(this.gateway, number));
  }

  async addReview(number: number, { sha, event, body, comments }: NewReview): Promise<void> {
    const review = {
      commit_id: sha,
      event: event === "approve" ? "APPROVE" : "COMMENT",
      body,
      comments: comments.map(({ path, line, body }) => ({ path, line, body, side: "RIGHT" })),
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
    return this.gateway.list(`GET ${PULLS}`, { state: "open", head: `${owner}:${branch}` });
  }
}
