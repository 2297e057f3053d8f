import { join } from "node:path";
import { runsTests } from "../../../scripts/shell/effects.ts";
import { isInstall, isRoutine, onlyFails } from "../../../scripts/shell/kinds.ts";
import type { DraftJob } from "../draft.ts";
import { type CarriedStep, type Carrier, discreetName } from "./carrier.ts";
import { decideCondition, type Guard, mayFail } from "./condition.ts";
import { Elsewhere } from "./elsewhere.ts";
import { Missing } from "./expression.ts";
import type { MatrixChoice } from "./nearest.ts";
import { lacking } from "./obstacles.ts";
import type { Reading } from "./reading.ts";
import type { JobReport, Obstacle } from "./report.ts";
import { fillStep, type Setting } from "./run-step.ts";
import { actionOf, readAction, type WorkflowJob, type WorkflowStep } from "./schema.ts";
import { everywhere, fill, fillWith, inputsFor, outputsOf, type Scope, withEnv } from "./scope.ts";
import { ActionReader } from "./uses-step.ts";

const DEEPEST_ACTION = 8;
const LONGEST_NAME = 50;

function minutesIn(written: string | undefined, scope: Scope): number | undefined {
  const minutes = Number(fill(written ?? "", scope));
  return minutes > 0 ? Math.min(minutes, 24 * 60) : undefined;
}

function nameOf(step: WorkflowStep, scope: Scope): string {
  const text = step.name?.trim() || step.run?.match(/^\s*([^\s#].*)/m)?.[1] || actionOf(step) || "step";
  const name = fillWith(text, scope, () => "…")
    .replace(/\$\{\{ (\S+) \}\}/g, "$1")
    .replace(/\\$/, "")
    .replace(/\s+/g, " ")
    .trim();
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name || "step";
}

/** A secret given to an action is given to each of its steps. */
function secretsOf(step: WorkflowStep, { env }: Scope): WorkflowStep["env"] {
  return Object.fromEntries(Object.entries(step.env).filter(([name]) => env[name] instanceof Missing));
}

/** Turns the steps of one job, in one combination of its matrix, into commands. */
export class StepReader {
  readonly elsewhere: Elsewhere;
  private readonly actions: ActionReader;
  /** The job, and the local actions that it has led to. */
  private text: string;

  constructor(
    private readonly reading: Reading,
    private readonly report: JobReport,
    private readonly draft: DraftJob,
    private readonly job: WorkflowJob,
    choice: MatrixChoice,
    private readonly carrier: Carrier,
  ) {
    this.text = JSON.stringify(job);
    this.elsewhere = new Elsewhere(reading.files, choice.alternatives);
    this.actions = new ActionReader(reading, report, draft, carrier);
  }

  read(steps: WorkflowStep[], setting: Setting, guards: Guard[], depth: number = 0): void {
    for (const [at, step] of steps.entries()) {
      const scope = withEnv(this.carrier.current(setting.scope), step.env);
      const minutes = minutesIn(step["timeout-minutes"], scope) ?? minutesIn(this.job["timeout-minutes"], scope);
      const candidate = this.admit(
        {
          step,
          name: nameOf(step, scope),
          setting: { ...setting, scope },
          guards,
          minutes,
        },
        steps.slice(at + 1),
      );
      if (candidate) this.carry(candidate, depth);
    }
  }

  /** The step as its `if` and `continue-on-error` leave it; nothing when it does not run. */
  private admit(candidate: CarriedStep, later: WorkflowStep[]): CarriedStep | undefined {
    const { step, setting } = candidate;
    const runs = decideCondition(step.if, setting.scope);
    if (runs === false) return this.fromAnotherRun(candidate, later);
    if (this.mustPass(step, setting.scope)) return this.conditional(candidate, runs);
    this.carrier.gaps.lackFilesOf(candidate.name, fillStep(step, setting));
    return this.skip(candidate, { kind: "optional", reason: "it may fail", minor: true });
  }

  /** A step that may fail counts after all where something looks at how it went, or the later ones need it. */
  private mustPass(step: WorkflowStep, scope: Scope): boolean {
    if (!mayFail(step, scope) || actionOf(step)?.includes("download-artifact") || isInstall(step.run ?? ""))
      return true;
    const id = step.id && RegExp.escape(step.id);
    const outcome = `steps(\\.${id}|\\['${id}'\\]|\\.\\*)(\\.outcome|\\['outcome|\\s*\\))|\\(\\s*steps\\s*\\)`;
    return id !== undefined && new RegExp(outcome, "i").test(this.text);
  }

  private conditional(candidate: CarriedStep, answer: true | Guard | Missing): CarriedStep | undefined {
    const { step, setting } = candidate;
    const isGuard = answer !== true && !(answer instanceof Missing);
    if (isGuard && this.reading.isReliable(answer, this.draft.tasks))
      return { ...candidate, guards: [...candidate.guards, answer] };
    if (onlyFails(step.run ?? "") && (step.if || this.job.if) && (answer !== true || candidate.guards.length === 0))
      return this.skip(candidate, {
        kind: "condition",
        reason: "it only fails, on a condition that cannot be decided here",
      });
    if (answer === true) return candidate;
    const runs = answer instanceof Missing ? answer : new Missing("the repository's history");
    if (runs.isSecret && !/codecov|coveralls/.test(step.uses ?? "")) return this.skip(candidate, lacking(runs));
    const reason = `its condition cannot be decided here: ${step.if}`;
    return {
      ...candidate,
      difference: isRoutine(step.run ?? "") ? `it always runs, as ${reason}` : undefined,
      setting: { ...setting, doubt: setting.doubt ?? { kind: "condition", reason, unsure: true } },
    };
  }

  private skip(candidate: CarriedStep, obstacle: Obstacle): undefined {
    const filled = fillStep(candidate.step, candidate.setting);
    this.report.omit(obstacle, discreetName(candidate));
    this.report.losesTests ||= !obstacle.minor && runsTests(this.reading.files, filled);
    this.carrier.forget(candidate, filled.script);
    return undefined;
  }

  /** A workflow often checks some things in only one of its runs, and that need not be the one that is read here. */
  private fromAnotherRun(candidate: CarriedStep, later: WorkflowStep[]): CarriedStep | undefined {
    const { step, setting } = candidate;
    const runs = setting.scope.others.flatMap((other) => {
      const scope = this.carrier.current({ ...setting.scope, ...other });
      const answer = decideCondition(step.if, scope);
      return answer !== false && this.mustPass(step, scope) ? [{ ...other, answer }] : [];
    });
    const following = later.filter((one) => runs.length > 0 && decideCondition(one.if, setting.scope) !== false);
    const fate = this.elsewhere.fateOf(step, setting, runs, following);
    const answer = runs[0]?.answer ?? true;
    if (fate === "borrow") return this.conditional(candidate, answer);
    if (fate === "doubt") {
      const doubt = setting.doubt ?? { kind: "condition", reason: "CI runs it only for a push", unsure: true };
      return this.conditional({ ...candidate, setting: { ...setting, doubt } }, answer);
    }
    if (fate === "lose")
      return this.skip(candidate, { kind: "platform", reason: "only another platform or matrix entry runs it" });
    // A step that does not run has empty outputs, and sets no variable.
    if (!/\b(failure|cancelled)\(/.test(step.if ?? "")) {
      const reason = `its condition is false here: ${step.if}`;
      this.report.omit({ kind: "condition", reason, minor: true }, discreetName(candidate));
    }
    return undefined;
  }

  private carry(candidate: CarriedStep, depth: number): void {
    const { step, name, setting } = candidate;
    const action = actionOf(step);
    if (action?.startsWith("./")) {
      const problem = this.composite(action, candidate, depth);
      if (problem) this.skip(candidate, { kind: "action", reason: problem });
    } else if (action) this.actions.read(candidate);
    else if (step.run === undefined) {
      const waits = [step.wait, step["wait-all"], step.cancel].some((value) => value !== undefined);
      if (!waits) this.report.omit({ kind: "unreadable", reason: "it has neither run nor uses" }, name);
    } else {
      const filled = fillStep(step, setting);
      const script = step.background === "true" && !isRoutine(filled.script) ? `${filled.script} &` : filled.script;
      this.carrier.carry(
        { ...candidate, name: !step.name && isInstall(script) ? "Install" : name },
        { ...filled, script },
      );
    }
  }

  /** Reads a local action's steps in place, or says why not. They do not inherit the job's `defaults`. */
  private composite(path: string, { step, setting, guards }: CarriedStep, depth: number): string | undefined {
    const folder = join(path, ".").replace(/\/$/, "").replace(`${setting.scope.checkoutPath}/`, "");
    const action = readAction(this.reading.files, folder);
    if (!action.ok) return `its action.yml could not be read: ${action.problem}`;
    if (action.value.runs.using !== "composite") return "only composite actions are carried over";
    if (depth >= DEEPEST_ACTION) return "its actions are nested too deeply";
    this.text += JSON.stringify(action.value);
    const called = everywhere(setting.scope, (run) => ({
      inputs: inputsFor(action.value.inputs, step.with, run, false),
    }));
    const scope = { ...called, actionPath: folder, steps: new Map() };
    const steps = action.value.runs.steps.map((inner) => ({
      ...inner,
      env: { ...secretsOf(step, setting.scope), ...inner.env },
    }));
    this.read(steps, { ...setting, scope, shell: undefined, cwd: undefined }, guards, depth + 1);
    if (step.id) setting.scope.steps.set(step.id, outputsOf(action.value.outputs, this.carrier.current(scope)));
    return undefined;
  }
}
