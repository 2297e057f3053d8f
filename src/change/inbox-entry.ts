import * as v from "valibot";

const [text, maybeText] = [v.string(), v.optional(v.string())];

type OfChange = "change" | "refused" | "cap" | "conflicts" | "behind" | "fault" | "setback";
type OfChecks = "approval" | "stuck" | "untaken" | "cancelled" | "draft" | "missing" | "unjudged" | "untested";
type OfFailure = "base" | "billing" | "real" | "runner" | "setup" | "summary" | "suspect";
type OfReview = "reply" | "review" | "unread" | "unreviewed";
type OfMerge = "unapproved" | "dead-base" | "objection" | "threads" | "unpassed" | "unposted";
type OfTask = "plan" | "ITERATING" | "REVIEW" | "COMPLETE" | "DROPPED";

/** An entry's topic, then what tells it from the next on that topic. Discards are stored by it, so rename none. */
export type InboxKey = `${OfChange | OfChecks | OfFailure | OfReview | OfMerge | OfTask}:${string}`;

export const inboxEntrySchema = v.object({
  key: v.custom<InboxKey>((key) => typeof key === "string"),
  /** `sending`: a reply that drover is to post. `setback`: an accepted change has failed, and the agent is to go on. */
  kind: v.picklist(["reply", "sending", "setback", "change", "refused", "conflict", "cap", "notice", "turn"]),
  title: text,
  detail: maybeText,
  /** What has happened, and what drover will do. */
  note: maybeText,
  url: maybeText,
  /** Of a `reply`: the text that would be sent. */
  draft: maybeText,
  /** Of a `reply`: the id of the thread or comment that it answers. */
  remark: maybeText,
  /** Of a `reply`: whom it answers. */
  author: maybeText,
  /** Of a `change` or a `refused` push: the commit that is kept. */
  commit: maybeText,
});
/** Something that only the user can settle. It is in the inbox for as long as a decision lists it. */
export type InboxEntry = v.InferOutput<typeof inboxEntrySchema>;

export function limitReached(key: string, title: string, detail?: string): InboxEntry {
  return { key: `cap:${key}`, kind: "cap", title, detail };
}
