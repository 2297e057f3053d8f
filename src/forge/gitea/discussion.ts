import * as v from "valibot";
import { ForgeError } from "../forge.ts";
import type { Gateway } from "../http/gateway.ts";
import { isMarked } from "../markdown.ts";
import type { Comment, Discussion, Review, Thread } from "../pulls.ts";
import { type CommentKind, commentId } from "../pulls.ts";
import { fewAtOnce } from "../requests.ts";
import { GHOST, ISSUES, PULLS } from "../rest-forge.ts";

const commentJson = v.object({
  id: v.number(),
  user: v.nullish(v.object({ id: v.number(), login: v.string() })),
  body: v.string(),
  html_url: v.string(),
});
type CommentJson = v.InferOutput<typeof commentJson>;

const datedJson = v.object({ ...commentJson.entries, created_at: v.string(), updated_at: v.string() });

const reviewJson = v.object({
  ...commentJson.entries,
  state: v.string(),
  dismissed: v.boolean(),
  commit_id: v.string(),
  comments_count: v.number(),
});
type ReviewJson = v.InferOutput<typeof reviewJson>;

const inlineJson = v.object({
  ...commentJson.entries,
  path: v.string(),
  /** The line on the new side, or 0. */
  position: v.number(),
  /** The line on the old side, or 0. */
  original_position: v.number(),
  resolver: v.nullish(v.object({})),
});
type InlineJson = v.InferOutput<typeof inlineJson>;

/** The only account that Gitea's API shows to be a program. */
const ACTIONS_USER_ID = -2;

/** The list also holds pending reviews and requests for a review. */
const SUBMITTED: Record<string, Review["state"]> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes_requested",
  COMMENT: "commented",
};

function oldestFirst<Item extends CommentJson>(items: Item[]): Item[] {
  return items.toSorted((a, b) => a.id - b.id);
}

function toComment(kind: CommentKind, { id, user, body, html_url: url }: CommentJson): Comment {
  const author = { login: user?.login ?? GHOST, bot: user?.id === ACTIONS_USER_ID };
  return { id: commentId(kind, id), author, body, url };
}

function toReviews(json: ReviewJson): Review[] {
  const state = SUBMITTED[json.state];
  if (!state) return [];
  return [{ ...toComment("review", json), state: json.dismissed ? "dismissed" : state, sha: json.commit_id }];
}

function threadId(first: InlineJson): string {
  return `thread-${first.id}`;
}

/** Gitea shows the comments at one line as a conversation, and marks the first when that is resolved. */
function toThreads(inline: InlineJson[]): Thread[] {
  const threads = new Map<string, Thread>();
  for (const json of oldestFirst(inline)) {
    const { path, position, original_position, resolver } = json;
    const place = `${position}:${original_position}:${path}`;
    const thread = threads.get(place) ?? {
      id: threadId(json),
      path,
      line: position || null,
      resolved: Boolean(resolver),
      comments: [],
    };
    thread.comments.push(toComment("inline", json));
    threads.set(place, thread);
  }
  return [...threads.values()];
}

function commentsOf(gateway: Gateway, number: number, { id }: ReviewJson): Promise<InlineJson[]> {
  return gateway.read(v.array(inlineJson), `GET ${PULLS}/{number}/reviews/{id}/comments`, { number, id });
}

async function inlineComments(gateway: Gateway, number: number, reviews: ReviewJson[]): Promise<InlineJson[]> {
  const having = reviews.filter(({ state, comments_count }) => SUBMITTED[state] && comments_count > 0);
  const answers = await fewAtOnce(having, (review) => commentsOf(gateway, number, review));
  return answers.flat();
}

/**
 * Gitea would publish the user's unsubmitted comments along with a new review. It also builds each review as a pending
 * one, which a cut connection leaves behind. That is deleted, if every word in it is drover's.
 */
export async function makeWayForReview(gateway: Gateway, number: number, viewer: string): Promise<void> {
  const reviews = await listReviews(gateway, number);
  for (const review of reviews.filter(({ state, user }) => state === "PENDING" && user?.login === viewer)) {
    const comments = await commentsOf(gateway, number, review);
    const texts = [review, ...comments].filter(({ body }) => body !== "");
    const isDrovers = texts.every(({ body }) => isMarked({ author: { login: viewer }, body }, viewer));
    if (!isDrovers || comments.length < review.comments_count)
      throw new ForgeError("refused", `You have a pending review on #${number}. Submit or discard it, then try again.`);
    // An empty one could be anyone's, and the new review takes it over at no loss.
    if (texts.length > 0) await gateway.request(`DELETE ${PULLS}/{number}/reviews/{id}`, { number, id: review.id });
  }
}

/** Where a new comment must go to join a thread. */
export async function placeOf(gateway: Gateway, number: number, { id, path, line }: Thread): Promise<object> {
  if (line !== null) return { path, new_position: line };
  const inline = await inlineComments(gateway, number, await listReviews(gateway, number));
  const first = inline.find((json) => threadId(json) === id);
  if (!first) throw new ForgeError("refused", `The thread on ${path} in #${number} has been deleted.`);
  return { path, old_position: first.original_position };
}

function listReviews(gateway: Gateway, number: number): Promise<ReviewJson[]> {
  return gateway.list(v.array(reviewJson), `GET ${PULLS}/{number}/reviews`, { number });
}

/** Both lists of comments come whole, whatever page is asked for. */
export async function readDiscussion(gateway: Gateway, number: number): Promise<Discussion> {
  // First, because only this list answers 404 for a number that is no pull request.
  const reviews = await listReviews(gateway, number);
  const [comments, inline] = await Promise.all([
    gateway.read(v.array(datedJson), `GET ${ISSUES}/{number}/comments`, { number }),
    inlineComments(gateway, number, reviews),
  ]);
  return {
    comments: oldestFirst(comments).map((json) => ({
      ...toComment("comment", json),
      ...(json.updated_at !== json.created_at && { edited: true }),
    })),
    reviews: oldestFirst(reviews).flatMap(toReviews),
    threads: toThreads(inline),
  };
}
