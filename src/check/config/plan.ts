import { DroverError, ExitCode } from "../../system/errors.ts";
import type { Policy } from "../api.ts";

/** The commit's config is missing or wrong, which fails the commit. */
export class ConfigError extends DroverError {
  constructor(message: string) {
    super(message, ExitCode.failed);
  }
}

/** A check as plain data. Its functions stay in the runner, which knows it by `index`. */
export interface PlannedCheck {
  index: number;
  name: string;
  /** The command, or the function's source. */
  definition: string;
  /** The checks that it names in `needs`, and those that they name. It cannot run once one of them has failed. */
  requires: number[];
  /** Every check that it waits for, directly or not, each after its own. */
  waitsFor: number[];
  timeoutMs?: number;
  inputs?: string[];
  outputs?: string[];
  env: string[];
  hasSkip: boolean;
  hasKey: boolean;
}

export interface Plan {
  context: string;
  keep: string[];
  hasSetup: boolean;
  policy: Policy;
  /** In the config's order. */
  checks: PlannedCheck[];
  /** The files that loading the config read, relative to the repository's root. */
  loadedFiles: string[];
}
