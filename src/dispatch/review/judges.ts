import type { Agent, AgentReply, Question, Usage } from "../../agent/agent.ts";
import { addUsage, NO_USAGE } from "../../agent/usage.ts";
import { JUDGES } from "../../review/findings.ts";
import type { Judges } from "../../review/judge.ts";
import { AgentWorkspace } from "../../run/agent-workspace.ts";
import type { Run } from "../../run/run.ts";
import type { Target } from "./target.ts";

const DEFAULT_BUDGET_USD = 15;
const DEFAULT_TIMEOUT_MS = 600_000;

/** Puts questions to the agent, in a read-only checkout of the commit and within one review's budget. */
export class AgentJudges implements Judges {
  usage: Usage = NO_USAGE;
  private readonly budgetUsd: number;
  private workspace: AgentWorkspace | undefined;
  private checkedOut: Promise<void> | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly target: Target,
    private readonly run: Run,
    private readonly signal: AbortSignal,
    mostUsd: number = Number.POSITIVE_INFINITY,
  ) {
    this.budgetUsd = Math.min(mostUsd, target.repo.settings.review?.budget_usd ?? DEFAULT_BUDGET_USD);
  }

  get worktree(): string {
    return this.workspace?.worktree ?? "";
  }

  async ask<Answer>(question: Question<Answer>): Promise<AgentReply<Answer>> {
    const { repo, subject, head } = this.target;
    const leftUsd = this.budgetUsd - this.usage.costUsd;
    if (leftUsd <= 0) {
      const message = `The review has used its budget of $${this.budgetUsd.toFixed(2)}; see budget_usd under [review].`;
      return { ok: false, failure: "budget", message, usage: NO_USAGE };
    }
    this.workspace ??= AgentWorkspace.forJudges(repo, this.run, this.signal);
    this.checkedOut ??= this.workspace.checkOut(head);
    await this.checkedOut;
    // The judges spend at the same time, so each may use only its share of what is left.
    const sharers = JUDGES.some((name) => name === question.role) ? JUDGES.length : 1;
    const limits = { budgetUsd: leftUsd / sharers, timeoutMs: repo.settings.review?.timeout ?? DEFAULT_TIMEOUT_MS };
    const reply = await this.workspace.ask(this.agent, subject, question, limits);
    this.usage = addUsage(this.usage, reply.usage);
    return reply;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.workspace?.[Symbol.asyncDispose]();
  }
}
