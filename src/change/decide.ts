// What a candidate is due for, whether it is a repair's or a task's. It reads nothing but its argument.

import { shortSha } from "../system/text.ts";
import type { InboxEntry, InboxKey } from "./inbox-entry.ts";

/** How far a candidate has come, as a history tells it. */
export interface Passage {
  sha: string;
  /** Set where the guards objected. */
  held?: { objections: string[]; detail: string };
  accepted?: boolean;
  /** It has passed its gate. */
  passed?: boolean;
  /** Why its push was refused, unless the user has said to try again since. */
  refusal?: { message: string };
}

export type NextStep = { step: "gate"; guarded: boolean } | { step: "push" } | { step: "ask"; entry: InboxEntry };

export function heldKey(sha: string): InboxKey {
  return `change:${sha}`;
}

/** `noun` is what the inbox calls it. */
export function nextStepOf({ sha, held, accepted, passed, refusal }: Passage, noun: string): NextStep {
  if (refusal) {
    const title = `The push of ${shortSha(sha)} was refused`;
    return {
      step: "ask",
      entry: { key: `refused:${sha}`, kind: "refused", title, detail: refusal.message, commit: sha },
    };
  }
  if (passed) return { step: "push" };
  if (!held || accepted) return { step: "gate", guarded: !held };
  const title = `${noun} is held: ${held.objections.join("; ")}`;
  return { step: "ask", entry: { key: heldKey(sha), kind: "change", title, detail: held.detail, commit: sha } };
}
