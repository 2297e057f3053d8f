import type { Service } from "../../check/api.ts";

/** Stands in a command's text for what only a run knows, such as `worktree` or `ports.db`. */
export function placeholder(name: string): string {
  return `\${{ ${name} }}`;
}

/** A command on its way into the config. */
export interface Task {
  name: string;
  /** `["bash", "-e", "-c", text]` is written as a `script`. */
  argv: string[];
  /** The same command as shell text, for telling what it does. */
  script: string;
  /** Relative to the root, which is ".", or beginning with a placeholder. */
  cwd: string;
  env: Record<string, string>;
  timeoutMinutes?: number;
  /** Set where a later task uses its outputs. */
  id?: string;
}

/** Commands that run one after another on a machine of their own. */
export interface DraftJob {
  /** Unique in the draft, and fit to be a job's name in the config. */
  name: string;
  /** The jobs whose artifacts or outputs it uses. One that CI only waits for is not among them. */
  needs: DraftJob[];
  tasks: Task[];
  tools: Record<string, string>;
  services: Record<string, Service>;
  /** Gitignore patterns of the build caches that CI keeps in the checkout. */
  keep: string[];
  /** The workflow's `paths-ignore`, as globs of the config. */
  ignore: string[];
}

export type OmissionKind =
  | "publishes"
  | "action"
  | "service"
  | "secret"
  | "expression"
  | "runner"
  | "platform"
  | "system"
  | "condition"
  | "optional"
  | "unsuitable"
  | "unreadable";

/** Something that the project's CI does and the config will not. */
export interface Omission {
  kind: OmissionKind;
  where: string;
  reason: string;
}

/** How much of one of CI's jobs the config does. */
export interface Coverage {
  workflow: string;
  job: string;
  state: "covered" | "partly" | "not";
  reasons: string[];
  /** Whether it runs on Linux for an ordinary pull request. */
  onLinuxPulls: boolean;
  /** Set where it gives no verdict of its own on the code: it labels, comments, publishes or sums up other jobs. */
  checksNothing?: boolean;
  /** Whether it runs tests, or is likely to, that are not carried over. */
  losesTests: boolean;
}

/**
 * A step that may or may not be harmless. It is left out, and is among the omissions under the same `where`, unless the
 * user, when asked, says otherwise. Accepting one can bring up others that follow it.
 */
export interface Doubt {
  where: string;
  script: string;
  reason: string;
}

export interface Draft {
  source: "workflows" | "detected";
  /** The workflow files or manifests that the checks came from. */
  from: string[];
  jobs: DraftJob[];
  coverage: Coverage[];
  omissions: Omission[];
  doubts: Doubt[];
}

export function command(name: string, argv: string[], cwd: string, env: Record<string, string> = {}): Task {
  return { name, argv, script: argv.join(" "), cwd, env };
}

/** `needs` refers to checks by name, so no two may share one. */
export function unusedName(wanted: string, taken: readonly string[]): string {
  let name = wanted;
  for (let count = 2; taken.includes(name); count++) name = `${wanted} (${count})`;
  return name;
}

const textOf = ({ argv, cwd, env }: Task): string => [...argv, cwd, ...Object.values(env)].join("\n");

/** Whether it may use what another job hands on. */
export function receives(task: Task): boolean {
  return /\$\{\{ (shared|outputs\.)/.test(textOf(task));
}

export function provides(task: Task): boolean {
  return task.id !== undefined || textOf(task).includes("${{ shared");
}
