import type { CheckResult, RunResult, ToolResult } from "../config/api.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import type { Commit } from "../git/clone.ts";
import { type Delivery, NOT_SENT, type Publisher } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { INTERRUPTED } from "../run/result.ts";
import { Run } from "../run/run.ts";
import { passesIn } from "../store/passes.ts";
import { markFailed, statusesOf } from "../store/statuses.ts";
import { CheckRun, type CheckRunOptions } from "./check-run.ts";
import { type PlanOptions, runPlan } from "./run-plan.ts";
import { cancelled } from "./schedule.ts";
import { type CheckVerdict, verdictOnChecks, verdictOnError, withTools } from "./verdict.ts";

export interface ValidateOptions extends PlanOptions, Pick<CheckRunOptions, "sandbox" | "config" | "workspace"> {
  /** Without it the result is only stored, as for a commit that has yet to be pushed. */
  publisher?: Publisher;
}

export interface Validation {
  runId: string;
  result: RunResult;
  delivery: Delivery;
}

async function reachResult(run: Run, repo: Repo, commit: Commit, options: ValidateOptions): Promise<RunResult> {
  const { interrupt, emit, publisher } = options;
  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  const checkRun = new CheckRun(repo, commit, run, { ...options, signal: interrupt.stop });

  let context = DEFAULT_CONTEXT;
  let checks: CheckResult[] = [];
  let tools: ToolResult[] = [];
  let toml: string | undefined;
  let verdict: CheckVerdict;
  try {
    const config = await checkRun.loadConfig();
    toml = config.toml;
    context = config.plan.context;
    checks = config.plan.checks.map((check) => cancelled(check));
    if (publisher) run.showPending(publisher, context, "Validating...");
    emit({ type: "planned", sha: commit.sha, context, names: checks.map(({ name }) => name) });
    // A pass from the sandbox, where a stranger's code may have run, is never reused outside it.
    const owner = `${repo.id}${options.sandbox ? " confined" : ""}`;
    const memory = { owner, memos: repo.store.memos, passes: passesIn(repo.store) };
    ({ checks, tools } = await runPlan(checkRun, config, memory, options));
    verdict = await withTools(verdictOnChecks(checks, elapsed()), checks, tools);
  } catch (error) {
    verdict = verdictOnError(await (await import("./config/toml.ts")).withLines(error, toml));
  } finally {
    await checkRun.close(interrupt.hurry.aborted ? 0 : undefined);
  }
  if (interrupt.stop.aborted) verdict = INTERRUPTED;
  const timing = { finishedAt: new Date().toISOString(), durationMs: elapsed() };
  return {
    sha: commit.sha,
    context,
    ...verdict,
    ...timing,
    checks,
    ...(tools.length > 0 && { tools }),
  };
}

/** Runs checks on one commit and stores the result. Only a run of the commit's own config gives it a status. */
export async function validate(repo: Repo, commit: Commit, options: ValidateOptions): Promise<Validation> {
  const publisher = options.config ? undefined : options.publisher;
  publisher?.connectAhead();
  using run = await Run.start(options.config ? "trial" : "check", repo, commit.sha);
  const result = await reachResult(run, repo, commit, { ...options, publisher });
  // An error before the config has named the status must not leave a red mark that no later run replaces.
  const unnamed = result.state === "error" && result.checks.length === 0;
  run.finish(result, options.config || unnamed ? undefined : result);
  // Later runs then spend no request on it until it has been pushed.
  if (!publisher) for (const status of statusesOf(repo, commit.sha)) markFailed(repo.store, status, "unknown-commit");
  return { runId: run.id, result, delivery: publisher && !unnamed ? await run.deliver(publisher) : NOT_SENT };
}
