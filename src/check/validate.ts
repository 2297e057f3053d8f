import type { Commit } from "../git/clone.ts";
import { markFailed, statusesOf } from "../store/statuses.ts";
import type { CheckResult, RunResult, ToolResult } from "../config/api.ts";
import { type ExecuteOptions, execute } from "./execute.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import type { Project } from "../repo/repo.ts";
import { type Delivery, NOT_SENT, type Publisher } from "../repo/publish.ts";
import { Run } from "../run/run.ts";
import { cancelled } from "./schedule.ts";
import { INTERRUPTED, type Verdict, verdictOnChecks, verdictOnError, withTools } from "./verdict.ts";
import { Workspace, type WorkspaceOptions } from "./workspace.ts";

export interface ValidateOptions extends ExecuteOptions, Pick<WorkspaceOptions, "sandbox" | "config" | "slot"> {
  /** Without it the result is only stored, as for a commit that has yet to be pushed. */
  publisher?: Publisher;
}

export interface Validation {
  runId: string;
  result: RunResult;
  delivery: Delivery;
}

async function reachResult(run: Run, project: Project, commit: Commit, options: ValidateOptions): Promise<RunResult> {
  const { interrupt, emit, publisher } = options;
  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  const workspace = new Workspace(project, commit, run, { ...options, signal: interrupt.stop });

  let context = DEFAULT_CONTEXT;
  let checks: CheckResult[] = [];
  let tools: ToolResult[] = [];
  let toml: string | undefined;
  let verdict: Verdict;
  try {
    const config = await workspace.loadConfig();
    toml = config.toml;
    context = config.plan.context;
    checks = config.plan.checks.map((check) => cancelled(check));
    if (publisher) run.showPending(publisher, context, "Validating...");
    emit({ type: "planned", sha: commit.sha, context, names: checks.map(({ name }) => name) });
    // A pass from the sandbox, where a stranger's code may have run, is never reused outside it.
    const owner = `${project.scope.repo}${options.sandbox ? " confined" : ""}`;
    ({ checks, tools } = await execute(workspace, config, owner, options));
    verdict = await withTools(verdictOnChecks(checks, elapsed()), checks, tools);
  } catch (error) {
    verdict = verdictOnError(await (await import("./config/toml.ts")).withLines(error, toml));
  } finally {
    await workspace.close(interrupt.hurry.aborted ? 0 : undefined);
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
export async function validate(project: Project, commit: Commit, options: ValidateOptions): Promise<Validation> {
  const publisher = options.config ? undefined : options.publisher;
  publisher?.connectAhead();
  using run = await Run.start(options.config ? "trial" : "check", project, commit.sha);
  const result = await reachResult(run, project, commit, { ...options, publisher });
  // An error before the config has named the status must not leave a red mark that no later run replaces.
  const unnamed = result.state === "error" && result.checks.length === 0;
  run.finish(result, options.config || unnamed ? undefined : result);
  // Later runs then spend no request on it until it has been pushed.
  if (!publisher) for (const status of statusesOf(project.scope, commit.sha)) markFailed(status, "unknown-commit");
  return { runId: run.id, result, delivery: publisher && !unnamed ? await run.deliver(publisher) : NOT_SENT };
}
