import { basename, join } from "node:path";
import type { Omission } from "../draft.ts";
import type { RepoFiles } from "../repo-files.ts";
import { isInstall } from "../shell/kinds.ts";
import { asText, UNKNOWN } from "./expression.ts";
import { barrierOf, doubtOf, inheritedDoubt, type ReadJob } from "./job-gates.ts";
import { chooseCombination } from "./matrix.ts";
import { unsetVariables } from "./run-step.ts";
import { callInputs, type Job, readWorkflow, type Workflow } from "./schema.ts";
import { holds, inputsFor, Missing, type Scope, withEnv } from "./scope.ts";
import type { Obstacle } from "./script.ts";
import { minutesIn, StepReader } from "./steps.ts";

/** How a workflow came to be read: by its trigger, or called by a job of another. */
export interface Entry {
  path: string;
  scope: Scope;
  callers: string[];
  needs: ReadJob[];
  doubt?: Obstacle;
}

/** Reads workflows into jobs, each listed after those that it needs. */
export class JobReader {
  readonly jobs: ReadJob[] = [];
  readonly omissions: Omission[] = [];
  readonly paths = new Set<string>();

  constructor(private readonly files: RepoFiles) {}

  read(workflow: Workflow, entry: Entry): ReadJob[] {
    this.paths.add(entry.path);
    const scope = withEnv(entry.scope, workflow.env);
    this.omit(basename(entry.path), ...unsetVariables(Object.keys(workflow.env), scope));
    const done = new Map<string, ReadJob>();
    const visit = (id: string, trail: string[]): ReadJob => {
      const job = workflow.jobs[id];
      if (!job || trail.includes(id)) return { id, needs: [], tasks: [], barrier: { kind: "unreadable", reason: "" } };
      let read = done.get(id);
      if (!read) {
        const needs = [...entry.needs, ...job.needs.map((need) => visit(need, [...trail, id]))];
        read = this.job(id, job, workflow, { ...entry, scope, needs });
        done.set(id, read);
        this.jobs.push(read);
      }
      return read;
    };
    return Object.keys(workflow.jobs).map((id) => visit(id, []));
  }

  private omit(where: string, ...obstacles: Obstacle[]): void {
    this.omissions.push(...obstacles.map((obstacle) => ({ ...obstacle, where })));
  }

  private job(id: string, job: Job, workflow: Workflow, { needs, ...entry }: Entry): ReadJob {
    const where = `${basename(entry.path)} › ${id}`;
    const leave = (obstacle: Obstacle, barrier?: Obstacle): ReadJob => {
      this.omit(where, obstacle);
      return { id, needs, tasks: [], barrier, doubt: inheritedDoubt(needs) };
    };
    const barrier = barrierOf(id, job, needs, entry.scope);
    if (barrier) return leave(barrier, barrier);
    const choice = chooseCombination(job, entry.scope);
    if (!choice) return leave({ kind: "platform", reason: `it runs on another platform: ${asText(job["runs-on"])}` });
    const scope = withEnv({ ...entry.scope, matrix: choice.matrix }, job.env);
    if (holds(job["continue-on-error"] ?? "false", scope)) return leave({ kind: "optional", reason: "it may fail" });
    if (job.steps.some((step) => step.uses?.includes("actions/checkout") && (step.with.path ?? ".") !== ".")) {
      return leave({ kind: "action", reason: "it checks a repository out into a folder of its own" });
    }

    const doubt = entry.doubt ?? doubtOf(id, job, needs, scope);
    if (choice.matrix === UNKNOWN) this.omit(where, { kind: "expression", reason: "its matrix is computed" });
    else if (choice.of > 1) {
      const values = Object.values(choice.matrix)
        .filter((value) => !(value instanceof Missing))
        .map(asText)
        .filter(Boolean)
        .join(", ");
      this.omit(where, { kind: "platform", reason: `of its ${choice.of} matrix combinations, only (${values}) runs` });
    }
    if (job.uses) {
      const called = this.call(job, { ...entry, scope, needs, doubt });
      if (typeof called === "string") return leave({ kind: "action", reason: called });
      const publishing = called.find((one) => one.barrier?.kind === "publishes");
      return { id, needs: called, tasks: [], barrier: publishing?.barrier, doubt: inheritedDoubt(called) };
    }

    const services = Object.keys(job.services);
    this.omit(where, ...unsetVariables(Object.keys(job.env), scope));
    if (services.length > 0)
      this.omit(where, { kind: "service", reason: `its services are not started: ${services.join(", ")}` });
    if (job.container) this.omit(where, { kind: "service", reason: "it runs on this machine, not in its container" });
    const defaults = { ...workflow.defaults?.run, ...job.defaults?.run };
    // The runners of Gitea and Forgejo turn pipefail on for the default shell too.
    const shell = defaults.shell ?? (entry.path.startsWith(".github/") ? undefined : "bash");
    const steps = new StepReader(where, this.omissions);
    steps.read(job.steps, {
      files: this.files,
      scope,
      shell,
      cwd: defaults["working-directory"] ?? undefined,
      services,
      doubt,
    });
    const minutes = minutesIn(job["timeout-minutes"], scope);
    const tasks = steps.tasks.map((task) => ({ ...task, timeoutMinutes: task.timeoutMinutes ?? minutes }));
    const onlyPrepares =
      tasks.length < job.steps.filter((step) => step.run).length && tasks.every((task) => isInstall(task.script));
    return {
      id,
      needs,
      tasks: onlyPrepares ? [] : tasks,
      doubt: steps.doubt ?? inheritedDoubt(needs),
    };
  }

  /** The jobs of the workflow that a job calls, or why they are not to be had. */
  private call({ uses, with: given }: Job, entry: Entry): ReadJob[] | string {
    if (!uses?.startsWith("./")) return `it uses a workflow of another repository: ${uses}`;
    const [path, callers] = [join(uses), [...entry.callers, entry.path]];
    if (callers.includes(path)) return `${path} calls itself`;
    const called = readWorkflow(this.files, path);
    if (!called.ok) return `the workflow that it calls could not be read: ${called.problem}`;
    const inputs = inputsFor(callInputs(called.value), given, entry.scope, true);
    const scope = { platform: entry.scope.platform, env: {}, matrix: {}, inputs };
    return this.read(called.value, { ...entry, path, callers, scope });
  }
}
