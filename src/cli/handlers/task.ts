import * as tasks from "../../ops/tasks.ts";
import { ExitCode } from "../../system/errors.ts";
import { UNINTERRUPTED } from "../../system/interrupt.ts";
import type { WorkflowName } from "../../task/workflows.ts";
import type { CliContext } from "../context.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { printDifference } from "../render/pull.ts";
import { reportTask } from "../render/task.ts";

interface Flags {
  detach?: boolean;
  provider?: string;
  timeout?: number;
  dryRun?: boolean;
  json?: boolean;
}

function inputFrom<More extends Flags>(flags: More): More & { drive: "wait" | "detach" } {
  return { ...flags, drive: flags.detach ? "detach" : "wait" };
}

/** Exits 3 when something stopped the task on its way. */
function finish({ output }: CliContext, result: tasks.WouldDo | tasks.Stepped, flags: Flags): ExitCode {
  if (result.outcome === "stepped") {
    reportTask(output, result.report, flags);
    return result.arrived ? ExitCode.ok : ExitCode.needsYou;
  }
  output.say(`Would ${result.would}.`);
  if (flags.json) printJson({ dryRun: true, would: result.would });
  return ExitCode.ok;
}

export async function taskEnableCommand(workflow: WorkflowName, flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  const repo = await tasks.enableTasks(context, { workflow });
  context.output.line(`${repo} now takes ${workflow} tasks. Start one with: drover task new "..."`);
  if (flags.json) printJson({ repo, workflow });
  return ExitCode.ok;
}

export async function taskNewCommand(
  request: string | undefined,
  flags: Flags & { fromIssue?: number; workflow?: WorkflowName; base?: string },
): Promise<ExitCode> {
  const context = contextFor("task", flags);
  return finish(context, await tasks.newTask(context, { ...inputFrom(flags), request, issue: flags.fromIssue }), flags);
}

export async function taskSayCommand(id: number, text: string, flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  const result = await tasks.sayToTask(context, { ...inputFrom(flags), id, text });
  const code = finish(context, result, flags);
  if (result.outcome === "stepped" && result.report.row.state === "COMPLETE")
    context.output.line("Its pull request merged without what you said.");
  return code;
}

export async function taskAdvanceCommand(
  id: number | undefined,
  flags: Flags & { sha?: string; base?: string },
): Promise<ExitCode> {
  const context = contextFor("task", flags);
  const { output } = context;
  const result = await tasks.approveTask(context, { ...inputFrom(flags), id });
  if (result.outcome !== "refused") return finish(context, result, flags);
  const { refusal, report, hasWorkLeft } = result;
  const hint = refusal.difference && printDifference(output, `task advance ${report.row.id}`, refusal.difference, {});
  output.say(`Nothing was approved: ${refusal.why}.`, "yellow");
  if (hint) output.say(hint);
  if (hasWorkLeft) finish(context, await tasks.resumeTask(context, { ...inputFrom(flags), id: report.row.id }), flags);
  else reportTask(output, report, flags, { lacks: refusal.why });
  return ExitCode.needsYou;
}

export async function taskResumeCommand(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  return finish(context, await tasks.resumeTask(context, { ...inputFrom(flags), id }), flags);
}

export async function taskBackCommand(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  return finish(context, await tasks.returnTask(context, { ...flags, id }), flags);
}

export async function taskDropCommand(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  const result = await tasks.dropTask(context, { ...flags, id });
  if (result.outcome === "would") return finish(context, result, flags);
  const { kept, merged, message, report } = result;
  context.output.say(message, merged ? "yellow" : undefined);
  reportTask(context.output, report, flags, { kept: kept[0] ?? null, alsoKept: kept[1] });
  return merged ? ExitCode.needsYou : ExitCode.ok;
}

export async function taskAttachCommand(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const context = { ...contextFor("task attach", flags), interrupt: () => UNINTERRUPTED };
  // Ctrl-C belongs to the conversation, so it must not also cancel the keeping of its edits.
  process.on("SIGINT", () => {});
  const { edited, report } = await tasks.attachToTask(context, { id });
  const next = `"drover task resume ${report.row.id}" checks and pushes them.`;
  if (edited) context.output.line(`The edits are committed on the task's branch. ${next}`);
  reportTask(context.output, report, flags);
  return ExitCode.ok;
}
