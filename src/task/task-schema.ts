// A task and its history, as they are stored. A released field keeps its name and its meaning.
import * as v from "valibot";
import { LIMIT_NAMES } from "../config/names.ts";
import { addressSchema } from "../forge/address-schema.ts";
import { eventSchema } from "../store/events.ts";

const [text, count] = [v.string(), v.number()];
const [maybeText, maybeFlag] = [v.optional(text), v.optional(v.boolean())];

export const taskSchema = v.object({
  repo: text,
  address: addressSchema,
  /** Where its branch is pushed: the user's fork, if they work from one. */
  headRepo: v.object({ owner: text, name: text }),
  /** The user's worktree that it was made in. */
  clone: text,
  /** The address that commits had there, for when that worktree is gone. */
  email: maybeText,
  workflow: v.picklist(["self-reviewed", "peer-reviewed"]),
  request: text,
  issue: v.optional(count),
  /** Makes the branch's name differ from that of another machine's task. */
  slug: text,
  base: text,
});
export type StoredTask = v.InferOutput<typeof taskSchema>;

const state = v.picklist(["PLANNING", "ITERATING", "REVIEW", "MERGING", "COMPLETE", "DROPPED"]);
export type TaskState = v.InferOutput<typeof state>;

export const taskEventSchema = v.variant("type", [
  eventSchema("moved", { to: state, by: v.picklist(["user", "drover"]), why: maybeText, sha: maybeText }),
  eventSchema("said", { text }),
  // The service is to drive it.
  eventSchema("detached", { provider: maybeText }),
  eventSchema("retry", {}),
  // The user wants no more of the agent's work, until they speak again.
  eventSchema("halted", {}),
  // There was no money for the agent, under these settings.
  eventSchema("ran-out", { budgets: v.object({ pull: count, day: count, review: count }) }),
  eventSchema("raised", { limit: v.picklist(LIMIT_NAMES), usd: count }),
  eventSchema("asked", { role: v.picklist(["plan", "implement"]), run: text }),
  eventSchema("conversed", { session: text, worktree: text }),
  eventSchema("planned", { plan: text, tokens: count, title: maybeText, heard: count }),
  // A commit on top of `from`, on the task's branch on this machine.
  eventSchema("drafted", {
    sha: text,
    from: text,
    summary: text,
    heard: count,
    unfinished: maybeFlag,
    objection: maybeText,
  }),
  // The agent met the user's last word with no change to what is pushed.
  eventSchema("answered", { text, heard: count }),
  eventSchema("held", { sha: text, objections: v.array(text), diff: text }),
  eventSchema("accepted", { sha: text }),
  eventSchema("passed", { sha: text }),
  // With `stop`, another try would be of no use until the user speaks.
  eventSchema("failed", { reason: text, feedback: text, sha: maybeText, stop: maybeFlag, uncounted: maybeFlag }),
  eventSchema("refused", { sha: text, message: text }),
  // The branch moved on the forge first.
  eventSchema("overtaken", { sha: text }),
  eventSchema("pushed", { sha: text }),
  eventSchema("opened", { number: count, url: text }),
  // Where its unpushed work was put when the user dropped it.
  eventSchema("kept", { places: v.array(v.object({ sha: text, branch: text, repository: text })) }),
]);

/** `heard` is the id of the last message that the agent had been given. */
export type TaskEvent = v.InferOutput<typeof taskEventSchema>;
