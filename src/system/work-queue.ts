/** Returns whether it has more to do, in which case it goes to the back of the queue. It must not throw. */
export type QueuedWork = () => Promise<boolean>;

/** Runs a few pieces of work at once, in the order given, and never two with one key. */
export class WorkQueue {
  limit = 1;
  private readonly waiting = new Map<string, QueuedWork>();
  private readonly urgent = new WeakSet<QueuedWork>();
  private readonly running = new Map<string, Promise<void>>();

  constructor(private readonly signal: AbortSignal) {}

  has(key: string): boolean {
    return this.waiting.has(key) || this.running.has(key);
  }

  get contended(): boolean {
    return this.waiting.size > 0;
  }

  /** Urgent work starts before all other that waits. */
  add(key: string, work: QueuedWork, isUrgent: boolean = false): void {
    if (isUrgent) this.urgent.add(work);
    if (!this.has(key)) this.waiting.set(key, work);
    this.start();
  }

  async idle(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running.values());
  }

  private start(): void {
    if (this.signal.aborted) this.waiting.clear();
    while (this.running.size < this.limit) {
      const waiting = [...this.waiting];
      const [key, work] = waiting.find(([, one]) => this.urgent.has(one)) ?? waiting[0] ?? [];
      if (key === undefined || !work) return;
      this.waiting.delete(key);
      const finish = (again: boolean): void => {
        this.running.delete(key);
        if (again) this.waiting.set(key, work);
        this.start();
      };
      this.running.set(key, work().then(finish));
    }
  }
}
