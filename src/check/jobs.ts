import { join } from "node:path";
import type { ToolResult } from "../config/api.ts";
import { DroverError } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { cacheDir } from "../system/paths.ts";
import type { CheckRun } from "./check-run.ts";
import type { Plan, PlannedCheck, PlannedJob } from "./config/plan.ts";
import { baseOf } from "./history.ts";
import type { JobCheckout } from "./job-checkout.ts";
import { workingFolders } from "./machine/folders.ts";
import { installsWithYarn } from "./reuse/installs.ts";
import { filesToWatch, Observer } from "./reuse/observer.ts";
import type { Reads } from "./reuse/reads.ts";
import type { Reuse } from "./reuse/reuse.ts";
import { type Runner, StepError } from "./runner/client.ts";
import { mentionsPlaceholder } from "./runner/placeholders.ts";
import type { Place } from "./runner/protocol.ts";

interface Toolchain {
  results: ToolResult[];
  env: Env;
}

/** A job whose checkout holds the commit. */
export interface ReadyJob {
  rewrites: boolean;
  files: JobCheckout;
  place: Place;
  /** Nothing where no check has `inputs`, or reads can't be seen. */
  observer?: Observer;
  /** Whether all that a check reads, of git's own files too, would be seen. */
  seesAll: boolean;
}

async function toolchainOf({ tools }: PlannedJob, checkRun: CheckRun, signal: AbortSignal): Promise<Toolchain> {
  if (Object.keys(tools).length === 0) return { results: [], env: {} };
  const { tree, env, confine } = checkRun;
  return (await import("./machine/tools.ts")).resolveTools(tools, { tree, env, signal, confine });
}

/** A run's jobs: the tools that each has and, once it is wanted, its checkout. */
export class Jobs {
  private readonly ready = new Map<string, ReadyJob>();

  private constructor(
    private readonly plan: Plan,
    private readonly checkRun: CheckRun,
    private readonly toolchains: Map<string, Toolchain>,
    private readonly signal: AbortSignal,
  ) {}

  static async open(plan: Plan, wanted: PlannedCheck[], checkRun: CheckRun, signal: AbortSignal): Promise<Jobs> {
    const having = (name: string): PlannedCheck[] => (name === "" && plan.hasSetup ? plan.checks : wanted);
    const used = plan.jobs.filter(({ name }) => having(name).some(({ job }) => job === name));
    const alike = Map.groupBy(used, ({ tools }) => JSON.stringify(tools));
    const resolved = [...alike.values()].map(async (jobs) => {
      const toolchain = await toolchainOf(jobs[0] as PlannedJob, checkRun, signal);
      return jobs.map(({ name }) => [name, toolchain] as const);
    });
    return new Jobs(plan, checkRun, new Map((await Promise.all(resolved)).flat()), signal);
  }

  toolsOf(job: string): ToolResult[] {
    return this.toolchains.get(job)?.results ?? [];
  }

  get tools(): ToolResult[] {
    const all = [...this.toolchains.values()].flatMap(({ results }) => results);
    return [...new Map(all.map((tool) => [JSON.stringify(tool), tool])).values()];
  }

  /** Nothing for a job that has not been made ready. */
  of(job: string): ReadyJob | undefined {
    return this.ready.get(job);
  }

  /** All at once and before any check, so that no check's code is at work while drover writes in these folders. */
  async makeReady(names: string[]): Promise<void> {
    const { plan, checkRun } = this;
    const jobs = plan.jobs.filter(({ name }) => names.includes(name) && !this.ready.has(name));
    if (jobs.length === 0) return;
    const wantsBase = plan.checks.some((check) => mentionsPlaceholder(check, "base"));
    const [base, , runner] = await Promise.all([
      wantsBase ? baseOf(checkRun.repo, checkRun.commit.sha) : undefined,
      checkRun.ready(plan, jobs),
      checkRun.runnerFor(plan),
    ]);
    const scratchDirs = Object.fromEntries(plan.jobs.map(({ name }) => [name, checkRun.job(name).scratchDir]));
    for (const { name, rewrites } of jobs) {
      const files = checkRun.job(name);
      const { cacheDir, scratchDir, checkout } = files;
      const env = this.toolchains.get(name)?.env ?? {};
      const { sharedDir } = checkRun;
      const place = { worktree: checkout.worktree, cacheDir, scratchDir, scratchDirs, sharedDir, base, env };
      place.env = await this.environmentOf(runner, place);
      this.ready.set(name, { rewrites, files, place, seesAll: false });
    }
  }

  /** Prepares to see what the checks that may run open. Their jobs are ready. */
  async observe(reuse: Reuse, reads: Reads): Promise<void> {
    const observing = [...Map.groupBy(reuse.mayRun, ({ job }) => job)].map(async ([name, own]) => {
      const job = this.ready.get(name);
      if (!job || !own.some(({ inputs }) => inputs)) return;
      const { watch } = job.files.checkout;
      const { measurer } = this.checkRun;
      const [sees, files] = await Promise.all([watch.canSee(), filesToWatch(measurer, own)]);
      if (sees)
        job.observer = new Observer(watch, measurer, files, reads, own, (check, path) => reuse.overlooks(check, path));
      job.seesAll = sees && !(name === "" && this.checkRun.guardsGit);
    });
    await Promise.all(observing);
  }

  allowsBoth(one: PlannedCheck, other: PlannedCheck): boolean {
    if (installsWithYarn(one.command) && installsWithYarn(other.command)) return false;
    if (one.job !== other.job) return true;
    if (one.outputs === "auto" || other.outputs === "auto") return false;
    return this.ready.get(one.job)?.observer?.allowsBoth(one, other) ?? true;
  }

  /** The user's registry logins do not stay behind in a scratch home. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.plan.scratch || this.ready.size === 0 || this.checkRun.confine) return;
    const { removeCopiedSettings } = await import("./machine/scratch.ts");
    for (const { place } of this.ready.values()) removeCopiedSettings(place.scratchDir);
  }

  /** What the job's tools, its stand-ins and its scratch home change. */
  private async environmentOf(runner: Runner, place: Place): Promise<Env> {
    const { repo, confine, sandbox } = this.checkRun;
    const downloadsDir = confine ? undefined : join(cacheDir(), "downloads");
    const request = { place, workingFolders: workingFolders(repo.clone), downloadsDir, granted: sandbox?.granted };
    const changes = await runner.call("prepare", request, this.signal).catch((error) => {
      throw error instanceof StepError ? new DroverError(`Could not prepare a job's folders: ${error.message}`) : error;
    });
    return { ...place.env, ...Object.fromEntries(changes.map(([name, value]) => [name, value ?? undefined])) };
  }
}
