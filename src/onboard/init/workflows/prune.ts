import type { DraftJob, Task } from "../draft.ts";
import { isInstall, onlyPrints } from "../shell/kinds.ts";
import type { JobReport } from "./report.ts";

const HANDS_ON = /_(OUTPUT|ENV|PATH)\b/;

const identityOf = ({ argv, cwd, env }: Task): string => JSON.stringify([argv, cwd, env]);

/** A guard's own line says nothing about the step. */
const withoutGuards = (script: string): string => script.replace(/^if .*; then exit 0; fi\n/gm, "");

function onlyPrepares(task: Task): boolean {
  const script = withoutGuards(task.script);
  return (
    isInstall(script) ||
    onlyPrints(script) ||
    /^(echo|mkdir|cp|chmod|git config|cmake -E) [^\n]*$/.test(script) ||
    /^(Download|Check out as) /.test(task.name)
  );
}

/** Drops the jobs that would give no verdict: what is left of them only prepares, or is done by another job anyway. */
export function prune(reports: JobReport[]): void {
  const all = (): DraftJob[] => reports.flatMap((report) => report.jobs);
  const whole = reports.filter((report) => report.losses.length === 0).flatMap((report) => report.jobs);
  // Later jobs first, since a job that one of them needs has to stay.
  for (const report of reports.toReversed()) {
    report.jobs = report.jobs.filter((job, at, shares) => {
      if (all().some((other) => other.needs.includes(job))) return true;
      const work = job.tasks.filter((task) => !onlyPrepares(task));
      const repeats = (other: DraftJob): boolean =>
        Bun.deepEquals(other.tasks.map(identityOf), job.tasks.map(identityOf));
      if (
        job.tasks.length === 0 ||
        shares
          .slice(0, at)
          .some((other) => repeats(other) && Bun.deepEquals([other.tools, other.services], [job.tools, job.services]))
      )
        return false;
      if (report.hasOutputs && work.every((task) => HANDS_ON.test(task.script))) return false;
      const isDoneElsewhere = (task: Task): boolean =>
        whole.some((other) => other.tasks.some((one) => one.script === task.script && one.cwd === task.cwd));
      return report.losses.length === 0 || !work.every(isDoneElsewhere);
    });
    if (report.jobs.length === 0 && report.hasOutputs && !report.losesTests) {
      report.checksNothing ||= report.losses.length === 0;
      report.notes.unshift("it only decides what other jobs run");
    }
  }
}
