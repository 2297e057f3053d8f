import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { binLineOf, commandsIn, lineOf } from "../../../scripts/shell/commands.ts";
import { isInstall, onlyPrints } from "../../../scripts/shell/kinds.ts";
import { reach } from "../../../scripts/shell/reach.ts";
import { placeholder, type ShellTask } from "../../../scripts/shell-task.ts";
import type { DraftJob } from "../draft.ts";
import type { JobReport } from "./report.ts";

const HANDS_ON = /_(OUTPUT|ENV|PATH)\b/;

/** Whether it is one of the commands that stand in for an artifact's action. */
const movesArtifacts = ({ script }: ShellTask): boolean => script.includes(placeholder("shared"));

function onlyPrepares(task: ShellTask): boolean {
  const lines = commandsIn(task.script.replace(/^if .*; then exit 0; fi\n/gm, "")).map(lineOf);
  const isChore = (line: string): boolean =>
    /^(echo|cut|mkdir|cp|chmod|git (config|--no-pager|log)|cmake -E) /.test(line);
  return movesArtifacts(task) || lines.every((line) => isInstall(line) || onlyPrints(line) || isChore(line));
}

function isSame(one: DraftJob, other: DraftJob): boolean {
  const essence = ({ tasks, tools, services }: DraftJob): unknown => [
    tasks.map(({ argv, cwd, env }) => [argv, cwd, env]),
    tools,
    services,
  ];
  return Bun.deepEquals(essence(one), essence(other));
}

/** Drops the jobs that would give no verdict: what is left of them only prepares, or is done by another job anyway. */
export function prune(files: RepoFiles, reports: JobReport[]): void {
  const keyOf = (task: ShellTask, words: string[]): string =>
    `${task.cwd} ${binLineOf(words).replace(/^npm run /, "")}`;
  const whole = reports
    .flatMap((report) => (report.losses.length === 0 ? report.jobs : []))
    .flatMap((job) => job.tasks);
  const done = new Set(whole.flatMap((task) => reach(files, task).map(({ words }) => keyOf(task, words))));
  const isDoneElsewhere = (task: ShellTask): boolean =>
    commandsIn(task.script).every((words) => done.has(keyOf(task, words)));

  // Later jobs first, since a job that one of them needs has to stay.
  for (const report of reports.toReversed()) {
    const isWhole = report.losses.length === 0;
    const decides = (job: DraftJob): boolean =>
      report.hasOutputs && job.tasks.every((task) => onlyPrepares(task) || HANDS_ON.test(task.script));
    report.jobs = report.jobs.filter((job, at, shares) => {
      if (reports.some(({ jobs }) => jobs.some(({ needs }) => needs.includes(job)))) return true;
      if (job.tasks.every(movesArtifacts) || decides(job)) return false;
      if (shares.slice(0, at).some((other) => isSame(job, other))) return false;
      return isWhole || !job.tasks.every((task) => onlyPrepares(task) || isDoneElsewhere(task));
    });
    if (report.jobs.length === 0 && isWhole && report.hasOutputs)
      report.notes.unshift("it only hands values on to other jobs");
  }
}
