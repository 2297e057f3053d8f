import { openProject } from "../../check/project.ts";
import { DEFAULT_WAIT_MS } from "../../shepherd/watch.ts";
import { ExitCode } from "../../system/errors.ts";
import { UNINTERRUPTED, watchSignals } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { attachTo } from "../../task/attach.ts";
import { Desk } from "../../task/desk.ts";
import { driveTask, refreshTask } from "../../task/drive.ts";
import { keepWork } from "../../task/keep.ts";
import { advanceTask, back, createTask, describeTask, drop, leaveQueue, say } from "../../task/operations.ts";
import { findTask, historyOf, lastOf, record, stateOf, type Task } from "../../task/task.ts";
import type { WorkflowName } from "../../task/workflows.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator, printDiff } from "../render/pull.ts";
import { chosenTask, reportTask } from "./task-read.ts";

interface Flags {
  detach?: boolean;
  provider?: string;
  timeout?: number;
  dryRun?: boolean;
  json?: boolean;
}

function openDesk(task: Task, flags: Flags): Promise<Desk> {
  return Desk.open(task, {
    command: "task",
    choices: { provider: flags.provider },
    interrupt: watchSignals(),
    say: narrator(Output.for(flags)),
  });
}

function wouldDo(flags: Flags, what: string): ExitCode {
  const output = Output.for(flags);
  output.line(output.paint(undefined, `Would ${what}.`));
  if (flags.json) printJson({ dryRun: true, would: what });
  return ExitCode.ok;
}

/** Exits 0 when the task gets as far as this command could take it, and 3 when something stops it on the way. */
async function drive(desk: Desk, flags: Flags): Promise<ExitCode> {
  const { task } = desk;
  const wasMerging = stateOf(desk.history()) === "MERGING";
  if (flags.detach && !lastOf(desk.history(), "detached")) record(task, { type: "detached" });
  const decision = flags.detach ? undefined : await driveTask(desk, Date.now() + (flags.timeout ?? DEFAULT_WAIT_MS));
  reportTask(task, flags);
  const state = stateOf(desk.history());
  const atRest =
    decision?.needs.some(({ kind }) => kind === "turn") || (state === "REVIEW" && decision?.turn === "user");
  return !decision || state === "COMPLETE" || (atRest && !wasMerging) ? ExitCode.ok : ExitCode.needsYou;
}

export async function newTask(
  request: string | undefined,
  flags: Flags & { fromIssue?: number; workflow?: WorkflowName; base?: string },
): Promise<ExitCode> {
  const facts = await describeTask(await openProject(), {
    request,
    issue: flags.fromIssue,
    workflow: flags.workflow,
    base: flags.base,
  });
  if (flags.dryRun)
    return wouldDo(flags, `start a ${facts.workflow} task on ${facts.base}, and have the agent plan: ${facts.request}`);
  const task = createTask(facts);
  Output.for(flags).line(`Started task ${task.id}. If this is interrupted, "drover task resume ${task.id}" goes on.`);
  return drive(await openDesk(task, flags), flags);
}

export async function sayTo(id: number, message: string, flags: Flags): Promise<ExitCode> {
  const task = findTask(id);
  if (flags.dryRun) return wouldDo(flags, `give task ${id} the message, and have the agent act on it`);
  const wasMerging = say(task, message);
  const desk = await openDesk(task, flags);
  if (wasMerging) await leaveQueue(desk);
  const code = await drive(desk, flags);
  if (stateOf(desk.history()) !== "COMPLETE") return code;
  Output.for(flags).line("Its pull request merged without what you said.");
  return ExitCode.needsYou;
}

export async function advance(id: number | undefined, flags: Flags & { sha?: string }): Promise<ExitCode> {
  const output = Output.for(flags);
  const desk = await openDesk(await chosenTask(id), flags);
  const advanced = await advanceTask(desk, flags.sha, flags.dryRun);
  if (advanced.outcome !== "lacks")
    return flags.dryRun
      ? wouldDo(flags, `take task ${desk.task.id} on from ${stateOf(desk.history())}`)
      : drive(desk, flags);

  if (advanced.difference) printDiff(output, advanced.difference.diff);
  output.line(output.paint("yellow", `Nothing was approved: ${advanced.why}.`));
  if (advanced.difference)
    output.line(`To approve the head: drover task advance ${desk.task.id} --sha ${shortSha(advanced.difference.head)}`);
  // Work that was interrupted goes on, and its result is the user's to approve next time.
  if (!flags.dryRun && ["planned", "pushed", "green"].includes(advanced.condition)) await drive(desk, flags);
  else reportTask(desk.task, flags, { json: { lacks: advanced.why } });
  return ExitCode.needsYou;
}

export async function resume(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const task = await chosenTask(id);
  return flags.dryRun
    ? wouldDo(flags, `go on with task ${task.id} in ${stateOf(historyOf(task))}`)
    : drive(await openDesk(task, flags), flags);
}

export async function goBack(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const task = await chosenTask(id);
  if (flags.dryRun)
    return wouldDo(flags, `return task ${task.id} to ITERATING, and take its pull request out of the queue`);
  back(task);
  const desk = await openDesk(task, flags);
  await leaveQueue(desk);
  await refreshTask(desk);
  reportTask(task, flags);
  return stateOf(desk.history()) === "ITERATING" ? ExitCode.ok : ExitCode.needsYou;
}

export async function dropTask(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const output = Output.for(flags);
  const task = await chosenTask(id);
  if (flags.dryRun) return wouldDo(flags, `drop task ${task.id}, and keep its unpushed work on its branch`);
  drop(task);
  const desk = await openDesk(task, flags);
  // The queue does not wait for the agent to stop, and the work is kept even if the forge cannot be reached.
  const leaving = leaveQueue(desk);
  await leaving.catch(() => {});
  const kept = await keepWork(desk);
  output.line(
    output.paint(
      undefined,
      kept ? `Its unpushed work is on the branch ${kept.branch} in ${kept.repository}.` : "It had no unpushed work.",
    ),
  );
  const merged = await leaving;
  if (merged) output.line(output.paint("yellow", "Its pull request has merged already."));
  else if (lastOf(desk.history(), "opened")) output.line("Its pull request is left as it is; drover never closes one.");
  reportTask(task, flags, { json: { kept: kept ?? null } });
  return merged ? ExitCode.needsYou : ExitCode.ok;
}

export async function attach(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const task = await chosenTask(id);
  // Ctrl-C belongs to the conversation, so it must not also cancel the keeping of its edits.
  process.on("SIGINT", () => {});
  const options = { command: "task attach", choices: {}, interrupt: UNINTERRUPTED, say: narrator(Output.for(flags)) };
  const edited = await attachTo(await Desk.open(task, options));
  if (edited)
    Output.for(flags).line(
      `The edits are committed on the task's branch. "drover task resume ${task.id}" checks and pushes them.`,
    );
  reportTask(task, flags);
  return ExitCode.ok;
}
