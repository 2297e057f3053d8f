import { lackOfMoney } from "../change/budget.ts";
import { HALT, nextStepOf, setbackOf } from "../change/decide.ts";
import type { InboxEntry, InboxKey } from "../change/inbox-entry.ts";
import { limitReached } from "../change/inbox-entry.ts";
import { isClear } from "../pull/decision.ts";
import type { Balance } from "../run/budget.ts";
import type { TaskSubject } from "../store/subject.ts";
import { unreachableCase } from "../system/errors.ts";
import { shortSha } from "../system/text.ts";
import { describeEnd } from "./describe.ts";
import type { TaskFacts } from "./facts.ts";
import { isOver, lastHeard, lastOf, stateOf, type TaskEventOf, type TaskHistory } from "./task.ts";
import type { TaskState } from "./task-schema.ts";

const MOST_TRIES = 3;

export type TaskCandidate = TaskEventOf<"drafted">;

type TaskIntent =
  | { type: "plan" }
  /** `resume` is a draft that was not pushed, to go on from. */
  | { type: "implement"; resume?: TaskCandidate; feedback?: string }
  | { type: "gate"; draft: TaskCandidate; guarded: boolean }
  | { type: "push"; draft: TaskCandidate }
  | { type: "open" }
  | { type: "move"; to: TaskState; why: string };

/** An intent, with the task that it was decided for. */
export type TaskAction = TaskIntent & { subject: TaskSubject };

export interface TaskDecision<Next = TaskAction> {
  turn: "user" | "agent" | "drover" | "nobody";
  reason: string;
  action?: Next;
  needs: InboxEntry[];
  /** For the inbox too, but they hold nothing up. */
  asides?: InboxEntry[];
  /** The task has work of its own that is not on the forge, so its pull request is not the whole story. */
  unpushed?: boolean;
}

type Step = TaskDecision<TaskIntent>;

function doing(action: TaskIntent, reason: string): Step {
  const turn = action.type === "plan" || action.type === "implement" ? "agent" : "drover";
  return { turn, reason, action, needs: [], unpushed: action.type !== "move" };
}

function needing(need: InboxEntry, unpushed: boolean = false): Step {
  return { turn: "user", reason: need.title, needs: [need], unpushed };
}

/** The user's last word starts the count afresh. */
function sinceUser(history: TaskHistory): TaskHistory {
  const isUsers = (event: TaskHistory[number]): boolean =>
    ["said", "retry"].includes(event.type) || (event.type === "moved" && event.by === "user");
  return history.slice(history.findLastIndex(isUsers) + 1);
}

/** How the draft that the user accepted failed its checks, until something else has come of it. */
export function failedAcceptance(history: TaskHistory): TaskEventOf<"failed"> | undefined {
  const recent = sinceUser(history);
  const last = recent.findLast(({ type }) => ["accepted", "held", "drafted", "answered"].includes(type));
  if (last?.type !== "accepted") return undefined;
  return recent.find((event): event is TaskEventOf<"failed"> => event.type === "failed" && event.sha === last.sha);
}

function withinLimits(history: TaskHistory, money: Balance[], action: TaskIntent, reason: string): Step {
  const unpaid = lackOfMoney(money, { kind: "task" });
  if (unpaid) return needing(unpaid, true);
  const recent = sinceUser(history);
  if (lastOf(recent, "halted")) return needing(HALT, true);
  const failure = lastOf(recent, "failed");
  const tries =
    recent.filter(({ type }) => type === "asked").length -
    recent.filter((event) => event.type === "failed" && event.uncounted).length;
  if (!failure?.stop && tries < MOST_TRIES) {
    const setback = failedAcceptance(history);
    return { ...doing(action, reason), asides: setback?.sha ? [setbackOf(setback.sha, setback)] : undefined };
  }
  const title = failure?.stop
    ? failure.reason
    : `Stopped after ${MOST_TRIES} tries${failure ? `; the last time, ${failure.reason}` : ""}`;
  return needing(limitReached(String(failure?.id), title, failure?.feedback), true);
}

/** Nothing, once all that the user has asked for is pushed. */
function onWork(history: TaskHistory, money: Balance[]): Step | undefined {
  const draft = lastOf(history, "drafted");
  const outcome = history.findLast(({ type }) => type === "drafted" || type === "answered");
  const later = history.filter(({ id }) => id > (outcome?.id ?? 0));
  const implement = (resume?: TaskCandidate): Step =>
    withinLimits(
      history,
      money,
      { type: "implement", resume, feedback: lastOf(later, "failed")?.feedback },
      "the agent is implementing it",
    );
  if (!draft || lastOf(later, "overtaken")) return implement();
  const unheard = (lastOf(history, "said")?.id ?? 0) > lastHeard(history);
  if (outcome?.type === "answered" || lastOf(later, "pushed")) return unheard ? implement() : undefined;
  // A push may have taken effect before it could be recorded, so it is seen through before anything else.
  const refusal = lastOf(sinceUser(later), "refused");
  const passed = lastOf(later, "passed") !== undefined && !(unheard && lastOf(later, "refused"));
  const hasFailed = later.some((event) => event.type === "failed" && event.sha === draft.sha);
  if (!refusal && !passed && (unheard || draft.unfinished || hasFailed)) return implement(draft);

  const held = lastOf(later, "held");
  const accepted = (lastOf(later, "accepted")?.id ?? 0) > (held?.id ?? 0);
  const passage = { sha: draft.sha, held: held && { ...held, detail: held.diff }, accepted, passed, refusal };
  const next = nextStepOf(passage, "The change");
  switch (next.step) {
    case "ask":
      return needing(next.entry, true);
    case "push":
      return doing({ type: "push", draft }, "pushing it");
    case "gate":
      return doing({ type: "gate", draft, guarded: next.guarded }, "checking it");
    default:
      return unreachableCase(next);
  }
}

function yourTurn(key: InboxKey, title: string, url?: string): Step {
  return needing({ key, kind: "turn", title, url });
}

function nextStep(history: TaskHistory, { summary, approved, money }: TaskFacts): Step {
  const state = stateOf(history);
  const move = (to: TaskState, why: string): Step => doing({ type: "move", to, why }, why);
  if (isOver(state)) return { turn: "nobody", reason: describeEnd(history), needs: [] };
  if (summary?.state === "merged") return move("COMPLETE", "its pull request has merged");
  if (summary?.state === "closed") return move("DROPPED", "its pull request was closed");
  if (state === "PLANNING") {
    const plan = lastOf(history, "planned");
    if (plan && plan.heard >= (lastOf(history, "said")?.id ?? 0))
      return yourTurn(`plan:${plan.id}`, "The plan is ready");
    return withinLimits(history, money, { type: "plan" }, "the agent is planning");
  }
  if (state === "MERGING" && !approved) return move("ITERATING", "the approval has ended");

  const work = onWork(history, money);
  if (work && summary?.optedOut)
    return { turn: "user", reason: `its pull request has the label "${summary.optedOut}"`, needs: [], unpushed: true };
  if (work) return state === "ITERATING" ? work : move("ITERATING", "there is more to implement");
  if (!lastOf(history, "opened")) return doing({ type: "open" }, "opening the draft");
  if (!summary || summary.state === "working" || summary.state === "waiting")
    return { turn: "drover", reason: summary?.reason ?? "looking at its pull request", needs: [] };
  // What the pull request needs is in the inbox already, under its own name.
  if (!isClear(summary.state)) return { turn: "user", reason: summary.reason, needs: [] };
  if (state === "MERGING") return { turn: "drover", reason: "about to merge it", needs: [] };
  if (state === "REVIEW" && !summary.approvedBy?.length)
    return { turn: "user", reason: "it waits for a reviewer's approval on the forge", needs: [] };
  const standing = state === "REVIEW" ? `approved by ${summary.approvedBy?.join(", ")}` : "ready for your review";
  const title = summary.state === "green" ? `green and ${standing}` : `${standing}, though ${summary.reason}`;
  return yourTurn(`${state}:${summary.sha}`, `${shortSha(summary.sha)} is ${title}`, summary.url);
}

/** The next thing to do for a task. It only ever moves one back or ends it: advancing is the user's alone. */
export function decideTask(history: TaskHistory, facts: TaskFacts): TaskDecision {
  const { action, ...decision } = nextStep(history, facts);
  return { ...decision, action: action && { ...action, subject: facts.subject } };
}
