import type { Agent } from "../../agent/agent.ts";
import { REVIEW_CONTEXT } from "../../config/names.ts";
import { type Delivery, NOT_SENT } from "../../repo/publish.ts";
import { JUDGES } from "../../review/findings.ts";
import { judgesToAsk } from "../../review/judgements.ts";
import { headline, statusStateOf } from "../../review/report.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import { type JudgingOptions, reachVerdict } from "../../review/review.ts";
import type { Purse } from "../../run/purse.ts";
import { REVIEW_INTERRUPTED } from "../../run/result.ts";
import { Run } from "../../run/run.ts";
import { DroverError } from "../../system/errors.ts";
import { AgentJudges } from "./judges.ts";
import { dismissalsIn } from "./stored.ts";
import type { TargetBrief } from "./target.ts";
import { withdrawApproval } from "./withdraw.ts";

export interface ReviewOptions extends Omit<JudgingOptions, "dismissals"> {
  signal: AbortSignal;
  purse: Purse;
}

export interface Reviewed {
  report: ReviewReport;
  logDir: string;
  delivery: Delivery;
}

/** Called before a review starts, since one that fails posts an error, which then stands in the way of a merge. */
export function requireAgent(brief: TargetBrief, agent: Agent, asked: Pick<ReviewOptions, "judges" | "force">): void {
  const missing = agent.whyMissing();
  if (missing && judgesToAsk(brief, asked).length > 0)
    throw new DroverError(`A review needs the agent, but ${missing}`);
}

/**
 * Reviews a change and stores the report. A whole review of a pull request also gets its status and, unless it passes,
 * ends drover's earlier approval.
 */
export async function review(brief: TargetBrief, agent: Agent, options: ReviewOptions): Promise<Reviewed> {
  const { target } = brief;
  const partial = options.judges.length < JUDGES.length;
  const on = partial ? undefined : target.on;
  const publisher = on?.hosted.publisher;
  using run = await Run.start("review", target.repo, target.head.sha);
  if (publisher) run.showPending(publisher, REVIEW_CONTEXT, "Reviewing...");
  await using judging = new AgentJudges(agent, target, run, options.signal, options.purse);

  const decision = await reachVerdict(brief, judging, { ...options, dismissals: () => dismissalsIn(target.repo) });
  // Before the report is stored, because no later run would do it for a commit that has its verdict.
  const withdrawal = on && (await withdrawApproval(on.hosted.forge, on.pull, { ...decision, sha: target.head.sha }));
  const { fingerprint: _, ...identity } = agent.identity;
  const report: ReviewReport = {
    format: 2,
    sha: target.head.sha,
    base: target.baseName,
    mergeBase: brief.mergeBase,
    pr: target.on?.pull.number ?? null,
    partial,
    ...decision,
    unread: brief.exemption ? [] : brief.change.unread,
    exemption: brief.exemption,
    withdrawal,
    agent: identity,
    usage: judging.usage,
  };
  const description = options.signal.aborted && report.verdict === "error" ? REVIEW_INTERRUPTED : headline(report);
  run.finish(report, publisher && { context: REVIEW_CONTEXT, state: statusStateOf(report), description });
  return { report, logDir: run.logDir, delivery: publisher ? await run.deliver(publisher) : NOT_SENT };
}
