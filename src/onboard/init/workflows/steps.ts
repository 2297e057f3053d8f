import { join } from "node:path";
import { installCommand } from "../detect/node.ts";
import type { Omission, Task } from "../draft.ts";
import { isInstall } from "../shell/kinds.ts";
import { carryRunStep, publishingIn, type Setting } from "./run-step.ts";
import { actionOf, readAction, type Step } from "./schema.ts";
import { fill, holds, inputsFor, Missing, type Scope, withEnv } from "./scope.ts";
import { type Obstacle, variablesSetBy } from "./script.ts";

const DEEPEST_ACTION = 8;
const LONGEST_NAME = 50;

export function minutesIn(written: string | null | undefined, scope: Scope): number | undefined {
  const minutes = Number(fill(written ?? "", scope));
  return minutes > 0 ? Math.min(minutes, 24 * 60) : undefined;
}

function nameOf(step: Step, scope: Scope): string {
  const text = step.name?.trim() || step.run?.match(/^\s*([^\s#].*)/m)?.[1] || step.uses?.replace(/@.*/, "") || "step";
  const filled = fill(text, scope);
  const name = (filled instanceof Missing ? text : filled)
    .replace(/\uE000(ctx\.)?|\\$/g, "")
    .replace(/\s+/g, " ")
    .trim();
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name || "step";
}

/** The command behind an action that does no more than run one. */
function commandOf(action: string, given: Step["with"], { files }: Setting): string | undefined {
  if (action === "actions-rs/cargo" && given.command) return `cargo ${given.command} ${given.args ?? ""}`;
  if (action === "pnpm/action-setup" && given.run_install === "true") return "pnpm install";
  if (action === "ruby/setup-ruby" && given["bundler-cache"] === "true") return "bundle install";
  return action === "bahmutov/npm-install"
    ? installCommand(files, given["working-directory"] ?? ".").join(" ")
    : undefined;
}

/** Turns one job's steps into commands, in order. */
export class StepReader {
  readonly tasks: Task[] = [];
  /** Set by a step that publishes, since what follows one is usually the rest of the release. */
  doubt: Obstacle | undefined;
  private readonly handedOn: Scope["env"] = {};

  constructor(
    private readonly where: string,
    private readonly omissions: Omission[],
  ) {}

  read(steps: Step[], setting: Setting, depth: number = 0): void {
    for (const step of steps) {
      const scope = withEnv({ ...setting.scope, env: { ...setting.scope.env, ...this.handedOn } }, step.env);
      const here = { ...setting, scope, doubt: setting.doubt ?? this.doubt };
      const action = actionOf(step);
      const name = action && !action.startsWith("./") ? action : nameOf(step, scope);
      const publishing = publishingIn(step, here);
      if (!publishing) {
        this.omit(name, this.carry(step, here, depth));
        continue;
      }
      // An unnamed step is called by its text, which the config is not to hold at all.
      this.omit(step.name || action ? name : `its ${/[\w./-]+/.exec(name)?.[0]} step`, [publishing]);
      const isReport = /codecov|coveralls/.test(step.uses ?? step.run ?? "");
      if (holds(step.if ?? "true", scope) !== false && !isReport) {
        this.doubt ??= { kind: "publishes", reason: "it follows a step that does" };
      }
    }
  }

  private omit(name: string, obstacles: Obstacle[]): void {
    this.omissions.push(...obstacles.map((obstacle) => ({ ...obstacle, where: `${this.where} › ${name}` })));
  }

  /** Adds the step's commands, and returns what of it is lost. */
  private carry(step: Step, setting: Setting, depth: number): Obstacle[] {
    const { scope } = setting;
    const runs = holds(step.if || "true", scope);
    if (runs === false) return [{ kind: "condition", reason: `its condition is false here: ${step.if}` }];
    for (const name of variablesSetBy(step.run ?? "")) this.handedOn[name] = new Missing(`${name} from $GITHUB_ENV`);
    if (holds(step["continue-on-error"] ?? "false", scope)) return [{ kind: "optional", reason: "it may fail" }];

    const undecided: Obstacle = { kind: "condition", reason: `its condition cannot be decided here: ${step.if}` };
    const here = { ...setting, doubt: setting.doubt ?? (runs ? undefined : undecided) };
    const action = actionOf(step);
    if (action?.startsWith("./")) {
      const problem = this.composite(join(action, "."), step, here, depth);
      return problem ? [{ kind: "action", reason: problem }] : [];
    }
    if (action === "actions/checkout" && !step.with.repository) return [];
    if (action) {
      const plain = { ...step, uses: undefined, run: commandOf(action, step.with, setting) };
      const cwd = step.with["working-directory"];
      if (plain.run && !publishingIn(plain, { ...setting, cwd })) return this.carry(plain, { ...setting, cwd }, depth);
      return [{ kind: "action", reason: "actions do not run here" }];
    }

    const { task, lost } = carryRunStep(step, here);
    if (!task) return lost;
    const name = !step.name && isInstall(task.script) ? "Install" : nameOf(step, scope);
    this.tasks.push({ ...task, name, timeoutMinutes: minutesIn(step["timeout-minutes"], scope) });
    return runs ? lost : [...lost, { ...undecided, reason: `it always runs, as ${undecided.reason}` }];
  }

  /** Reads a local action's steps in place, or says why not. They do not inherit the job's `defaults`. */
  private composite(folder: string, step: Step, setting: Setting, depth: number): string | undefined {
    const action = readAction(setting.files, folder);
    if (!action.ok) return `its action.yml could not be read: ${action.problem}`;
    if (action.value.runs.using !== "composite") return "only composite actions are carried over";
    if (depth >= DEEPEST_ACTION) return "its actions are nested too deeply";
    const inputs = inputsFor(action.value.inputs, step.with, setting.scope, false);
    const scope = { ...setting.scope, inputs, actionPath: folder };
    const steps = action.value.runs.steps.map((inner) => ({
      ...inner,
      env: { ...secretsOf(step, setting.scope), ...inner.env },
    }));
    this.read(steps, { ...setting, scope, shell: undefined, cwd: undefined }, depth + 1);
    return undefined;
  }
}

/** A secret given to an action is given to each of its steps. */
function secretsOf(step: Step, { env }: Scope): Step["env"] {
  return Object.fromEntries(Object.entries(step.env).filter(([name]) => env[name] instanceof Missing));
}
