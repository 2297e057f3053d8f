import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { commandsIn, lineOf, mentionsVariable } from "../../../scripts/shell/commands.ts";
import { runsTests } from "../../../scripts/shell/effects.ts";
import { isRoutine, onlyPrints } from "../../../scripts/shell/kinds.ts";
import { type Runnable, reach } from "../../../scripts/shell/reach.ts";
import { placeholder, type ShellTask } from "../../../scripts/shell-task.ts";
import type { DraftJob } from "../draft.ts";
import { migrates } from "../harm/databases.ts";
import { mentionsPublishing, publishingReason } from "../harm/publishing.ts";
import { Missing } from "./expression.ts";
import { lacking } from "./obstacles.ts";
import type { Obstacle } from "./report.ts";
import type { WorkflowStep } from "./schema.ts";
import { fill, fillWith, known, type Scope } from "./scope.ts";
import { argvFor, folderOf, forScratch, isShellText, runnerVariables, withBase, withQuotedFolders } from "./script.ts";
import { withOwnTemp } from "./temp.ts";

/** What a step inherits from its job. */
export interface Setting {
  scope: Scope;
  shell?: string;
  cwd?: string;
  /** The jobs that it comes after, however far. */
  upstream: DraftJob[];
  /** Whether the job stands for other combinations too. */
  hasAlternatives: boolean;
  /** Why it cannot use the job's services. */
  noServices?: string;
  /** Set where anything but a plain install, lint, build or test is in doubt. */
  doubt?: Obstacle;
}

/** A step's command with its expressions filled in. One that has no value here stands as `$unknown`. */
export interface Filled extends Runnable {
  shell?: string;
  missing?: Missing;
}

/** The variables that a check is given. Those that an earlier step hands on reach it by themselves. */
export function envOf(script: string, scope: Scope): Record<string, string> {
  const own = Object.entries(known(scope.env)).filter(
    // uv would install into the machine's Python, and not the job's.
    ([name, value]) => value !== placeholder(`env.${name}`) && name !== "UV_SYSTEM_PYTHON",
  );
  const moved = own.map(([name, value]) => [name, withOwnTemp(value, scope.fixedInTemp)]);
  return { ...runnerVariables(script, scope), ...Object.fromEntries(moved) };
}

export function fillStep(step: WorkflowStep, { scope, ...inherited }: Setting): Filled {
  const [run, folder] = [withBase(step.run ?? ""), step["working-directory"] ?? inherited.cwd ?? "."];
  const shell = step.shell ?? inherited.shell;
  const text = withOwnTemp(forScratch(fillWith(run, scope, () => "$unknown").trim()), scope.fixedInTemp);
  const script = isShellText(shell) ? withQuotedFolders(text) : text;
  const missing = [fill(run, scope), fill(folder, scope)].find((one) => one instanceof Missing);
  const cwd = folderOf(
    withOwnTemp(
      fillWith(folder, scope, () => "."),
      scope.fixedInTemp,
    ),
    scope,
  );
  return { script, cwd, env: envOf(script, scope), shell: shell && fillWith(shell, scope, () => "bash"), missing };
}

/** The command as it is judged: with what earlier steps are seen to hand on, and its paths from the checkout. */
export function forJudging({ script, cwd, env, shell }: Filled, scope: Scope, guesses: Map<string, string>): Runnable {
  const guessed = (text: string): string =>
    text.replace(/\$\{\{ (\S+) \}\}/g, (whole, name) => guesses.get(name) ?? whole);
  const handed = [...guesses].flatMap(([name, value]) => (name.startsWith("env.") ? [[name.slice(4), value]] : []));
  // Python or JavaScript passes a command as a list of quoted words.
  const text = isShellText(shell) ? script : script.replace(/[,[\]]/g, " ");
  const folder =
    scope.checkoutPath && new RegExp(`(\\S*/|(?<=^|\\s))${RegExp.escape(scope.checkoutPath)}(?=/|\\s|$)`, "g");
  return {
    script: guessed(folder ? text.replace(folder, ".") : text),
    cwd,
    env: Object.fromEntries([...handed, ...Object.entries(env).map(([name, value]) => [name, guessed(value)])]),
  };
}

/** Asked first, also of a step that could not run anyway, so that the report gives the reason that matters. */
export function publishingIn(files: RepoFiles, name: string, task: Runnable): Obstacle | undefined {
  const reached = reach(files, task);
  // Whose database it is decides about a migration.
  const reason = publishingReason(reached.filter((one) => !migrates(one)));
  const own = commandsIn(task.script).map(lineOf);
  const reports = /codecov|coveralls|codacy|cc-test-reporter/.test(task.script) && !runsTests(files, task);
  if (reason) return { kind: "publishes", reason: `it may publish, as ${reason}`, minor: reports || undefined };
  const isInnocent =
    own.every((line) => isRoutine(line) || onlyPrints(line)) || /^(test|check|verify|build)/i.test(name);
  return mentionsPublishing(name) && !isInnocent
    ? { kind: "publishes", reason: "it may publish, as its name says", unsure: true, minor: reports || undefined }
    : undefined;
}

/** All but plain installs, lints and builds. With no service there, it could find the user's own on the usual port. */
function mayUseServices(files: RepoFiles, task: Runnable): boolean {
  return !onlyPrints(task.script) && (!isRoutine(task.script) || runsTests(files, task));
}

/** What speaks against a step for the lack of a value, a shell or a service. */
export function needsOf(
  files: RepoFiles,
  step: WorkflowStep,
  filled: Filled,
  { scope, noServices }: Setting,
): Obstacle[] {
  const { script, missing, shell } = filled;
  const found = missing ? [lacking(missing)] : [];
  if (!argvFor(script, shell)) found.push({ kind: "platform", reason: `it is written for the shell ${shell}` });
  for (const [name, value] of Object.entries(scope.env)) {
    if (!(value instanceof Missing)) continue;
    if (mentionsVariable(script, name)) found.push(lacking(value));
    // An unfamiliar command that is handed a secret most likely acts on the outside world.
    else if (value.isSecret && name in step.env && !isRoutine(script) && !runsTests(files, filled))
      found.push({ ...lacking(value), unsure: true });
  }
  if (noServices && mayUseServices(files, filled)) found.push({ kind: "service", reason: noServices });
  return found;
}

export function taskOf(name: string, { cwd, env, shell }: Filled, script: string): ShellTask {
  return { name, argv: argvFor(script, shell) ?? [], script, cwd, env };
}

/** The variables of one `env` that the steps will go without. */
export function unsetVariables(names: string[], { env }: Scope): Obstacle[] {
  return names.flatMap((name) =>
    env[name] instanceof Missing
      ? [{ ...lacking(env[name], `${name} is not set, as it`), minor: true, carried: true }]
      : [],
  );
}
