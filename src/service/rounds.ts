import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import type { RepoAddress } from "../forge/forge.ts";
import { flushOutbox, outboxTrouble } from "../notify/outbox.ts";
import { allSummaries, isOpen, keyOf } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { tidyUp } from "../run/prune.ts";
import { WorkQueue } from "../system/work-queue.ts";
import { announce, beginAnnouncing } from "./announce.ts";
import { startAskedFor } from "./asked-for.ts";
import { loginRefusal } from "./needs.ts";
import type { HeadStanding } from "./presence.ts";
import { RunningHeads } from "./running-heads.ts";
import { type Filter, passes } from "./sweep/listing.ts";
import { planSweep, type SweepPlan, startSweep } from "./sweep/sweep.ts";
import type { Tending } from "./sweep/tend.ts";
import type { Listed, Validator, ValidatorOptions } from "./validate/validator.ts";

const NOTHING: SweepPlan = { pulls: [], missing: [], problems: [], hidden: [] };

export interface PassOptions extends Partial<Filter> {
  /** Outside them, only what the user has asked for by name goes on. */
  workingHours: boolean;
  jobs?: number;
  dryRun?: boolean;
}

export interface PassOutcome {
  problems: string[];
  /** Problems that are no reason to sweep less often. */
  warnings?: string[];
  retryAt?: number;
}

function filterFor({ sweep }: Settings, asked: Partial<Filter>): Filter {
  const { owners = [], repos = [] } = asked.owners || asked.repos ? asked : (sweep ?? {});
  return { owners, repos, sinceMs: asked.sinceMs ?? sweep?.since ?? SETTINGS_DEFAULTS.sweep.since };
}

/** Sweeps, one after another. Work that one starts may still be under way during the next, which leaves it be. */
export class Rounds {
  private readonly queue: WorkQueue;
  private readonly heads: RunningHeads;
  private validator: Validator | undefined;
  private settings: Settings = {};
  /** The pull requests that the last sweep may act on. */
  private swept = new Set<string>();

  constructor(private readonly options: Omit<ValidatorOptions, "isTended">) {
    this.queue = new WorkQueue(options.interrupt.stop);
    this.heads = new RunningHeads(options.store);
  }

  get tending(): Tending {
    return { ...this.options, settings: this.settings, contended: () => this.queue.contended };
  }

  get validatedHeads(): HeadStanding[] | undefined {
    return this.validator?.heads;
  }

  /** Lists and starts the work, without waiting for it. */
  async start(options: PassOptions): Promise<SweepPlan & { validated?: Listed }> {
    this.settings = await loadSettings();
    // Either goes on if the other fails. Validation comes second, to give way on the user's own pull requests.
    const sweeping = this.sweep(options);
    await sweeping.catch(() => {});
    const validated = await this.validate(options);
    return { ...(await sweeping), validated };
  }

  /** The repositories were named for this, so it goes on at any hour, and `[sweep]`'s filter does not apply. */
  private async validate(options: PassOptions): Promise<Listed | undefined> {
    const { settings } = this;
    if (!this.validator && !settings.service?.validate?.length) return undefined;
    const { owners = [], repos = [], dryRun = false } = options;
    const wants = (address: RepoAddress): boolean => passes({ owners, repos }, address);
    const round = { settings, jobs: this.jobsFor(options), dryRun, wants };
    const { Validator } = await import("./validate/validator.ts");
    this.validator ??= new Validator({ ...this.options, isTended: (key) => this.queue.has(key) }, round);
    return this.validator.start(round);
  }

  private jobsFor({ jobs }: PassOptions): number {
    return jobs ?? this.settings.sweep?.jobs ?? SETTINGS_DEFAULTS.sweep.jobs;
  }

  private async sweep(options: PassOptions): Promise<SweepPlan> {
    const filter = filterFor(this.settings, options);
    const plan = options.workingHours ? await planSweep(this.tending, filter, options.dryRun ?? false) : NOTHING;
    if (options.dryRun) return plan;
    beginAnnouncing(this.options.store);
    this.queue.limit = this.jobsFor(options);
    this.swept = new Set(
      plan.pulls.filter(({ activity }) => activity !== "reported").map(({ summary }) => keyOf(summary)),
    );
    this.heads.countLooks(plan.pulls.filter(({ activity }) => activity === "active").map(({ summary }) => summary));
    await startAskedFor(this.queue, this.tending, this.swept);
    await startSweep(plan, this.queue, this.tending);
    return plan;
  }

  /** Brings the summaries up to date as a sweep would, and acts on nothing. */
  async refresh(settings: Settings, skippedHosts: string[]): Promise<void> {
    this.settings = settings;
    const plan = await planSweep(this.tending, { ...filterFor(settings, {}), skippedHosts }, false);
    this.queue.limit = settings.sweep?.jobs ?? SETTINGS_DEFAULTS.sweep.jobs;
    await startSweep(plan, this.queue, this.tending, false);
    await this.finish();
  }

  /** Between sweeps: starts on each pull request that has a running check which has turned red. */
  async glance(): Promise<void> {
    const isTended = (summary: StoredSummary): boolean =>
      isOpen(summary) && (summary.merging || this.swept.has(keyOf(summary)));
    await this.heads.glance(allSummaries(this.options.store).filter(isTended), async (summary) => {
      const { tend } = await import("./sweep/tend.ts");
      // Bad settings pause this as they do the sweeps, which say so.
      const settings = await loadSettings().catch(() => undefined);
      // Work that is under way may have looked before the check ended.
      if (!settings || this.queue.has(keyOf(summary))) return false;
      this.queue.add(keyOf(summary), () => tend(summary, this.tending));
      return true;
    });
  }

  /** Tells Slack and Linear what has happened so far, and returns what went wrong with that. */
  notify(): Promise<string[]> {
    announce(this.options.store, this.settings);
    tidyUp(this.options.store);
    return flushOutbox(this.options.store, this.settings);
  }

  async pass(options: PassOptions): Promise<PassOutcome> {
    const { problems, hidden, retryAt, pulls, validated } = await this.start(options);
    // The outbox keeps its own time, and one forge's trouble must not slow the sweeps of another.
    const notices = new Set([...(await this.notify()), ...outboxTrouble(this.options.store, this.settings)]);
    const warnings = [
      ...hidden,
      ...(validated?.problems ?? []),
      ...notices,
      ...(await loginRefusal(this.options.store, this.settings)),
    ];
    return pulls.length > 0 || validated?.answered
      ? { problems: [], warnings: [...problems, ...warnings], retryAt }
      : { problems, warnings, retryAt };
  }

  async finish(): Promise<void> {
    await this.queue.idle();
    await this.validator?.finish();
  }
}
