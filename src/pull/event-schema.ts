// A pull request's history, as it is stored. A released field keeps its name and its meaning.

import * as v from "valibot";
import { ARMS, LIMIT_NAMES } from "../config/names.ts";
import { eventSchema } from "../store/events.ts";

const [text, flag] = [v.string(), v.boolean()];
const [maybeText, maybeFlag] = [v.optional(text), v.optional(flag)];
const texts = v.array(text);

const arm = v.picklist(ARMS);

const triage = v.object({
  /** The failed try. */
  checkId: text,
  /** The check, whichever try. */
  key: text,
  name: text,
  url: text,
  /** `suspect` is worth a re-run; only a pass then makes it a flake. A `summary` job follows the others of its run. */
  cause: v.picklist(["real", "suspect", "base", "billing", "runner", "setup", "summary"]),
  step: maybeText,
  excerpt: text,
  signature: v.object({ id: text, title: text }),
});
export type Triage = v.InferOutput<typeof triage>;
export type Cause = Triage["cause"];

const answer = v.object({
  /** The remark as it then stood. */
  key: text,
  decision: v.picklist(["fixed", "disagree", "noted"]),
  reply: text,
});
/** The agent's answer to one remark. */
export type RemarkAnswer = v.InferOutput<typeof answer>;

const candidate = v.object({
  from: text,
  to: text,
  arm,
  summary: text,
  /** The problems that it is meant to solve. */
  keys: texts,
  /** Replies that become true once it is pushed. */
  answers: v.array(answer),
  /** It is git's own merge of the base, with nothing else in it. */
  cleanMerge: flag,
});
/** A commit of drover's, on top of the head `from`. */
export type Candidate = v.InferOutput<typeof candidate>;

export const mergeGateSchema = v.object({
  /** The local review takes the place of hosted CI that the base does not require. */
  local: maybeFlag,
  testCmd: maybeText,
});
/** What a merge must pass, besides the rules of the base and the repository's config. */
export type MergeGate = v.InferOutput<typeof mergeGateSchema>;

const approval = v.object({
  type: v.literal("approved"),
  sha: text,
  /** In a stack, the root. */
  base: text,
  /** The pull requests that were approved with it and land first, nearest first, each at the commit under drover's clean merges. */
  below: v.optional(v.array(v.object({ number: v.number(), origin: text }))),
  gate: v.optional(mergeGateSchema),
  method: v.optional(v.picklist(["merge", "squash", "rebase"])),
  /** It had the opt-out label already. */
  optedOut: maybeFlag,
  /** The queue's last removal, which this supersedes. */
  removal: v.nullable(text),
});
/** The user's word to merge this commit into this branch, through this gate. */
export type Approval = v.InferOutput<typeof approval>;

export const pullEventSchema = v.variant("type", [
  eventSchema("started", { what: v.picklist(["validate", "review"]), head: text, testCmd: maybeText }),
  // With `baseUnfinished`, the cause is carried over from an earlier base, until this one has its result.
  eventSchema("triaged", { head: text, base: text, triage, baseUnfinished: maybeFlag }),
  eventSchema("rerun", { head: text, checkIds: texts }),
  eventSchema("flaked", { checkId: text, title: text }),
  // `origin` is the last head that was not drover's. `problems` is all that was then wrong.
  eventSchema("attempted", { head: text, origin: text, arm, keys: texts, problems: texts }),
  // Of a repair or a review. With `uncounted`, there was no agent or no money, which says nothing about the problem.
  eventSchema("ended", { attempt: v.number(), uncounted: maybeFlag }),
  eventSchema("failed", {
    head: text,
    keys: texts,
    reason: text,
    feedback: text,
    gaveUp: maybeFlag,
    byChecks: maybeFlag,
    /** The candidate that failed its checks. */
    commit: maybeText,
  }),
  eventSchema("answered", { answers: v.array(answer) }),
  eventSchema("held", { candidate, objections: texts, diff: text }),
  // With `noCi`, the head under it had no hosted checks and no workflows either, nor had a parent that has landed.
  eventSchema("prepared", { candidate, gated: flag, noCi: maybeFlag }),
  eventSchema("pushed", { to: text }),
  eventSchema("refused", { to: text, message: text }),
  // The branch moved first, or the commit failed its checks after the user had accepted it.
  eventSchema("dropped", { to: text }),
  // With `byUser`, the words were the user's, from the inbox.
  eventSchema("replied", { key: text, byUser: maybeFlag }),
  eventSchema("accepted", { to: text }),
  // The user's own reply. In these four, `key` is that of its inbox item.
  eventSchema("released", { key: text, text, author: maybeText, url: maybeText }),
  eventSchema("replying", { key: text }),
  // `unasked`: drover did not get as far as the call. `deferred`: a rate limit. `unknown`: it may have taken effect.
  eventSchema("unreplied", {
    key: text,
    outcome: v.picklist(["unasked", "deferred", "refused", "unknown"]),
    message: text,
  }),
  eventSchema("recalled", { key: text }),
  // The user wants no more repairs of this head, until they retry.
  eventSchema("halted", { head: text }),
  // `key` is that of an inbox item. With `head`, it is hidden only while that is the head.
  eventSchema("discarded", { key: text, head: maybeText }),
  approval,
  // With a `reason`, drover ended the approval at the head `head`; without, the user did. `detail` is from logs.
  eventSchema("unapproved", { reason: maybeText, head: maybeText, detail: maybeText }),
  // `runs` are those that it had as a draft.
  eventSchema("readying", { head: text, runs: texts }),
  eventSchema("readied", {}),
  // The result of the checks on the head merged with the base.
  eventSchema("tried", { head: text, base: text, failure: maybeText }),
  eventSchema("merging", {
    sha: text,
    queue: flag,
    removal: v.nullable(text),
    untested: maybeFlag,
    /** The pull requests that were approved on top of it, and still had its branch for their base. */
    children: v.optional(v.array(v.number())),
  }),
  eventSchema("merge-answered", {
    sha: text,
    queue: maybeFlag,
    outcome: v.picklist(["accepted", "head-moved", "try-again", "blocked", "refused"]),
    reason: maybeText,
    /** What the forge's answer may have depended on. */
    conditions: text,
  }),
  // The pull request `parent`, whose branch is `from`, has merged into `to`.
  eventSchema("retargeting", { parent: v.number(), from: text, to: text }),
  eventSchema("requeue", { removal: text, why: text }),
  eventSchema("dequeued", {}),
  // The user has dropped its task. It is left alone until they ask for it by name.
  eventSchema("stopped", {}),
  eventSchema("resumed", {}),
  // A repair was cut short. This commit holds what there was of it, and is never pushed.
  eventSchema("unfinished", { from: text, to: text }),
  // The user starts the counts of tries and time afresh.
  eventSchema("retry", {}),
  eventSchema("raised", { limit: v.picklist(LIMIT_NAMES), usd: v.number() }),
]);

/** What drover did to a pull request, and what the user asked. An outside effect is recorded before it is sent. */
export type PullEvent = v.InferOutput<typeof pullEventSchema>;
