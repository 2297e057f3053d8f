import * as v from "valibot";
import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import { writeText } from "../system/files.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { askAgent, messagesIn } from "./ask.ts";
import type { TaskSession } from "./session.ts";
import { lastOf, planPath } from "./task.ts";

const planSchema = v.object({
  plan: v.pipe(v.string(), v.nonEmpty(), v.maxLength(200_000)),
  tokens: v.pipe(v.number(), v.minValue(0)),
  title: v.nullish(v.string()),
});

export async function plan(work: TaskSession, interrupt: Interrupt): Promise<void> {
  const { task } = work;
  const history = work.history();
  const [messages, earlier] = [messagesIn(history), lastOf(history, "planned")?.plan];
  const ground = await work.ground();
  if (!lastOf(history, "drafted")) await work.setBranch(ground.base.sha);
  await using workspace = await work.openWorkspace(ground.base.sha, interrupt);
  await workspace.checkOut(ground.base);
  const said = messages.map(({ text }) => text);
  const prompt = assemble(
    instructions("plan"),
    section("The task", quotedForPrompt("request", task.request)),
    section("Your last plan", earlier && quotedForPrompt("plan", earlier)),
    section(
      "What the user has said since, oldest first",
      said.length > 0 && quotedForPrompt("messages", said.join("\n\n")),
    ),
  );
  const answer = await askAgent(work, workspace, ground, {
    role: "plan",
    prompt,
    input: { task: task.request, plan: earlier, messages: said },
    schema: planSchema,
  });
  if (!answer) return;
  writeText(planPath(task), `${answer.plan.trim()}\n`);
  work.record({
    type: "planned",
    plan: answer.plan,
    tokens: Math.round(answer.tokens),
    title: answer.title?.trim(),
    heard: messages.at(-1)?.id ?? 0,
  });
}
