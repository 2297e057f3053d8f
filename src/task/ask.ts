import type { Question } from "../agent/agent.ts";
import { CannotCommit, proveSigning } from "../git/author.ts";
import { AgentUnreachable } from "../repair/job.ts";
import type { AgentWorkspace } from "../run/agent-workspace.ts";
import { budgetsOf } from "../run/budget.ts";
import { Purse } from "../run/purse.ts";
import { taskSubject } from "../store/subject.ts";
import type { Ground, TaskSession } from "./session.ts";
import type { TaskHistory } from "./task.ts";

export function messagesIn(history: TaskHistory): { id: number; text: string }[] {
  return history.flatMap((event) => (event.type === "said" ? [event] : []));
}

async function whyNoCommit(work: TaskSession): Promise<string | undefined> {
  try {
    await proveSigning(await work.author(), work.options.interrupt.stop);
    return undefined;
  } catch (error) {
    if (!(error instanceof CannotCommit)) throw error;
    return error.message;
  }
}

/** Asks within the task's budget, and only if its work could be committed. With no answer it records why, and returns nothing. */
export async function askAgent<Answer extends object>(
  work: TaskSession,
  workspace: AgentWorkspace,
  { policy }: Ground,
  question: Question<Answer> & { role: "plan" | "implement" },
): Promise<Answer | undefined> {
  const budgets = budgetsOf(work.hosted.settings);
  using purse = new Purse(work.store, { subject: taskSubject(work.task), budgets }, work.options.say);
  if (!(await purse.reserveAhead(workspace.interrupt.stop))) return void work.record({ type: "ran-out", budgets });
  const obstacle = await whyNoCommit(work);
  if (obstacle) return void work.record({ type: "failed", reason: obstacle, feedback: "", stop: true });

  const agent = await work.agent();
  work.record({ type: "asked", role: question.role, run: workspace.runId });
  const reply = await workspace.ask(agent, question, { purse, timeoutMs: 3 * policy.agentTimeoutMs });
  if (reply.session) work.record({ type: "conversed", session: reply.session, worktree: workspace.worktree });
  // An agent that stops because its money has run out has not found the task too hard.
  if (purse.ranShort && (!reply.ok || ("outcome" in reply.answer && reply.answer.outcome === "gave_up")))
    return void work.record({ type: "failed", reason: "the agent ran out of money", feedback: "", uncounted: true });
  if (reply.ok) return reply.answer;
  const uncounted = ["unavailable", "provider", "interrupted"].includes(reply.failure);
  work.record({ type: "failed", reason: reply.message, feedback: uncounted ? "" : reply.message, uncounted });
  if (uncounted && reply.failure !== "interrupted") throw new AgentUnreachable(reply.message);
  return undefined;
}
