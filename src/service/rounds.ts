import { loadSettings, type Settings } from "../config/settings.ts";
import { flushOutbox, outboxTrouble } from "../notify/outbox.ts";
import { tidyUp } from "../run/prune.ts";
import type { Store } from "../store/store.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { DAY_MS } from "../system/time.ts";
import { WorkQueue } from "../system/work-queue.ts";
import { announce, beginAnnouncing } from "./announce.ts";
import { startAskedFor } from "./asked-for.ts";
import { loginRefusal } from "./needs.ts";
import type { Filter } from "./sweep/listing.ts";
import { planSweep, type SweepPlan, startSweep } from "./sweep/sweep.ts";
import type { Tending } from "./sweep/tend.ts";

const DEFAULT_JOBS = 3;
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

/** Sweeps, one after another. Work that one starts may still be under way during the next, which leaves it be. */
export class Rounds {
  private readonly queue: WorkQueue;
  private settings: Settings = {};

  constructor(private readonly options: { store: Store; interrupt: Interrupt; say(line: string): void }) {
    this.queue = new WorkQueue(options.interrupt.stop);
  }

  get tending(): Tending {
    return { ...this.options, settings: this.settings, contended: () => this.queue.contended };
  }

  /** Lists and starts the work, without waiting for it. */
  async start(options: PassOptions): Promise<SweepPlan> {
    this.settings = await loadSettings();
    const { since = 7 * DAY_MS, owners = [], repos = [], jobs = DEFAULT_JOBS } = this.settings.sweep ?? {};
    const chosen =
      options.owners || options.repos
        ? { owners: options.owners ?? [], repos: options.repos ?? [] }
        : { owners, repos };
    const filter = { ...chosen, sinceMs: options.sinceMs ?? since };
    const plan = options.workingHours ? await planSweep(this.tending, filter, options.dryRun ?? false) : NOTHING;
    if (options.dryRun) return plan;
    beginAnnouncing(this.options.store);
    this.queue.limit = options.jobs ?? jobs;
    await startAskedFor(this.queue, this.tending, plan);
    await startSweep(plan, this.queue, this.tending);
    return plan;
  }

  /** Tells Slack and Linear what has happened so far, and returns what went wrong with that. */
  notify(): Promise<string[]> {
    announce(this.options.store, this.settings);
    tidyUp(this.options.store);
    return flushOutbox(this.options.store, this.settings);
  }

  async pass(options: PassOptions): Promise<PassOutcome> {
    const { problems, hidden, retryAt, pulls } = await this.start(options);
    // The outbox keeps its own time, and one forge's trouble must not slow the sweeps of another.
    const notices = new Set([...(await this.notify()), ...outboxTrouble(this.options.store, this.settings)]);
    const warnings = [...hidden, ...notices, ...(await loginRefusal(this.options.store, this.settings))];
    return pulls.length > 0
      ? { problems: [], warnings: [...problems, ...warnings], retryAt }
      : { problems, warnings, retryAt };
  }

  finish(): Promise<void> {
    return this.queue.idle();
  }
}
