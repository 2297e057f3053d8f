// Runs a plan on the machines that it asks for: this one, workers, or none where a worker's pass will do.
import type { CheckRun, CheckRunOptions, LoadedConfig } from "../check/check-run.ts";
import { fits, withGivers } from "../check/config/graph.ts";
import type { PlannedCheck } from "../check/config/plan.ts";
import { blamesEveryCheck, type Memory, type PlanOptions, type PlanResult, runPlan } from "../check/run-plan.ts";
import { cancelled, type Emit, isGreen } from "../check/schedule.ts";
import type { ToolResult } from "../config/api.ts";
import { labelsHere } from "../config/settings.ts";
import { after } from "../system/interrupt.ts";
import { someOf } from "../system/text.ts";
import { Cargo } from "./cargo.ts";
import { Failures } from "./failures.ts";
import type { Link, PoolError } from "./link.ts";
import type { Member } from "./member.ts";
import { type Chain, chainsOf } from "./place.ts";
import type { Progress, Report } from "./protocol.ts";
import { describeMishap, describeStranded, type Setback } from "./setbacks.ts";
import { Tally } from "./tally.ts";
import { TripLogs } from "./trip-logs.ts";

const QUEUED_MS = 1500;

export interface Placing {
  /** Nothing where the settings have no pool. */
  link?: Promise<Link | PoolError>;
  /** Checks that could run here go to workers too. With `preferred`, only where there is one. */
  sends?: "all" | "preferred";
  trusted: boolean;
  /** No pass stands in for any of its checks. */
  isStrangers: boolean;
  otherConfig: CheckRunOptions["config"];
  logDir: string;
}

export class PlacedRun {
  private readonly tally: Tally;
  private readonly wanted: PlannedCheck[];
  private readonly labels: string[];
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;
  private readonly here: Chain[] = [];
  private readonly setbacks: Setback[] = [];
  /** The logs of failures on workers, which go in place last. */
  private readonly lastSteps: (() => void)[] = [];
  private tools: ToolResult[] = [];
  private member: Member | undefined;
  /** Set wherever the settings name a pool, also one that is out of reach. */
  private failures: Failures | undefined;
  private setsUpHere = false;
  /** Why a pool that the settings name is of no use. */
  private outage: PoolError | undefined;
  private hasToldOfOutage = false;

  constructor(
    private readonly placing: Placing,
    private readonly checkRun: CheckRun,
    private readonly config: LoadedConfig,
    private readonly memory: Memory,
    private readonly options: PlanOptions,
  ) {
    const { checks } = config.plan;
    const indexes = withGivers(checks, options.wanted ?? options.only);
    this.wanted = checks.filter(({ index }) => indexes.has(index));
    this.tally = new Tally(options.emit);
    this.labels = labelsHere(checkRun.repo.settings);
    this.signal = AbortSignal.any([options.interrupt.stop, this.stopper.signal]);
  }

  async run(): Promise<PlanResult> {
    using held = new DisposableStack();
    held.use(await this.join());
    const chains = chainsOf(this.config.plan, this.reuseShared());
    const goes = await Promise.all(chains.map((chain) => this.place(chain)));
    const away = chains.filter((_, at) => goes[at]);
    if (away.length > 0) this.options.emit({ type: "phase", phase: "checks" });
    this.tellOfVariables(away);
    const trips = away.map((chain) => this.send(chain, held));
    // This machine runs the plan once, so it waits for those that may yet fall to it.
    const local = Promise.all(trips.filter((_, at) => this.fitsHere(away[at] as Chain))).then(() => this.runHere());
    const all = [local, ...trips];
    await Promise.all(all).finally(async () => {
      this.stopper.abort();
      await Promise.allSettled(all);
      if (this.placing.trusted) await this.failures?.note(this.tally.results);
      await this.member?.sendFailures();
    });
    for (const step of this.lastSteps) step();
    const checks = this.tally.finish(this.config.plan.checks, this.wanted);
    const setback = this.setbacks.find(({ state }) => state === "failure") ?? this.setbacks[0];
    const problem = [...new Set(this.setbacks.map((one) => one.problem))].join("\n");
    return { checks, tools: this.tools, setback: setback && { ...setback, problem } };
  }

  private readonly isForced = (check: PlannedCheck): boolean => {
    const { force } = this.options;
    return typeof force === "boolean" ? force : force(check);
  };

  private fitsHere({ last }: Chain): boolean {
    return fits(last, this.labels);
  }

  private async join(): Promise<Disposable | undefined> {
    const { checkRun, config, wanted, signal, isForced, options: plan } = this;
    const link = await this.placing.link;
    if (!link) return undefined;
    const cargo = new Cargo(checkRun.repo, checkRun.commit.sha, this.memory.memos, signal);
    const sources = { checkRun, config, wanted, memos: this.memory.memos, history: () => cargo.history() };
    const failures = new Failures(sources);
    this.failures = failures;
    if (link instanceof Error) {
      this.outage = link;
      if (link.kind !== "not-invited" || this.placing.sends) this.tellOfOutage(link.message);
      return undefined;
    }
    const { Member } = await import("./member.ts");
    using onFailure = new DisposableStack();
    const member = new Member(link, { ...this.placing, ...sources, cargo, failures, plan, isForced, signal });
    onFailure.use(member);
    this.outage = this.placing.isStrangers ? undefined : await member.lookUpPasses();
    if (this.outage) this.tellOfOutage(this.outage.message);
    else this.member = member;
    return onFailure.move();
  }

  private tellOfOutage(message: string): void {
    if (!this.hasToldOfOutage) this.options.emit({ type: "notice", text: `${message} What can run here does.` });
    this.hasToldOfOutage = true;
  }

  private tellOfVariables(away: Chain[]): void {
    const named = new Set(away.flatMap(({ checks }) => checks.flatMap(({ env }) => env)));
    const set = [...named].filter((name) => this.checkRun.env[name] !== undefined);
    const text = `Checks on workers do not get your ${someOf(set)}.`;
    if (set.length > 0) this.options.emit({ type: "notice", text });
  }

  /** Returns the checks that no worker's pass settles. */
  private reuseShared(): PlannedCheck[] {
    const passes = this.options.only ? undefined : this.member?.passes;
    const reused = new Map(
      this.wanted.map((check) => [check, this.isForced(check) ? undefined : passes?.reused(check)]),
    );
    const open = this.wanted.filter((check) => !reused.get(check));
    // A full run would fail with its setups, so they run on a machine that one of the checks would have.
    if (open.length === 0 && this.config.plan.hasSetup) {
      this.setsUpHere = !this.placing.sends && this.wanted.some((check) => fits(check, this.labels));
      if (!this.setsUpHere) open.push(...this.wanted.slice(0, 1));
    }
    // What an open check needs of these has to be made where it runs.
    const needed = withGivers(this.config.plan.checks, (check) => open.includes(check));
    const settled = [...reused].flatMap(([{ index }, result]) =>
      result && !needed.has(index) ? { index, result } : [],
    );
    for (const { index, result } of settled) this.tally.count(index, result);
    this.member?.noteSaved(settled.map(({ result }) => result));
    return this.wanted.filter(({ index }) => needed.has(index));
  }

  /** Returns whether it goes to a worker. */
  private async place(chain: Chain): Promise<boolean> {
    const { member, outage } = this;
    const { sends } = this.placing;
    const fitsHere = this.fitsHere(chain);
    if ((sends || !fitsHere) && (await member?.hasWorker(chain.last.runsOn))) return true;
    const isOut = outage?.kind === "unreachable" || outage?.kind === "refused" || member?.isCutOff;
    if (member?.isCutOff) this.tellOfOutage(member.cutOff);
    if (fitsHere && (sends !== "all" || isOut)) this.here.push(chain);
    else this.giveUp(chain, describeStranded(chain.last, this.labels, member ? "no-worker" : outage));
    return false;
  }

  private giveUp({ last }: Chain, setback: Setback): void {
    const result = cancelled(last, setback.reason);
    this.tally.count(last.index, result);
    this.tally.show(last.index, result);
    this.setbacks.push(setback);
  }

  private async send(chain: Chain, held: DisposableStack): Promise<void> {
    const { tally, options, placing } = this;
    const member = this.member as Member;
    const isOwn = (index: number): boolean => chain.checks.some((check) => check.index === index);
    const isLocal = (file: string): boolean =>
      this.here.some(({ checks }) => !/^\d/.test(file) || checks.some(({ index }) => file === `${index}.log`));
    const logs = held.use(new TripLogs(placing.logDir, isLocal));
    let wasQueued = false;
    using queued = after(QUEUED_MS, () => {
      wasQueued = true;
      tally.wait(chain.last.index);
    });
    let holder: string | undefined;
    function onTaken(worker: string): void {
      queued[Symbol.dispose]();
      // An unattended run's clock stands still until then.
      if (wasQueued) tally.start(chain.last.index, worker);
      logs.clear();
      if (holder)
        options.emit({ type: "notice", text: `${chain.last.name} starts again on ${worker}, after ${holder}.` });
      holder = worker;
    }
    function onProgress(progress: Progress, worker: string): void {
      if (progress.type === "log") logs.write(progress.file, progress.text);
      else if (!isOwn(progress.index)) return;
      else if (progress.type === "started") tally.start(progress.index, worker);
      // A failure may yet prove to be the worker's own.
      else if (isGreen(progress.result) && progress.index !== chain.last.index)
        tally.show(progress.index, { ...progress.result, worker: { name: worker, tools: [] } });
    }
    const ending = await member.send(chain, { onTaken, onProgress });
    if (ending.type === "cancelled") return;
    if (ending.type === "reported") return this.accept(chain, ending.worker, ending.report, logs);
    if (ending.type === "unreachable") this.tellOfOutage(member.cutOff);
    // One that has cost a worker is not tried here.
    const mayStay = ending.type === "unreachable" || (placing.sends === "preferred" && ending.type !== "lost");
    if (!mayStay || !this.fitsHere(chain)) return this.giveUp(chain, describeMishap(chain.last, ending));
    logs.clear();
    this.here.push(chain);
  }

  private accept(chain: Chain, name: string, report: Report, logs: TripLogs): void {
    const { fault, tools } = report;
    const results = new Map(report.checks);
    const failed = chain.checks.flatMap(({ index, name: checkName }) => {
      const result = results.get(index);
      if (!result) return [];
      const worker = result.outcome === "cancelled" ? undefined : { name, tools };
      return this.tally.count(index, { ...result, name: checkName, worker }) && result.outcome === "failed"
        ? index
        : [];
    });
    if (fault) this.setbacks.push({ state: "failure", ...fault, problem: `On ${name}: ${fault.problem}` });
    if (fault || failed.length > 0) this.lastSteps.push(() => logs.prevail(failed));
    const text = `If this passes without --pool, look at ${name}'s programs and sandbox.`;
    if (failed.length > 0 && this.placing.sends === "all" && this.fitsHere(chain))
      this.options.emit({ type: "notice", text });
    if (fault || (failed.length > 0 && !this.options.keepGoing)) this.stopper.abort();
  }

  private async runHere(): Promise<void> {
    const { options, tally, signal } = this;
    const own = new Set(this.here.flatMap(({ checks }) => checks.map(({ index }) => index)));
    if ((own.size === 0 && !this.setsUpHere) || signal.aborted) return;
    const emit: Emit = (event) => {
      if (!("index" in event)) options.emit(event);
      else if (!own.has(event.index)) return;
      else if (event.type === "waiting") options.emit(event);
      else if (event.type === "started") tally.start(event.index);
      else {
        tally.count(event.index, event.result);
        if (event.result.outcome === "failed" && !options.keepGoing) this.stopper.abort();
      }
    };
    const passes = this.member?.passes;
    const ran = await runPlan(this.checkRun, this.config, this.memory, {
      ...options,
      emit,
      wanted: ({ index }) => own.has(index),
      only: options.only && ((check) => own.has(check.index) && options.only?.(check) === true),
      force: (check) => this.isForced(check) || passes?.isInDoubt(check) === true,
      interrupt: { ...options.interrupt, stop: signal },
    }).catch(async (error) => {
      if (blamesEveryCheck(error) && this.placing.trusted) await this.failures?.add(this.wanted);
      if (!this.stopper.signal.aborted) throw error;
    });
    if (!ran) return;
    this.tools = ran.tools;
    passes?.noteRan(ran.checks);
  }
}
