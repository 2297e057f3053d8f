import type { Agent, AgentReply, Question, Usage } from "../../agent/agent.ts";
import { addUsage, NO_USAGE } from "../../agent/usage.ts";
import { SETTINGS_DEFAULTS } from "../../config/defaults.ts";
import type { Judges } from "../../review/judge.ts";
import { AgentWorkspace } from "../../run/agent-workspace.ts";
import type { Share } from "../../run/budget.ts";
import type { Purse } from "../../run/purse.ts";
import type { Run } from "../../run/run.ts";
import type { Target } from "./target.ts";

/** Puts questions to the agent, in a read-only checkout of the commit and within one review's budget. */
export class AgentJudges implements Judges {
  usage: Usage = NO_USAGE;
  atWork = 0;
  private dearestUsd = 0;
  private workspace: AgentWorkspace | undefined;
  private checkedOut: Promise<void> | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly target: Target,
    private readonly run: Run,
    private readonly signal: AbortSignal,
    private readonly purse: Purse,
  ) {}

  get worktree(): string {
    return this.workspace?.worktree ?? "";
  }

  async ask<Answer>(question: Question<Answer>): Promise<AgentReply<Answer>> {
    const { repo, head } = this.target;
    this.workspace ??= AgentWorkspace.forJudges(repo, this.run, this.signal);
    this.checkedOut ??= this.workspace.checkOut(head);
    await this.checkedOut;
    // A part that is cut off is paid for again. So as money runs low the judges take turns, rather than each start one.
    const share = (): Share => ({ among: Math.max(1, this.atWork), leastUsd: 2 * this.dearestUsd });
    const timeoutMs = repo.settings.review?.timeout ?? SETTINGS_DEFAULTS.review.timeout;
    const reply = await this.workspace.ask(this.agent, question, { purse: this.purse, timeoutMs, share });
    this.usage = addUsage(this.usage, reply.usage);
    this.dearestUsd = Math.max(this.dearestUsd, reply.usage.costUsd);
    return reply;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.workspace?.[Symbol.asyncDispose]();
  }
}
