import { isInstall, isRoutine } from "../../../scripts/shell/kinds.ts";
import type { DraftJob } from "../draft.ts";
import { mentionsPublishing, startsWithPublishing } from "../harm/publishing.ts";
import { onlyReports } from "./actions/others.ts";
import { decideCondition, type Guard } from "./condition.ts";
import { Missing } from "./expression.ts";
import type { Reading } from "./reading.ts";
import type { JobReport, Obstacle } from "./report.ts";
import { actionOf, type WorkflowJob } from "./schema.ts";
import type { Scope, StepOutputs } from "./scope.ts";

/** One of a workflow's jobs, as the jobs that need it see it. */
export interface ReadJob {
  id: string;
  written?: WorkflowJob;
  /** Its own, then those of the workflow that it calls. */
  reports: [JobReport, ...JobReport[]];
  /** What it and all that it needs became. */
  upstream: DraftJob[];
  outputs?: StepOutputs;
  /** Why no job that needs this one runs either. */
  barrier?: Obstacle;
  /** Why the jobs that need this one keep only their routine steps. */
  doubt?: Obstacle;
  /** When a run skips it, and the jobs that need it. */
  guards: Guard[];
}

export type JobGate = Pick<ReadJob, "barrier" | "doubt" | "guards">;

const CHORE =
  /label|stale|greet|welcome|first-interaction|assign|triage|comment|auto-?merge|auto-?approve|dependabot|\bcla\b|title|semantic-p|milestone|add-to-project|backport|compressed-size|release-drafter/i;

/** Whether its condition holds. Where a push starts it too, a workflow often keeps the pull request's run for forks. */
function runs(id: string, job: WorkflowJob, scope: Scope): ReturnType<typeof decideCondition> {
  const decision = decideCondition(job.if, scope);
  const push = scope.others.find(({ onPush }) => onPush);
  if (decision !== false || !push) return decision;
  if (/head\.repo\./.test(job.if ?? "")) return decideCondition(job.if, { ...scope, fromFork: true });
  const checks = job.steps.some(({ run = "" }) => isRoutine(run) && !isInstall(run));
  return checks &&
    !job.environment &&
    !mentionsPublishing(`${id} ${job.name ?? ""}`) &&
    decideCondition(job.if, { ...scope, ...push }) !== false
    ? new Missing("the push")
    : false;
}

/** What its name, its condition and the jobs that it needs allow of a job. */
export function gateOf(id: string, job: WorkflowJob, needs: ReadJob[], scope: Scope, reading: Reading): JobGate {
  const stop = (barrier: Obstacle): JobGate => ({ barrier, guards: [] });
  const decision = runs(id, job, scope);
  const publishes = job.environment
    ? "it has an environment"
    : [id, job.name ?? ""].some(startsWithPublishing) && "its name says";
  if (decision === false) {
    return stop({
      kind: publishes ? "publishes" : "condition",
      reason: `its condition is false on pull requests: ${job.if}`,
      minor: true,
    });
  }
  if (publishes) return stop({ kind: "publishes", reason: `it may publish, as ${publishes}` });
  const runsAnyway = /\b(always|cancelled|failure)\(/.test(job.if ?? "");
  const blocked = needs.find(
    ({ barrier }) => barrier && (!runsAnyway || (barrier.kind === "publishes" && !barrier.minor)),
  );
  if (blocked?.barrier) return stop({ ...blocked.barrier, reason: `it runs only after ${blocked.id}` });

  const guards = runsAnyway ? [] : [...new Set(needs.flatMap((need) => need.guards))];
  const inherited = needs.find((need) => need.doubt)?.doubt;
  const named: Obstacle | undefined = mentionsPublishing(`${id} ${job.name ?? ""}`)
    ? { kind: "publishes", reason: "its job's name says that it may publish", unsure: true }
    : undefined;
  if (decision === true) return { guards, doubt: named ?? inherited };
  if (!(decision instanceof Missing) && reading.isReliable(decision))
    return { guards: [...guards, decision], doubt: named ?? inherited };
  return {
    guards,
    doubt: named ?? {
      kind: "condition",
      reason: `its job's condition cannot be decided here: ${job.if}`,
      unsure: true,
      isOfTheJob: true,
    },
  };
}

const checksOut = (job: WorkflowJob): boolean => job.steps.some((step) => actionOf(step)?.endsWith("checkout"));

/** Whether it only passes or fails as the jobs that it needs did, to be the one required status. */
export function onlySumsUp(job: WorkflowJob): boolean {
  const looksAtResults = /needs\.[\w*-]+\.result|toJSON\(needs\)|alls-green/i.test(
    JSON.stringify([job.if, job.env, job.steps]),
  );
  const isEmpty = job.steps.every(({ run = "-" }) => /^(exit \d|true|echo [^\n>&|;]*)$/.test(run.trim()));
  const works =
    job.uses !== undefined || job.steps.some((step) => isRoutine(step.run ?? "") || /artifact/.test(step.uses ?? ""));
  return job.needs.length > 0 && !works && (isEmpty || (looksAtResults && !checksOut(job)));
}

/** Whether it gathers other jobs' results for a service such as Codecov, and sets no bar of its own. */
export function onlyReportsOnOthers(job: WorkflowJob): boolean {
  const actions = job.steps.map((step) => actionOf(step) ?? "");
  const onlyMerges = (run: string): boolean =>
    isInstall(run) || (/cov|merge|report|apt/.test(run) && !/test|check|fail|threshold|exit|coverage report/.test(run));
  return (
    actions.some((action) => action.endsWith("download-artifact")) &&
    onlyReports(actions.at(-1) ?? "") &&
    job.steps.every(({ run }) => run === undefined || onlyMerges(run))
  );
}

/** Whether it tends the pull request, with labels or comments, and does not look at the code. */
export function isChore(title: string, job: WorkflowJob, isPrivileged: boolean): boolean {
  const actions = [job, ...job.steps]
    .flatMap((step) => actionOf(step) ?? [])
    .filter((name) => !/checkout|setup|harden/.test(name));
  const commands = job.steps.flatMap((step) => step.run ?? []);
  if (commands.length === 0 && actions.length > 0 && actions.every((name) => CHORE.test(name))) return true;
  return !checksOut(job) && commands.every((run) => /\bgh /.test(run)) && (isPrivileged || CHORE.test(title));
}
