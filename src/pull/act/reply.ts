import { fitBody, inert, marker } from "../../forge/markdown.ts";
import type { Action } from "../decision.ts";
import { replyKind } from "../observe/remarks.ts";
import type { Session } from "../session.ts";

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
