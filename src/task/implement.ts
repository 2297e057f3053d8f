import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import { checkOutInstalled } from "../dispatch/repair.ts";
import { resolveCommit } from "../git/clone.ts";
import { outcomeSchema } from "../repair/job.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { askAgent, messagesIn } from "./ask.ts";
import type { TaskAction } from "./decide.ts";
import { carryOver, draft, startingPoint, storable } from "./drafts.ts";
import type { TaskSession } from "./session.ts";
import { lastHeard, lastOf } from "./task.ts";

export async function implement(
  work: TaskSession,
  { resume, feedback }: Extract<TaskAction, { type: "implement" }>,
  interrupt: Interrupt,
): Promise<void> {
  const { task, hosted } = work;
  const history = work.history();
  const ground = await work.ground();
  const from = await (resume ? resolveCommit(hosted.clone, resume.from) : startingPoint(work, ground.base));
  const last = lastOf(history, "drafted");
  const fate = history.findLast(({ type }) => ["drafted", "overtaken", "answered"].includes(type));
  if (last && fate?.type === "overtaken" && (await carryOver(work, last, from, ground.base))) return;
  const start = resume ? await resolveCommit(hosted.clone, resume.sha) : from;
  await using workspace = await work.openWorkspace(start.sha, interrupt);
  await checkOutInstalled(workspace, start, { ...ground, background: !work.options.display });

  const approved = lastOf(history, "planned");
  const messages = messagesIn(history);
  const said = messages.filter(({ id }) => id > (approved?.heard ?? 0)).map(({ text }) => text);
  const forge =
    lastOf(history, "pushed") || resume
      ? "Earlier work on this task is already in the checkout. Build on it."
      : undefined;
  const prompt = assemble(
    instructions("implement"),
    instructions("repairing"),
    section("The task", quotedForPrompt("request", task.request)),
    section("The plan that the user approved", quotedForPrompt("plan", approved?.plan ?? "")),
    section("Where things stand", forge),
    section("The user's feedback, oldest first", said.length > 0 && quotedForPrompt("messages", said.join("\n\n"))),
    section("Why the last try was not pushed", feedback && quotedForPrompt("feedback", feedback)),
  );
  const input = { task: task.request, plan: approved?.plan, messages: said, feedback };
  const answer = await askAgent(work, workspace, ground, { role: "implement", prompt, input, schema: outcomeSchema });

  // Whatever became of the agent, its edits are kept.
  const tree = await workspace.capture();
  const heard = messages.at(-1)?.id ?? 0;
  if (answer?.outcome === "done" && tree !== from.tree)
    return draft(work, { tree, from: from.sha, summary: answer.summary, heard }, (await work.agent()).secrets);
  // With a change on the forge already, the user may only have asked something.
  if (answer?.outcome === "done" && lastOf(history, "pushed") && heard > lastHeard(history)) {
    // It has taken an unpushed draft back, so nothing may go on from that.
    if (resume) await Promise.all([workspace.checkOut(from), work.setBranch(from.sha)]);
    const text = await storable(work, { summary: answer.summary, from: from.sha }, (await work.agent()).secrets);
    return work.record({ type: "answered", text, heard });
  }
  if (tree !== start.tree && tree !== from.tree)
    await draft(work, { tree, from: from.sha, summary: "Unfinished work.", heard, unfinished: true });
  if (!answer) return;
  const why = `The agent ${answer.outcome === "gave_up" ? "gave up" : "changed nothing"}: ${answer.summary}`;
  work.record({ type: "failed", reason: why.slice(0, 500), feedback: why.slice(0, 4000), stop: true });
}
