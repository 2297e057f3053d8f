import { describeRaise } from "../change/budget.ts";
import { unreachableCase } from "../system/errors.ts";
import { plural, sentence, shortSha } from "../system/text.ts";
import type { Approval, Cause, MergeGate, PullEvent } from "./event-schema.ts";

const CAUSES: Record<Cause, string> = {
  real: "a real failure",
  suspect: "it may be a flake",
  base: "the base fails it too",
  billing: "a spending limit stopped it",
  runner: "it lost its runner",
  setup: "no commit can mend it",
  summary: "it only sums up other jobs",
};

const ARM_WORK = { ci: "repair a failure", comments: "address comments", conflicts: "merge the base in" };

/** An action's reason, "merge the base in", as news: "Merging the base in". Left as it is, it reads as an order. */
export function underWay(reason: string): string {
  return sentence(reason.replace(/^[\w-]+/, (verb) => `${verb.replace(/e$/, "").replace(/run$/, "runn")}ing`));
}

/** As the flags that ask for it; empty for the usual gate. */
export function describeGate({ local, testCmd }: MergeGate = {}): string {
  return [local && "--local", testCmd && `--test-cmd ${JSON.stringify(testCmd)}`].filter(Boolean).join(" ");
}

export function describeApproval({ sha, base, below, gate }: Approval): string {
  const flags = describeGate(gate);
  const after = below?.[0] ? ` after #${below[0].number}` : "";
  return `${shortSha(sha)} for a merge into ${base}${after}${flags && `, with ${flags}`}`;
}

/** What was done and why; nothing for mere bookkeeping. */
export function describeEvent(event: PullEvent): string | undefined {
  switch (event.type) {
    case "started":
      return `Began to ${event.what} ${shortSha(event.head)}`;
    case "triaged":
      return `${event.triage.name} failed on ${shortSha(event.head)}: ${CAUSES[event.triage.cause]}`;
    case "rerun":
      return `Re-ran ${plural(event.checkIds.length, "failed job")}`;
    case "flaked":
      return `Passed on a re-run, so recorded as a flake: ${event.title}`;
    case "attempted":
      return `Began to ${ARM_WORK[event.arm]}`;
    case "failed":
      return `${event.commit ? `Did not push ${shortSha(event.commit)}` : "Pushed nothing"}: ${event.reason}`;
    case "answered":
      return `The agent answered ${plural(event.answers.length, "comment")} with no change`;
    case "held":
      return `Held ${shortSha(event.candidate.to)}: ${event.objections.join("; ")}`;
    case "prepared":
      return `${shortSha(event.candidate.to)} is ready to push: ${event.candidate.summary}`;
    case "pushed":
      return `Pushed ${shortSha(event.to)}`;
    case "refused":
      return `The push of ${shortSha(event.to)} was refused: ${event.message}`;
    case "dropped":
      return `Gave up on pushing ${shortSha(event.to)}`;
    case "replied":
      return event.byUser ? "Your reply was posted" : "Posted the agent's reply to a comment";
    case "accepted":
      return `You accepted ${shortSha(event.to)}`;
    case "released":
      return `You said to send this reply: ${event.text}`;
    case "unreplied":
      return `Your reply ${event.outcome === "unknown" ? "may not have been" : "was not"} posted: ${event.message}`;
    case "recalled":
      return "You cancelled your reply";
    case "halted":
      return "You stopped the agent";
    case "discarded":
      return "You discarded an inbox item";
    case "retry":
      return "You said to try again";
    case "raised":
      return describeRaise(event);
    case "approved":
      return `You approved ${describeApproval(event)}`;
    case "unapproved":
      return event.reason ? `The approval ended: ${event.reason}` : "You withdrew the approval";
    case "readied":
      return "Marked it ready for review";
    case "tried":
      return `Checked it merged with ${shortSha(event.base)}: ${event.failure ?? "it passed"}`;
    case "merge-answered": {
      const asked = event.queue ? `add ${shortSha(event.sha)} to its merge queue` : `merge ${shortSha(event.sha)}`;
      return `Asked the forge to ${asked}: ${event.reason ?? event.outcome}`;
    }
    case "retargeting":
      return `Asked the forge to change its base to ${event.to}, where #${event.parent} has merged`;
    case "requeue":
      return `It left the merge queue because ${event.why}`;
    case "stopped":
      return "You dropped its task";
    case "unfinished":
      return `Kept an unfinished repair as ${shortSha(event.to)}`;
    case "dequeued":
      return "Took it out of the merge queue";
    case "ended":
    case "readying":
    case "replying":
    case "merging":
    case "resumed":
      return undefined;
    default:
      return unreachableCase(event);
  }
}
