import * as v from "valibot";
import { assemble, instructions, quoted, section } from "../agent/prompt.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { isAncestor, makeCommit, mergeTrees } from "../git/history.ts";
import { AgentUnreachable, commitText, outcomeSchema } from "../shepherd/repair/repair.ts";
import type { Question, Workbench } from "../shepherd/repair/workbench.ts";
import { spentSince } from "../store/spend.ts";
import { writeText } from "../system/files.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { redact } from "../system/redact.ts";
import { shortSha } from "../system/text.ts";
import type { Draft, TaskAction } from "./decide.ts";
import type { Desk, Ground } from "./desk.ts";
import { titleOf } from "./overview.ts";
import { accountOf, branchOf, lastOf, planPath, type TaskHistory } from "./task.ts";

const planSchema = v.object({
  plan: v.pipe(v.string(), v.nonEmpty(), v.maxLength(200_000)),
  tokens: v.pipe(v.number(), v.minValue(0)),
  title: v.nullish(v.string()),
});

function messagesIn(history: TaskHistory): { id: number; text: string }[] {
  return history.flatMap((event) => (event.type === "said" ? [event] : []));
}

/** Asks within the task's budget. With no answer it records why, and returns nothing. */
async function askAgent<Answer>(
  desk: Desk,
  bench: Workbench,
  { policy }: Ground,
  question: Question<Answer> & { role: "plan" | "implement" },
): Promise<Answer | undefined> {
  const account = accountOf(desk.task);
  const [forTask, today] = [
    spentSince(lastOf(desk.history(), "retry")?.at ?? 0, account),
    spentSince(new Date().setHours(0, 0, 0, 0)),
  ];
  const budgetUsd = Math.min(policy.pullBudgetUsd - forTask.costUsd, policy.dayBudgetUsd - today.costUsd);
  if (budgetUsd <= 0)
    return void desk.record({
      type: "failed",
      reason: "The budget is used up (pr_budget_usd or day_budget_usd)",
      feedback: "",
      stop: true,
    });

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

export async function plan(desk: Desk, interrupt: Interrupt): Promise<void> {
  const { task } = desk;
  const history = desk.history();
  const [messages, earlier] = [messagesIn(history), lastOf(history, "planned")?.plan];
  const ground = await desk.ground();
  if (!lastOf(history, "drafted")) await desk.setBranch(ground.base.sha);
  await using bench = await desk.workbench(ground.base.sha, interrupt);
  await bench.checkOut(ground.base);
  const said = messages.map(({ text }) => text);
  const prompt = assemble(
    instructions("plan"),
    section("The task", quoted("request", task.request)),
    section("Your last plan", earlier && quoted("plan", earlier)),
    section("What the user has said since, oldest first", said.length > 0 && quoted("messages", said.join("\n\n"))),
  );
  const answer = await askAgent(desk, bench, ground, {
    role: "plan",
    prompt,
    input: { task: task.request, plan: earlier, messages: said },
    schema: planSchema,
  });
  if (!answer) return;
  writeText(planPath(task), `${answer.plan.trim()}\n`);
  desk.record({
    type: "planned",
    plan: answer.plan,
    tokens: Math.round(answer.tokens),
    title: answer.title?.trim(),
    heard: messages.at(-1)?.id ?? 0,
  });
}

/** The commit that new work goes on top of: the pull request's head, the last push, or else the base. */
export async function startingPoint(desk: Desk, base: Commit): Promise<Commit> {
  const { hosted } = desk;
  const history = desk.history();
  const [opened, pushed] = [lastOf(history, "opened"), lastOf(history, "pushed")];
  if (opened) return (await hosted.fetchPull(await hosted.pulls.get(opened.number), base.sha)).head;
  return pushed ? resolveCommit(hosted.project.clone, pushed.sha) : base;
}

/** Puts a tree on the task's branch as one commit on top of `from`. */
export async function draft(
  desk: Desk,
  work: { tree: string; from: string; summary: string; heard: number; unfinished?: boolean },
  secrets: string[] = [],
): Promise<void> {
  const history = desk.history();
  const known = [...secrets, ...desk.hosted.secrets];
  const subject = lastOf(history, "pushed") ? "Apply feedback" : titleOf(desk.task, history);
  const message = `${await commitText(subject, known)}\n\n${await commitText(work.summary, known)}`;
  const { sha } = await makeCommit(desk.hosted.project.clone, work.tree, [work.from], message);
  await desk.setBranch(sha);
  desk.record({
    type: "drafted",
    sha,
    from: work.from,
    summary: await redact(work.summary.slice(0, 4000), known),
    heard: work.heard,
    unfinished: work.unfinished,
  });
}

/** Puts a draft on top of what was pushed ahead of it. It may hold the user's own edits, so it is never thrown away. */
async function carryOver(desk: Desk, { sha, from, summary, heard }: Draft, head: Commit): Promise<boolean> {
  const { clone } = desk.hosted.project;
  // After a forced push, merging would bring back what was taken out.
  const isAhead = head.sha !== from && (await isAncestor(clone, from, head.sha));
  const merged = isAhead ? await mergeTrees(clone, head.sha, sha) : undefined;
  if (merged?.conflicts.length === 0 && merged.tree !== head.tree) {
    await draft(desk, { tree: merged.tree, from: head.sha, summary, heard });
    return true;
  }
  const branch = `${branchOf(desk.task)}-${shortSha(sha)}`;
  await clone.git.run(["update-ref", `refs/heads/${branch}`, sha]);
  desk.options.say(`${shortSha(sha)} no longer fits the branch. It is kept on ${branch} in ${clone.commonDir}`);
  return false;
}

export async function implement(
  desk: Desk,
  { resume, feedback }: Extract<TaskAction, { type: "implement" }>,
  interrupt: Interrupt,
): Promise<void> {
  const { task, hosted } = desk;
  const history = desk.history();
  const ground = await desk.ground();
  const from = await (resume ? resolveCommit(hosted.project.clone, resume.from) : startingPoint(desk, ground.base));
  const last = lastOf(history, "drafted");
  if (last && (lastOf(history, "overtaken")?.id ?? 0) > last.id && (await carryOver(desk, last, from))) return;
  const start = resume ? await resolveCommit(hosted.project.clone, resume.sha) : from;
  await using bench = await desk.workbench(start.sha, interrupt);
  await bench.prepare(start, ground.baseConfig);

  const approved = lastOf(history, "planned");
  const messages = messagesIn(history);
  const said = messages.filter(({ id }) => id > (approved?.heard ?? 0)).map(({ text }) => text);
  const progress =
    lastOf(history, "pushed") || resume
      ? "Earlier work on this task is already in the checkout. Build on it."
      : undefined;
  const prompt = assemble(
    instructions("implement"),
    instructions("repairing"),
    section("The task", quoted("request", task.request)),
    section("The plan that the user approved", quoted("plan", approved?.plan ?? "")),
    section("Where things stand", progress),
    section("The user's feedback, oldest first", said.length > 0 && quoted("messages", said.join("\n\n"))),
    section("Why the last try was not pushed", feedback && quoted("feedback", feedback)),
  );
  const input = { task: task.request, plan: approved?.plan, messages: said, feedback };
  const answer = await askAgent(desk, bench, ground, { role: "implement", prompt, input, schema: outcomeSchema });

  // Whatever became of the agent, its edits are kept.
  const tree = await bench.capture();
  const heard = messages.at(-1)?.id ?? 0;
  if (answer?.outcome === "done" && tree !== from.tree)
    return draft(desk, { tree, from: from.sha, summary: answer.summary, heard }, (await desk.agent()).secrets);
  if (tree !== start.tree && tree !== from.tree)
    await draft(desk, { tree, from: from.sha, summary: "Unfinished work.", heard, unfinished: true });
  if (!answer) return;
  const why = `The agent ${answer.outcome === "gave_up" ? "gave up" : "changed nothing"}: ${answer.summary}`;
  desk.record({ type: "failed", reason: why.slice(0, 500), feedback: why.slice(0, 4000), stop: true });
}
