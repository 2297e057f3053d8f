// What a candidate is due for, whether it is a repair's or a task's. It reads nothing but its argument.

import { shortSha } from "../system/text.ts";
import { type InboxEntry, limitReached } from "./inbox-entry.ts";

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

export function heldKey(sha: string): `change:${string}` {
  return `change:${sha}`;
}

export function describeSetback(sha: string, reason: string): string {
  return `You accepted ${shortSha(sha)}, but ${reason}, so nothing was pushed`;
}

/** It holds nothing up. It is there so that the user can stop the next try. */
export function setbackOf(sha: string, { reason, feedback }: { reason: string; feedback: string }): InboxEntry {
  const note = "Next, the agent tries again at your cost, unless you cancel that in the inbox.";
  return { key: `setback:${sha}`, kind: "setback", title: describeSetback(sha, reason), note, detail: feedback };
}

export const HALT: InboxEntry = limitReached("halted", "You stopped the agent before it had mended it");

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
