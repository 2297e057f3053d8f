import { mkdirSync } from "node:fs";
import type { Commit } from "../git/clone.ts";
import { outsideAnyRepository } from "../git/git.ts";
import { insertRun, saveResult } from "../store/runs.ts";
import { setStatus } from "../store/statuses.ts";
import { store } from "../store/store.ts";
import { remove } from "../system/files.ts";
import { Guard } from "../system/guard.ts";
import { newId } from "../system/hash.ts";
import { waitForLock } from "../system/lock.ts";
import type { CheckResult, RunResult } from "./api.ts";
import { errandCommand, startErrand } from "./background.ts";
import { type ExecuteOptions, execute } from "./execute.ts";
import { logDirOf } from "./logs.ts";
import { DEFAULT_CONTEXT } from "./names.ts";
import type { Project } from "./project.ts";
import { tidyUp } from "./prune.ts";
import type { Delivery, Publisher } from "./publish.ts";
import { recoverDeadRuns, runLockPath } from "./recover.ts";
import { cancelled } from "./schedule.ts";
import { INTERRUPTED, type Verdict, verdictOnChecks, verdictOnError } from "./verdict.ts";
import { Workspace } from "./workspace.ts";

export interface Validation {
  runId: string;
  result: RunResult;
  delivery: Delivery;
}

interface Run {
  id: string;
  project: Project;
  commit: Commit;
  guard: Guard;
  /** Called once the config has named the status. */
  onContext(context: string): void;
}

async function reachResult(
  { id, project, commit, guard, onContext }: Run,
  options: ExecuteOptions,
): Promise<RunResult> {
  const { interrupt, emit } = options;
  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  const logDir = logDirOf(id);
  mkdirSync(logDir, { recursive: true });
  const onGroups = (groups: number[]): void => guard.remember(groups);
  const workspace = new Workspace(project, commit, { runId: id, logDir, signal: interrupt.stop, emit, onGroups });

  let context = DEFAULT_CONTEXT;
  let checks: CheckResult[] = [];
  let verdict: Verdict;
  try {
    const config = await workspace.loadConfig();
    context = config.plan.context;
    checks = config.plan.checks.map((check) => cancelled(check));
    onContext(context);
    emit({ type: "planned", sha: commit.sha, context, names: checks.map(({ name }) => name) });
    checks = await execute(workspace, config, { commit, owner: project.scope.repo }, options);
    verdict = verdictOnChecks(checks, elapsed());
  } catch (error) {
    verdict = verdictOnError(error);
  } finally {
    await workspace.close(interrupt.hurry.aborted ? 0 : undefined);
  }
  if (interrupt.stop.aborted) verdict = INTERRUPTED;
  return { sha: commit.sha, context, ...verdict, finishedAt: new Date().toISOString(), durationMs: elapsed(), checks };
}

/** Validates one commit, stores the result and posts it. If this process is killed, its guard finishes the job. */
export async function validate(
  project: Project,
  commit: Commit,
  publisher: Publisher,
  options: ExecuteOptions,
): Promise<Validation> {
  const { sha } = commit;
  const id = newId();
  await recoverDeadRuns();
  using _alive = await waitForLock(runLockPath(id));
  const guard = new Guard(errandCommand("recover", id), outsideAnyRepository());
  insertRun(id, project.scope, sha);

  let pending: Promise<Delivery> | undefined;
  const onContext = (context: string): void => {
    setStatus(project.scope, { sha, context, run: id, state: "pending", description: "Validating..." });
    pending = publisher.publish(sha);
    pending.catch(() => {});
  };
  const result = await reachResult({ id, project, commit, guard, onContext }, options);
  const save = store().transaction(() => {
    saveResult(id, result);
    setStatus(project.scope, { ...result, run: id });
  });
  save.immediate();

  const showsPending = (await pending)?.posted;
  const delivery = await publisher.publish(sha);
  if (showsPending && !delivery.posted && delivery.failure !== "refused")
    startErrand("post", project.clone.commonDir, sha);
  guard.dismiss();
  remove(runLockPath(id));
  tidyUp();
  return { runId: id, result, delivery };
}
