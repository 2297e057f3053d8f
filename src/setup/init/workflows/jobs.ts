import { basename, join } from "node:path";
import { runsTests } from "../../../scripts/shell/effects.ts";
import type { DraftJob, Omission } from "../draft.ts";
import { mentionsPublishing } from "../harm/publishing.ts";
import { mayFail } from "./condition.ts";
import { Missing } from "./expression.ts";
import { readInstance } from "./job.ts";
import { gateOf, isChore, type JobGate, onlyReportsOnOthers, onlySumsUp, type ReadJob } from "./job-gates.ts";
import type { Combination } from "./matrix.ts";
import { chooseCombinations, entryName, type MatrixChoice, otherRunsOf, runsOnLinux, secondChoice } from "./nearest.ts";
import { freeLabel, type Reading } from "./reading.ts";
import { JobReport, type Obstacle } from "./report.ts";
import { unsetVariables } from "./run-step.ts";
import { actionOf, readWorkflow, type Workflow, type WorkflowJob } from "./schema.ts";
import { everywhere, inputsFor, outputsOf, type Scope, type StepOutputs, withEnv } from "./scope.ts";
import type { JobServices } from "./services.ts";
import type { PathFilter } from "./triggers.ts";

const MOST_SHARES = 32;
const ABOUT_TESTS = /(^|[^a-z])(tests?|testing|specs?|unit|e2e|integration|ci)([^a-z]|$)/i;

/** How a workflow came to be read: by its trigger, or called by a job of another. */
export interface Entry extends PathFilter {
  path: string;
  scope: Scope;
  /** The workflows that led to it, and their jobs that called. */
  callers: { path: string; id: string; label: string }[];
  needs: ReadJob[];
  /** Whether it runs with the repository's own rights. */
  isPrivileged: boolean;
  doubt?: Obstacle;
  guards: JobGate["guards"];
}

const leftOut =
  (id: string): StepOutputs =>
  () =>
    new Missing(`an output of ${id}, which is left out`);

/** Reads workflows into jobs, each listed after those that it needs. */
export class JobReader {
  readonly reports: JobReport[] = [];
  readonly omissions: Omission[] = [];
  readonly paths = new Set<string>();
  private readonly names = new Set<string>();

  constructor(
    private readonly reading: Reading,
    private readonly services: JobServices,
  ) {}

  read(workflow: Workflow, entry: Entry): ReadJob[] {
    const scope = withEnv(entry.scope, workflow.env);
    const skipped = workflow.skipped.map(
      (complaint): Obstacle => ({ kind: "unreadable", reason: `passed over ${complaint}` }),
    );
    for (const { kind, reason, carried } of this.paths.has(entry.path)
      ? []
      : [...skipped, ...unsetVariables(Object.keys(workflow.env), scope)]) {
      this.omissions.push({ kind, where: basename(entry.path), reason, ...(carried && { carried }) });
    }
    this.paths.add(entry.path);
    const done = new Map<string, ReadJob>();
    const visit = (id: string, trail: string[]): ReadJob => {
      const job = Object.hasOwn(workflow.jobs, id) ? workflow.jobs[id] : undefined;
      if (!job || trail.includes(id))
        return {
          id,
          reports: [new JobReport(entry.path, id)],
          upstream: [],
          guards: [],
          barrier: { kind: "unreadable", reason: "it needs itself, or a job that is not there" },
        };
      const known = done.get(id);
      if (known) return known;
      const own = job.needs.map((need) => visit(need, [...trail, id]));
      const outputs = new Map(own.map((need) => [need.id, need.outputs ?? leftOut(need.id)]));
      const read = this.job(id, job, workflow, {
        ...entry,
        scope: { ...scope, needs: outputs },
        needs: [...entry.needs, ...own],
      });
      done.set(id, read);
      return read;
    };
    return Object.keys(workflow.jobs).map((id) => visit(id, []));
  }

  /** A called workflow's job has one report, however many combinations of its caller there are. */
  private reportFor(id: string, { path, callers }: Entry): JobReport {
    const [workflow, job] = [
      basename(callers[0]?.path ?? path),
      [...callers.map((caller) => caller.id), id].join(" / "),
    ];
    const known = callers.length > 0 && this.reports.find((one) => one.workflow === workflow && one.job === job);
    if (known) return known;
    const report = new JobReport(workflow, job);
    this.reports.push(report);
    return report;
  }

  private job(id: string, job: WorkflowJob, workflow: Workflow, entry: Entry): ReadJob {
    const { needs, scope } = entry;
    const report = this.reportFor(id, entry);
    const gate = gateOf(id, job, needs, scope, this.reading);
    const read: ReadJob = {
      id,
      written: job,
      reports: [report],
      upstream: needs.flatMap((need) => need.upstream),
      ...gate,
    };
    report.onLinuxPulls = !gate.barrier?.minor && !entry.guard && runsOnLinux(job, scope);
    report.isForPublishing =
      gate.barrier?.kind === "publishes" ||
      mentionsPublishing(`${workflow.name} ${id}`) ||
      /preview|pkg.pr.new/i.test(entry.path);
    report.hasOutputs = Object.keys(job.outputs).length > 0;
    if (onlySumsUp(job) && !gate.barrier?.minor) {
      report.sumsUp = needs.flatMap((need) => need.reports).filter((other) => other.onLinuxPulls && !other.isReplaced);
      return read;
    }
    const choices = chooseCombinations(job, scope);
    const required = choices.filter(({ matrix }) => !mayFail(job, { ...scope, matrix }));
    const title = `${basename(entry.path)} ${id} ${job.name ?? ""}`;
    const obstacle = gate.barrier ?? this.obstacleOf(title, job, entry, choices.length > 0, required.length > 0);
    if (obstacle) {
      report.omit({ ...obstacle, minor: false });
      report.checksNothing = obstacle.minor === true && !gate.barrier;
      report.losesTests = !obstacle.minor && obstacle.kind !== "platform" && this.hasTests(title, job);
      return read;
    }

    if (required.length > MOST_SHARES) {
      report.omit({
        kind: "unsuitable",
        reason: `only ${MOST_SHARES} of its ${required.length} shares of the work run`,
      });
      report.losesTests = this.hasTests(title, job);
    }
    const here = { ...entry, doubt: entry.doubt ?? gate.doubt, guards: [...entry.guards, ...gate.guards] };
    for (const choice of required.slice(0, MOST_SHARES)) {
      const strategy = { "job-index": required.indexOf(choice), "job-total": required.length };
      const at = (one: MatrixChoice, others: Scope["others"]): Entry => ({
        ...here,
        scope: { ...scope, matrix: one.matrix, strategy, others },
      });
      const first = at(choice, otherRunsOf(job, choice, scope));
      if (job.uses) this.call(job, first, choice, read);
      for (const matrix of job.uses ? [] : this.instance(job, workflow, first, choice, read)) {
        const second = secondChoice(choice, matrix, scope);
        this.instance(job, workflow, at(second, []), second, read);
      }
    }
    return { ...read, upstream: [...new Set(read.upstream)] };
  }

  private obstacleOf(
    title: string,
    job: WorkflowJob,
    entry: Entry,
    fits: boolean,
    isRequired: boolean,
  ): Obstacle | undefined {
    if (isChore(title, job, entry.isPrivileged))
      return { kind: "action", reason: "it only labels or comments on the pull request", minor: true };
    if (onlyReportsOnOthers(job))
      return { kind: "action", reason: "it only reports the results of other jobs", minor: true };
    if (!fits) return { kind: "platform", reason: "it runs on another platform" };
    if (!isRequired) return { kind: "optional", reason: "it may fail", minor: true };
    if (job.uses && !actionOf(job)?.startsWith("./")) {
      return { kind: "action", reason: `it uses a workflow of another repository: ${job.uses.replace(/@.*/, "")}` };
    }
    const analyses = job.steps.some((step) => actionOf(step) === "github/codeql-action/init");
    return analyses && !this.hasTests("", job) ? { kind: "action", reason: "CodeQL runs only on GitHub" } : undefined;
  }

  /** Of a job that is not read. Another repository's workflow is known only by its name. */
  private hasTests(title: string, job: WorkflowJob): boolean {
    if (job.uses)
      return (
        ABOUT_TESTS.test(`${title.replace(/^\S+/, "")} ${basename(job.uses)}`) ||
        /\b(main|build|node|go|python|rust)\b/.test(title)
      );
    return job.steps.some((step) => runsTests(this.reading.files, { script: step.run ?? "", cwd: ".", env: {} }));
  }

  private nameFor(id: string, { path, callers }: Entry, label: string): string {
    const shares = [...callers.map((caller) => caller.label), label].join(" ");
    const isTaken = (name: string): boolean => this.names.has(name.toLowerCase());
    const plain = freeLabel(`${id} ${shares}`, () => false);
    const origin = callers.at(-1)?.id ?? basename(path).replace(/\.ya?ml$/, "");
    const name = isTaken(plain) ? freeLabel(`${origin} ${plain}`, isTaken) : plain;
    this.names.add(name.toLowerCase());
    return name;
  }

  /** Returns the combinations that have to run too, for steps that only they have. */
  private instance(
    job: WorkflowJob,
    { defaults }: Workflow,
    entry: Entry,
    choice: MatrixChoice,
    read: ReadJob,
  ): Combination[] {
    const [report] = read.reports;
    const name = this.nameFor(read.id, entry, choice.label);
    const draft: DraftJob = {
      name,
      from: entry.path,
      needs: [],
      tasks: [],
      tools: {},
      services: {},
      keep: [],
      ignore: entry.ignore,
    };
    const { alternatives, note } = choice;
    const isShared = entry.scope.strategy?.["job-total"] !== 1;
    if (entry.guard) report.differs("condition", "it runs only when the workflow's paths change");
    if (note) report.differs("platform", note);
    // The runners of Gitea and Forgejo turn pipefail on for the default shell too.
    const shell = entry.path.startsWith(".github/") ? undefined : "bash";

    const instance = { ...entry, job, choice, defaults, shell, draft, report };
    const { outputs, doubt, wanted } = readInstance(instance, this.reading, this.services);
    if (alternatives.length > wanted.length && !choice.isSecond) {
      const chosen = (!isShared && entryName(choice)) || "the nearest entry";
      const more = wanted.length > 0 ? ", and those with steps of their own" : "";
      report.differs("platform", `of its matrix, only ${chosen} runs${more}`);
    }
    report.jobs.push(draft);
    read.upstream.push(draft);
    read.outputs = outputs;
    read.doubt ??= doubt;
    return wanted;
  }

  /** Reads the workflow that a job calls. Its jobs take the caller's place in the coverage. */
  private call(job: WorkflowJob, entry: Entry, { label }: MatrixChoice, read: ReadJob): void {
    const [report] = read.reports;
    const [path, callers] = [join(actionOf(job) ?? ""), [...entry.callers, { path: entry.path, id: read.id, label }]];
    const called = callers.some((caller) => caller.path === path) ? undefined : readWorkflow(this.reading.files, path);
    if (!called?.ok) {
      report.omit({
        kind: "action",
        reason: called ? `the workflow that it calls could not be read: ${called.problem}` : `${path} calls itself`,
      });
      report.losesTests = called !== undefined && this.hasTests(` ${read.id}`, job);
      return;
    }
    const event = called.value.on.workflow_call;
    const scope = everywhere(entry.scope, (run) => ({
      env: {},
      matrix: {},
      inputs: inputsFor(event?.inputs ?? {}, job.with, run, true),
    }));
    const jobs = this.read(called.value, { ...entry, path, callers, scope });
    report.isReplaced = true;
    read.reports.push(...jobs.flatMap((one) => one.reports));
    read.upstream.push(...jobs.flatMap((one) => one.upstream));
    read.outputs = outputsOf(event?.outputs ?? {}, {
      ...scope,
      needs: new Map(jobs.map((one) => [one.id, one.outputs ?? leftOut(one.id)])),
    });
    read.barrier ??= jobs.find(({ barrier }) => barrier?.kind === "publishes" && !barrier.minor)?.barrier;
    read.doubt ??= jobs.find((one) => one.doubt)?.doubt;
  }
}
