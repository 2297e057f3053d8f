import { visibleTo } from "../pull.ts";
import { connection } from "./connection.ts";

/** Unlike REST, GraphQL gives a bot's login without `[bot]`. */
export function actorNode(user) {
  return user && { __typename: user.type, id: `U_${user.id}`, name: null, login: user.login.replace(/\[bot\]$/, "") };
}

function remarkNode(__typename, prefix, { id, user, body, url, createdAt, updatedAt, editedAt }) {
  const author = actorNode(user);
  return {
    ...{ __typename, id: `${prefix}_${id}`, fullDatabaseId: String(id), author, body, url, createdAt, updatedAt },
    ...{ includesCreatedEdit: updatedAt !== createdAt, submittedAt: createdAt, authorAssociation: "NONE" },
    ...{ isMinimized: false, minimizedReason: null, reactionGroups: [] },
    lastEditedAt: editedAt ?? null,
    viewerDidAuthor: (_, context) => context.user === user,
  };
}

export const commentNode = (comment) => remarkNode("IssueComment", "IC", comment);

export function reviewNode(review) {
  const { repo, user, state, sha } = review;
  const authorCanPushToRepository = Boolean(user && repo?.allows(user, "write"));
  return { ...remarkNode("PullRequestReview", "PRR", review), state, authorCanPushToRepository, commit: { oid: sha } };
}

function inlineNode(comment) {
  return {
    ...remarkNode("PullRequestReviewComment", "PRRC", comment),
    state: comment.review.state === "PENDING" ? "PENDING" : "SUBMITTED",
    pullRequestReview: reviewNode(comment.review),
  };
}

const commentsFor = (user, thread) => thread.comments.filter(({ review }) => visibleTo(user, review));

export function threadNode(thread) {
  return {
    __typename: "PullRequestReviewThread",
    id: `PRRT_${thread.id}`,
    path: thread.path,
    line: thread.line,
    originalLine: thread.originalLine,
    diffSide: thread.side,
    isResolved: thread.resolved,
    isOutdated: thread.line === null,
    comments: (page, { user }) => connection(commentsFor(user, thread), page, inlineNode),
  };
}

/** The fields of a pull request that hold what was said on it. */
export function discussionFields(pull) {
  return {
    comments: (page) => connection(pull.comments, page, commentNode),
    reviews({ states, ...page }, { user }) {
      const listed = pull.reviews.filter(
        (review) => visibleTo(user, review) && (states?.includes(review.state) ?? true),
      );
      return connection(listed, page, reviewNode);
    },
    reviewThreads(page, { user }) {
      const listed = pull.threads.filter((thread) => commentsFor(user, thread).length > 0);
      return connection(listed, page, threadNode);
    },
  };
}
