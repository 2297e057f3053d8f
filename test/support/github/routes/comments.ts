import { now } from "../clock.ts";
import { ApiError, notFound, paginate } from "../http.ts";
import { checkedBody, commentJson, findPull } from "./shapes.ts";

const textOf = ({ body }) => checkedBody("IssueComment", body.body, { required: true });

function create(call) {
  const pull = findPull(call);
  const comment = pull.remark(call.state.nextId(), "issuecomment-", call.user, textOf(call));
  pull.comments.push(comment);
  return Response.json(commentJson(comment), { status: 201 });
}

/** A writer may change anyone's comment. */
function changing({ repo, user, id }) {
  for (const pull of repo.pulls) {
    const comment = pull.comments.find((known) => known.id === Number(id));
    if (!comment) continue;
    if (comment.user !== user && !repo.allows(user, "write")) throw new ApiError(403, "Must have write access.");
    pull.touch();
    return { pull, comment };
  }
  throw notFound();
}

function update(call) {
  return commentJson(Object.assign(changing(call).comment, { body: textOf(call), updatedAt: now(), editedAt: now() }));
}

function remove(call) {
  const { pull, comment } = changing(call);
  pull.comments.splice(pull.comments.indexOf(comment), 1);
  return new Response(null, { status: 204 });
}

export const commentRoutes = [
  ["GET", "/issues/:number/comments", "read", (call) => paginate(call.url, findPull(call).comments.map(commentJson))],
  ["POST", "/issues/:number/comments", "read", create],
  ["PATCH", "/issues/comments/:id", "read", update],
  ["DELETE", "/issues/comments/:id", "read", remove],
];
