// What has become of each reply that the user has said to send.
import type { History } from "./events.ts";

export interface UsersReply {
  /** That of its inbox item, and of its marker on the forge. */
  key: string;
  text: string;
  author?: string;
  url?: string;
  /** Only one that is `due` may be posted. */
  wish: "due" | "cancelled" | "refused" | "discarded";
  /** Why the last try failed. */
  failure?: string;
  /** The text of the last call to the forge. */
  tried?: string;
  /** That call may have taken effect. A look that has this event and finds no reply shows that it did not. */
  doubtUntil?: number;
  isPosted: boolean;
}

function changeBy(event: History[number], reply: UsersReply): Partial<UsersReply> {
  if (event.type === "replying") return { tried: reply.text, doubtUntil: Number.POSITIVE_INFINITY, failure: undefined };
  if (event.type === "replied") return { isPosted: true, doubtUntil: undefined };
  if (event.type === "recalled") return { wish: "cancelled", failure: undefined };
  if (event.type === "discarded") return { wish: "discarded" };
  if (event.type !== "unreplied") return {};
  const { outcome, message: failure, id } = event;
  return {
    failure,
    ...(outcome !== "unasked" && { doubtUntil: outcome === "unknown" ? id : undefined }),
    ...(outcome === "refused" && reply.wish === "due" && { wish: "refused" }),
  };
}

export function replyKind(key: string): `reply:${string}` {
  return `reply:${key}`;
}

export function usersReplies(history: History): Map<string, UsersReply> {
  const replies = new Map<string, UsersReply>();
  for (const event of history) {
    if (!("key" in event)) continue;
    const key = event.type === "replied" ? replyKind(event.key) : event.key;
    const before = replies.get(key);
    if (event.type === "released") {
      const { text, author, url } = event;
      replies.set(key, { isPosted: false, ...before, key, text, author, url, wish: "due", failure: undefined });
    } else if (before) replies.set(key, { ...before, ...changeBy(event, before) });
  }
  return replies;
}

/** Those that the forge does not have as the user last wanted: unposted, or posted before a cancel or an edit. */
export function unsettledReplies(history: History): UsersReply[] {
  return [...usersReplies(history).values()].filter(
    ({ wish, isPosted, text, tried = text }) =>
      wish !== "discarded" && (!isPosted || wish === "cancelled" || tried !== text),
  );
}
