import { leaseFrom } from "../dispatch/placing.ts";
import { watchForCallOff } from "../pull/call-off.ts";
import { advancePull } from "../pull/step.ts";
import { keyOf } from "../pull/stored.ts";
import { keepAt, redChecks } from "../pull/watch.ts";
import { lockPull, PullBusyError } from "../repo/lock.ts";
import { lastEventId } from "../store/events.ts";
import { DroverError } from "../system/errors.ts";
import { attend } from "../system/presence.ts";
import { sentence } from "../system/text.ts";
import { decideTask, type TaskAction, type TaskDecision } from "./decide.ts";
import { openDraft, push, screenDraft } from "./deliver.ts";
import { taskFactsOf } from "./facts.ts";
import { implement } from "./implement.ts";
import { hasLooseEdits, salvage, UNFINISHED } from "./keep.ts";
import { plan } from "./plan.ts";
import type { TaskSession } from "./session.ts";
import { branchOf, isOver, lastOf, pullOf, standingDraft, stateOf, taskKey } from "./task.ts";

const DROP_POLL_MS = 250;
const MOST_STEPS = 200;

function decideNow(work: TaskSession): { decision: TaskDecision; lastEvent: number } {
  const history = work.history();
  return {
    decision: decideTask(history, taskFactsOf(work.store, work.task, history, work.hosted.settings)),
    lastEvent: history.at(-1)?.id ?? 0,
  };
}

/** Returns whether it was called off. */
async function perform(work: TaskSession, action: Exclude<TaskAction, { type: "move" }>): Promise<boolean> {
  const { task, options } = work;
  const session = work.session();
  const labels = async (): Promise<string[]> => (await work.ground()).policy.optOutLabels;
  using callOff = session && watchForCallOff(session, labels);
  // The user drops or halts a task without its lock, and the agent should stop spending when they do.
  const dropped = new AbortController();
  const known = work.history().length;
  const poll = setInterval(() => {
    const history = work.history();
    if (isOver(stateOf(history)) || lastOf(history.slice(known), "halted")) dropped.abort();
  }, DROP_POLL_MS);
  const unwanted = AbortSignal.any([dropped.signal, ...(callOff ? [callOff.signal] : [])]);
  const interrupt = { ...options.interrupt, stop: AbortSignal.any([options.interrupt.stop, unwanted]) };
  try {
    using _pull = session && lockPull(task.repo, session.number, options.command);
    await using _lease = session && (await leaseFrom(session.hosted, { ...options, subject: `#${session.number}` }));
    // The agent starts from a clean checkout, which would wipe what a killed agent or `attach` left there.
    const usesWorktree = action.type === "plan" || action.type === "implement";
    if (usesWorktree && hasLooseEdits(work.history()) && (await salvage(work, UNFINISHED))) return false;
    if (action.type === "plan") await plan(work, interrupt);
    else if (action.type === "implement") await implement(work, action, interrupt);
    else if (action.type === "gate") await screenDraft(work, action.draft, action.guarded, interrupt);
    else if (action.type === "push") await push(work, action.draft);
    else await openDraft(work);
  } catch (error) {
    if (!unwanted.aborted) throw error;
    if (hasLooseEdits(work.history())) await salvage(work, UNFINISHED);
  } finally {
    clearInterval(poll);
  }
  return unwanted.aborted;
}

/** A task that ends by itself says where its unpushed work is. */
function leftBehind(work: TaskSession): string {
  const history = work.history();
  const last = standingDraft(history);
  if (!last || last.sha === lastOf(history, "pushed")?.sha) return "";
  return `; unpushed work is on the branch ${branchOf(work.task)} in ${work.hosted.clone.commonDir}`;
}

/** Returns whether the last look at the pull request will do for the next decision. */
async function carryOut(work: TaskSession, action: TaskAction, reason: string, lastEvent: number): Promise<boolean> {
  const { task, options } = work;
  const isCurrent = (): boolean => lastEventId(work.store, action.subject) === lastEvent;
  if (action.type === "move") {
    const why = action.why + (isOver(action.to) ? leftBehind(work) : "");
    work.store.transaction(() => isCurrent() && work.record({ type: "moved", to: action.to, by: "drover", why }));
    return true;
  }
  using _lock = lockPull(task.repo, `task-${task.id}`, options.command);
  if (!isCurrent()) return false;
  const last = work.history().at(-1);
  if (last?.type === "failed") options.say(`The last try failed: ${last.reason}`);
  options.say(sentence(reason));
  return !(await perform(work, action)) && action.type === "implement";
}

function attendTask({ store, task }: TaskSession): Disposable {
  const number = pullOf(store, task);
  const present = new DisposableStack();
  present.use(attend(taskKey(task)));
  if (number !== undefined) present.use(attend(keyOf({ repo: task.repo, number })));
  return present;
}

/** Does all that can be done now: the task's own work first, and then the loop that every pull request has. */
export async function stepTask(
  work: TaskSession,
  wanted: (type: string) => boolean = () => true,
): Promise<TaskDecision> {
  using _present = attendTask(work);
  let looked = false;
  for (let step = 0; step < MOST_STEPS; step++) {
    work.options.interrupt.stop.throwIfAborted();
    work.hosted.requireState();
    const session = work.session();
    if (session && !looked && decideNow(work).decision.turn !== "nobody") {
      // The pull request is left alone while the task has work of its own, or has a move to make.
      const mayAct = (): boolean => !decideNow(work).decision.unpushed && decideNow(work).decision.turn !== "nobody";
      await advancePull(
        session,
        ({ decision: { action } }) =>
          action !== undefined && wanted(action.type) && (action.type === "dequeue" || mayAct()),
      );
    }
    const { decision, lastEvent } = decideNow(work);
    const { action } = decision;
    if (!action || !(action.type === "move" || wanted(action.type))) return decision;
    looked = await carryOut(work, action, decision.reason, lastEvent);
  }
  throw new DroverError(`Task ${work.task.id} did not come to rest in ${MOST_STEPS} steps.`);
}

/** Stays with a task until it is the user's turn or it is over. */
export async function driveTask(work: TaskSession, deadline: number): Promise<TaskDecision> {
  const isDone = ({ turn }: TaskDecision): boolean => turn === "user" || turn === "nobody";
  // What the user said is stored, so another drover that is at work on the task is waited for.
  const step = (): Promise<TaskDecision> =>
    stepTask(work).catch((error: unknown) => {
      if (!(error instanceof PullBusyError)) throw error;
      return { turn: "drover", reason: error.message, needs: [] };
    });
  using _present = attendTask(work);
  const hasNews = redChecks(() => work.session());
  return await keepAt(work.options, { step, reasonOf: ({ reason }) => reason, isDone, deadline, hasNews });
}

/** Notices what has happened to its pull request, and does no work. */
export function refreshTask(work: TaskSession): Promise<TaskDecision> {
  return stepTask(work, () => false);
}
