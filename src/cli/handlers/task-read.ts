import { DroverError, ExitCode, messageOf } from "../../system/errors.ts";
import { UNINTERRUPTED } from "../../system/interrupt.ts";
import { rowOf, taskRows } from "../../status/tasks.ts";
import { noteShown } from "../../task/seen.ts";
import { allTasks, findTask, historyOf, isOver, lastOf, planPath, stateOf, type Task } from "../../task/task.ts";
import { enable, type WorkflowName } from "../../task/workflows.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { printTask, taskLines } from "../render/task.ts";

interface Flags {
  json?: boolean;
}

export async function chosenTask(id: number | undefined): Promise<Task> {
  if (id !== undefined) return findTask(id);
  const { scope } = await (await import("../../repo/repo.ts")).openProject();
  const [only, ...others] = allTasks().filter((task) => task.repo === scope.repo && !isOver(stateOf(historyOf(task))));
  if (only && others.length === 0) return only;
  throw new DroverError(
    `This repository has ${only ? "several open tasks, so name one" : "no open task"}. "drover task list" shows them all.`,
  );
}

export function reportTask(task: Task, flags: Flags, extra: { whole?: boolean; json?: object } = {}): void {
  const history = historyOf(task);
  const row = rowOf(task, history);
  const plan = lastOf(history, "planned")?.plan ?? null;
  noteShown(row, history);
  printTask(Output.for(flags), row, history, extra.whole ?? false);
  if (flags.json) printJson({ ...row, plan, planFile: plan && planPath(task), history, ...extra.json });
}

/** Asks the forge what has become of the tasks' pull requests. Offline, the store's word has to do. */
async function refresh(tasks: Task[], output: Output): Promise<void> {
  const open = tasks.filter((task) => lastOf(historyOf(task), "opened") && !isOver(stateOf(historyOf(task))));
  if (open.length === 0) return;
  const [{ Desk }, { refreshTask }] = await Promise.all([import("../../task/desk.ts"), import("../../task/drive.ts")]);
  const options = { command: "task", choices: {}, interrupt: UNINTERRUPTED, say: () => {} };
  const warn = (error: unknown): void =>
    output.line(output.paint("yellow", `This may be out of date. ${messageOf(error)}`));
  await Promise.all(open.map((task) => Desk.open(task, options).then(refreshTask).catch(warn)));
}

export async function listTasks(flags: Flags): Promise<ExitCode> {
  const output = Output.for(flags);
  await refresh(allTasks(), output);
  if (flags.json) printJson({ tasks: taskRows() });
  else output.line(taskLines(output, taskRows()).join("\n") || 'There are no tasks. "drover task new" starts one.');
  return ExitCode.ok;
}

export async function showTask(id: number | undefined, flags: Flags): Promise<ExitCode> {
  const task = await chosenTask(id);
  await refresh([task], Output.for(flags));
  reportTask(task, flags, { whole: true });
  return ExitCode.ok;
}

export async function enableWorkflow(workflow: WorkflowName, flags: Flags): Promise<ExitCode> {
  const [{ openProject }, { baseAddress }] = await Promise.all([
    import("../../repo/repo.ts"),
    import("../../forge/remotes.ts"),
  ]);
  const { scope, remotes, clone } = await openProject();
  enable(scope.repo, { address: baseAddress(remotes), clone: clone.worktree ?? clone.commonDir }, workflow);
  Output.for(flags).line(`${scope.repo} now takes ${workflow} tasks. Start one with: drover task new "..."`);
  if (flags.json) printJson({ repo: scope.repo, workflow });
  return ExitCode.ok;
}
