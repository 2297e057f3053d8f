import { join } from "node:path";
import type { Agent, Job, Reply, Usage } from "../agent/agent.ts";
import { ask } from "../agent/ask.ts";
import { addUsage, NO_USAGE } from "../agent/usage.ts";
import type { Run } from "../run/run.ts";
import { borrowedBy } from "../check/runner/launch.ts";
import { Slot } from "../run/workspace.ts";
import { Checkout } from "../git/checkout/checkout.ts";
import { JUDGES } from "./findings.ts";
import type { Target } from "./target.ts";

const DEFAULT_BUDGET_USD = 15;
const DEFAULT_TIMEOUT_MS = 600_000;

type Question<Answer> = Pick<Job<Answer>, "role" | "prompt" | "input" | "schema">;

/** Puts questions to the agent, in a read-only checkout of the commit and within one review's budget. */
export class Panel {
  usage: Usage = NO_USAGE;
  private readonly budgetUsd: number;
  private slot: Slot | undefined;
  private checkedOut: Promise<Slot> | undefined;
  private calls = 0;

  constructor(
    private readonly agent: Agent,
    private readonly target: Target,
    private readonly run: Run,
    private readonly signal: AbortSignal,
    mostUsd: number = Number.POSITIVE_INFINITY,
  ) {
    this.budgetUsd = Math.min(mostUsd, target.project.settings.review?.budget_usd ?? DEFAULT_BUDGET_USD);
  }

  get worktree(): string {
    return this.slot?.path("worktree") ?? "";
  }

  async ask<Answer>(question: Question<Answer>): Promise<Reply<Answer>> {
    const { project, subject } = this.target;
    const leftUsd = this.budgetUsd - this.usage.costUsd;
    if (leftUsd <= 0) {
      const message = `The review has used its budget of $${this.budgetUsd.toFixed(2)}; see budget_usd under [review].`;
      return { ok: false, failure: "budget", message, usage: NO_USAGE };
    }
    this.checkedOut ??= this.checkOut();
    const slot = await this.checkedOut;
    // The judges spend at the same time, so each may use only its share of what is left.
    const sharers = JUDGES.some((name) => name === question.role) ? JUDGES.length : 1;
    const reply = await ask(
      this.agent,
      { repo: project.scope.repo, subject },
      {
        ...question,
        worktree: this.worktree,
        access: "read",
        readable: borrowedBy(project, slot),
        hidden: project.privatePaths,
        limits: { budgetUsd: leftUsd / sharers, timeoutMs: project.settings.review?.timeout ?? DEFAULT_TIMEOUT_MS },
        logPath: join(this.run.logDir, `${question.role}-${++this.calls}.log`),
        marker: this.run.marker,
        signal: this.signal,
      },
    );
    this.usage = addUsage(this.usage, reply.usage);
    return reply;
  }

  [Symbol.dispose](): void {
    this.slot?.[Symbol.dispose]();
  }

  private async checkOut(): Promise<Slot> {
    const { project, head } = this.target;
    const slot = new Slot(project.clone.commonDir, `${this.run.marker}=`, "review");
    this.slot = slot;
    const place = { source: project.clone, worktree: this.worktree, recordsDir: slot.path("records") };
    const checkout = new Checkout({ ...place, env: { [this.run.marker]: "git" }, inert: true });
    await checkout.sync(head.sha, { keep: [], remotes: [], signal: this.signal });
    return slot;
  }
}
