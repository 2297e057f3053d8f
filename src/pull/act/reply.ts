import { ForgeError } from "../../forge/forge.ts";
import { withoutRetryAdvice } from "../../forge/http/failures.ts";
import { fitBody, inert, marker } from "../../forge/markdown.ts";
import type { Action } from "../decision.ts";
import { AGENTS_SIGNATURE } from "../observe/remarks.ts";
import { replyKind, usersReplies } from "../replies.ts";
import type { Session } from "../session.ts";

type Reply = Extract<Action, { type: "reply" }>;

async function post({ forge, number }: Session, { remark, text, commit, byUser }: Reply): Promise<void> {
  const { thread } = remark;
  const body = fitBody([
    marker(replyKind(remark.key)),
    thread ? "" : `In reply to ${remark.url}`,
    commit ? `Fixed in ${commit}.` : "",
    byUser ? text : `${inert(text)}\n\n${AGENTS_SIGNATURE}`,
  ]);
  await (thread ? forge.reply(number, thread, body) : forge.addComment(number, body));
}

function outcomeOf(error: unknown): "refused" | "deferred" | "unknown" {
  if (!(error instanceof ForgeError)) return "unknown";
  if (error.retryAt !== undefined) return "deferred";
  return error.failure === "unreachable" || error.failure === "unavailable" ? "unknown" : "refused";
}

/** Returns whether it was posted. One that the forge refuses goes back to the user, and holds up nothing else. */
async function postForUser(session: Session, action: Reply): Promise<boolean> {
  const key = replyKind(action.remark.key);
  // In one step, so that a cancel either prevents the call or learns of it.
  const isWanted = session.store.transaction(() => {
    const now = usersReplies(session.history()).get(key);
    if (now?.wish !== "due" || now.text !== action.text) return false;
    session.record({ type: "replying", key });
    return true;
  });
  if (!isWanted) return false;
  try {
    await post(session, action);
    return true;
  } catch (error) {
    const outcome = outcomeOf(error);
    session.record({ type: "unreplied", key, outcome, message: withoutRetryAdvice(error) });
    if (outcome === "refused") return false;
    throw error;
  }
}

/** The reply carries a marker, by which it is recognised if drover stops before it can record the post. */
export async function reply(session: Session, action: Reply): Promise<void> {
  const { forge } = session;
  const { remark, byUser } = action;
  const { thread } = remark;
  if (!remark.hasReply) {
    if (!byUser) await post(session, action);
    else if (!(await postForUser(session, action))) return;
  }
  if (thread && remark.fromBot && !thread.resolved && forge.can.resolveThreads) await forge.resolve(thread);
  session.record({ type: "replied", key: remark.key, byUser });
}
