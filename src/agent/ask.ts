import { recordSpend } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import type { Subject } from "../store/subject.ts";
import type { Agent, Job, Reply, Usage } from "./agent.ts";

/** Tokens weighted by what they cost, so that one number can be set against an estimate. */
function weightedTokens(usage: Usage): number {
  return Math.round(
    usage.inputTokens + 5 * usage.outputTokens + 1.25 * usage.cacheWriteTokens + 0.1 * usage.cacheReadTokens,
  );
}

/** Runs a job and books what it cost. */
export async function ask<Answer>(
  store: Store,
  agent: Agent,
  subject: Subject,
  job: Job<Answer>,
): Promise<Reply<Answer>> {
  const reply = await agent.run(job);
  recordSpend(store, subject, job.role, { tokens: weightedTokens(reply.usage), costUsd: reply.usage.costUsd });
  return reply;
}
