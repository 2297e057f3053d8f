import type { CheckResult, ToolResult } from "../config/api.ts";
import type { Memos } from "../store/memos.ts";
import type { Passes } from "../store/passes.ts";
import { digest } from "../system/hash.ts";
import { after, type Interrupt, onAbort } from "../system/interrupt.ts";
import type { CheckRun, LoadedConfig } from "./check-run.ts";
import { turnsBefore } from "./config/graph.ts";
import type { Plan, PlannedCheck } from "./config/plan.ts";
import { historyDigest } from "./history.ts";
import { Jobs } from "./jobs.ts";
import { Keys, measureInputs } from "./reuse/keys.ts";
import { Reads } from "./reuse/reads.ts";
import { Reuse } from "./reuse/reuse.ts";
import { CheckRunner, changedFilesReason, limited } from "./run-check.ts";
import { StepError } from "./runner/client.ts";
import type { Emit } from "./schedule.ts";
import { schedule } from "./schedule.ts";

export interface PlanOptions {
  jobs: number;
  keepGoing: boolean;
  force: boolean;
  /** The caches have been emptied, so what checks were seen to open is learnt afresh. */
  cold?: boolean;
  interrupt: Interrupt;
  emit: Emit;
}

/** What earlier runs have left to this one. */
export interface Memory {
  /** Keeps repositories' passes apart. */
  owner: string;
  memos: Memos;
  passes: Passes;
}

export interface PlanResult {
  checks: CheckResult[];
  tools: ToolResult[];
}

/** A setup or a `key` function failed, so no check could start. */
export class PreparationError extends StepError {
  constructor(
    /** Safe to publish, unlike the message, which can hold a command's arguments. */
    readonly summary: string,
    cause: string,
  ) {
    super(`${summary}: ${cause}`);
  }
}

const TEARDOWN_LIMIT_MS = 120_000;

function failingAs(summary: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof StepError ? new PreparationError(summary, error.message) : error;
  };
}

async function setUp(checkRun: CheckRun, plan: Plan, jobs: Jobs, options: PlanOptions): Promise<string[] | undefined> {
  const job = jobs.of("");
  if (!job || !plan.hasSetup) return undefined;
  options.emit({ type: "phase", phase: "setup" });
  if (plan.checks.some(({ inputs }) => inputs)) await checkRun.watchConfig();
  await checkRun.runner?.call("setup", { place: job.place }, options.interrupt.stop).catch(failingAs("Setup failed"));
  const opened = checkRun.openedByConfig();
  const changed = await job.files.newChanges();
  if (changed.length > 0) throw new PreparationError("Setup failed", changedFilesReason(changed));
  return opened;
}

async function tearDown(checkRun: CheckRun, plan: Plan, { interrupt, emit }: PlanOptions): Promise<void> {
  if (plan.hasSetup) emit({ type: "phase", phase: "teardown" });
  const limit = new AbortController();
  using _timer = after(TEARDOWN_LIMIT_MS, () => limit.abort());
  await checkRun.runner?.call("teardown", {}, AbortSignal.any([limit.signal, interrupt.hurry])).catch(() => {});
}

const isWorkedOut = ({ inputs }: PlannedCheck): boolean => typeof inputs === "string";

async function identityOf({ env }: CheckRun): Promise<string> {
  return (await import("./machine/identity.ts")).machineIdentity(env);
}

/** For each check, all but files that its key covers. */
async function surroundingsOf(
  checkRun: CheckRun,
  plan: Plan,
  jobs: Jobs,
  machine: string | undefined,
  signal: AbortSignal,
): Promise<unknown[]> {
  const { runner, env } = checkRun;
  async function answerOf(check: PlannedCheck): Promise<unknown> {
    if (!check.hasKey && check.env.length === 0) return null;
    if (!runner) return digest(check.env.map((name) => env[name] ?? null));
    using limit = limited(check, signal);
    const answer = runner.call("key", { index: check.index, place: jobs.of("")?.place }, limit.signal);
    return await answer.catch(failingAs(`The key of ${check.name} failed`));
  }
  const all = plan.checks.map(async (check) => {
    // What it hands on lies in files that are named by its place in the plan.
    const place = (plan.scratch || check.id) && check.index;
    return [await answerOf(check), jobs.toolsOf(check.job), isWorkedOut(check) && machine, place];
  });
  return Promise.all(all);
}

/** Runs the setups, the checks that cannot be reused, and the teardowns. */
export async function runPlan(
  checkRun: CheckRun,
  { file, files, plan, digest }: LoadedConfig,
  { owner, memos, passes }: Memory,
  options: PlanOptions,
): Promise<PlanResult> {
  const { interrupt, emit } = options;
  const { checks } = plan;
  const { measurer, repo, commit } = checkRun;
  using _hurry = onAbort(interrupt.hurry, () => checkRun.runner?.end(0));
  const reads = new Reads(memos, owner, checks, files, options.cold ?? false);
  reads.addForAll(checkRun.openedByConfig());
  const measure = (): Promise<void> => measureInputs(checks, measurer, file, (check) => reads.rule(check));
  const [opened, , machine] = await Promise.all([
    Jobs.open(plan, checkRun, interrupt.stop),
    measure(),
    checks.some(isWorkedOut) ? identityOf(checkRun) : undefined,
  ]);
  await using jobs = opened;
  try {
    // Setups run even when every check is reused: a full run would fail with them.
    if (plan.hasSetup || checks.some((check) => check.hasKey)) await jobs.makeReady([""]);
    reads.addForAll(await setUp(checkRun, plan, jobs, options));
    if (plan.hasSetup) await measure();
    const surroundings = await surroundingsOf(checkRun, plan, jobs, machine, interrupt.stop);
    let asked: Promise<string> | undefined;
    const history = (): Promise<string> => (asked ??= historyDigest(repo, commit.sha));
    const keys = new Keys({ checks, measurer, memos, reads, common: [owner, digest], surroundings, history });
    const reuse = await Reuse.open(checks, keys, reads, passes, options.force);
    if (reuse.mayRun.length > 0) {
      const observing = jobs.makeReady(reuse.mayRun.map(({ job }) => job)).then(() => jobs.observe(reuse, reads));
      await Promise.all([checkRun.runnerFor(plan), observing]);
    }

    emit({ type: "phase", phase: "checks" });
    const { runner } = checkRun;
    const checkRunner = new CheckRunner({
      runner,
      jobs,
      reuse,
      emit,
      hasProcessesOf: (one) => checkRun.hasProcessesOf(one),
    });
    const results = await schedule(checks, (check, turn) => checkRunner.runCheck(check, turn), {
      ...options,
      signal: interrupt.stop,
      turnsBefore: (check) => turnsBefore(plan, check),
      allowsBoth: (one, other) =>
        ![one, other].every((check) => reuse.mayRun.includes(check)) || jobs.allowsBoth(one, other),
    });
    if (!results.some(({ outcome }) => outcome === "failed")) {
      await runner?.call("ping", {}, interrupt.hurry).catch(async (error) => {
        for (const check of checks) await reuse.failed(check);
        failingAs("The config threw an error that no check awaited")(error);
      });
    }
    return { checks: results, tools: jobs.tools };
  } finally {
    await tearDown(checkRun, plan, options);
  }
}
