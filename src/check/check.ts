// The job of checking one commit.

import type { CheckResult, RunResult, ToolResult } from "../config/api.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import type { Commit } from "../git/clone.ts";
import type { JobRepo } from "../repo/repo.ts";
import { failedIn, INTERRUPTED } from "../run/result.ts";
import { noteLostTeardowns } from "../run/teardowns.ts";
import type { Interrupt } from "../system/interrupt.ts";
import type { CheckRunOptions } from "./check-run.ts";
import { CheckRun } from "./check-run.ts";
import type { Plan } from "./config/plan.ts";
import type { Memory, PlanOptions, RunPlan } from "./run-plan.ts";
import { runPlan } from "./run-plan.ts";
import type { RunHandle } from "./runner/launch.ts";
import { cancelled } from "./schedule.ts";
import type { CheckVerdict } from "./verdict.ts";
import { unblamed, verdictOnChecks, verdictOnError, withTools } from "./verdict.ts";

export interface CheckJob extends PlanOptions, Pick<CheckRunOptions, "sandbox" | "config" | "workspace"> {
  repo: JobRepo;
  commit: Commit;
  /** The names of the only checks to run, with what they need. */
  named?: string[];
  onPlan?(plan: Plan): void;
  /** In place of running every check on this machine. */
  runPlan?: RunPlan;
}

function whyCutShort({ hurry }: Interrupt, runnerEnded: boolean): string {
  if (hurry.aborted) return "a second signal ended the run at once";
  return runnerEnded ? "the config's process quit or had to be killed" : "the time for it ran out";
}

/** It stores and posts nothing. All that it keeps from one run to the next goes through `memory`. */
export async function checkCommit(given: CheckJob, run: RunHandle, memory: Memory): Promise<RunResult> {
  const { landmarks } = run;
  const stop = AbortSignal.any([given.interrupt.stop, ...(landmarks ? [landmarks.signal] : [])]);
  const job = { ...given, interrupt: { ...given.interrupt, stop } };
  const { repo, commit, interrupt, emit } = job;
  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  const checkRun = new CheckRun(repo, commit, run, { ...job, memos: memory.memos, signal: interrupt.stop });

  let context = DEFAULT_CONTEXT;
  let checks: CheckResult[] = [];
  let tools: ToolResult[] = [];
  let toml: string | undefined;
  let verdict: CheckVerdict = INTERRUPTED;
  let deletion: Error | undefined;
  let runnerEnded: boolean;
  try {
    const config = await checkRun.loadConfig();
    job.onPlan?.(config.plan);
    const wanted = job.named && (await import("./config/named.ts")).isNamedIn(config, job.named);
    toml = config.toml;
    context = config.plan.context;
    checks = config.plan.checks.map((check) => cancelled(check));
    const writtenNames = config.plan.checks.map(({ written, name }) => config.writtenNames[written] ?? name);
    emit({ type: "planned", sha: commit.sha, context, names: checks.map(({ name }) => name), writtenNames });
    const ran = await (job.runPlan ?? runPlan)(checkRun, config, memory, { ...job, wanted });
    ({ checks, tools } = ran);
    const allTools = [...tools, ...checks.flatMap(({ worker }) => worker?.tools ?? [])];
    const setback = failedIn(ran).length === 0 && ran.setback;
    verdict = setback || (await withTools(verdictOnChecks(checks, elapsed()), checks, allTools));
  } catch (error) {
    verdict = verdictOnError(await (await import("../check/config/toml.ts")).withLines(error, toml));
  } finally {
    const isFinal = verdict.state === "success" || given.interrupt.stop.aborted;
    deletion = await (isFinal ? landmarks?.deletion() : landmarks?.lateDeletion());
    runnerEnded = checkRun.runner?.alive === false;
    await checkRun.close(interrupt.hurry.aborted ? 0 : undefined);
  }
  if (interrupt.stop.aborted) verdict = INTERRUPTED;
  if (deletion) {
    verdict = verdictOnError(deletion);
    checks = checks.map(unblamed);
  }
  const lostTeardowns = noteLostTeardowns(run.logDir, whyCutShort(interrupt, runnerEnded));
  const timing = { finishedAt: new Date().toISOString(), durationMs: elapsed() };
  return {
    sha: commit.sha,
    context,
    ...verdict,
    ...(lostTeardowns && { lostTeardowns }),
    ...timing,
    checks,
    ...(tools.length > 0 && { tools }),
  };
}
