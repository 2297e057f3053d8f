import * as tasks from "../../ops/read-tasks.ts";
import { ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { reportTask, taskLines } from "../render/task.ts";

interface Flags {
  json?: boolean;
}

export async function taskListCommand(flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  const { output } = context;
  const rows = await tasks.listTasks(context);
  if (flags.json) printJson({ tasks: rows });
  else output.line(taskLines(output, rows).join("\n") || 'There are no tasks. "drover task new" starts one.');
  return ExitCode.ok;
}

export async function taskShowCommand(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const context = contextFor("task", flags);
  reportTask(context.output, await tasks.showTask(context, { id }), { ...flags, whole: true });
  return ExitCode.ok;
}
