import { join } from "node:path";
import type { DraftJob } from "../draft.ts";
import { runsTests } from "../shell/effects.ts";
import { isInstall, isRoutine, onlyReads } from "../shell/kinds.ts";
import { type Candidate, Carrier, discreetName } from "./carrier.ts";
import { decide, type Guard, mayFail } from "./condition.ts";
import { Missing } from "./expression.ts";
import { type Choice, valuesOf } from "./nearest.ts";
import { lacking } from "./obstacles.ts";
import type { Reading } from "./reading.ts";
import type { JobReport, Obstacle } from "./report.ts";
import { fillStep, type Setting } from "./run-step.ts";
import { actionOf, type Job, readAction, type Step } from "./schema.ts";
import { fill, fillWith, inputsFor, outputsOf, type Scope, withEnv } from "./scope.ts";
import { ActionReader } from "./uses-step.ts";
import { isUnstable } from "./versions.ts";

const DEEPEST_ACTION = 8;
const LONGEST_NAME = 50;
const CHECK = /\b(lint|clippy|fmt|format|type-?check|check|verify)/i;

function minutesIn(written: string | undefined, scope: Scope): number | undefined {
  const minutes = Number(fill(written ?? "", scope));
  return minutes > 0 ? Math.min(minutes, 24 * 60) : undefined;
}

function nameOf(step: Step, scope: Scope): string {
  const text = step.name?.trim() || step.run?.match(/^\s*([^\s#].*)/m)?.[1] || actionOf(step) || "step";
  const name = fillWith(text, scope, () => "…")
    .replace(/\$\{\{ (\S+) \}\}/g, "$1")
    .replace(/\\$/, "")
    .replace(/\s+/g, " ")
    .trim();
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name || "step";
}

/** A secret given to an action is given to each of its steps. */
function secretsOf(step: Step, { env }: Scope): Step["env"] {
  return Object.fromEntries(Object.entries(step.env).filter(([name]) => env[name] instanceof Missing));
}

/** Turns the steps of one job, in one combination of its matrix, into commands. */
export class StepReader {
  readonly carrier: Carrier;
  /** Test steps that only other combinations run. */
  readonly testsElsewhere: string[] = [];
  private readonly actions: ActionReader;
  private readonly text: string;

  constructor(
    private readonly reading: Reading,
    private readonly report: JobReport,
    draft: DraftJob,
    private readonly job: Job,
    private readonly choice: Choice,
    scope: Scope,
  ) {
    this.text = JSON.stringify([job, scope.env]);
    this.carrier = new Carrier(reading, report, draft, {
      text: this.text,
      machine: scope.machine,
    });
    this.actions = new ActionReader(reading, report, draft, this.carrier);
  }

  read(steps: Step[], setting: Setting, guards: Guard[], depth: number = 0): void {
    for (const step of steps) {
      const scope = withEnv(this.carrier.current(setting.scope), step.env);
      const minutes = minutesIn(step["timeout-minutes"], scope) ?? minutesIn(this.job["timeout-minutes"], scope);
      const candidate = this.admit({
        step,
        name: nameOf(step, scope),
        setting: { ...setting, scope },
        guards,
        minutes,
      });
      if (candidate) this.carry(candidate, depth);
    }
  }

  /** The step as its `if` and `continue-on-error` leave it; nothing when it does not run. */
  private admit(candidate: Candidate): Candidate | undefined {
    const { step, name, setting } = candidate;
    const runs = decide(step.if, setting.scope);
    if (runs === false) return this.fromAnotherCombination(candidate);
    // A later step that acts on its failure makes it count after all.
    const counts =
      step.id && new RegExp(`steps\\.${RegExp.escape(step.id)}\\.outcome *(== *'failure|!= *'success)`).test(this.text);
    const prepares = actionOf(step)?.includes("download-artifact") || isInstall(step.run ?? "");
    if (mayFail(step, setting.scope) && !counts && !prepares)
      return this.skip(candidate, { kind: "optional", reason: "it may fail", minor: true });
    if (runs === true) return candidate;
    if (!(runs instanceof Missing)) return { ...candidate, guards: [...candidate.guards, runs] };
    if (runs.isSecret && !/codecov|coveralls/.test(step.uses ?? "")) return this.skip(candidate, lacking(runs));
    const reason = `its condition cannot be decided here: ${step.if}`;
    if (isRoutine(step.run ?? ""))
      this.report.omit({ kind: "condition", reason: `it always runs, as ${reason}`, minor: true }, name);
    return {
      ...candidate,
      setting: { ...setting, doubt: setting.doubt ?? { kind: "condition", reason, unsure: true } },
    };
  }

  private skip(candidate: Candidate, obstacle: Obstacle): undefined {
    const filled = fillStep(candidate.step, candidate.setting);
    this.report.omit(obstacle, discreetName(candidate));
    this.report.losesTests ||= !obstacle.minor && runsTests(this.reading.files, filled);
    this.carrier.forget(candidate, filled.script);
    return undefined;
  }

  /** A workflow often lints in only one of its combinations, and that need not be the one that runs here. */
  private fromAnotherCombination(candidate: Candidate): Candidate | undefined {
    const { step, name, setting } = candidate;
    const others = this.choice.alternatives.filter(
      (matrix) =>
        decide(step.if, { ...setting.scope, matrix }) === true && !mayFail(step, { ...setting.scope, matrix }),
    );
    const filled = fillStep(step, setting);
    const isCheck =
      others.length > 0 &&
      step.run !== undefined &&
      CHECK.test(`${name} ${step.run}`) &&
      !/install/i.test(name) &&
      !step.run.includes("matrix.");
    const isStable = others.some((matrix) => !valuesOf(matrix).some(isUnstable));
    if (others.length > 0 && runsTests(this.reading.files, filled)) this.testsElsewhere.push(name);
    else if (
      isStable &&
      (onlyReads(filled.script) || (isCheck && isRoutine(filled.script) && /lint|clippy/.test(filled.script)))
    )
      return candidate;
    else if (isCheck)
      return this.skip(candidate, { kind: "platform", reason: "only other combinations of the matrix run it" });
    // A step that does not run has empty outputs, and sets no variable.
    if (!/\b(failure|cancelled)\(/.test(step.if ?? "")) {
      const reason = `its condition is false here: ${step.if}`;
      this.report.omit({ kind: "condition", reason, minor: true }, discreetName(candidate));
    }
    return undefined;
  }

  private carry(candidate: Candidate, depth: number): void {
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
  private composite(path: string, { step, setting, guards }: Candidate, depth: number): string | undefined {
    const folder = join(path, ".").replace(/\/$/, "").replace(`${setting.scope.checkoutPath}/`, "");
    const action = readAction(this.reading.files, folder);
    if (!action.ok) return `its action.yml could not be read: ${action.problem}`;
    if (action.value.runs.using !== "composite") return "only composite actions are carried over";
    if (depth >= DEEPEST_ACTION) return "its actions are nested too deeply";
    const inputs = inputsFor(action.value.inputs, step.with, setting.scope, false);
    const scope = { ...setting.scope, inputs, actionPath: folder, steps: new Map() };
    const steps = action.value.runs.steps.map((inner) => ({
      ...inner,
      env: { ...secretsOf(step, setting.scope), ...inner.env },
    }));
    this.read(steps, { ...setting, scope, shell: undefined, cwd: undefined }, guards, depth + 1);
    if (step.id) setting.scope.steps.set(step.id, outputsOf(action.value.outputs, this.carrier.current(scope)));
    return undefined;
  }
}
