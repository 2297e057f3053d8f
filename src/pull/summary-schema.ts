// What drover last saw of a pull request, as it is stored. A released field keeps its name and its meaning.

import * as v from "valibot";
import { inboxEntrySchema } from "../change/inbox-entry.ts";
import { addressSchema } from "../forge/address-schema.ts";
import { VERDICTS } from "../review/findings.ts";
import { mergeGateSchema } from "./event-schema.ts";

const [text, count, flag] = [v.string(), v.number(), v.boolean()];
const [maybeText, maybeCount, maybeFlag] = [v.optional(text), v.optional(count), v.optional(flag)];

const state = v.picklist(["working", "waiting", "green", "untested", "needs-you", "left-alone", "merged", "closed"]);
/** `untested`: nothing stands in its way, but nothing ran on it either. */
export type PullState = v.InferOutput<typeof state>;

const hostedState = v.picklist(["pending", "passed", "failed", "cancelled", "awaiting-approval"]);

// The next look rewrites a summary, so its bookkeeping has cautious defaults.
export const summarySchema = v.object({
  repo: text,
  address: addressSchema,
  number: count,
  url: text,
  title: text,
  draft: v.optional(flag, true),
  /** The head branch. A summary made from a listing has none. */
  branch: maybeText,
  sha: text,
  /** The base branch, likewise. */
  base: maybeText,
  /** In a stack: the open pull requests that land before it, nearest first, and the branch that they end up in. */
  stack: v.optional(v.object({ below: v.array(count), root: text })),
  /** Every pull request below it, open or not. A sweep looks again when one of them changes. */
  builtOn: v.optional(v.array(count)),
  baseSha: v.optional(text, ""),
  headSince: v.optional(count, Date.now),
  lookedAt: count,
  state,
  reason: text,
  needs: v.array(inboxEntrySchema),
  checks: v.picklist(["none", "pending", "passed", "failed"]),
  /** Up to 30, those that have not passed first. */
  hostedChecks: v.optional(
    v.array(v.object({ id: maybeText, name: text, state: hostedState, url: text, description: maybeText })),
  ),
  review: v.nullable(v.picklist(VERDICTS)),
  conflicting: flag,
  /** The label that opts it out. */
  optedOut: maybeText,
  /** The reviewers who have approved this head. */
  approvedBy: v.optional(v.array(text)),
  /** Of one that is not approved: what a merge would run into, apart from its being a draft. `isUsers`: it is theirs to mend. */
  obstacle: v.optional(v.object({ reason: text, isUsers: flag })),
  /** A reviewer has requested changes. Unless that `holds` a merge, the forge would let one through. */
  objection: v.optional(v.object({ login: text, holds: flag })),
  /** The user can only read its repository. */
  readOnly: maybeFlag,
  /** It is in the forge's merge queue. */
  queued: maybeFlag,
  /** The user has approved it, so it is seen to at all hours. */
  merging: maybeFlag,
  /** The approval has ended, and it may still be in the queue. That is seen to at all hours too. */
  withdrawing: maybeFlag,
  /** A reply of the user's has an inbox item, which comes from the history. */
  hasUnsettledReply: maybeFlag,
  wakeAt: maybeCount,
  /** The last event that the decision knew of. */
  lastEvent: v.optional(count, 0),
  /** The newest event of any subject when the look began. Unlike a time, it tells what came first. */
  asOf: maybeCount,
  /** The listing's fingerprint when a sweep last brought it to rest. */
  sweptAt: maybeText,
  /**
   * The last look was not to be acted on, so to a sweep that may act it means nothing.
   * The fingerprint is that of the listing which prompted it. `open`'s has none.
   */
  refreshed: v.optional(v.object({ fingerprint: maybeText, failedAt: maybeCount })),
  /** When drover last asked about it because the listing lacked it. */
  confirmedAt: maybeCount,
  /** Why drover has been failing on it. Only sweeps add to the count. */
  fault: v.optional(v.object({ message: text, count, retryAt: count })),
  /** The user's clone and flags at the last command, so that the inbox can carry on in the same way. */
  clone: maybeText,
  choices: v.optional(v.object({ ...mergeGateSchema.entries, provider: maybeText })),
});

/** What drover last saw of a pull request and made of it. The inbox and every listing read this, not the forge. */
export type StoredSummary = v.InferOutput<typeof summarySchema>;
