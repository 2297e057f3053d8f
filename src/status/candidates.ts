import { heldKey } from "../change/decide.ts";
import { type History, wasDiscarded } from "../pull/events.ts";
import type { TaskHistory } from "../task/task.ts";

/** A commit that drover made and has not pushed. */
export interface Unpushed {
  sha: string;
  /** The commit that it is on top of. */
  from: string;
  /** What became of it, in a few words. */
  fate: string;
}

/** A task's own drafts since its work last stood on the forge, newest first. */
export function unpushedDrafts(history: TaskHistory): Unpushed[] {
  const recent = history.slice(history.findLastIndex(({ type }) => type === "pushed" || type === "answered") + 1);
  const drafts = new Map<string, Unpushed>();
  for (const event of recent) {
    if (event.type === "drafted")
      drafts.set(event.sha, { sha: event.sha, from: event.from, fate: event.unfinished ? "unfinished" : "not pushed" });
    const draft = "sha" in event && drafts.get(event.sha ?? "");
    if (draft && event.type === "held") draft.fate = "held";
    if (draft && event.type === "accepted") draft.fate = "not pushed";
    // Only the user fails a draft that is held.
    if (draft && event.type === "failed") draft.fate = draft.fate === "held" ? "discarded" : "failed its checks";
  }
  return [...drafts.values()].reverse();
}

function repairIn(event: History[number], history: History): Unpushed | undefined {
  if (event.type === "failed" && event.commit)
    return { sha: event.commit, from: event.head, fate: "failed its checks" };
  if (event.type === "unfinished") return { sha: event.to, from: event.from, fate: "unfinished" };
  if (!("candidate" in event)) return undefined;
  const { to: sha, from } = event.candidate;
  if (event.type === "prepared") return { sha, from, fate: "not pushed" };
  return { sha, from, fate: wasDiscarded(history, heldKey(sha)) ? "discarded" : "held" };
}

/** The repairs that were made on top of this head, newest first. */
function unpushedRepairs(history: History, head: string): Unpushed[] {
  const repairs = new Map<string, Unpushed>();
  for (const event of history) {
    const repair = repairIn(event, history);
    if (repair?.from === head) repairs.set(repair.sha, repair);
    if (event.type === "pushed") repairs.delete(event.to);
  }
  return [...repairs.values()].reverse();
}

/** All that drover has made for a task or a pull request and that is not on the forge. The task's own come first. */
export function candidatesOf(task: TaskHistory, history: History, pull: { sha: string } | undefined): Unpushed[] {
  const all = [...unpushedDrafts(task), ...(pull ? unpushedRepairs(history, pull.sha) : [])];
  return all.filter(({ sha }) => sha !== pull?.sha);
}
