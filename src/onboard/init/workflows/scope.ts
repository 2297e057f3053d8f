import { placeholder } from "../draft.ts";
import { asText, evaluate, type Lookup, UNKNOWN } from "./expression.ts";
import type { Inputs } from "./schema.ts";

export type Platform = "linux" | "darwin";

/** An expression with no value here, as the workflow wrote it. */
export class Missing {
  constructor(readonly expression: string) {}

  get isSecret(): boolean {
    return /\bsecrets\b|\bgithub\.token\b/i.test(this.expression);
  }
}

/** What a workflow's expressions can see at one place in it. */
export interface Scope {
  platform: Platform;
  env: Record<string, string | Missing>;
  matrix: Record<string, unknown> | typeof UNKNOWN;
  inputs: Record<string, unknown>;
  /** The folder of the composite action that is being read. */
  actionPath?: string;
}

const EXPRESSION = /\$\{\{(.*?)\}\}/gs;

// An ordinary pull request from a branch of the same repository. Good for deciding, but not to put in a command.
const FOR_CONDITIONS = new Map<string, unknown>([
  ["github.ref", "refs/pull/1/merge"],
  ["github.ref_name", "1/merge"],
  ["github.ref_type", "branch"],
  ["github.head_ref", "a-branch"],
  ["github.actor", "a-developer"],
  ["github.event.action", "synchronize"],
  ["github.event.pull_request", {}],
  ["github.event.pull_request.user.login", "a-developer"],
  ["github.event.pull_request.draft", false],
  ["github.event.pull_request.merged", false],
  ["github.event.pull_request.head.repo.fork", false],
  ["github.event.pull_request.labels.*.name", []],
  ["job.status", "success"],
]);
const EMPTY_ON_PULLS = /^github\.event\.(head_commit|commits|inputs|release|ref|schedule)\b|\.outputs\.cache-hit$/;

function dig(value: unknown, keys: string[]): unknown {
  if (value === UNKNOWN || value instanceof Missing || keys.length === 0) return value;
  if (keys[0] === "*") return UNKNOWN;
  const entry = Object.entries(value ?? {}).find(([key]) => key.toLowerCase() === keys[0]);
  return dig(entry ? entry[1] : null, keys.slice(1));
}

export function runnerOs(platform: Platform): string {
  return platform === "darwin" ? "macOS" : "Linux";
}

function lookupIn(scope: Scope, missing: Missing[] = []): Lookup {
  const known = new Map<string, unknown>([
    ["github.event_name", "pull_request"],
    ["github.workspace", placeholder("worktree")],
    ["github.sha", placeholder("sha")],
    ["github.event.pull_request.head.sha", placeholder("sha")],
    ["github.action_path", scope.actionPath && `${placeholder("worktree")}/${scope.actionPath}`],
    ["runner.os", runnerOs(scope.platform)],
  ]);
  return (path) => {
    const [root, ...keys] = path.split(".");
    if (root !== "env" && root !== "matrix" && root !== "inputs") return known.get(path) ?? UNKNOWN;
    const value = dig(scope[root], keys);
    if (value instanceof Missing) missing.push(value);
    return value instanceof Missing ? UNKNOWN : value;
  };
}

const asGitHub = (path: string): string => path.replace(/^(gitea|forgejo|forge)\./, "github.");

/** Text with its `${{ }}` filled in, or the first expression that has no value here. */
export function fill(text: string, scope: Scope): string | Missing {
  const missing: Missing[] = [];
  const filled = text.replace(EXPRESSION, (_, source: string) => {
    const behind: Missing[] = [];
    const value = evaluate(source, (path) => lookupIn(scope, behind)(asGitHub(path)));
    if (value !== UNKNOWN) return asText(value);
    missing.push(behind[0] ?? new Missing(source.trim()));
    return "";
  });
  return missing[0] ?? filled;
}

/** Whether an `if` holds on a pull request; nothing when that cannot be told. */
export function holds(condition: string, scope: Scope): boolean | undefined {
  const value = evaluate(condition.replace(EXPRESSION, "($1)"), (written) => {
    const path = asGitHub(written);
    if (EMPTY_ON_PULLS.test(path)) return null;
    return FOR_CONDITIONS.has(path) ? FOR_CONDITIONS.get(path) : lookupIn(scope)(path);
  });
  return value === UNKNOWN ? undefined : Boolean(value);
}

export function withEnv(scope: Scope, env: Record<string, string>): Scope {
  const filled = Object.entries(env).map(([name, value]) => [name, fill(value, scope)]);
  return { ...scope, env: { ...scope.env, ...Object.fromEntries(filled) } };
}

/** The `inputs` of a called workflow or action. Only a workflow's are typed. */
export function inputsFor(
  declared: Inputs,
  given: Record<string, string>,
  caller: Scope,
  typed: boolean,
): Scope["inputs"] {
  const defaults = Object.entries(declared).map(([name, input]): [string, string] => [name, asText(input?.default)]);
  return Object.fromEntries(
    [...defaults, ...Object.entries(given)].map(([name, text]) => {
      const value = fill(text, caller);
      return [name, typed && (value === "true" || value === "false") ? value === "true" : value];
    }),
  );
}
