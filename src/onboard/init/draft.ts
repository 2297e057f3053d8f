import type { SimulatorOptions } from "../../check/api.ts";

/** Stand in a command's text for what only a run knows. Each is written to the config as its expression. */
export const LATE = {
  worktree: "\uE000ctx.worktree\uE000",
  sha: "\uE000ctx.sha\uE000",
  cacheDir: "\uE000ctx.cacheDir\uE000",
  simulator: "\uE000phone.destination\uE000",
} as const;

/** A command on its way into the config. */
export interface Task {
  name: string;
  argv: string[];
  /** The same command as shell text, for telling what it does. */
  script: string;
  /** Relative to the root, which is ".". */
  cwd: string;
  env: Record<string, string>;
  timeoutMinutes?: number;
}

export interface DraftCheck extends Task {
  needs?: string[];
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

export interface Draft {
  source: "workflows" | "detected";
  /** The workflow files or manifests that the checks came from. */
  from: string[];
  checks: DraftCheck[];
  omissions: Omission[];
  simulator?: SimulatorOptions;
}

export function command(name: string, argv: string[], cwd: string, env: Record<string, string> = {}): Task {
  return { name, argv, script: argv.join(" "), cwd, env };
}

/** `needs` refers to checks by name, so no two may share one. */
export function freeName(wanted: string, taken: readonly Task[]): string {
  let name = wanted;
  for (let count = 2; taken.some((task) => task.name === name); count++) name = `${wanted} (${count})`;
  return name;
}
