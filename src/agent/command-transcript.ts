import { sandboxProblem } from "../system/sandbox/sandbox.ts";
import type { AgentAttempt, AgentSetup, Exit, FailedAttempt, Transcript } from "./adapter.ts";
import { exitMessage } from "./adapter.ts";
import type { Usage } from "./agent.ts";
import { findObjects, type JsonObject, ownAnswer } from "./answer.ts";
import { jsonLines } from "./process.ts";
import { NO_USAGE, priced, reportedUsage } from "./usage.ts";

const MOST_OUTPUT = 32 << 20;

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
    return this.reported ?? { ...NO_USAGE, costUsd: this.presumedUsd() };
  }

  /**
   * This stands if it is cut off before it has named a cost. Nothing would let each killed run spend the money again,
   * and all of it would let one Ctrl-C use up a pull request's budget.
   */
  private presumedUsd(): number {
    const { limits, usualUsd } = this.attempt;
    if (usualUsd === 0) return 0;
    // One that has never answered may well be stuck before its first request, and should still get its other tries.
    const atTimeLimit = usualUsd === undefined ? limits.budgetUsd / 4 : limits.budgetUsd;
    const byTime = (atTimeLimit * (performance.now() - this.startedAt)) / limits.timeoutMs;
    return Math.min(limits.budgetUsd, Math.max(usualUsd ?? 0, Math.ceil(byTime * 100) / 100));
  }

  outcome(exit: Exit): { text: string } | FailedAttempt {
    this.reported = this.usageIn(findObjects(this.text).objects.findLast(isReport));

    if (this.text.length > MOST_OUTPUT) return { failure: "no-answer", message: "it printed more than 32 MB" };
    if (!exit.code) return { text: this.text };
    // Asked only now, so that a job that works pays for no probe.
    const problem = this.setup.agent.sandbox === false ? undefined : sandboxProblem();
    if (problem) return { failure: "unavailable", message: problem };
    const neverRan = exit.code === 126 || exit.code === 127 || exit.stderr.startsWith("bwrap: execvp");
    return { failure: neverRan ? "unavailable" : "no-answer", message: exitMessage(exit) };
  }
}
