// REST has no threads, so this is GraphQL: one request and one point until a list passes 100.

import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import type { Comment, Discussion, Review, Thread } from "../pulls.ts";
import { type CommentKind, commentId } from "../pulls.ts";
import { GHOST } from "../rest-forge.ts";
import { allNodes, connectionOf, type ListField, pageOf, readPullNode } from "./connection.ts";
import { writersAmong } from "./writers.ts";

const commentNode = v.object({
  fullDatabaseId: v.string(),
  author: v.nullable(v.object({ __typename: v.string(), login: v.string() })),
  body: v.string(),
  url: v.string(),
});
type CommentNode = v.InferOutput<typeof commentNode>;

const datedNode = v.object({ ...commentNode.entries, lastEditedAt: v.nullish(v.string()) });
type DatedNode = v.InferOutput<typeof datedNode>;

const inlineNode = v.object({
  ...commentNode.entries,
  state: v.string(),
});
type InlineNode = v.InferOutput<typeof inlineNode>;

const reviewNode = v.object({
  ...inlineNode.entries,
  authorCanPushToRepository: v.boolean(),
  commit: v.nullable(v.object({ oid: v.string() })),
});
type ReviewNode = v.InferOutput<typeof reviewNode>;

const threadNode = v.object({
  id: v.string(),
  path: v.string(),
  line: v.nullable(v.number()),
  diffSide: v.picklist(["LEFT", "RIGHT"]),
  isResolved: v.boolean(),
  comments: connectionOf(inlineNode),
});
type ThreadNode = v.InferOutput<typeof threadNode>;

export const discussionNode = v.object({
  id: v.string(),
  comments: connectionOf(datedNode),
  reviews: v.nullable(connectionOf(reviewNode)),
  reviewThreads: connectionOf(threadNode),
});
type DiscussionNode = v.InferOutput<typeof discussionNode>;

const COMMENT = "fullDatabaseId author { __typename login } body url";
const COMMENTS: ListField<DatedNode> = {
  on: "PullRequest",
  name: "comments",
  select: `${COMMENT} lastEditedAt`,
  node: datedNode,
};
const REVIEWS: ListField<ReviewNode> = {
  on: "PullRequest",
  name: "reviews",
  select: `${COMMENT} state authorCanPushToRepository commit { oid }`,
  node: reviewNode,
};
const INLINE: ListField<InlineNode> = {
  on: "PullRequestReviewThread",
  name: "comments",
  select: `${COMMENT} state`,
  node: inlineNode,
};
const THREADS: ListField<ThreadNode> = {
  on: "PullRequest",
  name: "reviewThreads",
  select: `id path line diffSide isResolved ${pageOf(INLINE)}`,
  node: threadNode,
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
  return wholeDiscussion(gateway, await readPullNode(gateway, discussionNode, QUERY, number));
}

/** Reads on from the first page of each list. */
export async function wholeDiscussion(gateway: Gateway, pull: DiscussionNode): Promise<Discussion> {
  const [comments, reviews, threadNodes] = await Promise.all([
    allNodes(gateway, pull.id, COMMENTS, pull.comments),
    allNodes(gateway, pull.id, REVIEWS, pull.reviews),
    allNodes(gateway, pull.id, THREADS, pull.reviewThreads),
  ]);
  const threads = await Promise.all(threadNodes.map((node) => toThread(gateway, node)));
  const writers = writersAmong(reviews);
  return {
    comments: comments.map((node) => ({ ...toComment("comment", node), ...(node.lastEditedAt && { edited: true }) })),
    reviews: reviews.filter(submitted).map(toReview),
    threads: threads.filter((thread) => thread.comments.length > 0),
    ...(writers.length > 0 && { writers }),
  };
}
