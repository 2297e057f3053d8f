import * as v from "valibot";
import { DEFAULT_WAIT_MS } from "../config/defaults.ts";
import { baseAddress } from "../forge/remotes.ts";
import type { Refusal } from "../pull/merge/approve.ts";
import { withdrawWhenStopped } from "../pull/merge/withdraw.ts";
import { openRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";
import { advanceTask } from "../task/advance.ts";
import { attachTo } from "../task/attach.ts";
import { createTask, describeTask } from "../task/create.ts";
import { driveTask, refreshTask } from "../task/drive.ts";
import type { Kept } from "../task/keep.ts";
import { TaskSession } from "../task/session.ts";
import { back, drop, say } from "../task/steer.ts";
import type { Task, TaskHistory } from "../task/task.ts";
import { findTask, historyOf, lastOf, stateOf } from "../task/task.ts";
import type { WorkflowName } from "../task/workflows.ts";
import { enable, enabledRepos, WORKFLOWS } from "../task/workflows.ts";
import type { OpContext } from "./context.ts";
import { callerOf, checked, maybeFlag, maybeMs, maybeText, positive } from "./context.ts";
import { noteDifference } from "./pulls.ts";
import type { TaskReport } from "./read-tasks.ts";
import { chosenTask, reportOnTask, whichTask } from "./read-tasks.ts";

const workflowName = v.picklist(Object.keys(WORKFLOWS) as WorkflowName[]);

const driving = {
  /** After the user's word: stay with it until it is their turn, leave it to the service, or leave it to the caller. */
  drive: v.optional(v.picklist(["wait", "detach", "no"]), "wait"),
  provider: maybeText,
  timeout: maybeMs,
  dryRun: maybeFlag,
};
const taskInput = v.object({ ...whichTask, ...driving });
export type TaskInput = v.InferInput<typeof taskInput>;
type Driving = Omit<v.InferOutput<typeof taskInput>, "id">;

export interface WouldDo {
  outcome: "would";
  would: string;
}

export interface Stepped {
  outcome: "stepped";
  report: TaskReport;
  /** It got as far as this call could take it, and nothing stopped it on the way. */
  arrived: boolean;
}

const would = (what: string): WouldDo => ({ outcome: "would", would: what });

function taskSessionFor(context: OpContext, task: Task, { provider }: Driving): Promise<TaskSession> {
  return TaskSession.open(task, callerOf(context, { provider }));
}

function withdrawOnStop({ attended }: OpContext, work: TaskSession, { dryRun }: Driving): AsyncDisposable | undefined {
  const session = attended && !dryRun ? work.session() : undefined;
  return session && withdrawWhenStopped(session);
}

async function drive(context: OpContext, work: TaskSession, how: Driving): Promise<Stepped> {
  const wasMerging = stateOf(work.history()) === "MERGING";
  const detached = lastOf(work.history(), "detached");
  const isNews = detached ? how.provider && how.provider !== detached.provider : how.drive === "detach";
  if (isNews) work.record({ type: "detached", provider: how.provider });
  const decision =
    how.drive === "wait" ? await driveTask(work, Date.now() + (how.timeout ?? DEFAULT_WAIT_MS)) : undefined;
  const report = reportOnTask(context, work.task);
  const { state } = report.row;
  const atRest =
    decision?.needs.some(({ kind }) => kind === "turn") || (state === "REVIEW" && decision?.turn === "user");
  return { outcome: "stepped", report, arrived: !decision || state === "COMPLETE" || (Boolean(atRest) && !wasMerging) };
}

/** Opts the folder's repository in, and returns its identity. */
export async function enableTasks({ store, cwd }: OpContext, input: { workflow: WorkflowName }): Promise<string> {
  const { workflow } = checked(v.object({ workflow: workflowName }), input);
  const { id, remotes, clone } = await openRepo(store, cwd);
  enable(store, id, { address: baseAddress(remotes), clone: clone.worktree ?? clone.commonDir }, workflow);
  return id;
}

const newInput = v.object({
  ...driving,
  /** One that has opted in. By default, the folder's. */
  repo: maybeText,
  request: maybeText,
  issue: v.optional(positive),
  workflow: v.optional(workflowName),
  base: maybeText,
});

export async function newTask(context: OpContext, given: v.InferInput<typeof newInput>): Promise<WouldDo | Stepped> {
  const input = checked(newInput, given);
  const { store } = context;
  const folder = input.repo === undefined ? context.cwd : enabledRepos(store)[input.repo]?.clone;
  if (!folder) throw new DroverError('That repository has not opted in. Run "drover task enable" in it.');
  const facts = await describeTask(await openRepo(store, folder), input);
  if (input.dryRun)
    return would(`start a ${facts.workflow} task on ${facts.base}, and have the agent plan: ${facts.request}`);
  const task = createTask(store, facts);
  const text = `Started task ${task.id}. If this is interrupted, "drover task resume ${task.id}" goes on.`;
  if (context.attended) context.emit({ type: "notice", text });
  // It is stored, so a forge that cannot be reached must not make it look as if it had not started.
  if (input.drive === "no") return { outcome: "stepped", report: reportOnTask(context, task), arrived: true };
  return drive(context, await taskSessionFor(context, task, input), input);
}

const sayInput = v.object({ ...driving, id: positive, text: v.string() });

export async function sayToTask(context: OpContext, given: v.InferInput<typeof sayInput>): Promise<WouldDo | Stepped> {
  const { id, text, ...how } = checked(sayInput, given);
  const task = findTask(context.store, id);
  if (how.dryRun) return would(`give task ${id} the message, and have the agent act on it`);
  const stepped = await drive(context, await say(task, text, callerOf(context, { provider: how.provider })), how);
  // Its pull request has then merged without what was said.
  return { ...stepped, arrived: stepped.arrived && stepped.report.row.state !== "COMPLETE" };
}

const advanceInput = v.object({
  ...taskInput.entries,
  sha: maybeText,
  base: maybeText,
  since: maybeText,
  /** The state and the plan that the user has before them. Nothing is approved if the task has moved on. */
  shown: v.optional(v.object({ state: v.string(), plan: v.optional(v.number()) })),
});
export type AdvanceInput = v.InferInput<typeof advanceInput>;

export interface NotAdvanced {
  outcome: "refused";
  refusal: Refusal;
  report: TaskReport;
  /** It has work that was interrupted, whose result is the user's to approve next time. */
  hasWorkLeft: boolean;
}

function requireAsShown(history: TaskHistory, { shown, sha }: AdvanceInput): void {
  if (!shown) return;
  const isSame = shown.state === "PLANNING" ? shown.plan === lastOf(history, "planned")?.id : sha !== undefined;
  if (shown.state !== stateOf(history) || !isSame)
    throw new DroverError("The task has changed since this page showed it. Nothing was approved.");
}

/** The user's approval of a task's plan or change. */
export async function approveTask(context: OpContext, given: AdvanceInput): Promise<WouldDo | Stepped | NotAdvanced> {
  const input = checked(advanceInput, given);
  const { sha, base, since, dryRun } = input;
  const work = await taskSessionFor(context, await chosenTask(context, input.id), input);
  const { task } = work;
  requireAsShown(work.history(), input);
  await using _stopping = withdrawOnStop(context, work, input);
  const advanced = await advanceTask(work, { sha, base, since }, dryRun);
  if (advanced.outcome !== "lacks")
    return dryRun
      ? would(`take task ${task.id} on from ${stateOf(work.history())}`)
      : await drive(context, work, input);
  const session = work.session();
  if (session && !dryRun) noteDifference(context, session.subject, advanced.difference);
  const hasWorkLeft = !dryRun && ["planned", "pushed", "green"].includes(advanced.condition);
  // With work left, it is the report after that work that the user reads.
  const report = reportOnTask({ ...context, attended: context.attended && !hasWorkLeft }, task);
  return { outcome: "refused", refusal: advanced, report, hasWorkLeft };
}

export async function resumeTask(context: OpContext, given: TaskInput): Promise<WouldDo | Stepped> {
  const input = checked(taskInput, given);
  const task = await chosenTask(context, input.id);
  if (input.dryRun) return would(`go on with task ${task.id} in ${stateOf(historyOf(context.store, task))}`);
  const work = await taskSessionFor(context, task, input);
  await using _stopping = withdrawOnStop(context, work, input);
  return await drive(context, work, input);
}

export async function returnTask(context: OpContext, given: TaskInput): Promise<WouldDo | Stepped> {
  const input = checked(taskInput, given);
  const task = await chosenTask(context, input.id);
  if (input.dryRun) return would(`return task ${task.id} to ITERATING, and take its pull request out of the queue`);
  const work = await back(task, callerOf(context));
  if (input.drive !== "no") await refreshTask(work);
  const report = reportOnTask(context, task);
  return { outcome: "stepped", report, arrived: report.row.state === "ITERATING" };
}

export interface Dropped {
  outcome: "dropped";
  report: TaskReport;
  kept: Kept[];
  /** Its pull request had merged already. */
  merged: boolean;
  message: string;
}

export async function dropTask(context: OpContext, given: TaskInput): Promise<WouldDo | Dropped> {
  const input = checked(taskInput, given);
  const task = await chosenTask(context, input.id);
  if (input.dryRun) return would(`drop task ${task.id}, and keep its unpushed work on its branch`);
  const dropped = await drop(task, callerOf(context));
  return { outcome: "dropped", ...dropped, report: reportOnTask(context, task) };
}

/** Hands the terminal to the task's agent. `edited`: the user left edits, which are now committed. */
export async function attachToTask(
  context: OpContext,
  given: TaskInput,
): Promise<{ edited: boolean; report: TaskReport }> {
  const input = checked(taskInput, given);
  const task = await chosenTask(context, input.id);
  const edited = await attachTo(await taskSessionFor(context, task, input));
  return { edited, report: reportOnTask(context, task) };
}
