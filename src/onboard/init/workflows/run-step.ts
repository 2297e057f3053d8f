import { isAbsolute, join } from "node:path";
import { placeholder, type Task } from "../draft.ts";
import type { RepoFiles } from "../repo-files.ts";
import { mentionsVariable } from "../shell/commands.ts";
import { isInstall, isRoutine, onlyPrints, onlyReads } from "../shell/kinds.ts";
import { isPublishingAction, mentionsPublishing, publishingReason } from "../shell/publishing.ts";
import { reach } from "../shell/reach.ts";
import { actionOf, type Step } from "./schema.ts";
import { fill, Missing, type Scope } from "./scope.ts";
import { argvFor, type Obstacle, obstacleIn, runnerVariables, withoutRunnerLines } from "./script.ts";

/** What a step inherits from its job. */
export interface Setting {
  files: RepoFiles;
  scope: Scope;
  shell?: string;
  cwd?: string;
  services: string[];
  /** Set where anything but a plain install, lint, build or test could be part of a release. */
  doubt?: Obstacle;
}

/** The command to run, if there is one, and all of the step that it does not cover. */
export interface Carried {
  task?: Omit<Task, "name">;
  lost: Obstacle[];
}

function lacking(missing: Missing, subject: string = "it"): Obstacle {
  return { kind: missing.isSecret ? "secret" : "expression", reason: `${subject} needs ${missing.expression}` };
}

function knownEnv({ env }: Scope): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => typeof entry[1] === "string"),
  );
}

function folderOf(written: string, scope: Scope): string | Missing {
  const filled = fill(written, scope);
  return filled instanceof Missing ? filled : join(filled.replace(placeholder("worktree"), "."), ".");
}

/** Asked of every step, also of one that could not run anyway, so that the report gives the reason that matters. */
export function publishingIn(step: Step, { files, scope, cwd }: Setting): Obstacle | undefined {
  const action = actionOf(step);
  if (action) {
    const buildsOnly = action === "docker/build-push-action" && fill(step.with.push ?? "false", scope) === "false";
    if (isPublishingAction(action) && !buildsOnly) return { kind: "publishes", reason: "the action does" };
    if (!action.startsWith("./")) return undefined;
  }
  const script = (step.run ?? "").replace(/\$\{\{.*?\}\}/gs, (expression) => {
    const filled = fill(expression, scope);
    return filled instanceof Missing ? "$unknown" : filled;
  });
  const folder = folderOf(step["working-directory"] ?? cwd ?? ".", scope);
  // Python or JavaScript passes a command as a list of quoted words.
  const text = /^(python|node)/.test(step.shell ?? "") ? script.replace(/[,[\]]/g, " ") : script;
  const task = { script: text, cwd: folder instanceof Missing ? "." : folder, env: knownEnv(scope) };
  const named =
    mentionsPublishing(step.name ?? "") && !isRoutine(script) && !/^(test|check|verify|build)/i.test(step.name ?? "");
  const reason = publishingReason(reach(files, task)) ?? (named ? "its name says so" : undefined);
  return reason ? { kind: "publishes", reason } : undefined;
}

function serviceUsedBy(script: string, env: Record<string, string>, services: string[]): string | undefined {
  if (isInstall(script) || onlyReads(script)) return undefined;
  const text = [script, ...Object.entries(env).flat()].join(" ").toLowerCase();
  const reachesOne = /localhost|127\.0\.0\.1|database|\bdb_|\bpg[a-z]|psql|migrat/.test(text);
  return services.find((name) => reachesOne || text.includes(name.toLowerCase()));
}

export function carryRunStep(step: Step, { scope, doubt, services, ...inherited }: Setting): Carried {
  const leave = (obstacle: Obstacle): Carried => ({ lost: [obstacle] });
  const [whole, cwd] = [
    fill(step.run ?? "", scope),
    folderOf(step["working-directory"] ?? inherited.cwd ?? ".", scope),
  ];
  if (whole instanceof Missing) return leave(lacking(whole));
  if (cwd instanceof Missing) return leave(lacking(cwd));
  if (isAbsolute(cwd) || /^(\.\.|~)(\/|$)/.test(cwd))
    return leave({ kind: "runner", reason: "it runs outside the checkout" });

  const env = { ...runnerVariables(whole, scope.platform, scope.actionPath), ...knownEnv(scope) };
  const { kept, dropped } = withoutRunnerLines(whole.trim());
  const script = kept.trim();
  const [obstacle, partly] = [obstacleIn(script, env), obstacleIn(dropped, env)];
  if (obstacle) return leave(obstacle);
  if (partly && !isRoutine(script) && (partly.kind === "system" || onlyPrints(script))) return leave(partly);
  if (doubt && !isRoutine(script)) return leave(doubt);
  const service = serviceUsedBy(script, env, services);
  if (service) return leave({ kind: "service", reason: `it uses the service ${service}` });

  const lost: Obstacle[] = partly ? [{ ...partly, reason: `in part, as ${partly.reason}` }] : [];
  for (const [name, value] of Object.entries(scope.env)) {
    if (!(value instanceof Missing)) continue;
    // An unfamiliar command that is handed a secret most likely acts on the outside world.
    const isHandedSecret = value.isSecret && name in step.env && !isRoutine(script);
    if (isHandedSecret || mentionsVariable(script, name)) return leave(lacking(value));
    if (name in step.env) lost.push(lacking(value, `it runs without ${name}, which`));
  }
  const shell = step.shell ?? inherited.shell;
  const argv = argvFor(script, shell);
  if (!argv) return leave({ kind: "platform", reason: `it is written for the shell ${shell}` });
  return { task: script ? { argv, script, cwd, env } : undefined, lost };
}

/** The variables of a workflow's or a job's own `env` that its steps will go without. */
export function unsetVariables(names: string[], { env }: Scope): Obstacle[] {
  return names.flatMap((name) =>
    env[name] instanceof Missing ? [lacking(env[name], `${name} is not set, as it`)] : [],
  );
}
