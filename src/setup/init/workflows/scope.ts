import { placeholder } from "../../../scripts/shell-task.ts";
import { asText, Either, evaluate, type Lookup, Missing, Open, parseExpression } from "./expression.ts";
import type { LocalMachine, Platform } from "./machine.ts";
import type { Inputs } from "./schema.ts";

/** The outputs of a step or a job, by name. */
export type StepOutputs = (name: string) => string | Either | Missing;

/** Another run of the same steps that shows on a pull request, by what sets it apart. */
export interface OtherRun extends Pick<Scope, "platform" | "matrix" | "env" | "inputs" | "onPush"> {
  /** The combination that it comes from, which may be a calling job's. */
  origin?: Record<string, unknown>;
}

/** What a workflow's expressions can see at one place in it. */
export interface Scope {
  platform: Platform;
  machine: LocalMachine;
  repository?: string;
  /** The web address of its forge. */
  server?: string | null;
  /** The branch that pull requests go into, as far as the workflow shows it. */
  baseBranch: string;
  /** Whether the pull request is taken to come from a fork. */
  fromFork?: boolean;
  /** Whether the run is for the push to the pull request's branch. */
  onPush?: boolean;
  others: OtherRun[];
  /** The names in /tmp that stay there. */
  fixedInTemp?: string[];
  env: Record<string, string | Either | Missing>;
  /** Whether an earlier step may have set variables that its text does not name. */
  hasHiddenEnv?: boolean;
  matrix: Record<string, unknown> | Missing;
  strategy?: Record<string, number>;
  inputs: Record<string, unknown>;
  steps: Map<string, StepOutputs>;
  /** The jobs that this one needs or, for a called workflow's outputs, all of its jobs. */
  needs: Map<string, StepOutputs>;
  /** The folder of the composite action that is being read. */
  actionPath?: string;
  /** The folder of the workspace that the repository is checked out into, if not the workspace itself. */
  checkoutPath?: string;
}

export const WORKTREE: string = placeholder("worktree");
/** Braces in one of its strings do not end an expression. */
export const EXPRESSION = /\$\{\{((?:'[^']*'|[^'])*?)\}\}/g;

// An ordinary pull request. Good for deciding, but not to put in a command.
const FOR_CONDITIONS = new Map<string, unknown>([
  ["github.ref", "refs/pull/1/merge"],
  ["github.ref_name", "1/merge"],
  ["github.ref_type", "branch"],
  ["github.head_ref", "a-branch"],
  ["github.actor", "a-developer"],
  ["github.triggering_actor", "a-developer"],
  ["github.event.action", "synchronize"],
  ["github.event.number", 1],
  ["github.event.sender.login", "a-developer"],
  ["github.event.repository.fork", false],
  ["github.event.pull_request", {}],
  ["github.event.pull_request.number", 1],
  ["github.event.pull_request.state", "open"],
  ["github.event.pull_request.title", "A change"],
  ["github.event.pull_request.body", ""],
  ["github.event.pull_request.user.login", "a-developer"],
  ["github.event.pull_request.draft", false],
  ["github.event.pull_request.merged", false],
  ["github.event.pull_request.head.ref", "a-branch"],
  ["github.event.pull_request.labels", []],
]);
const ON_A_PUSH = new Map([
  ["github.event_name", "push"],
  ["github.ref", "refs/heads/a-branch"],
  ["github.ref_name", "a-branch"],
]);
const EMPTY_ON_PUSHES = /^github\.((base|head)_ref$|event\.(pull_request|number|action)\b)/;
const BASE_BRANCH = /^github\.(base_ref|event\.pull_request\.base\.ref|event\.repository\.default_branch)$/;
const EMPTY_ON_PULLS =
  /^github\.event\.(head_commit|commits|inputs|release|ref|schedule|label|comment|issue|merge_group|workflow_run)\b|^runner\.debug$/;

function dig(value: unknown, [wanted, ...rest]: string[]): unknown {
  if (value instanceof Missing || wanted === undefined) return value;
  const entry = Object.entries(value ?? {}).find(([key]) => key.toLowerCase() === wanted.toLowerCase());
  return dig(entry ? entry[1] : null, rest);
}

export function workspaceOf({ checkoutPath }: Scope): string {
  return checkoutPath ? `${WORKTREE}/..` : WORKTREE;
}

function factsOf(scope: Scope): Map<string, unknown> {
  const repository = scope.repository ?? new Missing("github.repository");
  return new Map<string, unknown>([
    ["github.event_name", "pull_request"],
    ["github.workspace", workspaceOf(scope)],
    ["github.sha", placeholder("sha")],
    ["github.event.pull_request.head.sha", placeholder("sha")],
    ["github.event.pull_request.base.sha", placeholder("base")],
    ["github.action_path", scope.actionPath && `${WORKTREE}/${scope.actionPath}`],
    ["github.repository", repository],
    ["github.repository_owner", scope.repository?.split("/")[0]],
    ["github.event.repository.name", scope.repository?.split("/").at(-1)],
    ["github.event.pull_request.base.repo.full_name", repository],
    ["github.event.pull_request.head.repo.full_name", scope.fromFork ? "a/fork" : repository],
    ["github.event.pull_request.head.repo.fork", scope.fromFork === true],
    ["github.run_id", "1"],
    ["github.run_number", "1"],
    ["github.run_attempt", "1"],
    ["job.status", "success"],
    ["runner.os", scope.platform === "darwin" ? "macOS" : "Linux"],
    ["runner.arch", scope.machine.arch.toUpperCase()],
    ["runner.workspace", `${WORKTREE}/..`],
    ["runner.temp", placeholder("temp")],
    ["runner.tool_cache", placeholder("cache")],
  ]);
}

export function lookupIn(scope: Scope, isCondition: boolean = false): Lookup {
  const find = finderIn(scope, isCondition);
  return (path) => {
    const value = find(path);
    if (!(value instanceof Either)) return value;
    return isCondition ? new Open(path.join(".")) : value.usual;
  };
}

function finderIn(scope: Scope, isCondition: boolean): Lookup {
  return ([context = "", ...keys]) => {
    const root = context.toLowerCase().replace(/^(gitea|forgejo|forge)$/, "github");
    const written = [root, ...keys].join(".");
    const path = written.toLowerCase();
    const [id = "", part, name] = keys;
    if (root === "env") return dig(scope.env, keys) ?? (scope.hasHiddenEnv ? placeholder(written) : null);
    if (root === "matrix" || root === "inputs" || root === "strategy") return dig(scope[root], keys);
    if (root === "steps" || root === "needs" || root === "jobs") {
      if (/^(result|outcome|conclusion)$/.test(part ?? "")) return "success";
      const outputs = (root === "steps" ? scope.steps : scope.needs).get(id);
      return name === undefined ? new Missing(written) : (outputs?.(name) ?? null);
    }
    if (root === "job" && id === "services" && name === "ports") return placeholder(`ports.${part}`);
    if (EMPTY_ON_PULLS.test(path) || (scope.onPush && EMPTY_ON_PUSHES.test(path))) return null;
    if (scope.onPush && ON_A_PUSH.has(path)) return ON_A_PUSH.get(path);
    if (isCondition && BASE_BRANCH.test(path)) return scope.baseBranch;
    if (isCondition && FOR_CONDITIONS.has(path)) return FOR_CONDITIONS.get(path);
    return factsOf(scope).get(path) ?? new Missing(written);
  };
}

/** The value of text that is one expression, which may be a list or a map; otherwise the text, filled in. */
export function resolve(text: string, scope: Scope): unknown {
  const [only] = text.matchAll(EXPRESSION);
  return only?.[0] === text.trim() ? evaluate(parseExpression(only[1] ?? ""), lookupIn(scope)) : fill(text, scope);
}

/** Text with its `${{ }}` filled in, or the first expression that has no value here. */
export function fill(text: string, scope: Scope): string | Missing {
  const missing: Missing[] = [];
  const filled = fillWith(text, scope, (one) => {
    missing.push(one);
    return "";
  });
  return missing.find((one) => one.isSecret) ?? missing[0] ?? filled;
}

export function fillWith(text: string, scope: Scope, instead: (missing: Missing) => string): string {
  return text.replace(EXPRESSION, (_, source: string) => {
    const value = evaluate(parseExpression(source), lookupIn(scope));
    return value instanceof Missing ? instead(value) : asText(value);
  });
}

/** Text that is handed to a variable, an input or an output, which a condition may later look at. */
function passed(text: string, scope: Scope): string | Either | Missing {
  const value = fill(text, scope);
  const isOpen = [...text.matchAll(EXPRESSION)].some(
    ([, source = ""]) => evaluate(parseExpression(source), lookupIn(scope, true), true) instanceof Open,
  );
  return isOpen && typeof value === "string" ? new Either(value) : value;
}

/** The same change to a scope and to each of its other runs. */
export function everywhere(scope: Scope, change: (run: Scope) => Partial<OtherRun>): Scope {
  const others = scope.others.map((other) => ({ ...other, ...change({ ...scope, ...other }) }));
  return { ...scope, ...change(scope), others };
}

export function withEnv(scope: Scope, env: Record<string, string>): Scope {
  return everywhere(scope, (run) => {
    const filled = Object.entries(env).map(([name, value]) => [name, passed(value, run)]);
    return { env: { ...run.env, ...Object.fromEntries(filled) } };
  });
}

/** The entries that have a value. */
export function known(values: Scope["env"]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value instanceof Missing ? [] : [[name, value instanceof Either ? asText(value.usual) : value]],
    ),
  );
}

/** The `inputs` of a called workflow or action. Only a workflow's are typed. */
export function inputsFor(
  declared: Inputs,
  given: Record<string, string>,
  caller: Scope,
  typed: boolean,
): Scope["inputs"] {
  const defaults = Object.entries(declared).map(([name, input]): [string, string] => [name, input?.default ?? ""]);
  return Object.fromEntries(
    [...defaults, ...Object.entries(given)].map(([name, text]) => {
      const value = passed(text, caller);
      const usual = value instanceof Either ? value.usual : value;
      const isFlag = typed && declared[name]?.type !== "string" && (usual === "true" || usual === "false");
      if (!isFlag) return [name, value];
      return [name, value instanceof Either ? new Either(usual === "true") : usual === "true"];
    }),
  );
}

/** The outputs that a job, a workflow or an action declares. */
export function outputsOf(
  declared: Record<string, string | { value?: string } | undefined>,
  scope: Scope,
): StepOutputs {
  return (name) => {
    const output = dig(declared, [name]);
    return passed(asText(typeof output === "string" ? output : dig(output, ["value"])), scope);
  };
}
