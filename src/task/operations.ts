// What the user can do to a task. The command line and the dashboard both call these, and nothing else does.
import { pushRemote } from "../check/branch.ts";
import { Hosted } from "../check/hosted.ts";
import type { Project } from "../check/project.ts";
import { approvalIn, type PullEvent } from "../shepherd/events.ts";
import { approve, type Difference, differenceFromSeen, withdraw } from "../shepherd/landing/approve.ts";
import { markShown } from "../shepherd/landing/shown.ts";
import { pullAccount } from "../shepherd/session.ts";
import { look } from "../shepherd/step.ts";
import { appendEvent, lastEventId, readEvents } from "../store/events.ts";
import { store } from "../store/store.ts";
import { insertTask } from "../store/tasks.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import { decideTask } from "./decide.ts";
import type { Desk } from "./desk.ts";
import { pullFactsOf } from "./overview.ts";
import {
  accountOf,
  findTask,
  historyOf,
  isOver,
  lastOf,
  record,
  stateOf,
  type Task,
  type TaskEvent,
  type TaskFacts,
} from "./task.ts";
import {
  type Condition,
  enabledRepos,
  type TaskState,
  WORKFLOWS,
  type Workflow,
  type WorkflowName,
} from "./workflows.ts";

const MOST_CHARACTERS = 100_000;

function checked(text: string, what: string): string {
  if (!text.trim()) throw new DroverError(`${what} is empty.`);
  if (text.length > MOST_CHARACTERS) throw new DroverError(`${what} has over ${MOST_CHARACTERS} characters.`);
  return text.trim();
}

export interface NewTask {
  request?: string;
  issue?: number;
  workflow?: WorkflowName;
  base?: string;
}

export async function describeTask(project: Project, wanted: NewTask): Promise<TaskFacts> {
  const enabled = enabledRepos()[project.scope.repo]?.workflows ?? [];
  const workflow = wanted.workflow ?? enabled.at(-1);
  if (!workflow || !enabled.includes(workflow)) {
    throw new DroverError(
      `This repository has not opted in. Run "drover task enable${wanted.workflow ? ` ${wanted.workflow}` : ""}" first.`,
    );
  }
  const { forge } = await Hosted.of(project);
  const progress = await forge.progress();
  // Throws for a branch that does not exist, on which a task could never start.
  if (wanted.base !== undefined) await progress.rules(wanted.base);
  const issue = wanted.issue === undefined ? undefined : await progress.issue(wanted.issue);
  const request = checked([issue?.title, issue?.body, wanted.request].filter(Boolean).join("\n\n"), "The task");
  const words =
    request
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]+/g) ?? [];
  const slug = [...words.slice(0, 4).map((word) => word.slice(0, 12)), newId().slice(-4)].join("-");
  const { owner, name } = (await pushRemote(project)).address;
  const place = {
    repo: project.scope.repo,
    address: forge.address,
    headRepo: { owner, name },
    clone: project.clone.worktree ?? project.clone.commonDir,
  };
  return {
    ...place,
    workflow,
    request,
    issue: wanted.issue,
    slug,
    base: wanted.base ?? (await progress.defaultBranch()),
  };
}

export function createTask(facts: TaskFacts): Task {
  return findTask(insertTask(facts));
}

/** Records the events, and in the same transaction ends any approval of the task's pull request. Returns whether there was one. */
function recordAndUnapprove(task: Task, events: (state: TaskState) => TaskEvent[]): boolean {
  const change = store().transaction(() => {
    const history = historyOf(task);
    const state = stateOf(history);
    for (const event of events(state)) record(task, event);
    const number = lastOf(history, "opened")?.number;
    const account = pullAccount(task.repo, number ?? 0);
    const approved = number !== undefined && approvalIn(readEvents<PullEvent>(account)) !== undefined;
    if (approved) appendEvent(account, { type: "unapproved" });
    return approved || state === "MERGING";
  });
  return change.immediate();
}

function refuseIfOver({ id }: Task, state: TaskState): void {
  if (isOver(state)) throw new DroverError(`Task ${id} is ${state}.`);
}

/** Feedback on a task that is past ITERATING takes it back there. Returns whether it had been approved to merge. */
export function say(task: Task, text: string): boolean {
  const said: TaskEvent = { type: "said", text: checked(text, "The message") };
  return recordAndUnapprove(task, (state) => {
    refuseIfOver(task, state);
    return state === "REVIEW" || state === "MERGING" ? [said, { type: "moved", to: "ITERATING", by: "user" }] : [said];
  });
}

export function back(task: Task): void {
  recordAndUnapprove(task, (state) => {
    refuseIfOver(task, state);
    if (state === "PLANNING")
      throw new DroverError(`Task ${task.id} has nothing to go back to. "drover task advance" approves its plan.`);
    return state === "ITERATING" ? [{ type: "retry" }] : [{ type: "moved", to: "ITERATING", by: "user" }];
  });
}

export function drop(task: Task): void {
  recordAndUnapprove(task, (state) => {
    if (state === "COMPLETE") refuseIfOver(task, state);
    return state === "DROPPED" ? [] : [{ type: "moved", to: "DROPPED", by: "user", why: "you dropped it" }];
  });
}

/** After `say`, `back` or `drop`: takes the pull request out of the queue at once. Returns whether it has merged. */
export async function leaveQueue(desk: Desk): Promise<boolean> {
  const session = await desk.session();
  return session !== undefined && withdraw(session);
}

export type Advanced =
  | { outcome: "advanced" | "under-way" }
  | { outcome: "lacks"; condition: Condition; why: string; difference?: Difference };

/** Moves a task on, if what drover has just observed meets the workflow's conditions. `sha` is the commit that the user saw. */
export async function advanceTask(desk: Desk, sha: string | undefined, dryRun: boolean = false): Promise<Advanced> {
  const { task } = desk;
  const history = desk.history();
  const state = stateOf(history);
  refuseIfOver(task, state);
  const next = (WORKFLOWS[task.workflow] as Workflow)[state];
  if (!next) return { outcome: "under-way" };
  const session = await desk.session();
  const seen = session && (await look(session, dryRun));
  if (seen && !seen.scene) return { outcome: "under-way" };
  const decision = decideTask(history, { ...pullFactsOf(task, history), view: seen?.view });

  for (const condition of next.given) {
    const lacks = (why: string, difference?: Difference): Advanced => ({
      outcome: "lacks",
      condition,
      why,
      difference,
    });
    if ((condition === "planned" || condition === "pushed") && decision.unpushed) return lacks(decision.reason);
    if (condition === "green" && seen?.view.state !== "green") return lacks(seen?.view.reason ?? decision.reason);
    if (condition === "peer-approved" && !seen?.view.approvedBy?.length)
      return lacks("no reviewer has approved this commit on the forge");
    const difference =
      condition === "seen" && session && seen?.scene ? await differenceFromSeen(session, seen.scene, sha) : undefined;
    if (difference && seen && !dryRun) markShown(seen.view, difference.head);
    if (difference) return lacks(difference.explanation, difference);
  }
  if (dryRun) return { outcome: "advanced" };

  if (next.to === "REVIEW" && session && seen?.view.draft) await session.progress.markReady(session.number);
  const move = store().transaction(() => {
    if (lastEventId(accountOf(task)) !== (history.at(-1)?.id ?? 0))
      throw new DroverError(`Task ${task.id} has just changed. Look at it again first.`, ExitCode.needsYou);
    record(task, { type: "moved", to: next.to, by: "user", sha: seen?.view.sha });
    if (next.to === "MERGING" && session && seen?.scene) approve(session, seen.scene);
  });
  move.immediate();
  return { outcome: "advanced" };
}
