import { isMarked, markerOf } from "../../forge/markdown.ts";
import type { Comment, Discussion, Thread } from "../../forge/pulls.ts";
import { isAnyReport } from "../../repo/report/marks.ts";
import { digest } from "../../system/hash.ts";
import type { Remark, Seen } from "../facts.ts";
import type { PullPolicy } from "../policy.ts";
import { replyKind } from "../replies.ts";
import { isCommand, substanceOf } from "./notices.ts";

export interface Audience {
  viewer: string;
  canWrite(login: string): Promise<boolean>;
  /** The forge marks bot accounts, so an unmarked one that has a bot's name is an impostor. */
  marksBots: boolean;
}

/** Ends each reply whose words are the agent's. */
export const AGENTS_SIGNATURE = "<sub>Written by drover's agent</sub>";

/** Of a comment that drover posted: whether the user sent it from the inbox. */
function isUsersReply({ body }: Comment): boolean {
  return markerOf(body).includes(replyKind("")) && !body.includes(AGENTS_SIGNATURE);
}

async function standingOf(
  { login, bot }: Comment["author"],
  audience: Audience,
  policy: PullPolicy,
): Promise<"bot" | "person" | undefined> {
  const listed = policy.bots.includes(login.toLowerCase());
  if (bot) return listed ? "bot" : undefined;
  if (listed && policy.botsNamed && !audience.marksBots) return "bot";
  if (login.toLowerCase() !== audience.viewer.toLowerCase() && !(await audience.canWrite(login))) return undefined;
  return listed && !audience.marksBots ? "bot" : "person";
}

/** What listed bots and people with write access have said, notices and commands aside. Nobody else's words are kept. */
export async function readRemarks(discussion: Discussion, audience: Audience, policy: PullPolicy): Promise<Remark[]> {
  const isDrovers = (comment: Comment, kind?: string): boolean => isMarked(comment, audience.viewer, kind);

  async function remarkOf(id: string, comments: Comment[], thread?: Thread): Promise<Remark[]> {
    const others = comments.filter((comment) => comment.body.trim() && !isDrovers(comment));
    // A resolved thread is over, unless drover answered in it and someone has spoken since.
    const answeredAt = comments.findLastIndex((comment) => isDrovers(comment));
    if (thread?.resolved && (answeredAt < 1 || answeredAt === comments.length - 1)) return [];
    const standings = new Map(
      await Promise.all(others.map(async (one) => [one, await standingOf(one.author, audience, policy)] as const)),
    );
    const isBots = (comment: Comment): boolean => standings.get(comment) === "bot";
    const mayAsk = (comment: Comment): boolean =>
      isBots(comment)
        ? comment === thread?.comments[0] || substanceOf(comment.body) !== ""
        : !isCommand(comment.body, policy.bots);
    const trusted = others.filter((comment) => standings.get(comment) && mayAsk(comment));
    if (thread?.resolved && !comments.slice(answeredAt).some((one) => trusted.includes(one) && !isBots(one))) return [];
    const [first] = trusted;
    if (!first) return [];

    // A bot edits its summary at every push. That is news only if more than the notices in it has changed.
    const isSummary = isBots(first) && discussion.comments.includes(first);
    const key = digest(
      id,
      trusted.map((comment) => [comment.id, isSummary ? substanceOf(comment.body) : comment.body]),
    ).slice(0, 16);
    const messages = comments
      .filter((comment) => trusted.includes(comment) || isDrovers(comment))
      .map((comment) => ({
        author: isDrovers(comment) && !isUsersReply(comment) ? "drover" : comment.author.login,
        body: isDrovers(comment) ? comment.body.replace(/^.*\n+/, "") : comment.body,
      }));
    const hasReply = (thread ? comments : discussion.comments).some((comment) => isDrovers(comment, replyKind(key)));
    const fromBot = trusted.every(isBots);
    // The thread is kept for its place and ids, so strangers' words are taken out of it.
    const place = thread && { ...thread, comments: thread.comments.map((comment) => ({ ...comment, body: "" })) };
    const author = (trusted.at(-1) ?? first).author.login;
    return [{ id, key, fromBot, author, url: first.url, messages, thread: place, hasReply }];
  }

  const summaries = discussion.reviews.filter(({ state }) => state === "commented" || state === "changes_requested");
  const found = await Promise.all([
    ...discussion.threads.map((thread) => remarkOf(thread.id, thread.comments, thread)),
    // A colleague's drover reports its checks too, and asks for nothing by that.
    ...[...summaries, ...discussion.comments.filter((comment) => !isAnyReport(comment))].map((comment) =>
      remarkOf(comment.id, [comment]),
    ),
  ]);
  return found.flat();
}

/** A reviewer's last approval or request for changes stands until it is dismissed. */
export async function readVerdicts(
  { reviews }: Discussion,
  audience: Audience,
  author: string,
): Promise<Seen["verdicts"]> {
  const decisive = reviews.filter(
    (review) => review.state !== "commented" && review.author.login.toLowerCase() !== author.toLowerCase(),
  );
  const latest = [...new Map(decisive.map((review) => [review.author.login, review])).values()];
  const verdicts: Seen["verdicts"] = [];
  for (const { author: reviewer, state, sha } of latest) {
    const counts = state !== "dismissed" && !reviewer.bot && (await audience.canWrite(reviewer.login));
    if (counts) verdicts.push({ login: reviewer.login, approves: state === "approved", sha });
  }
  return verdicts;
}
