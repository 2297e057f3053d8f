import * as v from "valibot";
import { quotedForPrompt, section } from "../agent/prompt.ts";
import type { RemarkToAnswer, Repaired, RepairJob, RepairTools } from "./job.ts";
import { askToEdit } from "./job.ts";

const answerSchema = v.object({
  summary: v.string(),
  threads: v.array(
    v.object({ id: v.string(), decision: v.picklist(["fixed", "disagree", "noted"]), reply: v.string() }),
  ),
});

/** One agent run for these remarks, each of them whole. */
export async function address(job: RepairJob, tools: RepairTools, remarks: RemarkToAnswer[]): Promise<Repaired> {
  const { head } = job;
  const threads = remarks.map(({ key: _, ...thread }) => thread);
  const situation = section("The comments", quotedForPrompt("threads", JSON.stringify(threads, null, 1)));
  const question = { role: "comments", situation, input: { threads }, schema: answerSchema } as const;
  const { answer, tree } = await askToEdit(job, tools, head, question);

  const answers = remarks.flatMap(({ id, key }) => {
    const given = answer.threads.find((thread) => thread.id === id);
    return given ? [{ key, decision: given.decision, reply: given.reply }] : [];
  });
  const claimsFix = answers.some(({ decision }) => decision === "fixed");
  if (claimsFix && tree !== head.tree) {
    const subject = "Address review comments";
    return { edits: { tree, subject, summary: answer.summary, turns: [[head.tree, tree]] }, answers };
  }
  const standing = answers.filter(({ decision }) => decision !== "fixed");
  const shortfall = claimsFix ? "the agent claimed a fix and changed nothing" : "the agent left a comment unanswered";
  return { answers: standing, shortfall: standing.length < remarks.length ? shortfall : undefined };
}
