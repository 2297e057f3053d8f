import { FEWEST_AT_ONCE } from "../../config/defaults.ts";
import { readCached } from "../../system/files.ts";
import { after, onAbort } from "../../system/interrupt.ts";
import { tryLock } from "../../system/lock.ts";
import { cpuMsOf, hasMarker, isSuspended, markedProcesses, markerVariable } from "../../system/processes.ts";
import { dropDeadEntries, lockQueue, queueFile, readEntries, removeEntry, writeEntry } from "./entries.ts";
import { admit, type Claim, type Entry, type Wait } from "./order.ts";

export const DEFAULT_LIMIT: number = Math.max(FEWEST_AT_ONCE, navigator.hardwareConcurrency);

const POLL_MS = 50;
const POLLS_BETWEEN_BURIALS = 6;
const SURVEY_MS = 5000;
/** Of one core. A script that polls for a file uses less. */
const IDLE_LOAD = 0.25;
const IDLE_SURVEYS = 2;

export interface QueueRequest extends Pick<Claim, "index" | "key" | "since"> {
  signal: AbortSignal;
  onWait(wait: Wait): void;
}

interface Waiter extends QueueRequest {
  wait?: Wait;
  settled: PromiseWithResolvers<Disposable | undefined>;
}

/** One run's place among all the checks that this user runs on the machine. */
export class Queue {
  private readonly entry: Entry;
  private readonly waiters = new Map<Claim, Waiter>();
  private alive: Disposable | undefined;
  private isServing = false;
  private wake: (() => void) | undefined;
  private suspended: Entry[] = [];
  private usage: { at: number; cpuMs: number; idleSurveys: number } | undefined;

  constructor(run: string, { limit, background }: Pick<Entry, "limit" | "background">) {
    this.entry = { run, pid: process.pid, background, limit, inside: [], claims: [], freedAt: [] };
  }

  /**
   * Waits for a share and for the key, and takes both at once, so that no holder of either waits for the other.
   * Gives nothing when another run's check with this key has ended, whose pass may do.
   */
  async take(request: QueueRequest): Promise<Disposable | undefined> {
    const { index, key, since, signal } = request;
    const claim = { index, key, since, running: false };
    const settled = Promise.withResolvers<Disposable | undefined>();
    this.waiters.set(claim, { ...request, settled });
    this.entry.claims.push(claim);
    this.entry.freedAt.pop();
    using _abort = onAbort(signal, () => settled.reject(signal.reason));
    this.wake?.();
    if (!this.isServing) void this.serve();
    try {
      return await settled.promise;
    } finally {
      this.waiters.delete(claim);
      if (!claim.running) this.drop(claim);
    }
  }

  [Symbol.dispose](): void {
    removeEntry(this.entry.run);
    this.alive?.[Symbol.dispose]();
    this.alive = undefined;
  }

  private async serve(): Promise<void> {
    this.isServing = true;
    const surveys = setInterval(() => this.survey(), SURVEY_MS);
    try {
      for (let polls = 0; ; polls++) {
        if (polls % POLLS_BETWEEN_BURIALS === 0) await dropDeadEntries();
        // Checks that are ready together ask together.
        await new Promise(setImmediate);
        if (this.waiters.size === 0) return;
        if (!this.alive) this.join();
        this.poll();
        const pause = Promise.withResolvers<void>();
        this.wake = pause.resolve;
        using _timer = after(POLL_MS, pause.resolve);
        await pause.promise;
      }
    } catch (error) {
      for (const { settled } of this.waiters.values()) settled.reject(error);
    } finally {
      clearInterval(surveys);
      this.usage = undefined;
      this.isServing = false;
    }
  }

  private join(): void {
    this.alive = tryLock(queueFile(this.entry.run, "lock"));
    this.entry.inside = readEntries().flatMap(({ run }) => (hasMarker(`${markerVariable(run)}=`) ? run : []));
  }

  private poll(): void {
    this.save();
    this.suspended = this.suspended.filter(({ pid }) => isSuspended(pid));
    const verdicts = this.verdicts();
    const mayStart = [...verdicts.values()].includes("start");
    using lock = mayStart ? lockQueue() : undefined;
    if (lock || !mayStart) this.answer(lock ? this.verdicts() : verdicts);
  }

  /** On this run's own claims. */
  private verdicts(): Map<Claim, Wait | "start"> {
    const { run, claims } = this.entry;
    const entries = readEntries().filter((entry) => !this.suspended.some((other) => other.run === entry.run));
    const own = entries.find((entry) => entry.run === run);
    if (own) own.claims = claims;
    const isIdle = (this.usage?.idleSurveys ?? 0) >= IDLE_SURVEYS;
    return new Map(
      [...admit(entries, Date.now(), isIdle ? run : undefined)].filter(([claim]) => claims.includes(claim)),
    );
  }

  private answer(verdicts: Map<Claim, Wait | "start">): void {
    for (const [claim, waiter] of this.waiters) {
      const verdict = verdicts.get(claim);
      if (!verdict || verdict === waiter.wait || waiter.signal.aborted) continue;
      if (waiter.wait === "key") waiter.settled.resolve(undefined);
      else if (verdict === "start") {
        claim.running = true;
        this.usage = undefined;
        this.save();
        waiter.settled.resolve({ [Symbol.dispose]: () => this.drop(claim) });
      } else {
        waiter.wait = verdict;
        waiter.onWait(verdict);
      }
    }
  }

  private drop(claim: Claim): void {
    if (!this.entry.claims.includes(claim)) return;
    this.entry.claims = this.entry.claims.filter((other) => other !== claim);
    if (claim.running) this.entry.freedAt.push(Date.now());
    this.save();
    this.wake?.();
  }

  private save(): void {
    if (this.alive && !Bun.deepEquals(readCached(queueFile(this.entry.run, "json")), this.entry))
      writeEntry(this.entry);
  }

  /** Looks for what would make a wait endless: a drover stopped by Ctrl-Z, or own checks that wait for one in the queue. */
  private survey(): void {
    this.suspended = readEntries().filter(({ pid }) => isSuspended(pid));
    const before = this.usage;
    this.usage = undefined;
    if (!this.entry.claims.some(({ running }) => running)) return;
    const [at, cpuMs] = [performance.now(), cpuMsOf(markedProcesses(`${markerVariable(this.entry.run)}=`))];
    const wasIdle = before && Math.abs(cpuMs - before.cpuMs) < (at - before.at) * IDLE_LOAD;
    this.usage = { at, cpuMs, idleSurveys: wasIdle ? before.idleSurveys + 1 : 0 };
  }
}
