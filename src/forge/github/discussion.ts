// REST has no threads, so this is GraphQL: one request and one point until a list passes 100.

import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import type { Comment, Discussion, Review, Thread } from "../pulls.ts";
import { type CommentKind, commentId } from "../pulls.ts";
import { GHOST } from "../rest-forge.ts";
import { allNodes, type Connection, type ListField, pageOf } from "./connection.ts";

interface CommentNode {
  fullDatabaseId: string;
  author: { __typename: string; login: string } | null;
  body: string;
  url: string;
}

interface InlineNode extends CommentNode {
  state: string;
}

interface ReviewNode extends InlineNode {
  commit: { oid: string } | null;
}

interface ThreadNode {
  id: string;
  path: string;
  line: number | null;
  diffSide: "LEFT" | "RIGHT";
  isResolved: boolean;
  comments: Connection<InlineNode>;
}

export interface DiscussionNode {
  id: string;
  comments: Connection<CommentNode>;
  reviews: Connection<ReviewNode> | null;
  reviewThreads: Connection<ThreadNode>;
}

const COMMENT = "fullDatabaseId author { __typename login } body url";
const COMMENTS: ListField = { on: "PullRequest", name: "comments", select: COMMENT };
const REVIEWS: ListField = { on: "PullRequest", name: "reviews", select: `${COMMENT} state commit { oid }` };
const INLINE: ListField = { on: "PullRequestReviewThread", name: "comments", select: `${COMMENT} state` };
const THREADS: ListField = {
  on: "PullRequest",
  name: "reviewThreads",
  select: `id path line diffSide isResolved ${pageOf(INLINE)}`,
};

export const DISCUSSION = `id ${pageOf(COMMENTS)} ${pageOf(REVIEWS)} ${pageOf(THREADS)}`;

const QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { ${DISCUSSION} }
  }
}`;

const STATES: Record<string, Review["state"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes_requested",
  DISMISSED: "dismissed",
};

function submitted({ state }: InlineNode): boolean {
  return state !== "PENDING";
}

function toComment(kind: CommentKind, { fullDatabaseId, author, body, url }: CommentNode): Comment {
  const bot = author?.__typename === "Bot";
  return { id: commentId(kind, fullDatabaseId), author: { login: author?.login ?? GHOST, bot }, body, url };
}

/** A review has no commit once a force push has made GitHub drop it. */
function toReview(node: ReviewNode): Review {
  return { ...toComment("review", node), state: STATES[node.state] ?? "commented", sha: node.commit?.oid ?? "" };
}

async function toThread(gateway: Gateway, node: ThreadNode): Promise<Thread> {
  const comments = await allNodes(gateway, node.id, INLINE, node.comments);
  return {
    id: node.id,
    path: node.path,
    line: node.diffSide === "RIGHT" ? node.line : null,
    resolved: node.isResolved,
    comments: comments.filter(submitted).map((comment) => toComment("inline", comment)),
  };
}

export async function readDiscussion(gateway: Gateway, number: number): Promise<Discussion> {
  const { owner, name } = gateway.address;
  type Data = { repository: { pullRequest: DiscussionNode | null } | null };
  const pull = (await gateway.graphql<Data>(QUERY, { owner, name, number })).repository?.pullRequest;
  if (!pull) throw incomplete(gateway.address);
  return wholeDiscussion(gateway, pull);
}

/** Reads on from the first page of each list. */
export async function wholeDiscussion(gateway: Gateway, pull: DiscussionNode): Promise<Discussion> {
  const [comments, reviews, threadNodes] = await Promise.all([
    allNodes(gateway, pull.id, COMMENTS, pull.comments),
    allNodes(gateway, pull.id, REVIEWS, pull.reviews),
    allNodes(gateway, pull.id, THREADS, pull.reviewThreads),
  ]);
  const threads = await Promise.all(threadNodes.map((node) => toThread(gateway, node)));
  return {
    comments: comments.map((comment) => toComment("comment", comment)),
    reviews: reviews.filter(submitted).map(toReview),
    threads: threads.filter((thread) => thread.comments.length > 0),
  };
}
