import type { Commit } from "../git/clone.ts";
import { latestRuns } from "../store/runs.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { sandboxFor } from "../run/confinement.ts";
import type { Project } from "../repo/repo.ts";
import { resultOf } from "../run/result.ts";
import { DEFAULT_JOBS } from "./schedule.ts";
import { type ValidateOptions, type Validation, validate } from "./validate.ts";

const LIMIT_MS = 3_600_000;

type Options = { interrupt: Interrupt } & Partial<
  Pick<ValidateOptions, "config" | "publisher" | "emit" | "keepGoing" | "slot">
>;

/** Validates a commit that the user did not ask about: in the sandbox, and for an hour at most. */
export function validateUnattended(project: Project, commit: Commit, options: Options): Promise<Validation> {
  const stop = AbortSignal.any([options.interrupt.stop, AbortSignal.timeout(LIMIT_MS)]);
  const defaults = { jobs: DEFAULT_JOBS, keepGoing: false, force: false, emit: () => {} };
  const interrupt = { ...options.interrupt, stop };
  return validate(project, commit, { ...defaults, ...options, interrupt, sandbox: sandboxFor(project) });
}

/** The commit's latest finished validation by its own config. */
export function storedValidation(project: Project, sha: string): Pick<Validation, "runId" | "result"> | undefined {
  const run = latestRuns(project.scope, "check", sha, 5).find(({ result }) => result !== null);
  const result = run && resultOf(run);
  return result && { runId: run.id, result };
}
