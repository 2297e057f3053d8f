import type { Discussion, NewReview, RepoName } from "../pulls.ts";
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

  protected candidates({ owner }: RepoName, branch: string): Promise<PullJson[]> {
    return this.gateway.list(`GET ${PULLS}`, { state: "open", head: `${owner}:${branch}` });
  }
}
