import type { Command, Policy, Service, Tools, Variables } from "../../config/api.ts";
import { describeMistake, type Mistake } from "../../config/schema.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";

/** The commit's config is missing or wrong, which fails the commit. */
export class ConfigError extends DroverError {
  constructor(message: string) {
    super(message, ExitCode.failed);
  }
}

/** Some of its keys are wrong. */
export class KeyError extends ConfigError {
  constructor(
    file: string,
    private readonly mistakes: Mistake[],
  ) {
    super("");
    this.message = this.describe(() => file);
  }

  describe(placeOf: (mistake: Mistake) => string): string {
    return this.mistakes.map((mistake) => describeMistake(placeOf(mistake), mistake)).join("\n");
  }
}

export interface PlannedService extends Omit<Service, "timeout"> {
  timeoutMs?: number;
}

/** Checks that share a checkout. Those that name no job are the job "". */
export interface PlannedJob {
  name: string;
  rewrites: boolean;
  /** With the config's own. So are its tools. */
  keep: string[];
  tools: Tools;
}

/** A check as plain data. Its functions stay in the runner, which knows it by `index`. */
export interface PlannedCheck {
  index: number;
  /** Its place in the config, which the parts of a check share. */
  written: number;
  name: string;
  /** The command, or the function's source. */
  definition: string;
  /** Nothing for a function. A `script` is a command too. */
  command?: Command;
  job: string;
  id?: string;
  cwd?: string;
  /** The config's, its job's and its own, in the order in which they apply. */
  variables: [config: Variables, job: Variables, own: Variables];
  /** With its job's. */
  services: string[];
  /** The labels that its machine needs, sorted: its own, its job's, and those of the checks that it needs. */
  runsOn: string[];
  /** The checks that it names in `needs`, and those that they name. It cannot run once one of them has failed. */
  requires: number[];
  /** Every check that it waits for, directly or not, each after its own. */
  waitsFor: number[];
  /** The checks that only have to end first. */
  after: number[];
  /** Checks that it does not need, but whose files are there as it runs. One counts in its key once it opens them. */
  mayUse: number[];
  timeoutMs?: number;
  inputs?: string[] | "auto" | "install";
  /** The config's, its job's and its own. */
  ignore: string[];
  outputs?: string[] | "auto";
  env: string[];
  hasSkip: boolean;
  hasKey: boolean;
  /** It is only a command, and says nothing of its own on what it waits for or leaves. */
  maySplit: boolean;
  /** A part's command as its script has it. `command` wraps it in the package manager. */
  inScript?: string;
  /** An install that leaves the project's own `prepare` to the check after it. */
  preparesLater?: boolean;
}

export interface Plan {
  context: string;
  report?: boolean;
  scratch: boolean;
  split: boolean;
  jobs: PlannedJob[];
  services: Record<string, PlannedService>;
  hasSetup: boolean;
  policy: Policy;
  /** In the config's order. */
  checks: PlannedCheck[];
  /** The files that loading the config read, relative to the repository's root. */
  loadedFiles: string[];
}
