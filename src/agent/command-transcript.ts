import type { AgentAttempt, AgentSetup, Exit, FailedAttempt, Transcript } from "./adapter.ts";
import type { Usage } from "./agent.ts";
import { findObjects, type JsonObject, ownAnswer } from "./answer.ts";
import { jsonLines, MOST_OUTPUT, TOO_MUCH_OUTPUT } from "./lines.ts";
import { failedExit } from "./own-program.ts";
import { presumedUsage, priced, reportedUsage } from "./usage.ts";

function isReport(object: JsonObject): boolean {
  return "usage" in object || "cost_usd" in object;
}

/** Reads a `command` agent's stdout: its answer and, on lines of their own before that, what it has spent so far. */
export class CommandTranscript implements Transcript {
  private text = "";
  private reported: Usage | undefined;
  private readonly startedAt = performance.now();

  constructor(
    private readonly attempt: AgentAttempt,
    private readonly setup: AgentSetup,
  ) {}

  read(text: string): void {
    if (this.text.length <= MOST_OUTPUT) this.text += text;
    this.readReports(text);
  }

  private readonly readReports: (text: string) => void = jsonLines<JsonObject>((object) => {
    if (isReport(object)) this.reported = this.usageIn(object);
  });

  private usageIn(report: JsonObject | undefined): Usage {
    const { prices } = this.setup;
    const usage = reportedUsage(report?.usage, report?.cost_usd);
    return prices && report?.cost_usd === undefined ? priced(usage, prices) : usage;
  }

  finished(): boolean {
    return "answer" in ownAnswer(this.text, this.attempt, this.attempt.jsonSchema);
  }

  usage(): Usage {
    return this.reported ?? presumedUsage(this.attempt, performance.now() - this.startedAt);
  }

  outcome(exit: Exit): { text: string } | FailedAttempt {
    this.reported = this.usageIn(findObjects(this.text).objects.findLast(isReport));

    if (this.text.length > MOST_OUTPUT) return TOO_MUCH_OUTPUT;
    return exit.code ? failedExit(exit, this.setup.agent) : { text: this.text };
  }
}
