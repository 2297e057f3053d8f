import type { CheckJob } from "../check/check.ts";
import { checkCommit } from "../check/check.ts";
import type { Emit } from "../check/schedule.ts";
import { DEFAULT_JOBS } from "../check/schedule.ts";
import type { RunResult } from "../config/api.ts";
import type { Commit } from "../git/clone.ts";
import { type Delivery, NOT_SENT, type Publisher } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { sandboxFor } from "../run/confinement.ts";
import { Run } from "../run/run.ts";
import { passesIn } from "../store/passes.ts";
import { markFailed, statusesOf } from "../store/statuses.ts";
import type { Interrupt } from "../system/interrupt.ts";

export interface ValidateOptions extends Omit<CheckJob, "repo" | "commit"> {
  /** Without it the result is only stored, as for a commit that has yet to be pushed. */
  publisher?: Publisher;
}

export interface Validation {
  runId: string;
  result: RunResult;
  delivery: Delivery;
}

/** Runs checks on one commit and stores the result. Only a run of the commit's own config gives it a status. */
export async function validate(repo: Repo, commit: Commit, options: ValidateOptions): Promise<Validation> {
  const publisher = options.config ? undefined : options.publisher;
  publisher?.connectAhead();
  using run = await Run.start(options.config ? "trial" : "check", repo, commit.sha);
  const emit: Emit = (event) => {
    if (publisher && event.type === "planned") run.showPending(publisher, event.context, "Validating...");
    options.emit(event);
  };
  // A pass from the sandbox, where a stranger's code may have run, is never reused outside it.
  const owner = `${repo.id}${options.sandbox ? " confined" : ""}`;
  const memory = { owner, memos: repo.store.memos, passes: passesIn(repo.store) };
  let result = await checkCommit({ ...options, repo, commit, emit }, run, memory);
  if (result.state !== "success") result = await (await import("./mask-run.ts")).maskRun(repo.clone, run.id, result);
  // An error before the config has named the status must not leave a red mark that no later run replaces.
  const unnamed = result.state === "error" && result.checks.length === 0;
  run.finish(result, options.config || unnamed ? undefined : result);
  // Later runs then spend no request on it until it has been pushed.
  if (!publisher) for (const status of statusesOf(repo, commit.sha)) markFailed(repo.store, status, "unknown-commit");
  return { runId: run.id, result, delivery: publisher && !unnamed ? await run.deliver(publisher) : NOT_SENT };
}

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
