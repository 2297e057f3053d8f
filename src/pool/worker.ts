// A worker: it answers rings, takes jobs while it has room, and hands back those that it can't do.
import type { Msg } from "@nats-io/transport-node";
import { version } from "../../package.json";
import { mask } from "../config/mask.ts";
import { messageOf } from "../system/errors.ts";
import { newId } from "../system/hash.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { oneLine, shortSha } from "../system/text.ts";
import { MINUTE_MS } from "../system/time.ts";
import { Caller } from "./caller.ts";
import { isUnheard, type Link } from "./link.ts";
import type { Job, Order, Report, WorkerState } from "./protocol.ts";
import { jobSchema, PROTOCOL, read, ringSchema, Subject } from "./protocol.ts";
import { type Delivery, JobQueue, setsOf } from "./queues.ts";
import { stayListed } from "./roll.ts";

/** The head start that others get over a worker that lacks a job's outputs, and over one that has turned a job down. */
const COLD_MS = 150;
const SHUNNED_MS = 400;
/** For each job that it has, so that idle workers go first. */
const BUSY_MS = 10;
const RETURN_MS = 500;

export interface WorkerOptions extends Pick<WorkerState, "name" | "labels" | "slots"> {
  interrupt: Interrupt;
  hasOutputs(key: string): boolean;
  /** It throws to decline. */
  carryOut(order: Order, caller: Caller, link: Link, interrupt: Interrupt): Promise<Report>;
  say(line: string): void;
}

export class Worker {
  jobsTaken = 0;
  private readonly id = newId();
  /** Those that may have a job. */
  private readonly due = new Set<JobQueue>();
  private readonly running = new Map<Promise<void>, { job: Job; caller: Caller }>();
  private isLooking = false;

  constructor(private readonly options: WorkerOptions) {}

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  /** Resolves once members can find it. */
  async serve(link: Link): Promise<void> {
    const on = (subject: string, hear: (message: Msg) => void): void =>
      void link.connection.subscribe(subject, {
        callback: (error, message) => void (error || this.options.interrupt.stop.aborted || hear(message)),
      });
    await link.setUp();
    const queues = setsOf(this.options.labels).map((labels) => new JobQueue(link, labels));
    for (const queue of queues) on(Subject.ring(queue.name), (message) => this.hearRing(queue, message));
    // Nobody rings for a job whose member has gone, and it would stay in its queue.
    const clearing = setInterval(() => {
      for (const queue of queues) if (queue.isInUse) this.due.add(queue);
      void this.look();
    }, link.lostAfterMs);
    void link.connection.closed().then(() => clearInterval(clearing));
    on(Subject.roll, (message) => this.answer(message));
    stayListed(link, this.id);
    on(Subject.cancel, (message) => {
      for (const { job, caller } of this.running.values()) if (job.run === message.string()) caller.drop();
    });
    await link.connection.flush();
  }

  async finished(): Promise<void> {
    await Promise.all(this.running.keys());
  }

  private answer(message: Msg): void {
    const { name, labels, slots } = this.options;
    const state = { id: this.id, name, labels, slots, busy: this.running.size, version, protocol: PROTOCOL };
    message.respond(JSON.stringify(state satisfies WorkerState));
  }

  private hearRing(queue: JobQueue, message: Msg): void {
    this.answer(message);
    const needs = read(ringSchema, message)?.needs;
    if (!needs) return;
    const isCold = needs.length > 0 && !needs.some(this.options.hasOutputs);
    const delayMs = queue.shunnedUntil > performance.now() ? SHUNNED_MS : isCold ? COLD_MS : 0;
    setTimeout(() => {
      this.due.add(queue);
      void this.look();
    }, delayMs);
  }

  private async look(): Promise<void> {
    if (this.isLooking) return;
    this.isLooking = true;
    const { slots, interrupt, say } = this.options;
    for (const queue of this.due) {
      if (this.running.size >= slots || interrupt.stop.aborted) break;
      if (!this.isIdle) await Bun.sleep(BUSY_MS * this.running.size);
      this.due.delete(queue);
      const delivery = await queue.next().catch((error) => void say(`Could not look for a job: ${messageOf(error)}`));
      if (!delivery) continue;
      // To the back, so that queues take turns.
      this.due.add(queue);
      const job = read(jobSchema, delivery.message);
      // The account says which repository a member may use, whatever the job says.
      if (job && job.order.repo === (queue.link.repo ?? job.order.repo)) this.start(job, queue, delivery);
      else delivery.done();
    }
    this.isLooking = false;
  }

  private start(job: Job, queue: JobQueue, delivery: Delivery): void {
    const { link } = queue;
    const caller = new Caller(link, job, { id: this.id, name: this.options.name });
    const ended = this.handle(job, caller, queue, delivery).finally(() => {
      this.running.delete(ended);
      void this.look();
    });
    this.running.set(ended, { job, caller });
  }

  private async handle(job: Job, caller: Caller, queue: JobQueue, delivery: Delivery): Promise<void> {
    const { interrupt, carryOut, say } = this.options;
    const { order } = job;
    const isMine = this.running.values().some((other) => other.job.id === job.id && !other.caller.signal.aborted);
    const taking = isMine ? Promise.reject() : caller.tryOnce({ type: "take" });
    const { go } = await taking.catch((error) => ({ go: isUnheard(error) ? "stop" : "later" }));
    if (go === "stop") return delivery.done();
    if (go === "later") return this.shun(queue, delivery);

    const what = `${oneLine(order.repo)} at ${shortSha(order.sha)}`;
    this.jobsTaken++;
    say(`Started a job of ${what}.`);
    const heartbeat = setInterval(() => delivery.stillAtWork(), queue.link.lostAfterMs / 10);
    try {
      const stop = AbortSignal.any([interrupt.stop, caller.signal]);
      const report = await carryOut(order, caller, queue.link, { ...interrupt, stop });
      await caller.say({ type: "end", report });
      delivery.done();
      const outcomes = report.checks.map(([, { name, outcome }]) => `${oneLine(name)} ${outcome}`);
      say(`A job of ${what} has ended: ${report.fault?.description ?? outcomes.join(", ")}.`);
    } catch (error) {
      // Another worker may have it by now, and an acknowledgement would be taken for that one's.
      if (caller.signal.aborted) return say(`Dropped a job of ${what}, which nobody waits for here any more.`);
      const why = mask(messageOf(error));
      const leaves = interrupt.stop.aborted;
      say(`Handed back a job of ${what}${leaves ? "." : `: ${why}`}`);
      await caller.tryOnce(leaves ? { type: "leave" } : { type: "decline", why }).catch(() => {});
      this.shun(queue, delivery);
    } finally {
      clearInterval(heartbeat);
    }
  }

  private shun(queue: JobQueue, delivery: Delivery): void {
    queue.shunnedUntil = performance.now() + MINUTE_MS;
    delivery.giveBack(RETURN_MS);
  }
}
