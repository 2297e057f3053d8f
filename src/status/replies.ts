// A reply of the user's stays in the inbox, with its text, until the forge has it.
import type { InboxEntry, InboxKey } from "../change/inbox-entry.ts";
import type { UsersReply } from "../pull/replies.ts";
import { isOpen } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";

const DOUBT = "It is not known whether the forge took the last try.";

/** The forge may have it, and no look has shown otherwise. */
export function isInDoubt({ doubtUntil = 0 }: UsersReply, { lastEvent }: StoredSummary): boolean {
  return doubtUntil > lastEvent;
}

export function entryOfReply(reply: UsersReply, summary: StoredSummary): InboxEntry {
  const { text, author, url, wish, failure, isPosted } = reply;
  const key = reply.key as InboxKey;
  const yours = `Your reply${author ? ` to ${author}` : ""}`;
  const doubt = isInDoubt(reply, summary);
  const noteOf = (next: string): string => [failure, doubt && DOUBT, next].filter(Boolean).join(" ");
  const over = (title: string, note: string): InboxEntry => ({ key, kind: "notice", title, note, detail: text, url });
  if (isPosted) {
    const what = wish === "cancelled" ? "cancelled" : "edited";
    return over(`${yours} had been posted before you ${what} it`, "Only the forge can change or delete it now.");
  }

  const held = summary.needs.find((need) => need.key === key);
  // Then a look lists no replies, although their threads may be as they were.
  const isPaused = summary.state === "left-alone" || summary.queued;
  if (!held && !isPaused) {
    const why = isOpen(summary) ? "its thread has changed" : `the pull request is ${summary.state}`;
    const title = `${yours} ${doubt ? "may not have been" : "was not"} posted, and ${why}`;
    return over(title, "As things stand, drover cannot post it. Your text is kept here until you discard it.");
  }
  const entry = { url, ...held, key, draft: text };
  if (wish === "due") {
    const when = isPaused
      ? `once #${summary.number} is no longer ${summary.queued ? "in the merge queue" : "left alone"}`
      : `at its next sweep or babysit of #${summary.number}`;
    const note = noteOf(`drover posts it ${when}, unless ${doubt ? "the forge has it or " : ""}you cancel.`);
    return { ...entry, kind: "sending", title: `${yours} is waiting to be sent`, note };
  }
  const title = `${yours} ${wish === "refused" ? "was refused" : "is cancelled"}`;
  return { ...entry, kind: "reply", title, note: noteOf("drover will not post it unless you send it again.") };
}
