import type { GrantedFile } from "../../run/grants.ts";
import type { Env } from "../../system/exec.ts";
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

/** Where one job's checks run. */
export interface Place {
  worktree: string;
  cacheDir: string;
  /** The job's own, and empty at the start of each run. */
  scratchDir: string;
  /** Each job's `scratchDir`, for the outputs of another job's checks. */
  scratchDirs?: Record<string, string>;
  /** Every job's, and empty at the start of each run. */
  sharedDir: string;
  /** Where the commit left the default branch; only worked out for a config that asks. */
  base?: string;
  /** What its tools and its scratch home change in the runner's environment; `undefined` removes a variable. */
  env: Env;
}

export interface Preparation {
  place: Place;
  /** The user's own, which no check may be led into. */
  workingFolders: string[];
  /** For the download caches that the user has none of. The sandbox has its own. */
  downloadsDir?: string;
  /** The user's files that the sandbox shows. */
  granted?: GrantedFile[];
}

/** What drover can ask of the runner: each call's arguments and its answer. */
export interface Calls {
  load(request: { root: string; file: string; site: Site }): Plan;
  /** In place of `load`, for a config that is only data, or after it, for a plan that has been split since. */
  adopt(request: { plan: Plan; site: Site }): null;
  /**
   * Fills a job's empty scratch folder, and answers with what that changes in `place.env`; `null` removes a variable.
   * The runner does this because sandboxed code could swap any of these folders for a link.
   */
  prepare(request: Preparation): [name: string, value: string | null][];
  setup(request: { place: Place }): null;
  /** A digest of the check's `env` values and its `key` function's answer. */
  key(request: { index: number; place?: Place }): string;
  skip(request: { index: number; place?: Place }): string | null;
  /** Starts those of the check's services that its job has not started yet. Fails unless all are running and ready. */
  serve(request: { index: number; place: Place }): null;
  /** The checkout's files that have been imported so far. */
  run(request: { index: number; place: Place }): string[];
  ping(request: object): null;
  teardown(request: object): null;
}

export type CallName = keyof Calls;
export type RunnerRequest<Name extends CallName> = Parameters<Calls[Name]>[0];

export type ToRunner =
  | { [Name in CallName]: { type: Name; id: number; request: RunnerRequest<Name> } }[CallName]
  | { type: "cancel"; id: number };
