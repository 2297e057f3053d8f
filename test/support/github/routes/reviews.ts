import { followLine, showsLines } from "../diff.ts";
import { ApiError, notFound, paginate } from "../http.ts";
import { visibleTo } from "../pull.ts";
import { checkedBody, commentJson, findPull } from "./shapes.ts";

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" };
const NOT_ON_ONES_OWN = { APPROVE: "approve", REQUEST_CHANGES: "request changes on" };

const refusal = (reason) => new ApiError(422, "Unprocessable Entity", { errors: [reason] });

function reviewJson(review) {
  const { created_at, updated_at: _updated, ...shared } = commentJson(review);
  return { ...shared, state: review.state, commit_id: review.sha, submitted_at: created_at };
}

function checkEvent(pull, user, { event, body, comments = [] }) {
  if (event && !STATES[event]) throw refusal(`${event} is not a review event`);
  if (pull.user === user && NOT_ON_ONES_OWN[event]) {
    throw refusal(`Review Can not ${NOT_ON_ONES_OWN[event]} your own pull request`);
  }
  if (event && event !== "APPROVE" && !body && comments.length === 0) throw refusal("Review body is required");
  if (pull.reviews.some((review) => review.user === user && review.state === "PENDING")) {
    throw refusal("User can only have one pending review per pull request");
  }
}

async function checkedCommit({ repo, sha: head }, sha = head) {
  if ((await repo.git("merge-base", "--is-ancestor", sha, head)) !== undefined) return sha;
  throw refusal("The commitOID is not part of the pull request");
}

async function checkedPlace({ repo, base, sha: head }, sha, { path, line, start_line = line, side = "RIGHT", body }) {
  checkedBody("PullRequestReviewComment", body, { required: true });
  const shown = await showsLines(repo, `refs/heads/${base}`, sha, { path, side, lines: [start_line, line] });
  if (!shown) throw refusal("Line could not be resolved");
  const moves = side === "RIGHT" && sha !== head;
  return { path, side, originalLine: line, line: moves ? await followLine(repo, sha, head, { path, line }) : line };
}

async function create(call) {
  const { state, user, body } = call;
  const { comments = [] } = body;
  const pull = findPull(call);
  checkEvent(pull, user, body);
  const text = checkedBody("PullRequestReview", body.body);
  const sha = await checkedCommit(pull, body.commit_id);
  // Nothing is stored until every comment has its place.
  const places = await Array.fromAsync(comments, (comment) => checkedPlace(pull, sha, comment));
  const remark = pull.remark(state.nextId(), "pullrequestreview-", user, text);
  const review = { ...remark, repo: pull.repo, sha, state: STATES[body.event] ?? "PENDING" };
  pull.reviews.push(review);
  for (const [index, place] of places.entries()) {
    const comment = { ...pull.remark(state.nextId(), "discussion_r", user, comments[index].body), review };
    pull.threads.push({ id: state.nextId(), ...place, resolved: false, comments: [comment] });
  }
  return reviewJson(review);
}

function list(call) {
  const visible = findPull(call).reviews.filter((review) => visibleTo(call.user, review));
  return paginate(call.url, visible.map(reviewJson));
}

function dismiss(call) {
  const pull = findPull(call);
  const review = pull.reviews.find(({ id }) => id === Number(call.id));
  if (!review) throw notFound();
  if (!call.body.message) throw new ApiError(422, 'Invalid request.\n\n"message" wasn\'t supplied.');
  // A protected branch may list who, besides its admins, can dismiss. The refusal's status and words are a guess.
  const { dismissers } = call.repo.protections.get(pull.base) ?? {};
  if (dismissers && !dismissers.includes(call.user.login) && !call.repo.allows(call.user, "admin")) {
    throw new ApiError(403, "You are not allowed to dismiss reviews on this branch");
  }
  if (!["APPROVED", "CHANGES_REQUESTED"].includes(review.state)) {
    throw refusal(`Can not dismiss a ${review.state.toLowerCase()} pull request review`);
  }
  pull.touch();
  return reviewJson(Object.assign(review, { state: "DISMISSED" }));
}

function listInline(call) {
  const all = findPull(call).threads.flatMap(({ path, side, line, originalLine, comments }) =>
    comments
      .filter(({ review }) => review.state !== "PENDING")
      .map((comment) => ({
        ...commentJson(comment),
        ...{ path, side, line, original_line: originalLine, pull_request_review_id: comment.review.id },
        ...(comment !== comments[0] && { in_reply_to_id: comments[0].id }),
      })),
  );
  all.sort((a, b) => a.id - b.id);
  return paginate(call.url, all);
}

function findInline({ repo, id }) {
  for (const pull of repo.pulls) {
    for (const thread of pull.threads) {
      const comment = thread.comments.find((known) => known.id === Number(id));
      if (comment) return { pull, thread, comment };
    }
  }
  throw notFound();
}

const inlineText = ({ body }) => checkedBody("PullRequestReviewComment", body.body, { required: true });

function reply(call) {
  const { pull, thread } = findInline(call);
  return Response.json(commentJson(pull.reply(thread, call.user, inlineText(call))), { status: 201 });
}

function editInline(call) {
  const { pull, comment } = findInline(call);
  pull.touch();
  return commentJson(Object.assign(comment, { body: inlineText(call), updatedAt: pull.updatedAt }));
}

export const reviewRoutes = [
  ["POST", "/pulls/:number/comments/:id/replies", "read", reply],
  ["PATCH", "/pulls/comments/:id", "write", editInline],
  ["GET", "/pulls/:number/reviews", "read", list],
  ["POST", "/pulls/:number/reviews", "read", create],
  ["PUT", "/pulls/:number/reviews/:id/dismissals", "write", dismiss],
  ["GET", "/pulls/:number/comments", "read", listInline],
];
