import { withVariables } from "../../../scripts/shell/commands.ts";
import { runsTests } from "../../../scripts/shell/effects.ts";
import { isIdle } from "../../../scripts/shell/kinds.ts";
import { type Runnable, reach } from "../../../scripts/shell/reach.ts";
import { placeholder, type ShellTask } from "../../../scripts/shell-task.ts";
import type { DraftJob } from "../draft.ts";
import type { Guard } from "./condition.ts";
import { Missing } from "./expression.ts";
import { Fetched, withoutLogins } from "./fetched.ts";
import { lastCommitOnly } from "./history.ts";
import type { LocalMachine } from "./machine.ts";
import { Gaps, leavesAServer, obstaclesIn } from "./obstacles.ts";
import type { Reading } from "./reading.ts";
import type { JobReport, Obstacle } from "./report.ts";
import { type Filled, forJudging, needsOf, publishingIn, type Setting, taskOf, unsetVariables } from "./run-step.ts";
import type { WorkflowStep } from "./schema.ts";
import type { Scope } from "./scope.ts";
import { guarded, handedOnBy, isShellText, prefixed } from "./script.ts";
import { trim } from "./trim.ts";

const OWN_FOLDER = /^\$(\{\{ (worktree|temp|cache) \}\}|\{?(RUNNER_TEMP|GITHUB_WORKSPACE|HOME)\b\}?|\(mktemp[ \w-]*\))/;

/** A step that is to run, with its place in the job. */
export interface CarriedStep {
  step: WorkflowStep;
  name: string;
  setting: Setting;
  guards: Guard[];
  minutes?: number;
  /** What became of its condition, to be said if it is carried over. */
  difference?: string;
}

/** An unnamed step is called by its text. Where that may publish, the config is not to hold it even in a comment. */
export function discreetName({ step, name }: CarriedStep): string {
  return step.name || !step.run ? name : `its ${/[\w./-]+/.exec(name)?.[0]} step`;
}

/** Adds commands to one job or leaves them out, and keeps track of what either means for the later ones. */
export class Carrier {
  readonly gaps: Gaps;
  readonly fetched = new Fetched();
  /** What setup actions put into the environment. */
  readonly defaults: Record<string, string> = {};
  private readonly handedOn: Scope["env"] = {};
  private hasHiddenEnv = false;
  /** By placeholder, what a step's text shows that it hands on. */
  private readonly guesses = new Map<string, string>();

  constructor(
    private readonly reading: Reading,
    private readonly report: JobReport,
    private readonly job: DraftJob,
    private readonly about: { machine: LocalMachine; images: string[] },
  ) {
    this.gaps = new Gaps(reading.files, about.machine);
  }

  /** A scope as the steps so far leave it. */
  current(scope: Scope): Scope {
    return { ...scope, env: { ...this.defaults, ...scope.env, ...this.handedOn }, hasHiddenEnv: this.hasHiddenEnv };
  }

  judged(filled: Filled, scope: Scope): Runnable {
    return forJudging(filled, scope, this.guesses);
  }

  /** The obstacle that leaves a step out, once it is reported; nothing if there is none that the user has not waived. */
  private refusal(name: string, script: string, obstacles: Obstacle[]): Obstacle | undefined {
    const obstacle = obstacles.find(({ unsure }) => !unsure) ?? obstacles[0];
    if (!obstacle?.unsure) {
      if (obstacle) this.report.omit(obstacle, name);
      return obstacle;
    }
    const step = this.report.doubtful(name, script);
    const where = this.report.where(step);
    if (this.reading.accepted.has(where)) return undefined;
    this.report.omit(obstacle, step);
    const isNew = !this.report.doubts.some((doubt) => doubt.where === where);
    if (isNew && !obstacle.minor) this.report.doubts.push({ where, script, reason: obstacle.reason });
    return obstacle;
  }

  /** Notes that a step's outputs and variables will not be there. */
  forget({ step, name, setting }: Pick<CarriedStep, "step" | "name" | "setting">, script: string = ""): void {
    if (step.id) setting.scope.steps.set(step.id, () => new Missing(`an output of "${name}", which is left out`));
    for (const [variable] of handedOnBy(script, "ENV")) {
      if (variable !== "PATH") this.handedOn[variable] = new Missing(`${variable} from "${name}", which is left out`);
    }
  }

  carry(candidate: CarriedStep, filled: Filled): void {
    const { step, name, setting } = candidate;
    const { files } = this.reading;
    const whole = this.judged(filled, setting.scope);
    const publishing = publishingIn(files, step.name ?? "", whole);
    if (publishing && !publishing.unsure) {
      this.leave({ ...candidate, name: discreetName(candidate) }, whole, [publishing]);
      return;
    }

    const fetches = this.fetched.isUsedBy(whole);
    const trimmed = isShellText(filled.shell) ? trim(files, whole, filled.script, fetches) : undefined;
    const script = trimmed?.script ?? filled.script;
    const task = this.judged({ ...filled, script }, setting.scope);
    Object.assign(this.job.tools, trimmed?.tools);
    Object.assign(this.defaults, trimmed?.env);
    this.gaps.provide(trimmed?.provides);
    for (const obstacle of trimmed?.lost ?? []) {
      if (obstacle.minor) this.report.note(obstacle.kind, obstacle.reason, name);
      else this.leave(candidate, trimmed?.dropped ?? whole, [obstacle]);
    }
    if (!script) {
      this.forget(candidate, filled.script);
      return;
    }

    const reached = reach(files, task);
    const obstacles = [
      ...needsOf(files, step, { ...filled, script }, setting),
      ...obstaclesIn(task, reached, { ...this.about, files, earlier: this.job.tasks, fetched: this.fetched }),
      ...(leavesAServer(script)
        ? [{ kind: "runner" as const, reason: "it leaves a server running for later steps" }]
        : []),
      ...(publishing ? [publishing] : []),
      ...this.gaps.obstaclesFor(task, reached, setting.doubt),
    ];
    if (this.leave(candidate, task, obstacles)) return;
    for (const obstacle of unsetVariables(Object.keys(step.env), setting.scope)) this.report.omit(obstacle, name);
    const partial = lastCommitOnly(reached);
    if (partial?.via)
      this.report.omit(
        { kind: "runner", reason: `${partial.via} looks only at the branch's last commit here`, carried: true },
        name,
      );
    const touchesEnv = reached.some(({ words }) => /(GITHUB|GITEA|FORGEJO)_ENV\b/.test(words.join(" ")));
    this.hasHiddenEnv ||= touchesEnv;
    const isPublic = fetches && !this.fetched.needsLogin(task);
    this.fetched.add(task);
    this.add(candidate, taskOf(name, filled, isPublic ? withoutLogins(script) : script));
  }

  /** Adds a command that needs no judging. */
  add({ step, name, setting, guards, minutes, difference }: CarriedStep, bare: ShellTask): ShellTask {
    const variables = handedOnBy(bare.script, "ENV");
    // Later checks take the variable from this one, even where it leaves the workflow's value as it is.
    const carried = [...new Set(variables.map(([variable]) => variable))]
      .filter((variable) => variable in bare.env && !(variable in step.env))
      .map((variable) => `echo "${variable}=$${variable}" >> "$GITHUB_ENV"`);
    const conditional = guarded(bare, guards);
    const task = { ...(carried.length > 0 ? prefixed(conditional, carried) : conditional), timeoutMinutes: minutes };
    this.job.tasks.push(task);
    if (difference) this.report.omit({ kind: "condition", reason: difference, minor: true, carried: true }, name);
    for (const [variable, value] of variables) {
      this.handedOn[variable] = placeholder(`env.${variable}`);
      this.guess(`env.${variable}`, value);
    }
    if (step.id) {
      const id = this.reading.register(step.id, task, this.job);
      const isOld = bare.script.includes("::set-output");
      setting.scope.steps.set(step.id, (output) =>
        isOld ? new Missing(`the ::set-output of "${name}"`) : placeholder(`outputs.${id}.${output}`),
      );
      for (const [output, value] of handedOnBy(bare.script, "OUTPUT")) this.guess(`outputs.${id}.${output}`, value);
    }
    return task;
  }

  private guess(name: string, value: string): void {
    if (/^[^$`]+$/.test(value.replace(OWN_FOLDER, "folder"))) this.guesses.set(name, value);
    else this.guesses.delete(name);
  }

  private leave(candidate: CarriedStep, task: Runnable, obstacles: Obstacle[]): boolean {
    const { files } = this.reading;
    const idles = isIdle(task.script);
    const weighed = obstacles.map((one) =>
      idles && one.kind !== "publishes" && !one.isNeeded ? { ...one, minor: true } : one,
    );
    const obstacle = this.refusal(candidate.name, withVariables(task.script, task.env), weighed);
    if (!obstacle) return false;
    this.forget(candidate, task.script);
    this.report.losesTests ||= runsTests(files, task);
    if (!obstacle.minor) this.gaps.leftOut(candidate.name, task, obstacle);
    // A preview of the package is no release, and checks go on after it.
    if (obstacle.kind === "publishes" && !obstacle.minor && !task.script.includes("pkg-pr-new"))
      this.gaps.followPublishing();
    return true;
  }
}
