import { openProject } from "../../repo/repo.ts";
import type { Claim } from "../../pull/merge/seen.ts";
import { withdrawWhenStopped } from "../../pull/merge/withdraw.ts";
import { Session, type SessionOptions } from "../../pull/session.ts";
import { DEFAULT_WAIT_MS } from "../../pull/watch.ts";
import { ExitCode } from "../../system/errors.ts";
import { UNINTERRUPTED, watchSignals } from "../../system/interrupt.ts";
import { advanceTask } from "../../task/advance.ts";
import { attachTo } from "../../task/attach.ts";
import { createTask, describeTask } from "../../task/create.ts";
import { Desk } from "../../task/desk.ts";
import { driveTask, refreshTask } from "../../task/drive.ts";
import { back, drop, say } from "../../task/steer.ts";
import { findTask, historyOf, lastOf, pullOf, record, stateOf } from "../../task/task.ts";
import type { WorkflowName } from "../../task/workflows.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator } from "../render/pull.ts";
import { showDifference } from "./difference.ts";
import { chosenTask, reportTask } from "./task-read.ts";

interface Flags {
  detach?: boolean;
  provider?: string;
  timeout?: number;
  dryRun?: boolean;
  json?: boolean;
}

function optionsFor(flags: Flags): SessionOptions {
  return {
    command: "task",
    choices: { provider: flags.provider },
    interrupt: watchSignals(),
    say: narrator(Output.for(flags)),
  };
}

function wouldDo(flags: Flags, what: string): ExitCode {
  const output = Output.for(flags);
  output.line(output.paint(undefined, `Would ${what}.`));
  if (flags.json) printJson({ dryRun: true, would: what });
  return ExitCode.ok;
}

function withdrawOnCtrlC({ task, hosted, options }: Desk, { dryRun }: Flags): AsyncDisposable | undefined {
  const number = pullOf(task);
  if (dryRun || number === undefined) return undefined;
  return withdrawWhenStopped(options, { repo: task.repo, number }, () => Session.open(hosted, number, options));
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
  return drive(await Desk.open(task, optionsFor(flags)), flags);
}

export async function sayTo(id: number, message: string, flags: Flags): Promise<ExitCode> {
  const task = findTask(id);
  if (flags.dryRun) return wouldDo(flags, `give task ${id} the message, and have the agent act on it`);
  const desk = await say(task, message, optionsFor(flags));
  const code = await drive(desk, flags);
  if (stateOf(desk.history()) !== "COMPLETE") return code;
  Output.for(flags).line("Its pull request merged without what you said.");
  return ExitCode.needsYou;
}

export async function advance(id: number | undefined, flags: Flags & Pick<Claim, "sha" | "base">): Promise<ExitCode> {
  const output = Output.for(flags);
  const desk = await Desk.open(await chosenTask(id), optionsFor(flags));
  await using _stopping = withdrawOnCtrlC(desk, flags);
  const advanced = await advanceTask(desk, { sha: flags.sha, base: flags.base }, flags.dryRun);
  if (advanced.outcome !== "lacks")
    return flags.dryRun
      ? wouldDo(flags, `take task ${desk.task.id} on from ${stateOf(desk.history())}`)
      : await drive(desk, flags);

  const { task } = desk;
  const pull = { repo: task.repo, number: pullOf(task) ?? 0, command: `task advance ${task.id}` };
  const hint = advanced.difference && showDifference(output, pull, advanced.difference, flags);
  output.line(output.paint("yellow", `Nothing was approved: ${advanced.why}.`));
  if (hint) output.line(output.paint(undefined, hint));
  // Work that was interrupted goes on, and its result is the user's to approve next time.
  if (!flags.dryRun && ["planned", "pushed", "green"].includes(advanced.condition)) await drive(desk, flags);
  else reportTask(desk.task, flags, { json: { lacks: advanced.why } });
  return ExitCode.needsYou;
}

export async function resume(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const task = await chosenTask(id);
  if (flags.dryRun) return wouldDo(flags, `go on with task ${task.id} in ${stateOf(historyOf(task))}`);
  const desk = await Desk.open(task, optionsFor(flags));
  await using _stopping = withdrawOnCtrlC(desk, flags);
  return await drive(desk, flags);
}

export async function goBack(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const task = await chosenTask(id);
  if (flags.dryRun)
    return wouldDo(flags, `return task ${task.id} to ITERATING, and take its pull request out of the queue`);
  const desk = await back(task, optionsFor(flags));
  await refreshTask(desk);
  reportTask(task, flags);
  return stateOf(desk.history()) === "ITERATING" ? ExitCode.ok : ExitCode.needsYou;
}

export async function dropTask(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const output = Output.for(flags);
  const task = await chosenTask(id);
  if (flags.dryRun) return wouldDo(flags, `drop task ${task.id}, and keep its unpushed work on its branch`);
  const { kept, merged, message } = await drop(task, optionsFor(flags));
  output.line(output.paint(merged ? "yellow" : undefined, message));
  reportTask(task, flags, { json: { kept: kept[0] ?? null, alsoKept: kept[1] } });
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
