import type { Plan } from "../config/plan.ts";

/** Where a run takes place; the fixed part of every context. */
export interface Site {
  sha: string;
  worktree: string;
  cacheDir: string;
  stateDir: string;
  slot: number;
  logDir: string;
}

/** What drover can ask of the runner: each call's arguments and its answer. */
export interface Calls {
  load(request: { root: string; file: string; site: Site }): Plan;
  setup(request: object): null;
  /** A digest of the check's `env` values and its `key` function's answer. */
  key(request: { index: number }): string;
  skip(request: { index: number }): string | null;
  /** The checkout's files that have been imported so far. */
  run(request: { index: number }): string[];
  ping(request: object): null;
  teardown(request: object): null;
}

export type CallName = keyof Calls;
export type Request<Name extends CallName> = Parameters<Calls[Name]>[0];

export type ToRunner =
  { [Name in CallName]: { type: Name; id: number; request: Request<Name> } }[CallName] | { type: "cancel"; id: number };

export type FromRunner =
  | { type: "answer"; id: number; value: unknown }
  | { type: "failure"; id: number; message: string; invalidConfig: boolean }
  /** The process groups of the commands that are alive. */
  | { type: "groups"; groups: number[] };

/** Every process of a run inherits this variable, by which it is found when it leaves its process group. */
export function markerVariable(runId: string): string {
  return `DROVER_RUN_${runId}`;
}
