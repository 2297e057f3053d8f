import { describeRaise } from "../change/budget.ts";
import { unreachableCase } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import { lastOf, type TaskEventOf, type TaskHistory } from "./task.ts";
import type { TaskEvent } from "./task-schema.ts";

export function describeKept(kept: TaskEventOf<"kept">["places"]): string {
  if (kept.length === 0) return "It had no unpushed work.";
  const places = kept.map(({ branch, repository }) => `the branch ${branch} in ${repository}`);
  return `Its unpushed work is on ${places.join(" and ")}.`;
}

/** Why a task is over, and where that left its work. */
export function describeEnd(history: TaskHistory): string {
  const [why = "", kept] = [lastOf(history, "moved")?.why, lastOf(history, "kept")];
  return kept ? `${why}. ${describeKept(kept.places)}` : why;
}

export function describeTaskEvent(event: TaskEvent): string {
  switch (event.type) {
    case "moved":
      return `${event.by === "user" ? "You" : "drover"} moved it to ${event.to}${event.sha ? ` at ${shortSha(event.sha)}` : ""}${event.by === "drover" ? `: ${event.why}` : ""}`;
    case "said":
      return `You said: ${event.text}`;
    case "detached":
      return "You left it to the service";
    case "retry":
      return "You said to try again";
    case "halted":
      return "You stopped the agent";
    case "raised":
      return describeRaise(event);
    case "ran-out":
      return "There was no money left for the agent";
    case "asked":
      return `The agent began to ${event.role}`;
    case "conversed":
      return "The agent's conversation was saved";
    case "planned":
      return `The agent wrote a plan, and expects ${event.tokens} tokens`;
    case "drafted":
      return `Committed ${shortSha(event.sha)}: ${event.summary}`;
    case "answered":
      return `The agent answered, and changed nothing: ${event.text}`;
    case "held":
      return `Held ${shortSha(event.sha)}: ${event.objections.join("; ")}`;
    case "accepted":
      return `You accepted ${shortSha(event.sha)}`;
    case "passed":
      return `${shortSha(event.sha)} passed the gate`;
    case "failed":
      return `${event.sha ? `Did not push ${shortSha(event.sha)}` : "Nothing to push"}: ${event.reason}`;
    case "refused":
      return `The push of ${shortSha(event.sha)} was refused`;
    case "overtaken":
      return `The branch moved before ${shortSha(event.sha)} could be pushed`;
    case "pushed":
      return `Pushed ${shortSha(event.sha)}`;
    case "opened":
      return `Opened ${event.url}`;
    case "kept":
      return describeKept(event.places);
    default:
      return unreachableCase(event);
  }
}
