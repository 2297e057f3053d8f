import type { InboxEntry } from "../../change/inbox-entry.ts";
import type { Intent, Opinion } from "../decision.ts";
import type { RemarkAnswer } from "../event-schema.ts";
import { eventsOf, pushedCandidates, wasDiscarded } from "../events.ts";
import type { Facts, Remark } from "../facts.ts";
import { replyKind, usersReplies } from "../replies.ts";
import { type Problem, withinLimits } from "./limits.ts";

/** For one run of the agent. A remark is never cut, so a longer one goes alone. */
const MOST_CHARACTERS = 50_000;

/** The answers that hold, by remark. One that came with a commit holds only once that commit is pushed. */
function answersIn({ history }: Facts): Map<string, RemarkAnswer & { commit?: string }> {
  const alone = eventsOf(history, "answered").flatMap(({ answers }) => answers);
  const pushed = pushedCandidates(history).flatMap(({ answers, to }) =>
    answers.map((answer) => ({ ...answer, commit: to })),
  );
  return new Map([...alone, ...pushed].map((answer) => [answer.key, answer]));
}

export function unanswered(facts: Facts): Remark[] {
  const answers = answersIn(facts);
  return facts.seen.remarks.filter(({ key, hasReply }) => !answers.has(key) && !hasReply);
}

function remarkName({ thread, author }: Remark): string {
  return `${author}'s comment${thread ? ` on ${thread.path}` : ""}`;
}

/** As many as one run can take, people's first. If those have been tried before, no bot's may make them fail again. */
function nextPart(remarks: Remark[], { history }: Facts): Remark[] {
  const people = remarks.filter(({ fromBot }) => !fromBot);
  const tried = new Set(eventsOf(history, "attempted").flatMap(({ keys }) => keys));
  const bots = people.some(({ key }) => tried.has(key)) ? [] : remarks.filter(({ fromBot }) => fromBot);
  let characters = 0;
  return [...people, ...bots].filter(({ messages }, index) => {
    characters += JSON.stringify(messages).length;
    return index === 0 || characters <= MOST_CHARACTERS;
  });
}

/** Hands the agent what is unanswered, a part at a time. `all` has the keys of everything that is wrong. */
export function onComments(facts: Facts, all: string[]): Opinion {
  const remarks = unanswered(facts);
  const problems = remarks.map(
    (remark): Problem => ({ key: remark.key, name: remarkName(remark), from: remark.fromBot ? "bot" : "person" }),
  );
  return withinLimits(facts, "comments", problems, all, (attempt) => {
    const allowed = remarks.filter(({ key }) => attempt.keys.includes(key));
    const part = nextPart(allowed, facts);
    return { type: "address", attempt: { ...attempt, keys: part.map(({ key }) => key) }, remarks: part };
  });
}

/** Sends the replies that are due. A disagreement with a person goes out only in words that the user released. */
export function onReplies(facts: Facts): Opinion {
  const { seen, history } = facts;
  const answers = answersIn(facts);
  const replied = new Set(eventsOf(history, "replied").map(({ key }) => key));
  const own = usersReplies(history);
  const actions: Intent[] = [];
  const needs: InboxEntry[] = [];
  for (const remark of seen.remarks) {
    const answer = answers.get(remark.key);
    if (!answer || replied.has(remark.key)) continue;
    const { decision, reply, commit } = answer;
    const key = replyKind(remark.key);
    // A person's comment on a line asks for something, so passing over it is put to the user like a disagreement.
    if (decision === "noted" && !remark.thread) continue;
    if (decision === "fixed" || remark.fromBot) {
      actions.push({
        type: "reply",
        remark,
        text: reply,
        commit: decision === "fixed" ? commit : undefined,
        byUser: false,
      });
      continue;
    }
    const released = own.get(key);
    if (released?.wish === "due") actions.push({ type: "reply", remark, text: released.text, byUser: true });
    // It stays in the inbox until it is posted.
    if (!wasDiscarded(history, key)) {
      const detail = remark.messages.map(({ author, body }) => `${author}: ${body}`).join("\n\n");
      needs.push({
        key,
        kind: "reply",
        title: `The agent ${decision === "noted" ? "sees nothing to do for" : "disagrees with"} ${remarkName(remark)}`,
        detail,
        draft: reply,
        remark: remark.id,
        author: remark.author,
        url: remark.url,
      });
    }
  }
  return { action: actions[0], needs };
}
