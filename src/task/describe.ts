import { describeRaise } from "../change/budget.ts";
import { unreachableCase } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import type { TaskEvent } from "./task-schema.ts";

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
    case "held":
      return `Held ${shortSha(event.sha)}: ${event.objections.join("; ")}`;
    case "accepted":
      return `You accepted ${shortSha(event.sha)}`;
    case "passed":
      return `${shortSha(event.sha)} passed the gate`;
    case "failed":
      return `Nothing to push: ${event.reason}`;
    case "refused":
      return `The push of ${shortSha(event.sha)} was refused`;
    case "overtaken":
      return `The branch moved before ${shortSha(event.sha)} could be pushed`;
    case "pushed":
      return `Pushed ${shortSha(event.sha)}`;
    case "opened":
      return `Opened ${event.url}`;
    default:
      return unreachableCase(event);
  }
}
