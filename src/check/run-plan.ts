import type { CheckResult, RunResult, ToolResult } from "../config/api.ts";
import { DEFAULT_LIMIT, Queue } from "../run/queue/queue.ts";
import type { Memos } from "../store/memos.ts";
import type { Passes } from "../store/passes.ts";
import { digest } from "../system/hash.ts";
import { after, type Interrupt, onAbort } from "../system/interrupt.ts";
import type { CheckRun, LoadedConfig } from "./check-run.ts";
import { turnsBefore, withGivers } from "./config/graph.ts";
import type { Plan, PlannedCheck } from "./config/plan.ts";
import { historyDigest } from "./history.ts";
import { Jobs } from "./jobs.ts";
import { inStartingOrder, lastTimesIn, noteLastTimes } from "./order.ts";
import type { Flow, FlowOptions } from "./reuse/flow.ts";
import { installsPackages } from "./reuse/installs.ts";
import type { KeySources } from "./reuse/keys.ts";
import { Keys, measureInputs } from "./reuse/keys.ts";
import { Reads } from "./reuse/reads.ts";
import type { RunScope } from "./reuse/reuse.ts";
import { Reuse } from "./reuse/reuse.ts";
import { CheckRunner, changedFilesReason, limited } from "./run-check.ts";
import { StepError } from "./runner/client.ts";
import type { Emit, RunCheck } from "./schedule.ts";
import { schedule } from "./schedule.ts";

export interface PlanOptions {
  /** How many checks may run at once. Above the machine's limit, it lifts that for this run. */
  jobs?: number;
  /** Nobody waits for it, so its checks start after those that somebody does wait for. `raiseRun` undoes it. */
  background?: boolean;
  keepGoing: boolean;
  /** For every check, or for those that it accepts. */
  force: boolean | ((check: PlannedCheck) => boolean);
  /** The others are skipped, unless one of these waits for them. */
  only?(check: PlannedCheck): boolean;
  /** The same, where nobody goes on to use what they leave in the checkout. */
  wanted?(check: PlannedCheck): boolean;
  flow?: FlowOptions;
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
  /** What the checks that ran here were seen to open. */
  reads?: Reads;
  /** Why there is no pass, where no check's result tells it. */
  setback?: Pick<RunResult, "state" | "description" | "problem">;
}

export type RunPlan = typeof runPlan;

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
const UNAWAITED = "The config threw an error that no check awaited";

/** Whether any of the checks that passed may be at fault. */
export function blamesEveryCheck(error: unknown): boolean {
  return error instanceof PreparationError && error.summary === UNAWAITED;
}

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

/** For each check, a digest of its `env` values and of what its `key` function says. */
function answersOf(
  { runner, env }: CheckRun,
  plan: Plan,
  jobs: Jobs,
  { wants }: Pick<RunScope, "wants">,
  signal: AbortSignal,
): Promise<unknown[]> {
  async function answerOf(check: PlannedCheck): Promise<unknown> {
    if (!wants(check) || (!check.hasKey && check.env.length === 0)) return null;
    if (!runner) return digest(check.env.map((name) => env[name] ?? null));
    using limit = limited(check, signal);
    const answer = runner.call("key", { index: check.index, place: jobs.of("")?.place }, limit.signal);
    return await answer.catch(failingAs(`The key of ${check.name} failed`));
  }
  return Promise.all(plan.checks.map(answerOf));
}

function scopeOf(
  { checks }: Plan,
  { only, wanted: isWanted = only, force }: PlanOptions,
): Omit<RunScope, "shares" | "flow"> {
  const wanted = withGivers(checks, isWanted);
  return {
    wants: ({ index }) => wanted.has(index),
    asksFor: only ?? (() => false),
    forces: typeof force === "boolean" ? () => force : force,
  };
}

/** It is loaded only once an install has to run. */
function flowOf(
  checkRun: CheckRun,
  { plan, digest }: LoadedConfig,
  sources: KeySources & { reads: Reads },
  own: unknown[],
  options?: FlowOptions,
): RunScope["flow"] {
  if (!options) return undefined;
  const open = async (): Promise<Flow> => {
    const [flow, { runtimeIdentity }] = await Promise.all([import("./reuse/flow.ts"), import("./machine/identity.ts")]);
    const runtime = runtimeIdentity(checkRun.env);
    const surroundings = plan.checks.map(({ index, command, cwd, variables }) => [
      own[index],
      runtime,
      command ?? digest,
      cwd,
      Object.assign({}, ...variables),
    ]);
    const place = { ...options, toolsDir: checkRun.toolsDir, handsOn: plan.scratch };
    return new flow.Flow(place, { ...sources, surroundings, history: async () => checkRun.commit.sha }, sources.reads);
  };
  return (check) => (installsPackages(check) ? open() : undefined);
}

/** Runs the setups, the checks that cannot be reused, and the teardowns. */
export async function runPlan(
  checkRun: CheckRun,
  config: LoadedConfig,
  { owner, memos, passes }: Memory,
  options: PlanOptions,
): Promise<PlanResult> {
  const { interrupt, emit } = options;
  const { file, files, plan, digest } = config;
  const { checks } = plan;
  const { measurer, repo, commit } = checkRun;
  using _hurry = onAbort(interrupt.hurry, () => checkRun.runner?.end(0));
  const reads = new Reads(memos, owner, checks, files, options.cold ?? false);
  reads.addForAll(checkRun.openedByConfig());
  const measure = (): Promise<void> => measureInputs(checks, measurer, file, (check) => reads.rule(check));
  const asking = scopeOf(plan, options);
  const [opened, , machine] = await Promise.all([
    Jobs.open(plan, checks.filter(asking.wants), checkRun, interrupt.stop),
    measure(),
    checks.some(isWorkedOut) ? identityOf(checkRun) : undefined,
  ]);
  await using jobs = opened;
  try {
    // Setups run even when every check is reused: a full run would fail with them.
    if (plan.hasSetup || checks.some((check) => check.hasKey)) await jobs.makeReady([""]);
    reads.addForAll(await setUp(checkRun, plan, jobs, options));
    if (plan.hasSetup) await measure();
    const answers = await answersOf(checkRun, plan, jobs, asking, interrupt.stop);
    const own = checks.map(({ index, job }) => [answers[index], jobs.toolsOf(job)]);
    // What a check hands on lies in files that are named by its place in the plan.
    const surroundings = checks.map((check) => [
      ...(own[check.index] ?? []),
      isWorkedOut(check) && machine,
      (plan.scratch || check.id) && check.index,
    ]);
    let asked: Promise<string> | undefined;
    const history = (): Promise<string> => (asked ??= historyDigest(repo, commit.sha));
    const sources = { checks, measurer, memos, reads, common: [owner, digest], surroundings, history };
    const flow = flowOf(checkRun, config, sources, own, options.flow);
    const scope = { ...asking, shares: checkRun.isUsersOwn, flow };
    const reuse = await Reuse.open(checks, new Keys(sources), reads, passes, scope);
    if (reuse.mayRun.length > 0) {
      const observing = jobs.makeReady(reuse.mayRun.map(({ job }) => job)).then(() => jobs.observe(reuse, reads));
      await Promise.all([checkRun.runnerFor(plan), observing]);
    }

    emit({ type: "phase", phase: "checks" });
    const { runner } = checkRun;
    const limit = repo.settings.check?.jobs ?? DEFAULT_LIMIT;
    const background = options.background ?? false;
    using queue = new Queue(checkRun.runId, { limit: Math.max(limit, options.jobs ?? 0), background });
    const checkRunner = new CheckRunner({
      runner,
      queue,
      jobs,
      reuse,
      emit,
      hasProcessesOf: (one) => checkRun.hasProcessesOf(one),
    });
    const runCheck: RunCheck = async (check, turn) =>
      scope.wants(check) ? checkRunner.runCheck(check, turn) : { name: check.name, outcome: "skipped", durationMs: 0 };
    const ordered = inStartingOrder(plan, lastTimesIn(memos, owner), reuse.mayRun);
    const results = await schedule(ordered, runCheck, {
      ...options,
      // A second one has to be in the queue, in case the first waits for it.
      jobs: options.jobs ?? Math.max(2, limit),
      signal: interrupt.stop,
      turnsBefore: (check) => turnsBefore(plan, check),
      allowsBoth: (one, other) =>
        ![one, other].every((check) => reuse.mayRun.includes(check)) || jobs.allowsBoth(one, other),
    });
    noteLastTimes(memos, owner, results);
    if (!results.some(({ outcome }) => outcome === "failed")) {
      await runner?.call("ping", {}, interrupt.hurry).catch(async (error) => {
        for (const check of checks) await reuse.failed(check);
        failingAs(UNAWAITED)(error);
      });
    }
    return { checks: results, tools: jobs.tools, reads };
  } finally {
    await tearDown(checkRun, plan, options);
  }
}
