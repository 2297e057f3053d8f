import * as v from "valibot";
import { quotedForPrompt, section } from "../../agent/prompt.ts";
import { fitBody, inert, marker } from "../../forge/markdown.ts";
import { TryFailed } from "../../repair/outcome.ts";
import { redact } from "../../system/redact.ts";
import type { Action } from "../decision.ts";
import type { RemarkAnswer } from "../event-schema.ts";
import type { Remark } from "../facts.ts";
import { replyKind } from "../observe/remarks.ts";
import type { Session } from "../session.ts";
import type { Repair } from "./repair.ts";

const MOST_REPLY = 4000;

const answerSchema = v.object({
  summary: v.string(),
  threads: v.array(
    v.object({ id: v.string(), decision: v.picklist(["fixed", "disagree", "noted"]), reply: v.string() }),
  ),
});

/** One agent run for the whole batch. */
export async function address(repair: Repair, remarks: Remark[]): Promise<void> {
  const { session, facts } = repair;
  const { head } = facts.commits;
  const threads = remarks.map(({ id, thread, messages }) => ({
    id,
    path: thread?.path,
    line: thread?.line,
    comments: messages,
  }));
  const situation = section("The comments", quotedForPrompt("threads", JSON.stringify(threads, null, 1)));
  const { answer, tree, inspection } = await repair.ask(head, {
    role: "comments",
    situation,
    input: { threads },
    schema: answerSchema,
  });

  const secrets = [...(await session.agent()).secrets, ...session.hosted.secrets];
  const answers: RemarkAnswer[] = [];
  for (const { id, key } of remarks) {
    const given = answer.threads.find((thread) => thread.id === id);
    if (given)
      answers.push({ key, decision: given.decision, reply: (await redact(given.reply, secrets)).slice(0, MOST_REPLY) });
  }
  const claimsFix = answers.some(({ decision }) => decision === "fixed");
  if (claimsFix && tree !== head.tree)
    return repair.propose({ tree, subject: "Address review comments", summary: answer.summary, inspection, answers });

  const standing = answers.filter(({ decision }) => decision !== "fixed");
  if (standing.length > 0) session.record({ type: "answered", answers: standing });
  if (standing.length < remarks.length)
    throw new TryFailed(
      claimsFix ? "the agent claimed a fix and changed nothing" : "the agent left a comment unanswered",
    );
}

/** The reply carries a marker, by which it is recognised if drover stops before it can record the post. */
export async function reply(
  session: Session,
  { remark, text, commit, byUser }: Extract<Action, { type: "reply" }>,
): Promise<void> {
  const { hosted, forge, number } = session;
  const { thread } = remark;
  if (!remark.hasReply) {
    const about = thread ? "" : `In reply to ${remark.url}`;
    const body = fitBody([
      marker(replyKind(remark.key)),
      about,
      commit ? `Fixed in ${commit}.` : "",
      byUser ? text : `${inert(text)}\n\n<sub>Written by drover's agent</sub>`,
    ]);
    await (thread ? forge.reply(number, thread, body) : hosted.forge.addComment(number, body));
  }
  if (thread && remark.fromBot && !thread.resolved && forge.can.resolveThreads) await forge.resolve(thread);
  session.record({ type: "replied", key: remark.key });
}
