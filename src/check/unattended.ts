import type { Commit } from "../git/clone.ts";
import type { Repo } from "../repo/repo.ts";
import { sandboxFor } from "../run/confinement.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { DEFAULT_JOBS } from "./schedule.ts";
import { type ValidateOptions, type Validation, validate } from "./validate.ts";

const LIMIT_MS = 3_600_000;

type Options = { interrupt: Interrupt } & Partial<
  Pick<ValidateOptions, "config" | "publisher" | "emit" | "keepGoing" | "workspace">
>;

/** Validates a commit that the user did not ask about: in the sandbox, and for an hour at most. */
export function validateUnattended(repo: Repo, commit: Commit, options: Options): Promise<Validation> {
  const stop = AbortSignal.any([options.interrupt.stop, AbortSignal.timeout(LIMIT_MS)]);
  const defaults = { jobs: DEFAULT_JOBS, keepGoing: false, force: false, emit: () => {} };
  const interrupt = { ...options.interrupt, stop };
  return validate(repo, commit, { ...defaults, ...options, interrupt, sandbox: sandboxFor(repo) });
}
