import type { CheckResult } from "../config/api.ts";
import { HISTORY } from "../git/checkout/watch.ts";
import type { Wait } from "../run/queue/order.ts";
import type { Queue, QueueRequest } from "../run/queue/queue.ts";
import { DroverError } from "../system/errors.ts";
import { after } from "../system/interrupt.ts";
import { formatDuration, someOf } from "../system/text.ts";
import type { PlannedCheck } from "./config/plan.ts";
import type { Jobs, ReadyJob } from "./jobs.ts";
import type { Before } from "./reuse/outputs.ts";
import type { Reuse } from "./reuse/reuse.ts";
import { type Runner, StepError } from "./runner/client.ts";
import type { Emit } from "./schedule.ts";
import { cancelled, type Turn } from "./schedule.ts";

export interface Surrounds {
  /** Nothing when every check is reused, and the config is only data. */
  runner: Runner | undefined;
  queue: Queue;
  jobs: Jobs;
  reuse: Reuse;
  hasProcessesOf(check: PlannedCheck): boolean;
  emit: Emit;
}

type Ending = Omit<CheckResult, "name" | "durationMs">;

/** What is learnt of a check as it runs. */
interface Attempt {
  /** Its share of the machine and its key, which it keeps until its result is on record. */
  held: DisposableStack;
  /** After any wait for those. */
  startedAt: number;
  began?: boolean;
  before?: Before;
  noteUsedOutputs?: (wasSeen: boolean) => void;
  /** It has left a process behind. */
  lingers?: boolean;
}

const MOST_NAMED = 100;

export function changedFilesReason(paths: string[]): string {
  return `it changed tracked files: ${someOf(paths)}`;
}

/** A signal that also fires, with a `StepError`, when the check's time is up. */
export function limited(check: PlannedCheck, signal: AbortSignal): { signal: AbortSignal } & Disposable {
  const { timeoutMs } = check;
  if (timeoutMs === undefined) return { signal, [Symbol.dispose]: () => {} };
  const clock = new AbortController();
  const timer = after(timeoutMs, () => clock.abort(new StepError(`it timed out after ${formatDuration(timeoutMs)}`)));
  return { ...timer, signal: AbortSignal.any([signal, clock.signal]) };
}

/** Takes each check through skip, reuse, run and the proof that the checkout is still the commit. */
export class CheckRunner {
  private readonly active = new Set<PlannedCheck>();
  private readonly begun = new Set<PlannedCheck>();
  private readonly firstAt = performance.now();

  constructor(private readonly stage: Surrounds) {}

  async runCheck(check: PlannedCheck, turn: Turn): Promise<CheckResult> {
    const { runner, jobs, reuse } = this.stage;
    using held = new DisposableStack();
    const attempt: Attempt = { held, startedAt: performance.now() };
    const timed = (ending: Ending): CheckResult => ({
      name: check.name,
      ...ending,
      startedMs: Math.round(attempt.startedAt - this.firstAt),
      durationMs: Math.round(performance.now() - attempt.startedAt),
    });
    const job = jobs.of(check.job);
    if (!runner || !job || !reuse.mayRun.includes(check)) return timed({ outcome: "reused", ...reuse.saved(check) });

    this.active.add(check);
    const result = timed(
      await this.attempt(check, turn, runner, job, attempt).catch((error) => {
        if (error instanceof StepError) return { outcome: "failed" as const, reason: error.message };
        if (turn.signal.aborted) return cancelled(check);
        throw error;
      }),
    );
    attempt.lingers = attempt.began && check.inputs !== undefined && this.stage.hasProcessesOf(check);
    // A process or a service that lives on may open them later.
    attempt.noteUsedOutputs?.(job.observer !== undefined && !attempt.lingers && check.services.length === 0);
    const { changed, opened } = await this.inspect(check, job, result, attempt);
    this.active.delete(check);

    const spoilt = changed.length > 0 && !job.rewrites;
    if (spoilt && result.outcome !== "failed")
      Object.assign(result, { outcome: "failed", reason: changedFilesReason(changed) + this.doubt(check) });
    if (spoilt || !runner.alive) turn.stopAll();
    if (job.rewrites && changed.length > 0) result.rewrote = changed.slice(0, MOST_NAMED);
    if (Array.isArray(check.inputs) && opened.length > 0)
      result.alsoRead = opened.slice(0, MOST_NAMED).map((path) => (path === HISTORY ? "git's history" : path));

    // Outputs that drover works out are only files: not a process that is still there, nor what a service now holds.
    const isNotJustFiles = attempt.lingers || (check.services.length > 0 && check.inputs !== "install");
    const more = check.outputs === "auto" && isNotJustFiles;
    const left = { outputs: job.files.outputs, before: attempt.before, changed, more };
    if (turn.onKey && result.outcome === "passed") result.key = await reuse.passed(check, result.durationMs, left);
    if (turn.onKey && result.outcome === "failed") await reuse.failed(check);
    return result;
  }

  private async attempt(check: PlannedCheck, turn: Turn, runner: Runner, job: ReadyJob, so: Attempt): Promise<Ending> {
    const { reuse, emit } = this.stage;
    const request = { index: check.index, place: job.place };
    if (check.hasSkip) {
      using limit = limited(check, turn.signal);
      const reason = await runner.call("skip", request, limit.signal);
      if (reason) return { outcome: "skipped", reason };
    }
    const reused = await this.reuseOrQueue(check, turn, job, so);
    if (reused) return reused;

    emit({ type: "started", index: check.index });
    const { outputs, pythonProjects } = job.files;
    this.begun.add(check);
    if (pythonProjects.anyStale) pythonProjects.renew(await reuse.installedProjects(check, outputs, this.begun));
    if (!job.seesAll) reuse.couldNotSee(check);
    await job.observer?.begin(check);
    so.began = true;
    const watchOutputs = (): void => {
      if (turn.onKey) so.noteUsedOutputs = reuse.watchOutputs(check, outputs);
    };
    watchOutputs();
    const serve = async (): Promise<void> => {
      if (check.services.length > 0) await runner.call("serve", request, turn.signal).catch(notTheCommitsFault);
    };
    await serve();
    if (check.inputs && check.outputs === "auto") {
      so.before = await outputs.survey();
      // The survey has listed their folders.
      watchOutputs();
    }
    using limit = limited(check, turn.signal);
    const imported = await runner.call("run", request, limit.signal).catch(async (error) => {
      // It may have failed only because a service died.
      if (runner.alive) await serve();
      throw error;
    });
    reuse.imported(check, imported);
    return { outcome: "passed" };
  }

  /** Returns nothing once it is the check's turn to run. */
  private async reuseOrQueue(check: PlannedCheck, turn: Turn, job: ReadyJob, so: Attempt): Promise<Ending | undefined> {
    const { reuse } = this.stage;
    const { outputs } = job.files;
    const claim = async (): Promise<Ending | undefined> =>
      (await reuse.claim(check, outputs, job.rewrites, turn.signal))
        ? { outcome: "reused", ...reuse.saved(check) }
        : undefined;
    const hasNews = async (): Promise<boolean> => turn.onKey && (await reuse.lookAgain(check));
    if (turn.onKey) {
      const reused = (await claim()) ?? ((await hasNews()) ? await claim() : undefined);
      if (reused) return reused;
      // Before the queue: it may start a run of its own, which needs a share.
      if (await reuse.takeOver(check, outputs)) return { outcome: "reused" };
    }
    const { index } = check;
    const onWait = (wait: Wait): void => {
      this.stage.emit({ type: "waiting", index, wait });
      // They are about to be replaced, and deleting an install takes a while.
      if (wait === "key") outputs.forget(check);
    };
    for (const since = Date.now(); ; ) {
      const key = turn.onKey ? reuse.saved(check).key : undefined;
      const share = so.held.use(await this.wait(check, { index, key, since, signal: turn.signal, onWait }, so));
      if (!(await hasNews()) && share) return undefined;
      share?.[Symbol.dispose]();
      const reused = await claim();
      if (reused) return reused;
    }
  }

  private async wait(check: PlannedCheck, request: QueueRequest, so: Attempt): Promise<Disposable | undefined> {
    this.active.delete(check);
    try {
      return await this.stage.queue.take(request);
    } finally {
      this.active.add(check);
      so.startedAt = performance.now();
    }
  }

  /** The tracked files that it changed, and those that it was seen to open for the first time. */
  private async inspect(
    check: PlannedCheck,
    { files, observer, rewrites }: ReadyJob,
    { outcome }: Ending,
    { began, lingers = false }: Attempt,
  ): Promise<{ changed: string[]; opened: string[] }> {
    let changed: string[] = [];
    const mayHaveWritten = outcome !== "reused" || check.hasSkip || (rewrites && check.inputs === "install");
    const compare = async (): Promise<void> => {
      if (outcome !== "cancelled" && mayHaveWritten) changed = await files.newChanges();
    };
    if (!began || !observer) return compare().then(() => ({ changed, opened: [] }));
    const opened = await observer.end(check, { passed: outcome === "passed", lingers }, compare);
    return { changed, opened };
  }

  private doubt({ job }: PlannedCheck): string {
    const others = [...this.active].filter((other) => other.job === job).map((other) => other.name);
    return others.length > 0 ? ` (or ${someOf(others)} did, which ran at the same time)` : "";
  }
}

function notTheCommitsFault(error: unknown): never {
  throw error instanceof StepError ? new DroverError(error.message) : error;
}
