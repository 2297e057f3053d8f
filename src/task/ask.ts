import { CannotCommit, proveSigning } from "../git/author.ts";
import { AgentUnreachable } from "../pull/act/repair.ts";
import type { Question, Workbench } from "../repair/workbench.ts";
import { spentSince, spentToday } from "../store/spend.ts";
import type { Desk, Ground } from "./desk.ts";
import { accountOf, lastOf, type TaskHistory } from "./task.ts";

export function messagesIn(history: TaskHistory): { id: number; text: string }[] {
  return history.flatMap((event) => (event.type === "said" ? [event] : []));
}

async function whyNoCommit(desk: Desk): Promise<string | undefined> {
  try {
    await proveSigning(await desk.author(), desk.options.interrupt.stop);
    return undefined;
  } catch (error) {
    if (!(error instanceof CannotCommit)) throw error;
    return error.message;
  }
}

/** Asks within the task's budget, and only if its work could be committed. With no answer it records why, and returns nothing. */
export async function askAgent<Answer>(
  desk: Desk,
  bench: Workbench,
  { policy }: Ground,
  question: Question<Answer> & { role: "plan" | "implement" },
): Promise<Answer | undefined> {
  const account = accountOf(desk.task);
  const [forTask, today] = [spentSince(lastOf(desk.history(), "retry")?.at ?? 0, account), spentToday()];
  const budgetUsd = Math.min(policy.pullBudgetUsd - forTask.costUsd, policy.dayBudgetUsd - today.costUsd);
  const obstacle = budgetUsd <= 0 ? "The budget is used up (pr_budget_usd or day_budget_usd)" : await whyNoCommit(desk);
  if (obstacle) return void desk.record({ type: "failed", reason: obstacle, feedback: "", stop: true });

  const agent = await desk.agent();
  desk.record({ type: "asked", role: question.role, run: bench.runId });
  const reply = await bench.ask(agent, account, question, { budgetUsd, timeoutMs: 3 * policy.agentTimeoutMs });
  if (reply.session) desk.record({ type: "conversed", session: reply.session, worktree: bench.worktree });
  if (reply.ok) return reply.answer;
  const uncounted = ["unavailable", "provider", "interrupted"].includes(reply.failure);
  desk.record({ type: "failed", reason: reply.message, feedback: uncounted ? "" : reply.message, uncounted });
  if (uncounted && reply.failure !== "interrupted") throw new AgentUnreachable(reply.message);
  return undefined;
}
