import * as v from "valibot";

const [text, maybeText] = [v.string(), v.optional(v.string())];

export const inboxEntrySchema = v.object({
  key: text,
  kind: v.picklist(["reply", "change", "refused", "conflict", "cap", "notice", "turn"]),
  title: text,
  detail: maybeText,
  url: maybeText,
  /** Of a `reply`: the text that would be sent. */
  draft: maybeText,
  /** Of a `change` or a `refused` push: the commit that is kept. */
  commit: maybeText,
});
/** Something that only the user can settle. It is in the inbox for as long as a decision lists it. */
export type InboxEntry = v.InferOutput<typeof inboxEntrySchema>;

export function limitReached(key: string, title: string, detail?: string): InboxEntry {
  return { key: `cap:${key}`, kind: "cap", title, detail };
}
